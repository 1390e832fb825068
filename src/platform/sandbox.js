// Runs inside the sandboxed frame, and starts the worker in which a user's code runs.
// The page's Content-Security-Policy holds this file's hash, so it must be used unchanged.
addEventListener(
  "message",
  (/** @type {MessageEvent<[string, string]>} */ { data: [script, input], ports: [port] }) => {
    const LONGEST_OUTPUT = 2_000_000;
    /** @type {(texts: unknown[]) => void} */
    const reply = (texts) => port.postMessage([0, 1, 2].map((position) => String(texts?.[position]).slice(0, LONGEST_OUTPUT)));
    // On the script's first line, so that an error's line is the script's own.
    const source = `onmessage = ({ data }) => runTool(tool, data, (message) => postMessage(message));${script}`;
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    worker.onmessage = ({ data }) => reply(data);
    worker.onerror = (event) => {
      event.preventDefault();
      reply(["", event.message, `:${event.lineno}:${event.colno}`]);
    };
    worker.postMessage(input);
  },
  { once: true },
);
