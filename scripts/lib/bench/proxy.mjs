// What it costs an agent to go through `rebound proxy`.
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { says } from "../mock-ollama.mjs";
import { startProxy } from "../proxy.mjs";
import { listen } from "../site.mjs";
import { median, ratio, repeat, residentMemory } from "./rig.mjs";

/** @typedef {import("./rig.mjs").Row} Row */

/** Milliseconds to the first byte of the reply, and to its last. @type {(url: string, texts: string[]) => Promise<{ first: number, last: number }>} */
async function chat(url, texts) {
  const messages = texts.map((content, position) => ({ role: position % 2 ? "assistant" : "user", content }));
  const started = performance.now();
  const response = await fetch(`${url}/api/chat`, { method: "POST", body: JSON.stringify({ model: "m", messages }) });
  const first = performance.now() - started;
  await response.text();
  return { first, last: performance.now() - started };
}

/** For each format, a request's list, and the events that stream a word and that end the reply. */
const FORMATS = {
  "/v1/chat/completions": { list: "messages", word: { choices: [{ delta: { content: "word " } }] }, end: { choices: [{ delta: {}, finish_reason: "stop" }] } },
  "/v1/responses": { list: "input", word: { type: "response.output_text.delta", delta: "word " }, end: { type: "response.completed", response: { id: "r" } } },
  "/v1/messages": { list: "messages", word: { type: "content_block_delta", delta: { type: "text_delta", text: "word " } }, end: { type: "message_stop" } },
};

/** Measures the same stream in the formats that are not Ollama's. @returns {Promise<Row[]>} */
async function otherFormats() {
  const rows = [];
  for (const [path, { list, word, end }] of Object.entries(FORMATS)) {
    const server = await listen(async (request, response) => {
      await text(request);
      const started = performance.now();
      for (const [position, event] of [...Array(40).fill(word), end].entries()) {
        await sleep(started + 100 + 20 * position - performance.now());
        response.write(`data: ${JSON.stringify(event)}\n\n`);
      }
      response.end();
    });
    const folder = mkdtempSync(join(tmpdir(), "rebound-bench-"));
    const { url, stop } = await startProxy(["--upstream", server.url, "--traces", "."], folder);
    const body = JSON.stringify({ model: "m", stream: true, [list]: [{ role: "user", content: "A long question. ".repeat(480) }] });
    /** @type {(base: string) => Promise<number>} */
    const time = async (base) => {
      const started = performance.now();
      await (await fetch(base + path, { method: "POST", body })).text();
      return performance.now() - started;
    };
    const pairs = await repeat(7, async () => [await time(url), await time(server.url)]);
    rows.push(ratio(`The same on ${path}`, median(pairs.map(([through]) => through)), median(pairs.map(([, direct]) => direct)), "ms", 1.02));
    await stop();
    server.close();
    rmSync(folder, { recursive: true });
  }
  return rows;
}

/** @type {(ollama: import("../mock-ollama.mjs").MockOllama) => Promise<Row[]>} */
export async function proxy(ollama) {
  const folder = mkdtempSync(join(tmpdir(), "rebound-bench-"));
  const { url, pid, stop } = await startProxy(["--upstream", ollama.url, "--traces", "."], folder);
  try {
    ollama.reply = ({ messages }) => ({ ...says(`re ${messages.at(-1)?.content}`), wait: 20 });
    /** @type {(number: number) => string[]} */
    const story = (number) => [`a${number}`, `re a${number}`, `b${number}`, `re b${number}`];
    const agents = Array.from({ length: 50 }, (_, number) => story(number));
    await Promise.all(agents.map((texts) => chat(url, texts.slice(0, 1)).then(() => chat(url, texts.slice(0, 3)))));
    await new Promise((saved) => setTimeout(saved, 500));
    /** @type {(name: string) => string} */
    const recorded = (name) => [...readFileSync(join(folder, name), "utf8").matchAll(/"(?:question|content)":"([^"]+)"/g)].map(([, text]) => text).join();
    const stories = readdirSync(folder).map(recorded);
    const whole = agents.filter((texts) => stories.includes(texts.join())).length;

    // 50 tokens a second, after a prompt of 8 KB.
    ollama.play({ ...says("word ".repeat(40)), wait: 100, pause: 20 });
    const prompt = ["A long question. ".repeat(480)];
    const pairs = await repeat(11, async () => ({ direct: await chat(ollama.url, prompt), through: await chat(url, prompt) }));
    const added = median(pairs.map(({ direct, through }) => through.first - direct.first));

    ollama.play(says("Hello."));
    /** @type {(requests: number) => Promise<number>} */
    const residentAfter = async (requests) => {
      await repeat(requests / 10, () => Promise.all(Array.from({ length: 10 }, () => chat(url, prompt))).then(() => (ollama.requests = [])));
      return residentMemory(pid);
    };
    const [early, late] = [await residentAfter(1000), await residentAfter(9000)];
    return [
      ratio("Through the proxy, against a direct call", median(pairs.map(({ through }) => through.last)), median(pairs.map(({ direct }) => direct.last)), "ms", 1.02),
      ...(await otherFormats()),
      ["The proxy adds to the first byte", `${added.toFixed(1)} ms`, "5 ms", added < 5],
      ["Of 50 conversations at once, mixed up", `${50 - whole}`, "0", whole === 50 && stories.length === 50],
      ratio("The proxy's memory after 10,000 requests, against 1,000", late, early, "KB", 1.1),
    ];
  } finally {
    await stop();
    rmSync(folder, { recursive: true });
  }
}
