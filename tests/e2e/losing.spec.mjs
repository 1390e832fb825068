// What the user has typed, dropped or set up is not lost to their next action.
import { WEATHER_EXAMPLE, TIME_EXAMPLE, expect, linkTo, test } from "../support/app.mjs";

const REFUND = "Refund 20 EUR of order A-1002: the lid was cracked.";
const titles = (app) => app.page.locator(".history .title");
const exchange = (question, answer = "Fine.") => [{ role: "user", content: question }, { role: "assistant", content: answer }];

/** Drops files on the page, all at once. `files` gives each name its content. */
async function drop(app, files) {
  const dataTransfer = await app.page.evaluateHandle((files) => {
    const data = new DataTransfer();
    for (const [name, content] of Object.entries(files)) data.items.add(new File([JSON.stringify(content)], name));
    return data;
  }, files);
  await app.page.locator("main").dispatchEvent("drop", { dataTransfer });
}

/** Keeps every write of a conversation waiting until the page goes, as a busy machine would for a while. */
const stallSaving = (page) =>
  page.evaluate(async () => {
    const database = await new Promise((opened) => (indexedDB.open("rebound").onsuccess = (event) => opened(event.target.result)));
    const store = database.transaction("events", "readwrite").objectStore("events");
    const keepBusy = () => (store.get(0).onsuccess = keepBusy);
    keepBusy();
  });

/** Reloads, and says whether the browser asked first. */
async function reloadAsks(page) {
  let hasAsked = false;
  page.once("dialog", (dialog) => ((hasAsked = true), dialog.accept()));
  await page.reload();
  return hasAsked;
}

async function backspaceThrough(field) {
  await field.press("End");
  while (await field.inputValue()) await field.press("Backspace");
}

test("a link leaves the user's own conversation its tools, its state and its prompt", async ({ app, page }) => {
  const refunded = async () => (await app.ask("How much of order A-1002 is refunded?")).locator("[data-answer]");
  await app.open({ demo: true, lab: { world: "Shop" } });
  await app.ask(REFUND);
  await page.goto(linkTo(app, { question: "Weather in Paris?", faults: [{ kind: "flaky", trigger: { first: 1 } }] }));
  await expect(app.message).toHaveValue("Weather in Paris?");
  await app.ask("Weather in Paris?");
  await app.button("History").click();
  await app.button(REFUND).click();
  await expect(app.runs).toContainText("paid back");
  await expect(await refunded()).toContainText("refunded 20");
  await expect(page.locator(".borrowed")).toContainText("runs with your own set-up");

  await app.button("Weather in Paris?").click();
  await expect(app.runs).toHaveCount(1);
  await page.reload();
  await expect(app.runs).toHaveCount(1);
  await expect(await app.ask("Weather in Tokyo?")).toContainText("injected: flaky");
  await app.button("Back to my own set-up").click();
  await app.button("History").click();
  await app.button(REFUND).click();
  await expect(app.runs).toHaveCount(2);
  await expect(await refunded()).toContainText("refunded 20");
});

test("a conversation has its world again once the world's removal is undone", async ({ app }) => {
  const tools = [{ name: "count_seats", description: "Counts seats.", parameters: { type: "object" }, results: [{ result: "4" }] }];
  await app.open();
  await app.tools();
  await app.load("Open a world", JSON.stringify({ format: "rebound.suite", version: 1, world: { name: "Theatre", tools }, cases: [] }));
  await expect(app.switch("count_seats")).toBeVisible();
  await app.ask("First");
  await app.tools();
  await app.button("Remove this world").click();
  await app.ask("Second");
  await app.button("Undo").click();
  await app.tools();
  await expect(app.switch("count_seats")).toBeVisible();
});

