import { readFileSync } from "node:fs";
import { calls, expect, says, statuses, test } from "../support/app.mjs";
import { inStore } from "../support/storage.mjs";

const PARIS = calls(["get_weather", { city: "Paris" }]);
const titles = (app) => app.page.locator(".history .title");

const saved = (page, events) => expect.poll(() => inStore(page, "events", "count")).toBe(events);

test("a reload in mid-run loses nothing, and the run can be tried again", async ({ app, ollama, page }) => {
  ollama.play(PARIS, { lines: [], hang: true }, PARIS, says("It is 16°C."));
  await app.open();
  await app.send("Weather in Paris?");
  await expect.poll(() => ollama.requests.length).toBe(2);
  await saved(page, 6);
  await page.reload();
  await expect(app.runs).toHaveAttribute("data-outcome", "interrupted");
  expect(await statuses(app.runs)).toEqual(["ok"]);
  await app.button("Try again").click();
  await expect(app.runs.nth(1)).toHaveAttribute("data-outcome", "answered");
});

test("two tabs that write to one conversation at once both keep their runs", async ({ app, ollama }) => {
  await app.open();
  await app.ask("First");
  await saved(app.page, 4);
  const other = await app.secondTab();
  await expect(other.runs).toHaveCount(1);
  ollama.reply = ({ messages }) => ({ ...says(`To ${messages.at(-1).content}`), wait: 2500 });
  await Promise.all([app.message.fill("Left"), other.message.fill("Right")]);
  await Promise.all([app.message.press("Enter"), other.message.press("Enter")]);
  await saved(app.page, 16);
  for (const [tab, answer] of [[app, "To Left"], [other, "To Right"]]) {
    await tab.page.reload();
    await expect(tab.page.locator("[data-answer]")).toHaveText(["Hello.", answer]);
  }
});

test("a second tab follows a run, and only closes it once the first tab is gone", async ({ app, ollama }) => {
  ollama.play({ lines: [], hang: true });
  await app.open();
  await app.send("Hi");
  await saved(app.page, 2);
  const other = await app.secondTab();
  await expect(other.runs).toContainText("asking the model");
  await app.page.close();
  await expect(other.runs).toHaveAttribute("data-outcome", "interrupted");
});

test("where there are no Web Locks, a second tab still leaves a live run alone", async ({ app, context, ollama }) => {
  await context.addInitScript(() => delete Navigator.prototype.locks);
  ollama.play({ ...says("Hello."), wait: 6000 });
  await app.open();
  await app.send("Hi");
  await saved(app.page, 2);
  await expect((await app.secondTab()).runs).toHaveAttribute("data-outcome", "answered");
  await saved(app.page, 4);
});

test("the history lists, searches, renames, opens and deletes", async ({ app, page }) => {
  await app.open();
  await app.ask("About São Paulo");
  await app.button("New chat").click();
  await app.ask("About skiing");
  await app.button("History").click();
  await expect(titles(app)).toHaveText(["About skiing", "About São Paulo"]);
  await app.field("Search").fill("sao");
  await expect(titles(app)).toHaveCount(1);
  await app.button("Rename").click();
  await page.getByRole("textbox", { name: "Title" }).fill("Brazil");
  await page.keyboard.press("Enter");
  await app.button("Brazil").click();
  await expect(app.runs).toContainText("About São Paulo");
  await app.button("Delete").click();
  await app.field("Search").fill("");
  await expect(titles(app)).toHaveText(["About skiing"]);
  await saved(page, 4);
  await app.button("Undo").click();
  await expect(app.runs).toContainText("About São Paulo");
  await page.reload();
  await app.button("History").click();
  await expect(titles(app)).toHaveText(["About skiing", "Brazil"]);
});

test("a conversation that another tab deletes stays deleted", async ({ app }) => {
  await app.open();
  await app.ask("First");
  await saved(app.page, 4);
  const other = await app.secondTab();
  await other.button("History").click();
  await other.button("Delete").click();
  await expect(app.notice).toContainText("deleted in another tab");
  await app.ask("Second");
  await expect(titles(other)).toHaveText(["Second"]);
});

test("a title that is being typed outlives another tab's saving", async ({ app, page }) => {
  await app.open();
  await app.ask("First");
  await app.button("History").click();
  await app.button("Rename").click();
  await page.keyboard.type("Half");
  const other = await app.secondTab();
  await other.button("New chat").click();
  await other.ask("Second");
  await page.keyboard.type(" done\n");
  await expect(titles(app)).toHaveText(["Second", "Half done"]);
  await expect(page.locator("aside:focus-within")).toHaveCount(1);
});

test("a run's ending is kept when the page goes before it is written", async ({ app, ollama, page }) => {
  ollama.play({ ...says("Hello."), wait: 1500 });
  await app.open();
  await app.send("Hi");
  await saved(page, 2);
  await page.evaluate(() => (IDBObjectStore.prototype.add = () => { throw new DOMException("Too late", "AbortError"); }));
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await page.reload();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await saved(page, 4);
});

