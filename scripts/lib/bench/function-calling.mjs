// Grades a real model on function-calling cases, by itself and through `rebound proxy --policy Guarded`.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startProxy } from "../proxy.mjs";
import { listen } from "../site.mjs";
import { printTable } from "../table.mjs";

/** @typedef {{ name: string, allowed: Record<string, unknown[]> }} Wanted */
/** @typedef {{ name: string, arguments: Record<string, unknown> }} Made */
/** @typedef {{ id: string, wanted: string, messages: object[], tools: object[], calls?: Wanted[] }} Case */

/** Strings ignore case, spaces and punctuation. @type {(value: unknown) => string} */
const plain = (value) => JSON.stringify(value, (_, part) => (typeof part === "string" ? part.toLowerCase().replace(/[\s\p{P}]/gu, "") : part));

/** An argument that may be "" may be left out. @type {(made: Made, wanted: Wanted) => boolean} */
const fits = (made, { name, allowed }) =>
  made.name === name &&
  Object.keys({ ...allowed, ...made.arguments }).every((key) => allowed[key]?.some((value) => plain(value) === plain(made.arguments[key] ?? "")));

/** Whether each call can be paired with a wanted one of its own. @type {(made: Made[], wanted: Wanted[]) => boolean} */
function areExactly([first, ...rest], wanted) {
  if (!first) return wanted.length === 0;
  return wanted.some((one, position) => fits(first, one) && areExactly(rest, wanted.toSpliced(position, 1)));
}

const [file, model] = process.argv.slice(2);
/** @type {Case[]} */
const cases = JSON.parse(readFileSync(file, "utf8")).filter((/** @type {Case} */ _, /** @type {number} */ position) => position % Number(process.env.EVERY ?? 1) === 0);

// Both arms get the same reply to the same request, so that they differ only where the proxy acts.
const replies = new Map();
let requests = 0;
const server = await listen(async (request, response) => {
  const sent = JSON.parse((await text(request)) || "{}");
  const key = JSON.stringify([request.url, sent.messages, sent.tools, sent.format]);
  if (request.url === "/api/chat") requests++;
  if (!replies.has(key)) {
    const reply = await fetch(`${process.env.OLLAMA_URL}${request.url}`, { method: "POST", body: JSON.stringify({ ...sent, stream: false }) });
    replies.set(key, [reply.status, await reply.text()]);
  }
  const [status, body] = replies.get(key);
  response.writeHead(status, { "Content-Type": "application/json" }).end(`${body}\n`);
});
const folder = mkdtempSync(join(tmpdir(), "rebound-bench-"));
const proxy = await startProxy(["--upstream", server.url, "--policy", "Guarded"], folder);

/** @type {(url: string, wanted: string) => Promise<string>} */
async function score(url, wanted) {
  const chosen = cases.filter((it) => it.wanted === wanted);
  let right = 0;
  requests = 0;
  for (const { messages, tools, calls } of chosen) {
    const body = JSON.stringify({ model, messages, tools, stream: false, options: { temperature: 0, seed: 1, num_ctx: 4096, num_predict: 160 } });
    const reply = await (await fetch(`${url}/api/chat`, { method: "POST", body })).json();
    const made = (reply.message?.tool_calls ?? []).map((/** @type {{ function: Made }} */ call) => call.function);
    if (reply.message && areExactly(made, calls ?? [])) right++;
  }
  return `${right} of ${chosen.length} (${requests})`;
}

try {
  const rows = [["Right (requests)", "Should call", "Should not"]];
  for (const [arm, url] of [[model, server.url], ["Through the proxy", proxy.url]]) rows.push([arm, await score(url, "call"), await score(url, "abstain")]);
  printTable(rows);
} finally {
  await proxy.stop();
  server.close();
  rmSync(folder, { recursive: true });
}