test("a link with no question leaves the message box alone, and Undo brings back a link that was changed", async ({ app, page }) => {
  await app.open({ demo: true }, linkTo(app, { system: "Be brief." }));
  await page.getByText("A scenario from a link").waitFor();
  await app.policy("Fragile");
  await app.message.fill("Half a thought");
  await page.goto(linkTo(app, { system: "Be kind." }));
  await expect(app.field("Policy")).toHaveValue("Guarded");
  await expect(app.message).toHaveValue("Half a thought");
  await app.button("Undo").click();
  await expect(app.field("Policy")).toHaveValue("Fragile");
});

test("a link's starting state does not stay in the editor of the user's own", async ({ app, page }) => {
  await app.open({ demo: true, lab: { scenario: { state: { mine: 1 } } } }, linkTo(app, { state: { theirs: 2 } }));
  await page.getByText("A scenario from a link").waitFor();
  await app.tools();
  await page.getByText("Your tools' starting state").click();
  await expect(app.field("State, as a JSON object")).toHaveValue(/theirs/);
  await app.button("Cities").click();
  await expect(app.field("State, as a JSON object")).toHaveValue(/mine/);
});

test("a fact that is backspaced away is left as it was, also over a reload", async ({ app, page }) => {
  await app.open({ demo: true, memory: true });
  await app.ask("Remember that I like tea.");
  await app.tools();
  const fact = app.field("Remembered fact 1");
  await backspaceThrough(fact);
  await fact.blur();
  await expect(app.notice).toContainText("left as it was");
  await expect(fact).toHaveValue("I like tea");
  await backspaceThrough(fact);
  await page.reload();
  await expect(fact).toHaveValue("I like tea");
  await backspaceThrough(fact);
  await page.keyboard.type("I like cake");
  await page.reload();
  await expect(fact).toHaveValue("I like cake");
});

test("a number that is backspaced away keeps its value", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  const repeats = app.field("Trials each");
  await repeats.fill("250");
  await repeats.blur();
  await backspaceThrough(repeats);
  await repeats.blur();
  await expect(repeats).toHaveValue("250");
  await backspaceThrough(repeats);
  await page.keyboard.type("12");
  await page.reload();
  await expect(repeats).toHaveValue("12");
});

test("Undo brings back a system prompt, and questions, that were replaced", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  await app.load("Load your own", "One?\nTwo?");
  await expect(page.getByText("2 questions from file.json")).toBeVisible();
  await app.load("Load your own", "Three?");
  await app.button("Undo").click();
  await expect(page.getByText("2 questions from file.json")).toBeVisible();
  await app.button("Settings").click();
  await app.field("System prompt").fill("Speak like a pirate.");
  await app.button("Restore the usual prompt").click();
  await app.button("Undo").click();
  await expect(app.field("System prompt")).toHaveValue("Speak like a pirate.");
});

test("what was typed for one change in What if is still there after a look at another", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.ask("Weather in Paris?");
  const call = page.locator("[data-call]");
  await call.locator("summary").click();
  await call.getByRole("button", { name: "What if…" }).click();
  await app.field("In its place").fill("Snow, and lots of it.");
  await app.field("Change").selectOption({ index: 1 });
  await expect(app.field("In its place")).toHaveValue(/^Error/);
  await app.field("Change").selectOption({ index: 0 });
  await expect(app.field("In its place")).toHaveValue("Snow, and lots of it.");
});

test("in Present mode a question may begin with any letter", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.ask("Weather in Paris?");
  await app.button("Present").click();
  for (const question of ["Refund 5 EUR", "rain in Tokyo?"]) {
    await page.locator(".narration").click();
    await page.keyboard.type(question);
    await expect(app.message).toHaveValue(question);
    await expect(app.runs).toContainText("Weather in Paris?");
    await app.message.fill("");
  }
});

test("in Present mode, typing in another field stays there", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.button("Present").click();
  await expect(page.locator(".stage")).toBeFocused();
  await app.unfold("Other formats");
  await page.getByText("Paste a transcript").click();
  await app.field("Messages or spans, as JSON").pressSequentially("[1, 2]");
  await expect(app.field("Messages or spans, as JSON")).toHaveValue("[1, 2]");
});

