import { DONE, TIME_EXAMPLE, WEATHER_EXAMPLE, calls, expect, piece, says, statuses, test } from "../support/app.mjs";

const weather = (city) => ["get_weather", { city }];

test("an example runs every call, returns the error and shows the answer", async ({ app, ollama, context }) => {
  const money = ["convert_currency", { amount: "50", from_currency: "GBP", to_currency: "JPY" }];
  ollama.play(calls(weather("London"), weather("Tokyo"), weather("Atlantis"), money), says("**14°C** and 22°C, no data for Atlantis, 9,898.73 JPY."));
  await app.open();
  await app.button(WEATHER_EXAMPLE).click();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  expect(await statuses(app.runs)).toEqual(["ok", "ok", "error", "repaired"]);
  await expect(app.runs.locator("[data-answer] strong")).toHaveText("14°C");
  await expect(app.runs).toContainText("Based on 3 results and 1 failed call");

  const failed = app.runs.locator('details[data-status="error"]');
  await failed.locator("summary").click();
  await expect(failed.getByText(ollama.requests[1].messages[5].content)).toBeVisible();
  await expect(failed).toContainText("It wrote its answer.");

  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.runs.getByText("Raw request and reply").first().click();
  await app.button("Copy as curl").click();
  await expect(app.page.getByText("Copied")).toBeVisible();
  const curl = await app.page.evaluate(() => navigator.clipboard.readText());
  expect(JSON.parse(curl.split(" -d '")[1].slice(0, -1).replaceAll("'\\''", "'"))).toEqual(ollama.requests[0]);
});

test("the second example always meets the outage, and the switch can be flipped in mid-run", async ({ app, ollama }) => {
  const time = (city) => ["get_local_time", { city }];
  ollama.play(calls(time("London"), time("Paris")), { ...calls(time("Paris")), wait: 3000 }, says("Done."));
  await app.open({ lab: { scenario: { outage: { on: false, rate: 0 } } } });
  await app.policy("Basic");
  await app.button(TIME_EXAMPLE).click();
  await expect(app.runs.locator('[data-status="error"]')).toContainText("injected");
  await app.switch("Geocoding outage").uncheck();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  expect(await statuses(app.runs)).toEqual(["degraded", "error", "ok"]);
});

test("text and thinking stream in, Stop aborts the request, and Try again needs no retyping", async ({ app, ollama }) => {
  ollama.play({ lines: [piece({ thinking: "Pondering" }), piece({ content: "So far" })], hang: true }, says("Hello."));
  await app.open();
  const run = await app.send("Hi");
  await expect(run).toContainText(/Pondering.*So far/);
  await app.button("Stop").click();
  await expect(run).toHaveAttribute("data-outcome", "stopped");
  await expect.poll(() => ollama.aborted).toBe(1);
  await app.button("Try again").click();
  await expect(app.runs.nth(1).locator("[data-answer]")).toHaveText("Hello.");
  expect(ollama.requests[1].messages).toEqual(ollama.requests[0].messages);
});

test("the cap, and an error after a 200, each end the run with a reason", async ({ app, ollama }) => {
  await app.open({ lab: { scenario: { policy: { defences: ["return_errors"], limits: { cap: 2 } } } } });
  ollama.play(calls(weather("Paris")));
  await expect(await app.ask("Go", "capped")).toContainText("cap of 2 iterations");
  ollama.play({ lines: [piece({ content: "It" }), { error: "the runner fell over" }] });
  await expect(await app.ask("Go on", "failed")).toContainText("the runner fell over");
  await expect(app.page.locator("[data-answer]")).toHaveCount(0);
});

test("a model's text never becomes HTML, a script link or a request", async ({ app, ollama }) => {
  const text = `<img src=x onerror=alert()> [a](javascript:alert()) ![b](${ollama.url}/b.png)\n\n${"> ".repeat(5000)}deep`;
  ollama.play({ lines: [piece({ content: text }), DONE] });
  await app.open();
  await app.policy("Basic");
  const answer = (await app.ask("Hi")).locator("[data-answer]");
  await expect(answer).toContainText(/<img src=x onerror=alert\(\)>.*deep/s);
  await expect(answer.locator("img")).toHaveCount(0);
  await expect(answer.locator("a")).toHaveText(["b"]);
});

