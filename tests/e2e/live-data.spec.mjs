// Open-Meteo and Frankfurter are mocked from their docs. No request leaves the machine.
import { expect, statuses, test } from "../support/app.mjs";

const json = (body, status = 200) => ({ status, json: body });
const PLACE = { name: "Kathmandu", country: "Nepal", feature_code: "PPLC", latitude: 27.7, longitude: 85.3, timezone: "Asia/Kathmandu", population: 1442271 };
const HEALTHY = {
  search: json({ results: [PLACE] }),
  forecast: json({ current: { time: "2026-08-20T14:15", temperature_2m: 21.4, weather_code: 3 } }),
  rate: json({ date: "2026-03-25", base: "CHF", quote: "JPY", rate: 190.5 }),
};

/** Gives the replies, which a test may change, and counts the requests. */
async function goLive(app, changes = {}, defences = ["return_errors", "helpful_errors", "fall_back"]) {
  const services = { ...HEALTHY, ...changes, requests: 0 };
  await app.page.route(/open-meteo\.com|frankfurter\.dev/, (route) => {
    services.requests += 1;
    const reply = services[new URL(route.request().url()).pathname.split("/")[2]];
    if (reply === "offline") return route.abort();
    if (reply !== "hang") return route.fulfill({ ...reply, headers: { "access-control-allow-origin": "*" } });
  });
  await app.open({ demo: true, lab: { scenario: { policy: { defences, limits: { tool_timeout_s: 3 } } } } });
  await app.lab();
  await app.switch("Live data").check();
  return services;
}

test("all four tools answer for any city and currency, with the place, date and credit", async ({ app, page }) => {
  await page.clock.setFixedTime("2026-08-20T12:00:00Z");
  const services = await goLive(app);
  const run = await app.ask("Weather, local time and population of Kathmandu? And convert 2 CHF to JPY.");
  await expect(run.locator("[data-answer] li")).toContainText(["Kathmandu, Nepal is overcast and 21.4°C", "17:45 on Thursday", "1,442,271", "381.00 JPY (Frankfurter, rate of 2026-03-25)"]);
  await expect(run).toContainText(/Open-Meteo.com.*non-commercial/);
  expect(services.requests).toBe(3);
});

const WEATHER = "Weather in Kathmandu?";
for (const [name, changes, question, label] of [
  ["a timeout", { forecast: "hang" }, WEATHER, "timed out"],
  ["a 429", { forecast: json({ error: true, reason: "Hourly API request limit exceeded." }, 429) }, WEATHER, "rate limited"],
  ["an HTML error page", { rate: { status: 522, body: "<html>" } }, "Convert 2 CHF to JPY.", "unavailable"],
  ["a missing field", { forecast: json({ current: { temperature_2m: null } }) }, WEATHER, "unavailable"],
  ["a 200 with no results", { search: json({ generationtime_ms: 0.4 }) }, WEATHER, "bad input"],
  ["an invalid currency", { rate: json({ status: 422, message: "invalid currency: XYZ" }, 422) }, "Convert 2 XYZ to JPY.", "bad input"],
]) {
  test(`${name} is explained as "${label}"`, async ({ app }) => {
    await goLive(app, changes);
    const run = await app.ask(question);
    await expect(run.locator('[data-status="error"] > summary').first()).toContainText(label);
    await expect(run.locator("[data-answer]")).toContainText(/(cannot|could not) get that/);
  });
}

test("a service that is down falls back to the last good value, then the sample table, and is returned to", async ({ app, page }) => {
  await page.clock.setFixedTime("2026-08-20T12:00:00Z");
  const services = await goLive(app);
  await app.ask(WEATHER);
  await page.clock.setFixedTime("2026-08-20T12:30:00Z");
  services.forecast = services.search = "offline";
  await expect((await app.ask("Weather in Kathmandu and Paris?")).locator('[data-status="degraded"]')).toContainText(["last good value, 30 min old", "the sample table"]);
  Object.assign(services, HEALTHY);
  expect(await statuses(await app.ask(WEATHER))).toEqual(["ok"]);
});
