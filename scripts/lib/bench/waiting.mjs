// What the page does with the time in which it waits: for its own files, for the model, and for tools.
import { download } from "../browser.mjs";
import { calls, says } from "../mock-ollama.mjs";
import { ask, click, median, ratio, repeat, withPage } from "./rig.mjs";

/** @typedef {import("./rig.mjs").Rig} Rig */
/** @typedef {import("./rig.mjs").Row} Row */

/** @type {(rig: Rig) => Promise<Row>} */
export async function firstPaint({ browser, url }) {
  const page = await browser.newPage();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", { offline: false, latency: 150, downloadThroughput: 200_000, uploadThroughput: 90_000 });
  await page.goto(url);
  await page.getByLabel("Message").waitFor({ timeout: 60_000 });
  const [painted, arrived] = await page.evaluate(() => {
    const wasm = performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".wasm"))[0];
    return [performance.getEntriesByName("first-contentful-paint")[0].startTime, wasm.startTime + wasm.duration];
  });
  await page.close();
  return ["First paint at 1.6 Mbit/s, uncompressed", `${painted.toFixed(0)} ms, and the WebAssembly at ${arrived.toFixed(0)} ms`, "before it", painted < arrived];
}

/** In all of the browser's processes. @type {(rig: Rig) => Promise<Row>} */
export async function idling(rig) {
  const SECONDS = 15;
  rig.ollama.play({ ...says("Hello."), wait: (SECONDS + 5) * 1000 });
  const devtools = await rig.browser.newBrowserCDPSession();
  const used = async () => (await devtools.send("SystemInfo.getProcessInfo")).processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
  const share = await withPage(rig, {}, async (page) => {
    const answered = ask(page, "Hi");
    await page.waitForTimeout(4000);
    const before = await used();
    await page.waitForTimeout(SECONDS * 1000);
    const seconds = (await used()) - before;
    return answered.then(() => seconds / SECONDS);
  });
  return ["Processor while it waits for the model", `${(share * 100).toFixed(1)}% of a core`, "2%", share <= 0.02];
}

/** @type {(rig: Rig) => Promise<Row>} */
export function slowReads(rig) {
  const tool = { name: "look_up", description: "", parameters: { type: "object" }, body: "await new Promise((done) => setTimeout(done, 2000)); return 'ok';" };
  return withPage(rig, {}, async (page) => {
    await page.evaluate((tool) => localStorage.setItem("rebound.tools", JSON.stringify({ format: "rebound.tools", version: 2, tools: [{ tool, on: true }] })), tool);
    await page.reload();
    /** @type {(number: number) => Promise<number>} */
    const timed = async (number) => {
      rig.ollama.play(calls(...Array.from({ length: number }, (_, n) => /** @type {[string, object]} */ (["look_up", { n }]))), says("Yes, all is ok."));
      await click(page, "New chat");
      const time = await ask(page, "Is all well?");
      if ((await page.locator('[data-status="ok"]').count()) !== number) throw new Error("A call failed.");
      return time;
    };
    return ratio("Four slow reading calls in one reply, against one", median(await repeat(3, () => timed(4))), median(await repeat(3, () => timed(1))), "ms", 1.15);
  });
}

/** @type {(rig: Rig) => Promise<Row>} */
export async function parallelTrials(rig) {
  rig.ollama.reply = ({ messages }) => ({ ...(messages.at(-1)?.role === "tool" ? says("It is 16°C.") : calls(["get_weather", { city: "Paris" }])), wait: 400 });
  /** @type {(atOnce: number) => Promise<{ ms: number, rows: string }>} */
  const batch = (atOnce) =>
    withPage(rig, {}, async (page) => {
      await page.getByRole("link", { name: "Trials" }).click();
      await page.getByLabel("Load your own").setInputFiles({ name: "one.txt", mimeType: "text/plain", buffer: Buffer.from("Weather in Paris? => 16") });
      await page.getByLabel("Trials each").fill("16");
      await page.getByLabel("Trials at once").fill(`${atOnce}`);
      await page.getByText("32 runs on").waitFor();
      await click(page, "Run trials");
      const started = performance.now();
      await page.waitForFunction(() => document.querySelector(".trial-status")?.textContent?.startsWith("Finished"), null, { polling: 50 });
      const ms = performance.now() - started;
      /** @type {{ trials: Record<string, unknown>[] }} */
      const { trials } = JSON.parse(await download(page, "Export JSON"));
      return { ms, rows: trials.map(({ slot, seed, verdict, requests, calls, answer }) => JSON.stringify([slot, seed, verdict, requests, calls, answer])).sort().join() };
    });
  const [one, four] = [await batch(1), await batch(4)];
  const [speed, isSame] = [one.ms / four.ms, one.rows === four.rows];
  return ["Trials, four at a time", `${speed.toFixed(2)} times as fast, with ${isSame ? "the same" : "other"} results`, "3.6 times or more", speed >= 3.6 && isSame];
}

/** The page's request and the bare one take turns, after one that loads the model and fills its prompt cache. @type {(rig: Rig, address: string) => Promise<Row>} */
export function realModel(rig, address) {
  const lab = { seed_pinned: true, scenario: { policy: { defences: [] }, tools_off: ["get_weather", "get_local_time", "get_city_population", "convert_currency"] } };
  return withPage(rig, { address, model: "smollm2-tools", temperature: 0, context_tokens: 4096, lab }, async (page) => {
    const question = "In about eighty words, why is the sky blue?";
    const [request] = await Promise.all([page.waitForRequest("**/api/chat"), ask(page, question)]);
    const pairs = await repeat(5, async () => {
      await click(page, "New chat");
      const through = await ask(page, question);
      const started = performance.now();
      await (await fetch(request.url(), { method: "POST", body: request.postData() })).text();
      return { through, bare: performance.now() - started };
    });
    return ratio("SmolLM2 through the page, against bare requests", median(pairs.map(({ through }) => through)), median(pairs.map(({ bare }) => bare)), "ms", 1.02);
  });
}
