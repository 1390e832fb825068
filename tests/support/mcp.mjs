// Real MCP servers, on loopback only.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { expect } from "@playwright/test";
import { listen } from "../../scripts/lib/site.mjs";

export const NOTES = resolve("tests/support/notes_server.py");
const EVERYTHING = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";

async function start(launch, port) {
  if (!port) {
    const spare = await listen(() => {});
    port = new URL(spare.url).port;
    spare.close();
  }
  const [child, url] = [launch(port), `http://127.0.0.1:${port}/mcp`];
  await expect.poll(() => fetch(url, { method: "OPTIONS" }).then(() => true, () => false), { timeout: 40_000 }).toBe(true);
  return { url, port, close: () => (child.exitCode === null && child.kill("SIGKILL") ? once(child, "exit") : undefined) };
}

/** The reference server, with sessions. One of its tools gives its environment, so it gets none. */
export const everything = (port) =>
  start((PORT) => spawn(process.execPath, ["-r", "./tests/support/loopback.cjs", EVERYTHING, "streamableHttp"], { env: { PORT }, stdio: "ignore" }), port);

/** It does not expose the session header, so a page can only use it in the stateless era. */
export const notes = () => start((port) => spawn("python", [NOTES, port], { stdio: "ignore" }));
