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