test("drafts that fail the check stay visible, and the best is marked", async ({ app, ollama }) => {
  ollama.play(calls(weather("Paris")), says("It is 44°C."));
  await app.open();
  const run = await app.ask("Weather in Paris?");
  await expect(run.locator("[data-answer] mark")).toHaveText("44");
  await expect(run.locator(".warnings")).toContainText("rainy and 16°C");
  await expect(run.locator('[data-iteration="2"]').getByText("It is 44°C.")).toBeVisible();
  await expect(run.locator("[data-rejected]:visible")).toContainText([/Near miss: it says 44°C, and get_weather\(Paris\) gave 16°C.*this draft 3 times in a row/]);
  await app.button("Show each").click();
  await expect(run.locator("[data-rejected]:visible")).toHaveCount(3);
});

test("a value leads to its source by hover, focus or tap, and one with none is marked and not green", async ({ app, ollama }) => {
  ollama.play(calls(weather("Paris"), weather("Tokyo"), weather("Sydney")), says("Paris 16°C, Tokyo 22°C and Sydney 24°C, at 87% humidity."));
  await app.open();
  const run = await app.ask("Weather in Paris, Tokyo and Sydney?");
  await expect(run.locator("[data-answer] [data-unverified]")).toHaveText(["87"]);
  await expect(run.locator('[data-iteration="2"] > summary .badge')).toHaveClass(["badge trouble"]);
  for (const [value, city, point] of [["16", "Paris", "hover"], ["22", "Tokyo", "focus"], ["24", "Sydney", "click"]]) {
    await app.button(value)[point]();
    await expect(run.locator("[data-call][open]", { hasText: city }).locator("mark")).toHaveText(value);
  }
  ollama.play(says("It is 330 metres tall."));
  await expect((await app.ask("How tall is it?")).locator("[data-answer] :is(mark, button)")).toHaveCount(0);
});

test("Enter sends, but not during IME composition", async ({ app, ollama }) => {
  await app.open();
  await app.message.fill("東京");
  await app.message.dispatchEvent("keydown", { key: "Enter", isComposing: true, bubbles: true });
  await app.message.press("Shift+Enter");
  await app.message.pressSequentially("?");
  await app.message.press("Enter");
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  expect(ollama.requests[0].messages[1].content).toBe("東京\n?");
});

test("a stream is followed until the reader scrolls up", async ({ app, ollama }) => {
  ollama.play({ ...says("A line.\n ".repeat(3000)), pause: 5, hang: true });
  await app.open();
  await app.send("Hi");
  const scroller = app.page.locator(".scroller");
  await expect.poll(() => scroller.evaluate((area) => area.scrollTop)).toBeGreaterThan(600);
  const height = await scroller.evaluate((area) => ((area.scrollTop = 100), area.scrollHeight));
  await expect.poll(() => scroller.evaluate((area) => area.scrollHeight)).toBeGreaterThan(height + 600);
  expect(await scroller.evaluate((area) => area.scrollTop)).toBe(100);
});

test("an answer that is only a figure is not taken for a list", async ({ app, ollama }) => {
  ollama.play(says("391."), says("3. Three\n4. Four"));
  await app.open();
  await app.policy("Basic");
  await expect((await app.ask("What is 17 times 23?")).locator("[data-answer]")).toHaveText("391.");
  await expect((await app.ask("Count on.")).locator("ol[start='3'] > li")).toHaveText(["Three", "Four"]);
});

test("a double click on Send does not stop its run", async ({ app, ollama }) => {
  ollama.play({ ...says("Hello."), wait: 1000 });
  await app.open();
  await app.message.fill("Hi");
  await app.button("Send").dblclick({ delay: 80 });
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
});

test("a table that would have too many cells stays text", async ({ app, ollama }) => {
  const table = (columns, rows) => ({ lines: [piece({ content: `${"|a".repeat(columns)}|\n${"|-".repeat(columns)}|\n${"b\n".repeat(rows)}` }), DONE] });
  ollama.play(table(3, 2), table(900, 1500));
  await app.open();
  await app.policy("Basic");
  await expect((await app.ask("Small")).locator("[data-answer] td")).toHaveCount(6);
  await expect((await app.ask("Wide")).locator("[data-answer] td")).toHaveCount(0);
});
