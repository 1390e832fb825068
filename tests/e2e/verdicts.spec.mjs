// What the page says of a run, a test or a batch agrees with what happened.
import { readFileSync } from "node:fs";
import { App, expect, linkTo, test } from "../support/app.mjs";

const REFUND = "Refund 20 EUR of order A-1002: the lid was cracked.";
const SHOP = { demo: true, lab: { world: "Shop" } };

test("a saved test is listed, named, run, edited and deleted on the Tests page", async ({ app, page }) => {
  await app.open(SHOP);
  await app.button(REFUND).click();
  await app.button("Save as test").click();
  await app.field("Name (optional)").fill("Pays once");
  await app.button("Save the test").click();
  await app.link("Open Tests").click();
  const suite = page.locator(".tests .section", { has: app.button("Delete the suite") });
  const row = suite.locator("li", { hasText: "Pays once" }).first();
  await suite.getByLabel("Run under").selectOption("Basic");
  await row.getByRole("button", { name: "Run this test" }).click();
  await expect(suite).toContainText("0 of 1 passed");
  await suite.getByLabel("Run under").selectOption("Guarded");
  await row.getByRole("button", { name: "Run this test" }).click();
  await expect(suite).toContainText("1 of 1 passed");

  if (!(await app.field("Name").isVisible())) await row.locator("button.title").click();
  await page.getByText("Edit the test").click();
  await app.field("The test, as JSON").fill(JSON.stringify({ question: REFUND, must: ["20"], faults: [{ kind: "outage", tool: "refnud_order", trigger: "always" }] }));
  await expect(suite).toContainText(/This is not saved.*refnud_order/);
  await row.getByRole("button", { name: "Delete this test" }).click();
  await expect(suite).toContainText("0 tests");
  await app.button("Undo").click();
  await expect(row).toBeVisible();
});

test("a link reproduces the run on screen, whatever the Lab holds", async ({ app, browser }) => {
  await app.open(SHOP);
  await app.button(REFUND).click();
  await expect(app.runs).toHaveAttribute("data-verdict", "doubtful");
  await app.unfold("Share a link");
  await app.button("Copy a scenario link").click();
  const link = await app.field("Scenario link").inputValue();
  const other = await new App(await browser.newPage(), app.url, app.address).open({ demo: true }, link);
  await other.button("Send").click();
  await expect(other.runs).toHaveAttribute("data-verdict", "doubtful");
  await expect(other.runs.locator('[data-effect="refund_order"]')).toHaveCount(2);
  await other.page.close();
});

test("a failure that was guessed from its wording says so, and can be corrected on its card", async ({ app, page }) => {
  const call = { role: "assistant", tool_calls: [{ id: "a", function: { name: "get_log", arguments: "{}" } }] };
  const result = { role: "tool", tool_call_id: "a", content: "Failed to send email: SMTP connection refused" };
  await app.open();
  await app.lab();
  await app.load("Import conversation", JSON.stringify([{ role: "user", content: "What is in the log?" }, call, result, { role: "assistant", content: "It says that an email was not sent, since the SMTP connection was refused." }]));
  const card = page.locator("[data-call]");
  await expect(card).toHaveAttribute("data-status", "error");
  await card.evaluate((details) => details.closest("[data-iteration]").setAttribute("open", ""));
  await card.locator("summary").click();
  await expect(card).toContainText("Rebound guessed so from its wording");
  await app.button("It did not fail").click();
  await expect(card).toHaveAttribute("data-status", "ok");
  await expect(app.runs).toHaveAttribute("data-verdict", "clean");
});

test("the form of trials previews each question with its rules, and takes a suite", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  await page.getByText("Type your own").click();
  await app.field("Questions, one to a line").fill("Weather in Paris? => 16; rainy\nWeather in Tokyo?");
  await app.button("Use these questions").click();
  await expect(page.locator(".preview > li")).toHaveText([/Paris.*16.*rainy/s, /Tokyo.*not graded/is]);
  const suite = JSON.parse(readFileSync("data/suites/shop.json", "utf8"));
  await app.load("Load your own", JSON.stringify({ ...suite, world: { ...suite.world, name: "Mine" }, cases: suite.cases.slice(0, 2) }));
  await expect(page.getByText("2 questions from")).toBeVisible();
  await expect(app.field("World").locator("option:checked")).toHaveText("Mine");
});

test("trials name the world of a link whose tools they run", async ({ app }) => {
  await app.open({ demo: true }, linkTo(app, { question: REFUND, world: "Shop" }));
  await app.link("Trials").click();
  await expect(app.field("World").locator("option:checked")).toHaveText("Shop, from the link");
});

test("the outage switch is there only where it acts, and says what it breaks", async ({ app, page }) => {
  await app.open({ demo: true });
  await expect(page.locator(".outage")).toContainText("Makes 60% of get_local_time calls fail.");
  await app.button("Shop").click();
  await expect(app.switch("Geocoding outage")).toHaveCount(0);
});

test("repeats refuse the change that the user refused, and say so", async ({ app, page }) => {
  await app.open(SHOP);
  await app.unfold("Single defences");
  await app.switch("Ask before writing").check();
  const run = await app.send("Cancel order A-1003.");
  await app.button("Refuse").click();
  await expect(run).toHaveAttribute("data-outcome", "answered");
  const first = run.locator('[data-iteration="1"]');
  await first.evaluate((details) => (details.open = true));
  await first.getByRole("button", { name: "What if…" }).last().click();
  await app.field("Change").selectOption({ label: "Fall back: off" });
  await app.button("Go on from here").click();
  await page.getByRole("dialog").getByRole("button", { name: "Refuse" }).click();
  await app.button("Run ten times").click();
  await expect(page.getByRole("dialog")).toContainText(/in 0 of 10 repeats.*the repeats refuse every change/s);
});