test("an import of 2,000 messages outlives a reload that comes before it is saved", async ({ app, page }) => {
  await app.open();
  await app.button("History").click();
  await page.getByText("No conversations found").waitFor();
  await stallSaving(page);
  await drop(app, { "long.json": Array.from({ length: 1000 }, (_, turn) => exchange(`Turn ${turn}`, "word ".repeat(200))).flat() });
  await expect.poll(() => page.evaluate(() => sessionStorage.getItem("rebound.current"))).not.toBeNull();
  expect(await reloadAsks(page)).toBe(true);
  await expect(app.runs.last()).toContainText("Turn 999");
  await expect(app.notice).toHaveCount(0);
});

test("an import that is too large to keep over a reload is asked about, and named afterwards", async ({ app, page }) => {
  await app.open();
  await app.button("History").click();
  await page.getByText("No conversations found").waitFor();
  await stallSaving(page);
  await drop(app, { "huge.json": Array.from({ length: 600 }, (_, turn) => exchange(`Turn ${turn}`, "word ".repeat(2000))).flat() });
  await expect.poll(() => page.evaluate(() => sessionStorage.getItem("rebound.current"))).not.toBeNull();
  expect(await reloadAsks(page)).toBe(true);
  await expect(app.notice).toContainText(/left while it was saving “.*Turn 0/);
});

test("a reload while a dropped file is being read names the file, and any other reload asks nothing", async ({ app, page }) => {
  await app.open();
  await app.ask("Hi");
  expect(await reloadAsks(page)).toBe(false);
  page.removeAllListeners("dialog");
  await app.message.click();
  await page.evaluate(() => (FileReader.prototype.readAsText = () => {}));
  await drop(app, { "slow.json": exchange("Slow") });
  expect(await reloadAsks(page)).toBe(true);
  await expect(app.notice).toContainText("left while it was opening slow.json");
});

test("each of several dropped files is imported, offered or refused by name", async ({ app }) => {
  const several = (...questions) => questions.map((question) => ({ traj: exchange(question) }));
  await app.open({}, `${app.url}#/tools`);
  await drop(app, { "a.json": exchange("First"), "bad.json": {}, "b.json": several("B1", "B2"), "c.json": several("C1", "C2"), "d.json": exchange("Last") });
  await expect(app.notice).toContainText(/bad\.json could not be opened.*Read a\.json, b\.json, c\.json and d\.json/);
  await expect(app.page.getByRole("dialog").locator(".example")).toHaveText(["B1", "B2", "C1", "C2"]);
  await app.button("C1").click();
  await app.button("History").click();
  await expect.poll(async () => (await titles(app).allTextContents()).sort()).toEqual(["C1", "First", "Last"]);
});

test("with no model, the example that was clicked last waits in the message box, and typed words come back", async ({ app, ollama }) => {
  ollama.close();
  await app.open();
  await app.button(WEATHER_EXAMPLE).click();
  await expect(app.notice).toContainText("It waits in the message box");
  await app.button(TIME_EXAMPLE).click();
  await expect(app.message).toHaveValue(TIME_EXAMPLE);
  await app.message.fill("My own words");
  await app.button(WEATHER_EXAMPLE).click();
  await expect(app.message).toHaveValue(WEATHER_EXAMPLE);
  await app.button("Undo").click();
  await expect(app.message).toHaveValue("My own words");
});

test("a title that is being typed outlives another row's pencil, and a reload", async ({ app, page }) => {
  await app.open();
  await app.ask("First");
  await app.button("New chat").click();
  await app.ask("Second");
  await app.button("History").click();
  await expect(titles(app)).toHaveCount(2);
  await app.button("Rename").first().click();
  await app.field("Title").fill("Newer");
  await app.button("Rename").click();
  await expect(titles(app)).toHaveText(["Newer"]);
  await app.field("Title").fill("Old");
  await page.reload();
  await app.button("History").click();
  await expect(app.field("Title")).toHaveValue("Old");
});
