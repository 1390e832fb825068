// A page in a fresh browser profile, and the instruments that watch it.
import { execFileSync } from "node:child_process";
import { download, presetSettings } from "../browser.mjs";
import { calls, says } from "../mock-ollama.mjs";

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{ browser: import("@playwright/test").Browser, url: string, ollama: import("../mock-ollama.mjs").MockOllama }} Rig */
/** @typedef {{ ms: number, bytes: number, longestTask: number }} Cost */

/** @typedef {[what: string, figure: string, target: string, holds: boolean]} Row */

/** @type {(what: string, value: number, base: number, unit: string, most: number) => Row} */
export const ratio = (what, value, base, unit, most) => [what, `${(value / base).toFixed(2)} times (${value.toFixed(0)} against ${base.toFixed(0)} ${unit})`, `${most} times`, value / base <= most];

/** In kilobytes. @type {(pid: number) => number} */
export const residentMemory = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`]).toString());

/** Two iterations and eight calls. */
const CARDS_PER_RUN = 10;

/** @type {(values: number[]) => number} */
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** @type {<T>(times: number, measure: () => Promise<T>) => Promise<T[]>} */
export async function repeat(times, measure) {
  const results = [];
  while (results.length < times) results.push(await measure());
  return results;
}

/** @type {(page: Page, name: string) => Promise<void>} */
export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @type {<T>(rig: Rig, settings: Record<string, unknown>, use: (page: Page) => Promise<T>) => Promise<T>} */
export async function withPage({ browser, url, ollama }, settings, use) {
  const context = await browser.newContext();
  context.setDefaultTimeout(300_000);
  await presetSettings(context, { address: ollama.url, ...settings });
  await context.addInitScript(() => {
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = async (...given) => {
      const made = await instantiate(...given);
      if (!Reflect.has(window, "wasmMemory")) Object.assign(window, { wasmMemory: made.instance.exports.memory });
      return made;
    };
  });
  const page = await context.newPage();
  await page.goto(url);
  await page.locator("[data-connection]").waitFor();
  return use(page).finally(() => context.close());
}

/**
 * Milliseconds from Enter until the run shows as ended. It is all timed in the page, so that the driver adds nothing.
 * @type {(page: Page, question: string) => Promise<number>}
 */
export const ask = (page, question) =>
  page.evaluate(async (question) => {
    const box = /** @type {HTMLTextAreaElement} */ (document.querySelector('[aria-label="Message"]'));
    const before = document.querySelectorAll("[data-run]").length;
    box.value = question;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    const started = performance.now();
    await new Promise((ended) => {
      const watcher = new MutationObserver((changes) => {
        if (changes.some(({ target }) => /** @type {HTMLElement} */ (target).dataset.run === `${before + 1}`)) ended(watcher.disconnect());
      });
      watcher.observe(document.body, { subtree: true, attributeFilter: ["data-outcome"] });
      box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    });
    const time = performance.now() - started;
    // A reply that was sent back or cut off would make any figure look good.
    const run = document.querySelector(`[data-run="${before + 1}"]`);
    if (!run?.querySelector("[data-answer]") || run.querySelector("[data-rejected]")) throw new Error("The reply was not taken as the answer.");
    return time;
  }, question);

/** What `work` costs the page. A task under 50 ms is not reported by the browser, and counts as 0. @type {(page: Page, work: () => Promise<unknown>) => Promise<Cost>} */
export async function cost(page, work) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const seconds = async () => (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  const memory = async () => {
    await devtools.send("HeapProfiler.collectGarbage");
    const { usedSize, embedderHeapUsedSize } = await devtools.send("Runtime.getHeapUsage");
    return usedSize + embedderHeapUsedSize + (await page.evaluate(() => Number(Reflect.get(window, "wasmMemory").buffer.byteLength)));
  };
  const before = await memory();
  const tasks = await page.evaluateHandle(() => {
    const durations = [0];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
    return durations;
  });
  const started = await seconds();
  await work();
  await page.waitForTimeout(200);
  const [ms, longestTask] = [((await seconds()) - started) * 1000, Math.max(...(await tasks.jsonValue()))];
  return { ms, longestTask, bytes: (await memory()) - before };
}

/** Gives a function that makes a conversation file with so many cards. @type {(rig: Rig) => Promise<(cards: number) => Buffer>} */
export async function conversations(rig) {
  const cities = ["London", "Tokyo", "Paris", "Sydney", "Mumbai", "New York", "São Paulo", "Atlantis"];
  rig.ollama.play(calls(...cities.map((city) => /** @type {[string, object]} */ (["get_weather", { city }]))), says("It is **14**, 22, 16, 24, 31, 11 and 27 °C. I have no data for Atlantis."));
  const file = await withPage(rig, {}, async (page) => {
    await ask(page, "How warm is it everywhere?");
    await click(page, "Lab");
    return JSON.parse(await download(page, "Export conversation"));
  });
  return (cards) => Buffer.from(JSON.stringify({ ...file, events: Array(cards / CARDS_PER_RUN).fill(file.events).flat() }));
}

/** Waits until every card is drawn. @type {(page: Page, buffer: Buffer) => Promise<void>} */
export async function load(page, buffer) {
  await click(page, "Lab");
  await page.locator(".lab input[type=file]").setInputFiles({ name: "long.json", mimeType: "application/json", buffer });
  await page.waitForFunction(() => document.querySelector('[data-run="1"]'), null, { polling: 100 });
  await page.evaluate(() => /** @type {HTMLElement} */ (document.querySelector('[title="Lab"]')).click());
}
