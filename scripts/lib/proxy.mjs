// Starts the release build of `rebound proxy` on a free port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

/**
 * `watch` is the address that it prints, and `stop` gives all that it printed.
 * @param {string[]} flags
 * @param {string} cwd
 * @returns {Promise<{ url: string, watch: string, pid: number, stop: () => Promise<string> }>}
 */
export async function startProxy(flags, cwd) {
  const child = spawn(resolve("target/release/rebound"), ["proxy", "--port", "0", ...flags], { cwd });
  const closed = once(child, "close");
  let printed = "";
  /** @type {string} */
  const watch = await new Promise((found, failed) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        printed += text;
        const address = /http\S+#watch=\w{32}/.exec(printed.slice(0, 2000));
        if (address) found(address[0]);
      });
    }
    closed.then(() => failed(new Error(printed)));
  });
  const stop = async () => {
    child.kill("SIGINT");
    await closed;
    return printed;
  };
  return { url: new URL(watch).origin, watch, pid: child.pid ?? 0, stop };
}
