// What rebound mcp adds to a call, and what rebound run adds to a batch.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { median, ratio, residentMemory } from "./rig.mjs";

/** @typedef {import("./rig.mjs").Row} Row */

const PROGRAM = resolve("target/release/rebound");
/** A server that answers at once, so that all the time is the relay's. */
const SERVER = [process.execPath, "-e", `
  const tools = [["look", true], ["pay", false]].map(([name, readOnlyHint]) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint } }));
  require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: method === "tools/list" ? { tools } : { content: [{ type: "text", text: line }] } }));
  });`];

/** Starts a server, and gives a way to time calls to it. @param {string[]} command */
function connect([program, ...words]) {
  const child = spawn(program, words, { stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  /** Gives the median time of so many calls, each about another record. @type {(name: string, calls: number) => Promise<number>} */
  const time = async (name, calls) => {
    const times = [];
    for (let call = 0; call < calls; call++) {
      const started = performance.now();
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "tools/call", params: { name, arguments: { order_id: `A-${id}` } } })}\n`);
      if ((await lines.next()).value.includes("isError")) throw new Error("A call failed.");
      times.push(performance.now() - started);
    }
    return median(times);
  };
  const resident = () => residentMemory(child.pid ?? 0);
  return { time, resident, close: () => (child.stdin.end(), once(child, "close")) };
}

/** Times ten runs of the example agent, with a second of waiting for a model in each. @type {(folder: string) => Row} */
function batch(folder) {
  const [agent, server] = ["agent", "server"].map((name) => ["python3", resolve(`examples/refunds/${name}.py`)]);
  /** @type {(runs: number, command: string[]) => number} */
  const time = (runs, command) => {
    const started = performance.now();
    const flags = ["--upstream", "demo", "--fault", "flaky:get_order", "--runs", String(runs), "--timeout", "100"];
    spawnSync(PROGRAM, ["run", ...flags, "--", ...command], { cwd: folder });
    return performance.now() - started;
  };
  const whole = time(10, ["sh", "-c", 'sleep 1; "$@"', "sh", ...agent, PROGRAM, "mcp", "--", ...server]);
  // The agent needs a model by itself too, so one run serves all ten, and times them from the inside.
  const loop = `const t = performance.now(); for (let i = 0; i < 10; i++) child_process.spawnSync("sh", ["-c", 'sleep 1; "$@"', "sh", ...process.argv.slice(1)]); fs.writeFileSync("time", String(performance.now() - t))`;
  time(1, [process.execPath, "-e", loop, ...agent, ...server]);
  return ratio("A batch of rebound run, against the agent's own time", whole, Number(readFileSync(join(folder, "time"), "utf8")), "ms", 1.05);
}

/** @returns {Promise<Row[]>} */
export async function relay() {
  const folder = mkdtempSync(join(tmpdir(), "rebound-bench-"));
  const [direct, guarded] = [connect(SERVER), connect([PROGRAM, "mcp", "--policy", "Guarded", "--writes", folder, "--", ...SERVER])];
  /** @type {(what: string, tool: string) => Promise<Row>} */
  const added = async (what, tool) => {
    const time = (await guarded.time(tool, 2000)) - (await direct.time(tool, 2000));
    return [`rebound mcp under Guarded adds to ${what}`, `${time.toFixed(2)} ms`, "1 ms", time < 1];
  };
  const rows = [await added("a lookup", "look"), await added("a write, which is flushed to disk", "pay")];
  await guarded.time("look", 6000);
  const early = guarded.resident();
  await guarded.time("look", 90_000);
  rows.push(ratio("Its memory after 100,000 calls, against 10,000", guarded.resident(), early, "KB", 1.1), batch(folder));
  await Promise.all([direct.close(), guarded.close()]);
  rmSync(folder, { recursive: true });
  return rows;
}
