// Two tabs work on the same conversations, and none is lost or damaged.
import { calls, expect, says, test } from "../support/app.mjs";
import { inStore, miscounted } from "../support/storage.mjs";

const PARIS = calls(["get_weather", { city: "Paris" }]);
const titles = (tab) => tab.page.locator(".history .title");
const storedEvents = (tab) => inStore(tab.page, "events", "getAll");
const saved = (tab, count) => expect.poll(async () => (await storedEvents(tab)).length).toBe(count);

/** Holds back a tab's requests to the model, so that the test decides when each is answered. */
async function holdReplies(tab) {
  const waiting = [];
  await tab.page.route("**/api/chat", (route) => waiting.push(route));
  const release = async () => {
    await expect.poll(() => waiting.length).toBeGreaterThan(0);
    await waiting.shift().continue();
  };
  return { waiting, release };
}

/** Starts a run in the first tab, and gives a second tab that shows it with its history open. */
async function watchRun(app, question = "Weather?") {
  await app.open();
  const replies = await holdReplies(app);
  await app.send(question);
  await saved(app, 2);
  const other = await app.secondTab();
  await other.button("History").click();
  await expect(other.runs).toHaveCount(1);
  return { other, replies };
}

test("Undo of a deletion keeps what the other tab has added since", async ({ app, ollama }) => {
  ollama.play(PARIS, says("It is 16°C."));
  const { other, replies } = await watchRun(app);
  await other.button("Delete").click();
  await saved(app, 0);
  await replies.release();
  await replies.release();
  await saved(app, 8);
  await other.button("Undo").click();
  await expect(other.runs).toHaveAttribute("data-outcome", "answered");
  await other.page.reload();
  await expect(other.runs).toContainText("It is 16°C.");
  await expect(other.notice).toHaveCount(0);
});

test("a conversation that is deleted during its last reply is saved again, under its newest title", async ({ app }) => {
  const { other, replies } = await watchRun(app, "Hello");
  await app.button("History").click();
  await other.button("Rename").click();
  await other.page.keyboard.type("Forecast\n");
  await expect(titles(app)).toHaveText(["Forecast"]);
  await other.button("Delete").click();
  await saved(app, 0);
  await replies.release();
  await saved(app, 4);
  await expect(app.notice).toHaveText([/in the history again/]);
  await expect(titles(other)).toHaveText(["Forecast"]);
});

test("a conversation whose header counts too few events opens whole, and goes on", async ({ app, page }) => {
  await app.open();
  await app.ask("First");
  await saved(app, 4);
  const [[id], [staleHeader]] = [await inStore(page, "conversations", "getAllKeys"), await inStore(page, "conversations", "getAll")];
  await app.ask("Second");
  await saved(app, 8);
  await inStore(page, "conversations", "put", staleHeader, id);
  await page.reload();
  await expect(app.runs).toHaveCount(2);
  await app.ask("Third");
  await saved(app, 12);
  await expect(app.notice).toHaveCount(0);
});

test("the last events of a page that went become a copy, if another tab has gone on in their place", async ({ app, ollama, page }) => {
  await app.open();
  await app.ask("First");
  await saved(app, 4);
  await page.evaluate(() => (IDBObjectStore.prototype.add = () => { throw new DOMException("Too late", "AbortError"); }));
  ollama.play(PARIS, says("It is 16°C."), says("Hello."));
  await app.ask("Left");
  const other = await app.secondTab();
  await expect(other.runs).toHaveCount(1);
  await other.ask("Right");
  await saved(other, 8);
  await page.reload();
  await app.button("History").click();
  await expect(app.runs).toHaveText([/First/, /Right/]);
  await app.button("First (copy)").click();
  await expect(app.runs).toHaveText([/First/, /Left.*16°C/s]);
});

