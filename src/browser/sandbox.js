// Runs inside the sandboxed frame, and starts the worker in which a user's code runs.
// The page's Content-Security-Policy holds this file's hash, so it must be used unchanged.
addEventListener(
  "message",
  (/** @type {MessageEvent<[string, string]>} */ { data: [body, args], ports: [port] }) => {
    const LONGEST_OUTPUT = 8000;
    /** @type {(kind: unknown, text: unknown) => void} */
    const reply = (kind, text) => port.postMessage([String(kind).slice(0, 20), String(text).slice(0, LONGEST_OUTPUT)]);
    const source = `
      class BadInput extends Error {}
      class Unavailable extends Error {}
      onmessage = async ({ data }) => {
        try {
          const value = await tool(JSON.parse(data));
          if (value === undefined) throw new Error("the body returned nothing");
          postMessage(["ok", (typeof value === "string" ? value : JSON.stringify(value)).slice(0, ${LONGEST_OUTPUT})]);
        } catch (error) {
          const kind = error instanceof BadInput ? "bad input" : error instanceof Unavailable ? "unavailable" : "";
          postMessage([kind, (kind ? error.message : String(error)).slice(0, ${LONGEST_OUTPUT})]);
        }
      };
      async function tool(args) {\n${body}\n}`;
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
