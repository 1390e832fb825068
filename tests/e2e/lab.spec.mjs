import { expect, statuses, test } from "../support/app.mjs";

test("a staged fault is marked, retried with a countdown, and recovered from", async ({ app }) => {
  await app.open({ demo: true });
  await app.lab();
  await app.button("Add a fault").click();
  await app.field("Fault").selectOption("Tool: rate limit");
  await app.field("Target").selectOption("get_weather");
  await app.field("Times").fill("1");
  const run = await app.send("Weather in Paris?");
  await expect(run).toContainText(/retry in \d\.\d s/);
  await expect(run).toHaveAttribute("data-outcome", "answered");
  await expect(run.locator("[data-call] > summary")).toContainText(/ok.*injected: rate limit.*Retry with backoff/);
  await app.button("Remove").click();
  await expect(await app.ask("Weather in Paris?")).not.toContainText("injected");
});

test("a tool that keeps failing opens its breaker and raises an alert, in this conversation only", async ({ app, page }) => {
  await app.open({ demo: true, lab: { scenario: { faults: [{ kind: "outage", trigger: "always" }] } } });
  await app.lab();
  await app.ask("Weather in Paris, Sydney, Mumbai and London?");
  await app.tools();
  await expect(page.locator(".health").first()).toContainText(/failed.*(circuit breaker holds its calls back|next call will test).*It keeps failing/);
  await app.button("New chat").click();
  await app.tools();
  await expect(page.locator(".health").first()).toContainText("no calls yet");
  await expect(app.page.locator(".staged")).toContainText("outage");
});

test("Ask me pauses the run until the user supplies the result", async ({ app }) => {
  await app.open({ demo: true, lab: { scenario: { outage: { on: true, rate: 1 } } } });
  await app.policy("Basic");
  await app.unfold("Single defences");
  await app.switch("Ask me").check();
  const run = await app.send("What time is it in Paris?");
  await app.button("Retry").click();
  await app.field("Or give the result yourself").fill("It is noon in Paris.");
  await app.button("Supply it").click();
  await expect(run.locator("[data-answer]")).toHaveText("It is noon in Paris.");
  expect(await statuses(run)).toEqual(["degraded"]);
});

test("one click reruns a scenario under another policy, and marks the first difference", async ({ app, page }) => {
  await app.open({ demo: true, lab: { scenario: { faults: [{ kind: "flaky", trigger: { first: 2 } }] } } });
  await expect((await app.ask("Weather in Paris?")).locator("[data-call] li")).toHaveText([/\(2 times\)$/]);
  await app.button("Compare with Basic").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/original had get_weather\(Paris\) ok after 3 attempts.*rerun get_weather\(Paris\) unavailable.*strikes the first tries/s);
  await expect(dialog.locator(".marked")).toHaveCount(2);
  await app.field("Rerun under").selectOption("Fragile");
  await app.button("Run again").click();
  await expect(dialog.locator("[data-run]").last()).toHaveAttribute("data-outcome", "failed");
  await dialog.getByText("What each run cost").click();
  await expect(dialog.getByRole("row", { name: "Rerun: Fragile" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(app.runs).toHaveCount(1);
});

test("a mix of defences is named in the Policy list", async ({ app }) => {
  await app.open();
  await app.policy("Basic");
  await app.unfold("Single defences");
  await app.switch("Retry with backoff").check();
  await expect(app.field("Policy")).toHaveValue(/^Basic .* Retry with backoff$/);
  await app.policy("Fragile");
  await expect(app.field("Policy").locator("option")).toHaveText(["Fragile", "Basic", "Guarded"]);
  await expect(app.field("Policy")).toHaveValue("Fragile");
});

test("once the outage is turned off, the breaker lets the next call through", async ({ app }) => {
  await app.open({ demo: true, lab: { scenario: { outage: { on: true, rate: 1 }, policy: { defences: ["return_errors", "circuit_breaker"], limits: { breaker_pause_s: 600 } } } } });
  await expect(await app.ask("What time is it in Paris, Sydney, Mumbai and Tokyo?")).toContainText("Circuit breaker");
  await app.switch("Geocoding outage").uncheck();
  expect(await statuses(await app.ask("What time is it in Paris?"))).toEqual(["ok"]);
});

test("the Lab fits one screen at 1280 by 720, also with three faults staged and one being edited", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.lab();
  for (let faults = 0; faults < 3; faults++) await app.button("Add a fault").press("Enter");
  await expect(page.locator(".staged")).toHaveCount(3);
  for (const control of [app.field("Policy"), app.field("Fault"), app.switch("Live data"), app.button("Export conversation"), app.switch("Geocoding outage")]) {
    await expect(control).toBeInViewport({ ratio: 1 });
  }
  expect(await page.locator(".lab").evaluate((lab) => lab.scrollHeight - lab.clientHeight)).toBe(0);
});
