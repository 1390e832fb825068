// What it costs an agent to go through `rebound proxy`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { says } from "../mock-ollama.mjs";
import { startProxy } from "../proxy.mjs";
import { median, ratio, repeat } from "./rig.mjs";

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
      return Number(execFileSync("ps", ["-o", "rss=", "-p", `${pid}`]).toString());
    };
    const [early, late] = [await residentAfter(1000), await residentAfter(9000)];
    return [
      ratio("Through the proxy, against a direct call", median(pairs.map(({ through }) => through.last)), median(pairs.map(({ direct }) => direct.last)), "ms", 1.02),
      ["The proxy adds to the first byte", `${added.toFixed(1)} ms`, "5 ms", added < 5],
      ["Of 50 conversations at once, mixed up", `${50 - whole}`, "0", whole === 50 && stories.length === 50],
      ratio("The proxy's memory after 10,000 requests, against 1,000", late, early, "KB", 1.1),
    ];
  } finally {
    await stop();
    rmSync(folder, { recursive: true });
  }
}
