import { readFileSync } from "node:fs";
import { listen } from "../../scripts/lib/site.mjs";
import { App, calls, expect, says, test } from "../support/app.mjs";

const POLICY = { defences: ["return_errors", "helpful_errors"], limits: { tool_timeout_s: 5 } };

async function write(app, body) {
  await app.tools();
  await app.button("Write a tool").click();
  if (body) await app.field("JavaScript body").fill(body);
  await app.button("Save the tool").click();
}

async function callIt(app, ollama) {
  ollama.play(calls(["split_bill", { bill: 90, people: 4 }]), says("Done."));
  return (await app.ask("Split it.")).locator('[data-call="split_bill"]');
}

// The program's tests put the same cases to its own sandbox.
const CASES = JSON.parse(readFileSync("tests/sandbox-cases.json", "utf8"));
const ONLY_HERE = { name: "asks for its origin", body: "return `from ${self.origin}`", label: "ok", told: "from null" };

for (const { name, body, label, told } of [...CASES, ONLY_HERE]) {
  test(`a tool that ${name} leaves the page unharmed`, async ({ app, ollama }) => {
    await app.open({ lab: { scenario: { policy: POLICY } } });
    await write(app, body);
    await expect(await callIt(app, ollama)).toHaveText(new RegExp(`^${label}`));
    expect(ollama.requests[1].messages.at(-1).content).toContain(told);
    await expect(app.page.locator("iframe")).toHaveCount(0);
    await app.ask("Still there?");
  });
}

test("a tool cannot reach the network", async ({ app, ollama }) => {
  let requests = 0;
  const mock = await listen((_, response) => response.end(`${++requests}`));
  await app.open({ lab: { scenario: { policy: POLICY } } });
  await write(app, `try { importScripts("${mock.url}/a.js") } catch {}\nawait fetch("${mock.url}", { mode: "no-cors" }); return "reached"`);
  await expect(await callIt(app, ollama)).toHaveText(/^crashed.*Failed to fetch/);
  mock.close();
  expect(requests).toBe(0);
});

test("a pasted definition fills the form, with warnings, and the tool is saved and can be switched off", async ({ app, ollama, page }) => {
  await app.open();
  await app.tools();
  await app.button("Write a tool").click();
  await page.getByText("Paste JSON instead").click();
  const parameters = { type: "object", properties: { type: { type: "string", pattern: "a" } } };
  await page.getByLabel("A JSON Schema").fill(JSON.stringify({ type: "function", function: { name: "sort", description: "Sorts.", parameters } }));
  await app.button("Use this JSON").click();
  await expect(page.getByRole("dialog")).toContainText(/does not see a parameter named "type".*drops "pattern"/);
  await page.keyboard.press("Escape");
  await app.button("Write a tool").click();
  await app.button("Save the tool").click();
  await page.reload();
  await app.tools();
  await app.switch("get_weather").uncheck();
  await app.ask("Hi");
  await app.tools();
  await app.switch("sort").uncheck();
  await app.ask("Hi");
  const offered = ollama.requests.map(({ tools }) => tools.map((tool) => tool.function.name).filter((name) => /sort|weather/.test(name)));
  expect(offered).toEqual([["sort"], []]);
});

test("a tool that comes by link stays off until the user has seen its code and agreed", async ({ app, browser, ollama }) => {
  await app.open({ lab: { scenario: { policy: POLICY } } });
  await write(app);
  await app.unfold("Share a link");
  await app.button("Copy a scenario link").click();
  const other = await new App(await browser.newPage(), app.url, app.address).open({}, await app.field("Scenario link").inputValue());
  await expect(other.page.getByText("args.bill / args.people")).toBeVisible();
  await other.tools();
  await expect(other.button("Allow split_bill")).toBeVisible();
  await expect(other.switch("split_bill")).toHaveCount(0);
  await expect(await callIt(other, ollama)).toHaveText(/^unknown tool/);
  await other.button("Allow split_bill").click();
  await expect(await callIt(other, ollama)).toHaveAttribute("data-status", "ok");
  await other.page.close();
});

test("one of a pasted list can be chosen, its parameters keep their order, and Try it shows no old result", async ({ app, page }) => {
  await app.open();
  await app.tools();
  await app.button("Write a tool").click();
  await app.button("Try it").click();
  await expect(page.getByRole("dialog")).toContainText("Each person pays 25.00.");
  await page.getByText("Paste JSON instead").click();
  const schema = { type: "object", properties: { zone: { type: "string" }, day: { type: "string" } } };
  await page.getByLabel("A JSON Schema").fill(JSON.stringify({ tools: [{ name: "one" }, { name: "two", input_schema: schema }] }));
  await app.button("Use this JSON").click();
  await app.button("two").click();
  await expect(app.field("Parameter").first()).toHaveValue("zone");
  await expect(page.getByRole("dialog")).not.toContainText("Each person pays 25.00.");
});

test("pasted definitions answer from a table, and save as a world that another browser opens", async ({ app, browser, ollama }) => {
  await app.open();
  await app.tools();
  await app.page.getByText("Paste a list of definitions").click();
  const schema = { type: "object", properties: { room: { type: "string" } } };
  await app.field("Tool definitions").fill(JSON.stringify([{ name: "find-room", input_schema: schema }, { name: "book", inputSchema: schema, annotations: {} }]));
  await app.button("Add these tools").click();
  await expect(app.page.locator(".tool", { hasText: "book" })).toContainText("writes");
  await app.button("Edit find-room").click();
  await app.button("Add a result").click();
  await app.field("When given (JSON)").last().fill('{"room": "Attic"}');
  await app.field("Result").last().fill("Free until noon");
  await app.button("Save the tool").click();

  const other = await new App(await browser.newPage(), app.url, app.address).open({}, `${app.url}#/tools`);
  await other.load("Open a world", await app.download("Save as a world"));
  await expect(other.button("My world")).toHaveAttribute("aria-pressed", "true");
  ollama.play(calls(["find-room", { room: "attic" }]), says("Free until noon."));
  await other.ask("Is the attic free?");
  expect(ollama.requests[1].messages.at(-1).content).toBe("Free until noon");
  expect(ollama.requests[0].tools).toHaveLength(2);
  await other.page.close();
});

test("Undo brings a deleted tool back with its unsaved changes", async ({ app, page }) => {
  await app.open();
  await write(app);
  await app.button("Edit split_bill").click();
  await app.field("JavaScript body").fill("return 'half written'");
  await app.button("Delete this tool").click();
  await app.button("Undo").click();
  await app.button("Edit split_bill").click();
  await expect(page.getByRole("dialog").getByLabel("JavaScript body")).toHaveValue("return 'half written'");
});
