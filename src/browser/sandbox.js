// Runs inside the sandboxed frame, and starts the worker in which a user's code runs.
// The page's Content-Security-Policy holds this file's hash, so it must be used unchanged.
addEventListener(
  "message",
  (/** @type {MessageEvent<[string, string]>} */ { data: [script, args], ports: [port] }) => {
    const LONGEST_OUTPUT = 2_000_000;
    /** @type {(kind: unknown, text: unknown) => void} */
    const reply = (kind, text) => port.postMessage([String(kind).slice(0, 20), String(text).slice(0, LONGEST_OUTPUT)]);
    const source = `onmessage = async ({ data }) => postMessage(await runTool(tool, data));\n${script}`;
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    worker.onmessage = ({ data }) => {
      worker.terminate();
      reply(data?.[0], data?.[1]);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      reply("", event.message);
    };
    worker.postMessage(args);
  },
  { once: true },
);
