// Finishes Trunk's build: adds the Content-Security-Policy, and writes the edition that is one file.
import { createHash } from "node:crypto";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const dist = process.argv[2];
const STYLESHEET = /<link rel="stylesheet" href="\.\/([^"]+)"[^>]*>\s*/g;
const SCRIPT = /<script type="module">(.*?)<\/script>/s;

/** @type {(ending: string) => Buffer} */
const built = (ending) => readFileSync(join(dist, readdirSync(dist).filter((name) => name.endsWith(ending))[0]));

/** A browser reads every line end as LF before it hashes. @type {(text: string) => string} */
const hash = (text) => `'sha256-${createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("base64")}'`;

/**
 * @param {string} html The page, with no stylesheet.
 * @param {string} style
 */
function finished(html, style) {
  const script = SCRIPT.exec(html)?.[1];
  if (!script) throw new Error("Trunk's page has no inline loader.");
  const policy = [
    "default-src 'none'",
    // The sandbox's frame inherits this policy, so its script and worker must be allowed here too.
    `script-src 'self' 'wasm-unsafe-eval' ${hash(script)} ${hash(readFileSync("src/browser/sandbox.js", "utf8"))}`,
    "worker-src blob:",
    `style-src ${hash(style)}`,
    "img-src data:",
    // Ollama's address is the user's to choose.
    "connect-src 'self' http: https:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const head = `<meta http-equiv="Content-Security-Policy" content="${policy}">\n<style>${style}</style>\n`;
  return html.replace("<title>", (title) => head + title);
}

const page = readFileSync(join(dist, "index.html"), "utf8");
const sheets = [...page.matchAll(STYLESHEET)].map(([, name]) => join(dist, name));
const style = sheets.map((sheet) => readFileSync(sheet, "utf8")).join("");
const bare = page.replace(STYLESHEET, "");

// A page on disk may load no module and fetch no file, so the glue and the wasm go inside it.
const loader = `${built(".js").toString().replaceAll("</script", "<\\/script")}
const packed = Uint8Array.from(atob("${gzipSync(built(".wasm"), { level: 9 }).toString("base64")}"), (c) => c.charCodeAt(0));
const unpacked = new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")));
await __wbg_init({ module_or_path: await unpacked.arrayBuffer() });`;
const single = bare
  .replace(/<link rel="(module)?preload"[^>]*>/g, "")
  .replace(SCRIPT, () => `<script type="module">${loader}</script>`);

writeFileSync(join(dist, "index.html"), finished(bare, style));
writeFileSync(join(dist, "rebound.html"), finished(single, style));
for (const sheet of sheets) rmSync(sheet);
console.log(`Wrote ${dist}/index.html and ${dist}/rebound.html.`);
