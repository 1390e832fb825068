// Reading and changing the page's saved conversations from outside.

/** Runs `action` on one object store, and gives its result once it is committed. */
export const inStore = (page, store, action, ...values) =>
  page.evaluate(
    async ([store, action, values]) => {
      const database = await new Promise((opened) => (indexedDB.open("rebound").onsuccess = (event) => opened(event.target.result)));
      const transaction = database.transaction(store, "readwrite");
      const request = transaction.objectStore(store)[action](...values);
      await new Promise((done) => (transaction.oncomplete = done));
      database.close();
      return request.result;
    },
    [store, action, values],
  );

/** The headers that count another number of events than their conversation has, as of one moment. */
export const miscounted = (page) =>
  page.evaluate(async () => {
    const database = await new Promise((opened) => (indexedDB.open("rebound").onsuccess = (event) => opened(event.target.result)));
    const transaction = database.transaction(["conversations", "events"]);
    const conversations = transaction.objectStore("conversations");
    const [ids, headers, keys] = [conversations.getAllKeys(), conversations.getAll(), transaction.objectStore("events").getAllKeys()];
    await new Promise((done) => (transaction.oncomplete = done));
    database.close();
    const stored = (position) => keys.result.filter(([id]) => id === ids.result[position]).length;
    return headers.result.filter((header, position) => JSON.parse(header).events !== stored(position));
  });
