// Each benchmark gives rows of what was measured, the figure, the target, and whether it holds.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { LAUNCH } from "../browser.mjs";
import { MockOllama, calls, says } from "../mock-ollama.mjs";
import { serveSite } from "../site.mjs";
import { printTable } from "../table.mjs";
import { proxy } from "./proxy.mjs";
import { relay } from "./relay.mjs";
import { longResults } from "./results.mjs";
import { room } from "./room.mjs";
import { firstPaint, idling, parallelTrials, realModel, slowReads } from "./waiting.mjs";
import { ask, click, conversations, cost, load, median, ratio, repeat, withPage } from "./rig.mjs";

/** @typedef {import("./rig.mjs").Rig} Rig */
/** @typedef {import("./rig.mjs").Cost} Cost */
/** @typedef {import("./rig.mjs").Row} Row */

/** One word is one token. @type {(tokens: number, pause: number) => import("../mock-ollama.mjs").Turn} */
function longReply(tokens, pause) {
  // Each is different, or else Check replies would cut the reply off.
  const paragraphs = Array.from({ length: tokens / 40 }, (_, number) => `Long **part** ${number} goes on ${"and on ".repeat(17)}again.\n\n `);
  return { ...says(paragraphs.join("")), pause };
}

/** @type {(rig: Rig) => Promise<Row[]>} */
async function firstLoad(rig) {
  /** @type {(page: import("@playwright/test").Page) => Promise<number>} */
  const kilobytes = async (page) => {
    await page.waitForTimeout(1000);
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    const names = new Set(["index.html", ...urls.filter((url) => url.startsWith(rig.url)).map((url) => basename(url))]);
    return [...names].reduce((sum, name) => sum + gzipSync(readFileSync(join("dist", name)), { level: 9 }).length, 0) / 1000;
  };
  rig.ollama.play(says("Hello."));
  const [first, answered] = await withPage(rig, {}, async (page) => [await kilobytes(page), await ask(page, "Hi").then(() => kilobytes(page))]);
  return [["First load, gzipped", `${first.toFixed(0)} KB, and ${answered.toFixed(0)} KB by the first answer`, "720 KB", first <= 720]];
}

/** @type {(rig: Rig) => Promise<Row[]>} */
async function overhead(rig) {
  const { ollama } = rig;
  const turns = [1, 2, 3, 4, 5, 6, 7].map((amount) => calls(["convert_currency", { amount, from_currency: "USD", to_currency: "EUR" }]));
  turns.push(says("They are 0.92, 1.84, 2.76, 3.68, 4.60, 5.52 and 6.44 EUR."));
  ollama.reply = ({ messages }) => ({ ...turns[messages.filter(({ role }) => role === "tool").length], wait: 100 });
  const pairs = await withPage(rig, {}, (page) =>
    repeat(7, async () => {
      await click(page, "New chat");
      await page.waitForTimeout(200);
      ollama.requests = [];
      const app = await ask(page, "Convert the first seven dollars.");
      if (ollama.requests.length !== 8) throw new Error(`The run took ${ollama.requests.length} requests, not 8.`);
      await page.waitForTimeout(200);
      const bare = await page.evaluate(async ([url, ...bodies]) => {
        const started = performance.now();
        for (const body of bodies) await (await fetch(url, { method: "POST", body })).text();
        return performance.now() - started;
      }, [`${ollama.url}/api/chat`, ...ollama.requests.map((request) => JSON.stringify(request))]);
      return { app, bare };
    }),
  );
  return [ratio("An 8-iteration run, against a bare fetch loop", median(pairs.map(({ app }) => app)), median(pairs.map(({ bare }) => bare)), "ms", 1.05)];
}

/** @type {(rig: Rig, file?: Buffer) => Promise<Row>} */
async function streaming(rig, file) {
  rig.ollama.play(longReply(2000, 5));
  const { longestTask } = await withPage(rig, {}, async (page) => {
    if (file) await load(page, file);
    await page.waitForTimeout(500);
    return cost(page, () => ask(page, "Go on."));
  });
  return [`Longest task at 200 tokens a second${file ? ", with 1,000 cards" : ""}`, longestTask ? `${longestTask} ms` : "under 50 ms", "50 ms", longestTask <= 50];
}

/** @type {(what: string, usual: number, measure: (size: number) => Promise<Cost>) => Promise<Row[]>} */
async function scaling(what, usual, measure) {
  const [small, large] = [await repeat(3, () => measure(usual)), await repeat(3, () => measure(usual * 10))];
  /** @type {(read: (cost: Cost) => number) => [number, number]} */
  const both = (read) => [median(large.map(read)), median(small.map(read))];
  return [
    ratio(`Ten times ${what}: main-thread time`, ...both(({ ms }) => ms), "ms", 12),
    ratio(`Ten times ${what}: added memory`, ...both(({ bytes }) => bytes / 1000), "KB", 12),
  ];
}

/** @type {(rig: Rig, tokens: number) => Promise<Cost>} */
function reply(rig, tokens) {
  rig.ollama.play(longReply(tokens, 0.5));
  return withPage(rig, {}, (page) => cost(page, () => ask(page, "Go on.")));
}