test("an import is filed under today, whatever its dates", async ({ app, page }) => {
  await app.open();
  await app.lab();
  await app.load("Import conversation", readFileSync("tests/fixtures/conversation-v1.json"));
  await app.button("History").click();
  await expect(page.locator(".history h2")).toHaveText(["Today"]);
});

for (const [name, sabotage] of Object.entries({
  refused: () => (IDBFactory.prototype.open = () => { throw new DOMException("Denied", "SecurityError"); }),
  full: () => (IDBObjectStore.prototype.add = () => { throw new DOMException("Full", "QuotaExceededError"); }),
})) {
  test(`with storage ${name}, the app goes on in memory and says so`, async ({ app, page }) => {
    await page.addInitScript(sabotage);
    await app.open();
    await app.ask("Kept in memory");
    await expect(app.notice).toContainText("cannot be saved");
    await app.button("New chat").click();
    await app.button("History").click();
    await titles(app).click();
    await expect(app.runs).toContainText("Hello.");
  });
}

test("records that cannot be read are kept and reported", async ({ app, page }) => {
  await app.open();
  await app.ask("Hi");
  await saved(page, 4);
  const [id] = await inStore(page, "conversations", "getAllKeys");
  await inStore(page, "events", "put", "{broken", [id, 1]);
  await page.evaluate(() => localStorage.setItem("rebound.memory", "{broken"));
  await page.reload();
  await expect(app.notice).toContainText(["memory could not be read", "cannot be read: it is damaged: event 2"]);
  await app.ask("Again");
  await saved(page, 8);
  expect(await page.evaluate(() => localStorage.getItem("rebound.memory.unreadable"))).toBe("{broken");
  await app.button("History").click();
  
  expect(await app.download("Download its records")).toContain("{broken");
});

async function openProfile(app, page, folder) {
  const fixture = (name) => JSON.parse(readFileSync(`tests/fixtures/${folder}/${name}.json`, "utf8"));
  const withAddress = (settings, address) => JSON.stringify({ ...JSON.parse(settings), address });
  await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(`${app.url}blank`);
  await page.evaluate(async ([stored, { name, version, stores }]) => {
    Object.assign(localStorage, stored);
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const [store, records] of Object.entries(stores)) {
        const made = opening.result.createObjectStore(store);
        for (const { key, value } of records) made.add(value, key);
      }
    };
    await new Promise((opened) => (opening.onsuccess = opened));
    opening.result.close();
  }, [{ ...fixture("local-storage"), "rebound.settings": withAddress(fixture("local-storage")["rebound.settings"], app.address) }, fixture("indexeddb")]);
  await page.goto(app.url);
}

test("a browser profile of version 2 opens with its fork, its suite and its questions", async ({ app, page }) => {
  await openProfile(app, page, "version-2");
  await expect(app.runs).toHaveAttribute("data-verdict", "recovered");
  await expect(page.locator('[data-effect="refund_order"]')).toHaveCount(1);
  await app.link("Tools").click();
  await expect(page.getByText("Shop tests").first()).toBeVisible();
  await app.link("Trials").click();
  await expect(page.getByText("2 runs on")).toBeVisible();
  await expect(app.notice).toHaveCount(0);
});

test("a browser profile and a link of 8e6ea22 open whole, and the shop's tools need no new consent", async ({ app, page }) => {
  await openProfile(app, page, "8e6ea22");
  await expect(app.runs.first()).toHaveAttribute("data-verdict", "recovered");
  await expect(await app.ask("How much of order A-1002 is refunded?")).toContainText("refunded 20");
  await app.tools();
  await expect(app.switch("send_parcel")).toBeChecked();
  await expect(page.getByText("Shop tests").first()).toBeVisible();
  await app.button("Write a tool").click();
  await expect(app.field("Effect")).toHaveValue("repeatable");
  await expect(app.notice).toHaveCount(0);
  await page.goto(`${app.url}blank`);
  await page.goto(`${app.url}#${readFileSync("tests/fixtures/8e6ea22/link.txt", "utf8").trim()}`);
  await expect(app.message).toHaveValue(/^Send customer/);
  const run = await app.ask("Refund 20 EUR of order A-1002.");
  await expect(run.locator('[data-effect="refund_order"]')).toHaveCount(1);
  await expect(page.locator(".approval")).toHaveCount(0);
});

test("a browser profile that 81040c4 wrote opens whole, and its conversation goes on", async ({ app, page }) => {
  await openProfile(app, page, "81040c4");
  await expect(app.runs).toHaveCount(3);
  await expect(app.runs.first()).toContainText("Answered, despite 10 failures");
  await app.lab();
  await app.tools();
  await expect(app.switch("split_bill")).toBeChecked();
  await expect(app.field("Remembered fact 1")).toHaveValue("I live in Sydney");
  await app.unfold("Outage and seed");
  await expect(app.field("Seed")).toHaveValue("4821");
  await app.ask("Hello");
  await expect.poll(async () => (await inStore(page, "events", "getAll")).filter((event) => event.includes("run_ended"))).toHaveLength(5);
  const before = await app.runs.allTextContents();
  await page.reload();
  await expect(app.runs).toHaveText(before);
  await expect(app.notice).toHaveCount(0);
});
