// Serves a build on loopback, under a sub-path, as a plain static host would.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";

const FOLDER = "/workshop/rebound/";
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm", ".css": "text/css" };

/** @typedef {{ url: string, close: () => void }} Listening */

/**
 * @param {import("node:http").RequestListener} handle
 * @returns {Promise<Listening>}
 */
export async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/**
 * @param {string} dist
 * @returns {Promise<Listening>}
 */
export async function serveSite(dist) {
  const { url, close } = await listen(async (request, response) => {
    const path = (request.url ?? "").split("?")[0];
    const name = path === FOLDER ? "index.html" : basename(path);
    const body = path.startsWith(FOLDER) ? await readFile(join(dist, name)).catch(() => null) : null;
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(body);
  });
  return { url: url + FOLDER, close };
}