/** Runs of ten calls each, in one conversation. @type {(rig: Rig, count: number) => Promise<Cost>} */
function manyCalls(rig, count) {
  let made = 0;
  const conversion = () => /** @type {[string, object]} */ (["convert_currency", { amount: 100 * ++made, from_currency: "USD", to_currency: "EUR" }]);
  const answer = () => says(`They are ${Array.from({ length: 10 }, (_, back) => 92 * (made - back)).join("; ")} EUR.`);
  rig.ollama.reply = ({ messages }) => (messages.at(-1)?.content === "Convert some more." ? calls(...Array.from({ length: 10 }, conversion)) : answer());
  return withPage(rig, {}, (page) => cost(page, () => repeat(count / 10, () => ask(page, "Convert some more."))));
}

/** @type {(rig: Rig, count: number) => Promise<Cost>} */
const trials = (rig, count) =>
  withPage(rig, { demo: true }, async (page) => {
    const file = JSON.parse(readFileSync("data/questions.json", "utf8"));
    const buffer = Buffer.from(JSON.stringify({ ...file, questions: file.questions.slice(0, 10) }));
    await page.getByRole("link", { name: "Trials" }).click();
    await page.getByLabel("Load your own").setInputFiles({ name: "ten.json", mimeType: "application/json", buffer });
    await page.getByLabel("Trials each").fill(`${count / 20}`);
    await page.getByText(`${count.toLocaleString("en")} runs on`).waitFor();
    return cost(page, async () => {
      await click(page, "Run trials");
      await page.waitForFunction(() => document.querySelector(".trial-status")?.textContent?.startsWith("Finished"), null, { polling: 100 });
    });
  });

/** Opening the history, and one more run beside it. @type {(rig: Rig, count: number) => Promise<Cost>} */
function manyConversations(rig, count) {
  rig.ollama.play(says("Hello."));
  return withPage(rig, {}, async (page) => {
    await repeat(count, () => ask(page, "Hi").then(() => page.getByTitle("New chat").dispatchEvent("click")));
    await click(page, "Lab");
    await page.getByLabel("Policy").waitFor();
    return cost(page, async () => {
      await click(page, "History");
      await page.locator(".history li").first().waitFor();
      await ask(page, "Hi");
    });
  });
}

/** @type {(rig: Rig, file: Buffer) => Promise<Row[]>} */
async function reopening(rig, file) {
  /** From the start of a reload until `selector` is drawn. @type {(selector: string, saved?: Buffer) => Promise<number>} */
  const usableAfter = (selector, saved) =>
    withPage(rig, {}, async (page) => {
      if (saved) await load(page, saved);
      await page.waitForTimeout(1000);
      await page.addInitScript((selector) => {
        const look = () => (document.querySelector(selector) ? setTimeout(() => Object.assign(window, { usable: performance.now() })) : requestAnimationFrame(look));
        look();
      }, selector);
      const times = await repeat(5, async () => {
        await page.reload();
        return Number(await (await page.waitForFunction(() => Reflect.get(window, "usable"))).jsonValue());
      });
      return median(times);
    });
  return [ratio("Reopening 1,000 cards, against an empty page", await usableAfter('[data-run="100"] [data-answer]', file), await usableAfter(".examples"), "ms", 3)];
}

const [site, ollama, browser] = await Promise.all([serveSite("dist"), MockOllama.start(), chromium.launch(LAUNCH)]);
try {
  const rig = { browser, url: site.url, ollama };
  const conversation = await conversations(rig);
  /** @type {Record<string, () => Promise<Row[]>>} */
  const benchmarks = {
    load: async () => [...(await firstLoad(rig)), await firstPaint(rig), ...(await reopening(rig, conversation(1000)))],
    waiting: async () => [await idling(rig), ...(await overhead(rig)), await slowReads(rig), await parallelTrials(rig)],
    streaming: async () => [await streaming(rig), await streaming(rig, conversation(1000))],
    scaling: async () => [
      ...(await scaling("2,000 tokens", 2000, (tokens) => reply(rig, tokens))),
      ...(await scaling("100 cards", 100, (cards) => withPage(rig, {}, (page) => cost(page, () => load(page, conversation(cards)))))),
      ...(await scaling("50 calls", 50, (count) => manyCalls(rig, count))),
      ...(await scaling("20 conversations", 20, (count) => manyConversations(rig, count))),
      ...(await scaling("100 trials", 100, (count) => trials(rig, count))),
    ],
    results: () => longResults(rig),
    proxy: () => proxy(ollama),
    relay,
    room: () => room(ollama),
  };
  const rows = process.argv[2] === "--real-model" ? [await realModel(rig, process.env.OLLAMA_URL ?? "")] : [];
  for (const name of rows.length ? [] : (process.env.BENCH?.split(",") ?? Object.keys(benchmarks))) rows.push(...(await benchmarks[name]()));
  console.log(`Chromium ${browser.version()}\n`);
  printTable([["What", "Measured", "At most", "Holds"], ...rows.map(([what, figure, target, holds]) => [what, figure, target, holds ? "yes" : "no"])]);
} finally {
  await browser.close();
  site.close();
  ollama.close();
}
