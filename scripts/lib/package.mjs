// Puts the page together from index.html and the built WebAssembly: for a static host, and as one file.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const [work, dist] = process.argv.slice(2);
const [FIRST, GLUE, LINK] = ["rebound_bg.wasm", "rebound.js", "__wasm_split.js"];
const TRUNK_LINK = /\s*<link\s+data-trunk\s+rel="\w+"(?: href="([^"]+)")?[^>]*>/g;

/** @type {(name: string) => Buffer} */
const built = (name) => readFileSync(join(work, name));

/** A tool that words its output another way must fail the build, and not the page. @type {(text: string, pattern: RegExp, by: (...found: string[]) => string) => string} */
function replaced(text, pattern, by) {
  if (!text.match(pattern)) throw new Error(`The generated JavaScript has no ${pattern}.`);
  return text.replace(pattern, by);
}

/** The glue and the loader of the later part, as one module. `response` gives the code that fetches a file. @type {(response: (name: string) => string) => string} */
function script(response) {
  const link = replaced(replaced(built(LINK).toString(), /^import .*$/m, () => ""), /fetch\(new URL\("\.\/(\S+)", import.meta.url\)\)/g, (_, name) => response(name));
  const exported = [...link.matchAll(/^export const (\w+)/gm)].map(([, name]) => name);
  const glue = replaced(built(GLUE).toString(), /^import \* as (\w+) from ["']\.\/__wasm_split.js["'];?$/gm, (_, name) => `const ${name} = { ${exported} };`);
  return `${link}\n${glue}\nawait __wbg_init({ module_or_path: ${response(FIRST)} });\n`;
}

/** Under a name that changes with its content, so that no cache can mix two builds. @type {(name: string, content: Buffer | string) => string} */
function publish(name, content) {
  const published = `${createHash("sha256").update(content).digest("hex").slice(0, 16)}-${name}`;
  writeFileSync(join(dist, published), content);
  return `./${published}`;
}

/** A browser reads every line end as LF before it hashes. @type {(text: string) => string} */
const hash = (text) => `'sha256-${createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("base64")}'`;

/**
 * @param {string} loader The HTML that starts the page.
 * @param {string} [inline] The script in it, if it has one.
 */
function page(loader, inline) {
  const source = readFileSync("index.html", "utf8");
  const style = [...source.matchAll(TRUNK_LINK)].map(([, sheet]) => (sheet ? readFileSync(sheet, "utf8") : "")).join("");
  const policy = [
    "default-src 'none'",
    // The sandbox's frame inherits this policy, so its script and worker must be allowed here too.
    `script-src 'self' 'wasm-unsafe-eval' ${inline ? hash(inline) : ""} ${hash(readFileSync("src/platform/sandbox.js", "utf8"))}`,
    "worker-src blob:",
    `style-src ${hash(style)}`,
    "img-src data:",
    // Ollama's address is the user's to choose.
    "connect-src 'self' http: https:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const head = `<meta http-equiv="Content-Security-Policy" content="${policy}">\n<style>${style}</style>\n`;
  // Last, so that the shell is drawn while the rest is on its way.
  return source.replace(TRUNK_LINK, "").replace("<title>", (title) => head + title).replace("</body>", (end) => `${loader}\n${end}`);
}

mkdirSync(dist, { recursive: true });
for (const old of readdirSync(dist).filter((name) => /\.(css|js|wasm)$/.test(name))) rmSync(join(dist, old));

const first = publish(FIRST, built(FIRST));
const hosted = publish(GLUE, script((name) => `fetch("${publish(name, built(name))}")`));
writeFileSync(join(dist, "index.html"), page(`<script type="module" src="${hosted}"></script>\n<link rel="preload" href="${first}" as="fetch" crossorigin>`));

// A page on disk may load no module and fetch no file, so everything goes inside it.
const whole = `async function unpack(packed) {
  const bytes = new Blob([Uint8Array.from(atob(packed), (c) => c.charCodeAt(0))]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(bytes, { headers: { "Content-Type": "application/wasm" } });
}
${script((name) => `unpack("${gzipSync(built(name), { level: 9 }).toString("base64")}")`).replaceAll("</script", "<\\/script")}`;
writeFileSync(join(dist, "rebound.html"), page(`<script type="module">${whole}</script>`, whole));
console.log(`Wrote ${dist}/index.html and ${dist}/rebound.html.`);
