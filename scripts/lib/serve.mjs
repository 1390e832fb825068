// Starts the release build of `rebound serve` on a free port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

/**
 * `link` is the first address that it prints, which in a room has the join code.
 * @param {string[]} flags
 * @returns {Promise<{ link: string, pid: number, stop: () => Promise<unknown> }>}
 */
export async function startServe(flags, program = "target/release/rebound") {
  const child = spawn(resolve(program), ["serve", "--port", "0", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  /** @type {string} */
  const link = await new Promise((found, failed) => {
    createInterface(child.stdout).on("line", (line) => line.includes(" http://") && found(line.slice(line.indexOf("http://"))));
    closed.then(() => failed(new Error("rebound serve has ended.")));
  });
  return { link, pid: child.pid ?? 0, stop: () => (child.kill("SIGINT") ? closed : Promise.resolve()) };
}
