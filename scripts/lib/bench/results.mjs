// What a long result costs the page: importing it, reloading it, and opening its card.
import { click, median, ratio, repeat, withPage } from "./rig.mjs";

/** @typedef {import("./rig.mjs").Rig} Rig */
/** @typedef {import("./rig.mjs").Row} Row */
/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{ ms: number, longestTask: number }} Load */

const [SMALL, LARGE] = [200_000, 2_000_000];
const LONGEST_TASK = 200;

/** Items from `make`, until they fill so many bytes. @type {(bytes: number, make: (number: number) => string) => string[]} */
function fill(bytes, make) {
  const items = [];
  for (let size = 0; size < bytes; size += items[items.length - 1].length + 1) items.push(make(items.length));
  return items;
}

/** @type {(number: number) => string} */
const logLine = (number) => `2026-03-${10 + (number % 18)} 09:${10 + (number % 50)} Order B-${10_000 + number} for "Café ${"NESW"[number % 4]}" came to ${(number * 7.31 + 11).toFixed(2)} EUR and weighs ${number % 90} kg.`;
/** @type {(number: number) => string} */
const record = (number) => JSON.stringify({ id: `B-${10_000 + number}`, total: Number((number * 7.31 + 11).toFixed(2)), items: number % 9, status: "shipped" });

/** One question, a call for each result, and the answer. @type {(results: string[], answer: string) => object[]} */
function run(results, answer) {
  const exchange = (/** @type {string} */ content, /** @type {number} */ page) => [
    { role: "assistant", tool_calls: [{ id: `call_${page}`, function: { name: "list_orders", arguments: JSON.stringify({ page }) } }] },
    { role: "tool", tool_call_id: `call_${page}`, content },
  ];
  return [{ role: "user", content: "What did the orders come to?" }, ...results.flatMap(exchange), { role: "assistant", content: answer }];
}

// One of its values has no source, so the search for it cannot stop early.
const ANSWER = "Order B-10100 came to 742.00 EUR, and the largest to 98,765,432.10 EUR.";
/** Results of 20 KB each. @type {(bytes: number) => string[]} */
const pages = (bytes) => fill(bytes, (page) => `[${fill(20_000, (number) => record(page * 400 + number)).join(",")}]`);

/** Transcripts whose results come to so many bytes. @type {Record<string, (bytes: number) => object[]>} */
export const TRANSCRIPTS = {
  "one text result": (bytes) => run([fill(bytes, logLine).join("\n")], ANSWER),
  "one JSON result": (bytes) => run([`[${fill(bytes, record).join(",")}]`], ANSWER),
  "JSON results in one run": (bytes) => run(pages(bytes), ANSWER),
  "JSON results, a run each": (bytes) => pages(bytes).flatMap((page) => run([page], ANSWER)),
};

/** Main-thread time and the longest task, from the start of `work` until the page is idle. @type {(page: Page, work: () => Promise<unknown>) => Promise<Load>} */
async function load(page, work) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => 1000 * ((await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  const [started, origin] = [await busy(), await page.evaluate(() => (Reflect.get(window, "longTasks").splice(0), performance.timeOrigin))];
  await work();
  let [before, now] = [-Infinity, await busy()];
  while (now - before > 10) [before, now] = [now, await page.waitForTimeout(300).then(busy)];
  // A reload starts the browser's count again.
  const isSameDocument = origin === (await page.evaluate(() => performance.timeOrigin));
  return { ms: now - (isSameDocument ? started : 0), longestTask: await page.evaluate(() => Math.max(0, ...Reflect.get(window, "longTasks"))) };
}

/** The load of importing a transcript, of reloading it, and of opening a card. @type {(rig: Rig, messages: object[]) => Promise<Load[]>} */
export const steps = (rig, messages) =>
  withPage(rig, {}, async (page) => {
    await page.addInitScript(() => {
      const longTasks = /** @type {number[]} */ ([]);
      Object.assign(window, { longTasks });
      new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
    });
    await page.reload();
    await click(page, "Lab");
    await page.locator(".lab input[type=file]").waitFor({ state: "attached" });
    // The file is made in the page beforehand, so that the driver's own work is not counted.
    const files = await page.evaluateHandle((text) => {
      const chosen = new DataTransfer();
      chosen.items.add(new File([text], "long.json"));
      return chosen.files;
    }, JSON.stringify(messages));
    const drawn = () => page.waitForFunction(() => document.querySelector('[data-run="1"] [data-iteration="1"] [data-call]'), null, { polling: 100 });
    const choose = () => page.evaluate((files) => Object.assign(document.querySelector(".lab input[type=file]") ?? document.body, { files }).dispatchEvent(new Event("change", { bubbles: true })), files);
    const openCard = () => page.evaluate(() => Object.assign([...document.querySelectorAll("[data-call]")].at(-1) ?? document.body, { open: true }).scrollIntoView());
    await page.waitForTimeout(300);
    return [await load(page, () => choose().then(drawn)), await load(page, () => page.reload().then(drawn)), await load(page, openCard)];
  });

/** @type {(rig: Rig) => Promise<Row[]>} */
export async function longResults(rig) {
  /** @type {Row[]} */
  const rows = [];
  for (const [shape, make] of Object.entries(TRANSCRIPTS)) {
    const [small, large] = [await repeat(3, () => steps(rig, make(SMALL))), await repeat(3, () => steps(rig, make(LARGE)))];
    for (const [step, name] of ["importing", "reloading", "opening a card"].entries()) {
      /** @type {(tries: Load[][], figure: keyof Load) => number} */
      const usual = (tries, figure) => median(tries.map((loads) => loads[step][figure]));
      const longest = Math.max(usual(small, "longestTask"), usual(large, "longestTask"));
      rows.push(ratio(`2 MB against 200 KB, ${shape}: ${name}`, usual(large, "ms"), usual(small, "ms"), "ms", 12));
      rows.push(["Its longest task", longest ? `${longest} ms` : "under 50 ms", `${LONGEST_TASK} ms`, longest <= LONGEST_TASK]);
    }
  }
  return rows;
}