/** Gives a function that picks one of its items, in an order that depends only on the seed. */
function picker(seed) {
  let state = seed;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

// For a longer search, set SEEDS to the number of orders to try.
for (const seed of Array.from({ length: Number(process.env.SEEDS ?? 3) }, (_, position) => position + 1)) {
  test(`after two tabs run, delete, undo, rename and reload in order ${seed}, every conversation opens whole`, async ({ app, ollama }) => {
    ollama.reply = ({ messages }) => (messages.at(-1).role === "user" ? PARIS : says("It is 16°C."));
    const pick = picker(seed);
    const tabs = [await app.open(), await app.secondTab()];
    const replies = new Map();
    for (const tab of tabs) {
      replies.set(tab, await holdReplies(tab));
      await tab.button("History").click();
    }
    // Every question must be there in the end, unless it was deleted and its Undo went with a reload.
    const expected = new Set();
    const isStored = (events, question) => events.some((event) => event.includes(question));
    // A row or a button can go at any moment through the other tab's doing, so each click finds its target in the page.
    const click = (controls, position = pick([0, 0, 1, 2])) => controls.evaluateAll((all, at) => void all[at % all.length]?.click(), position);
    const isRunning = async (tab) => (await tab.page.locator(".history").textContent()).includes("running");
    // Lets a run take one step. The request of a run that was stopped is passed over.
    const answer = async (tab) => {
      const { waiting } = replies.get(tab);
      const isLive = (route) => !route.request().failure();
      await expect.poll(async () => waiting.some(isLive) || !(await isRunning(tab))).toBe(true);
      while (waiting.length) {
        const route = waiting.shift();
        if (isLive(route)) return Promise.all([route.request().response(), route.continue()]);
      }
    };
    const actions = {
      async ask(tab, step) {
        if (await tab.button("Stop").isVisible()) return answer(tab);
        const question = `Question ${step}?`;
        await tab.message.fill(question);
        await tab.message.press("Enter");
        await expect.poll(async () => isStored(await storedEvents(tab), question)).toBe(true);
        expected.add(question);
      },
      answer,
      open: (tab) => click(titles(tab)),
      newChat: (tab) => click(tab.button("New chat")),
      delete: (tab) => click(tab.button("Delete")),
      undo: (tab) => click(tab.button("Undo")),
      async rename(tab, step) {
        await click(tab.button("Rename"));
        await tab.field("Title").evaluateAll((fields, title) => fields.forEach((field) => {
          Object.assign(field, { value: title }).dispatchEvent(new Event("input", { bubbles: true }));
          field.form.requestSubmit();
        }), `Title ${step}`);
      },
      async reload(tab) {
        const events = await storedEvents(tab);
        if (await tab.button("Undo").isVisible()) for (const question of expected) if (!isStored(events, question)) expected.delete(question);
        await tab.page.reload();
        replies.get(tab).waiting.length = 0;
        await tab.connection.waitFor();
        await expect(tab.page.getByText("Opening your last conversation")).toBeHidden();
        await tab.button("History").click();
        await tab.field("Search").waitFor();
      },
    };
    // Only actions that can do something are drawn, so that few steps meet many combinations.
    const possible = async (tab) => [
      ...((await isRunning(tab)) || (await tab.button("Stop").isVisible()) ? ["answer", "answer", "answer"] : ["ask", "ask"]),
      ...((await titles(tab).count()) ? ["delete", "delete", "rename", pick(["open", "open", "newChat"]), pick(["open", "reload"])] : []),
      ...((await tab.button("Undo").isVisible()) ? ["undo", "undo"] : []),
    ];
    for (let step = 0; step < 40; step++) {
      const tab = pick(tabs);
      const action = pick(await possible(tab));
      await test.step(`${action} in tab ${tabs.indexOf(tab) + 1}`, () => actions[action](tab, step));
      expect(await miscounted(tab.page)).toEqual([]);
      for (const each of tabs) expect((await each.notice.allTextContents()).join()).not.toMatch(/cannot|could not/);
    }

    for (const tab of tabs) {
      await tab.page.unroute("**/api/chat");
      for (const route of replies.get(tab).waiting) await route.continue().catch(() => {});
    }
    for (const tab of tabs) await expect(tab.page.locator(".history")).not.toContainText("running");
    for (const tab of tabs) while (await tab.button("Undo").isVisible()) await actions.undo(tab);
    await expect.poll(async () => { const events = await storedEvents(app); return [...expected].filter((question) => !isStored(events, question)); }).toEqual([]);

    const reader = await app.secondTab();
    for (const tab of tabs) await tab.page.close();
    expect(await miscounted(reader.page)).toEqual([]);
    expect(ollama.requests.length).toBeGreaterThan(0);
    for (const id of await inStore(reader.page, "conversations", "getAllKeys")) {
      await reader.page.evaluate((id) => sessionStorage.setItem("rebound.current", id), id);
      await reader.page.reload();
      await expect(reader.runs.last()).toHaveAttribute("data-outcome");
      const [keys, events] = [await inStore(reader.page, "events", "getAllKeys"), await storedEvents(reader)];
      const own = events.filter((_, at) => keys[at][0] === id);
      await expect(reader.runs).toHaveCount(own.filter((event) => event.includes('"run_started"')).length);
      expect((await reader.notice.allTextContents()).join()).not.toMatch(/cannot|could not/);
    }
  });
}
