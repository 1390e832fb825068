import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { App, WEATHER_EXAMPLE, expect, statuses, test } from "../support/app.mjs";

const FIXTURE = readFileSync("tests/fixtures/conversation-v1.json", "utf8");

test("the one file, opened from disk with no network, answers a question of the user's own", async ({ app, context, page }) => {
  const requested = [];
  context.on("request", (request) => requested.push(request.url()));
  const file = pathToFileURL("dist/rebound.html").href;
  await page.goto(file);
  await expect(app.connection).toHaveAttribute("data-connection", "demo");
  await expect((await app.ask("How many people are in Bombay, and what is 12 euros in rupees?")).locator("[data-answer]")).toContainText(/20,410,000.*1,085.22/s);
  await app.tools();
  await app.button("Write a tool").click();
  await app.button("Try it").click();
  await expect(page.getByRole("dialog")).toContainText("Each person pays 25.00.");
  expect(requested.filter((url) => !url.startsWith("blob:"))).toEqual([file]);
});

test("the hosted build asks nobody else for anything, and has a strict Content-Security-Policy", async ({ app, context, page }) => {
  const requested = [];
  context.on("request", (request) => requested.push(request.url()));
  await app.open({ demo: true });
  await app.ask(WEATHER_EXAMPLE);
  expect(requested.filter((url) => !url.startsWith(app.url) && !url.startsWith(app.address))).toEqual([]);
  await expect(page.locator('meta[http-equiv="Content-Security-Policy"]')).toHaveAttribute("content", /^default-src 'none'(?!.*unsafe-inline)/);
});

test("export then import gives the same cards, on a machine with no model", async ({ app, browser, ollama }) => {
  await app.open({ demo: true, lab: { scenario: { faults: [{ kind: "flaky", trigger: { first: 2 } }] } } });
  await app.ask(WEATHER_EXAMPLE);
  await app.lab();
  const file = await app.download("Export conversation");
  await app.unfold("Other formats");
  expect(await app.download("Save as Markdown")).toContain("9,898.73");
  ollama.close();
  const other = await new App(await browser.newPage(), app.url, app.address).open();
  await other.lab();
  await other.load("Import conversation", `\uFEFF${file.replaceAll("\n", "\r\n")}`);
  await expect(other.runs).toHaveText(await app.runs.textContent());
  await other.page.close();
});

test("a bad file is refused with its cause, and changes nothing", async ({ app }) => {
  await app.open();
  await app.lab();
  await app.load("Import conversation", FIXTURE);
  await expect(app.runs).toHaveCount(4);
  for (const [text, cause] of [[FIXTURE.slice(0, 900), "cut short"], ["{}", "not a Rebound conversation"], [FIXTURE.replace('"version": 1', '"version": 9'), "newer"]]) {
    await app.load("Import conversation", text);
    await expect(app.notice.last()).toContainText(cause);
  }
  await expect(app.runs).toHaveCount(4);
});

test("a link waits for Send, meets the same faults, and leaves saved settings alone", async ({ app, browser }) => {
  const faults = [{ kind: "outage", trigger: { rate: 0.5 } }];
  await app.open({ demo: true, lab: { scenario: { faults } } });
  await app.policy("Basic");
  const question = "Weather and population of Paris, Sydney, Mumbai, Tokyo and London?";
  const met = await statuses(await app.ask(question));
  await app.unfold("Share a link");
  await app.button("Copy a scenario link").click();

  const other = await new App(await browser.newPage(), app.url, app.address).open({ demo: true }, await app.field("Scenario link").inputValue());
  const settings = () => other.page.evaluate(() => localStorage.getItem("rebound.settings"));
  const before = await settings();
  await expect(other.message).toHaveValue(question);
  await expect(other.runs).toHaveCount(0);
  expect(await statuses(await other.ask(question))).toEqual(met);
  await other.policy("Fragile");
  expect(await settings()).toBe(before);
  await other.button("Back to my own set-up").click();
  await expect(other.field("Policy")).toHaveValue("Guarded");
  await other.page.close();
});

test("a link holds what is staged now, says so, and keeps apart from the user's conversations", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.ask("Weather in Paris?");
  await app.lab();
  await app.button("Add a fault").click();
  await app.unfold("Share a link");
  await app.field("Link to").selectOption("The Lab as it is now");
  await expect(page.locator(".lab")).toContainText(/It holds:“Weather in Paris\?”.*Fault: flaky, the first 2 times/);
  await app.button("Copy a scenario link").click();
  const link = await app.field("Scenario link").inputValue();
  await app.button("Remove").click();
  await expect(app.field("Scenario link")).toHaveCount(0);

  await page.goto(link);
  await expect(app.message).toHaveValue("Weather in Paris?");
  await app.link("Lessons").click();
  await app.link("Chat").click();
  await page.reload();
  await expect(page.getByText("A scenario from a link")).toBeVisible();
  await app.button("Send").click();
  await expect(app.runs).toContainText("injected: flaky");
  await page.goBack();
  await page.goBack();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
});

test("a question asked during a recording starts a chat of its own, or says why not", async ({ app, ollama, page }) => {
  ollama.close();
  await app.open();
  await page.locator(".recordings button").first().click();
  await app.message.fill("Weather in Paris?");
  await app.button("Send").click();
  await expect(app.notice).toContainText("No model is connected");
  await app.button("Use the demo model").click();
  await expect(app.notice).toHaveCount(0);
  await app.button("Send").click();
  await expect(page.locator('[data-run="1"] [data-answer]')).toContainText("16°C");
});

test("Try again says when it would not use the run's own set-up", async ({ app, ollama }) => {
  ollama.play({ lines: [], hang: true });
  await app.open();
  await app.send("Hi");
  await app.button("Stop").click();
  await expect(app.runs).toContainText(/Try againSave as test/);
  await app.policy("Basic");
  await expect(app.runs).toContainText("with your own policy, not this run's");
});

test("a damaged link is named", async ({ app }) => {
  await app.open({}, `${app.url}#scenario=AAAA`);
  await expect(app.notice).toContainText("This link could not be opened");
});

test("Present mode steps through a recording by keyboard, and Alt+R resets it", async ({ app, ollama, page }) => {
  ollama.close();
  await app.open();
  await page.locator(".recordings button").first().click();
  const [narration, lit] = [page.locator(".narration"), page.locator(".diagram .lit")];
  await expect(narration).toContainText("You ask");
  await page.keyboard.press("ArrowRight");
  await expect(lit).toHaveText("Model");
  await page.keyboard.press("End");
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await expect(app.runs).toContainText("smollm2");
  await page.keyboard.press("ArrowLeft");
  await expect(app.runs).not.toHaveAttribute("data-outcome");
  await page.keyboard.press("Home");
  await expect(page.locator("[data-iteration]")).toHaveCount(0);
  await page.keyboard.press("Alt+r");
  await expect(app.button(WEATHER_EXAMPLE)).toBeVisible();
});

test("Present mode does not call a draft the answer before it is judged", async ({ app, ollama, page }) => {
  ollama.close();
  await app.open();
  await page.locator(".recordings button").last().click();
  const heading = page.locator('[data-iteration="1"] > summary');
  await expect(page.locator(".narration")).toContainText("You ask");
  await app.button("Every step").click();
  await page.keyboard.press("ArrowRight");
  await expect(heading).toContainText("draft");
  await expect(heading).not.toContainText("answer");
  await expect(page.getByText("The model wrote")).toBeVisible();
  await page.keyboard.press("ArrowRight");
  await expect(heading).toContainText("Check the answer");
});
