// A stand-in for Ollama on loopback, with real HTTP, CORS, chunking and aborts.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "./site.mjs";

/**
 * One reply. With `pause`, that many milliseconds pass after each line. With `hang`, the response never ends.
 * @typedef {{ lines: object[], status?: number, wait?: number, pause?: number, hang?: boolean }} Turn
 * @typedef {{ model: string, messages: { role: string, content: string }[], tools?: object[] }} ChatRequest
 */

export const DONE = { done: true, done_reason: "stop", prompt_eval_count: 120, eval_count: 12 };

/** @type {(message: object) => object} */
export const piece = (message) => ({ message: { role: "assistant", content: "", ...message }, done: false });

/** @type {(text: string) => Turn} */
export const says = (text) => ({ lines: [...text.split(/(?<= )/).map((content) => piece({ content })), DONE] });

/** @type {(...wanted: [string, object][]) => Turn} */
export const calls = (...wanted) => ({
  lines: [piece({ tool_calls: wanted.map(([name, args]) => ({ function: { name, arguments: args } })) }), DONE],
});

export class MockOllama {
  url = "";
  close = () => {};
  allowsOrigin = true;
  isLoaded = true;
  aborted = 0;
  /** Capabilities by name. @type {Record<string, string[]>} */
  models = { "gemma4:e2b": ["completion", "tools", "thinking"] };
  /** @type {ChatRequest[]} */
  requests = [];
  /** @type {(request: ChatRequest) => Turn} */
  reply = () => says("Hello.");

  static async start() {
    const mock = new MockOllama();
    return Object.assign(mock, await listen((request, response) => mock.#handle(request, response)));
  }

  /** Plays the turns in order, and then repeats the last. @param {Turn[]} turns */
  play(...turns) {
    this.reply = () => (turns.length > 1 && turns.shift()) || turns[0];
  }

  /** @type {import("node:http").RequestListener} */
  #handle = async (request, response) => {
    if (!this.allowsOrigin && request.headers.origin) return void response.writeHead(403).end();
    response.setHeader("access-control-allow-origin", "*");
    const body = /** @type {ChatRequest} */ (request.method === "POST" ? await json(request).catch(() => ({})) : {});
    const { lines, status = 200, wait, pause = 0, hang } = this.#turn(request.url ?? "", body);
    response.on("close", () => (this.aborted += Number(!response.writableFinished)));
    if (wait) await sleep(wait);
    response.statusCode = status;
    const started = performance.now();
    for (const [position, line] of lines.entries()) {
      if (response.destroyed) return;
      response.write(`${JSON.stringify(line)}\n`);
      // Against the start, so that timers that fire late do not slow the stream.
      const ahead = started + pause * (position + 1) - performance.now();
      if (ahead > 0) await sleep(ahead);
    }
    if (!hang) response.end();
  };

  /** @type {(path: string, body: ChatRequest) => Turn} */
  #turn(path, body) {
    const models = Object.keys(this.models).map((name) => ({ name }));
    switch (path) {
      case "/api/version":
        return { lines: [{ version: "0.33.0" }] };
      case "/api/tags":
        return { lines: [{ models }] };
      case "/api/ps":
        return { lines: [{ models: this.isLoaded ? models : [] }] };
      case "/api/show":
        return { lines: [{ capabilities: this.models[body.model] }] };
      case "/api/pull": {
        this.models[body.model] = ["completion", "tools"];
        const layer = { status: "pulling", digest: "sha256:1", total: 7.2e9 };
        return { lines: [layer, { ...layer, completed: 3.6e9 }, { status: "success" }], pause: 700 };
      }
      case "/api/chat":
        this.requests.push(body);
        return this.reply(body);
      default:
        return { status: 404, lines: [] };
    }
  }
}
