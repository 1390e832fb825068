// The page against a real Ollama's /v1. A forwarder hides the rest of it, so that it passes for any such server.
import { request as forward } from "node:http";
import { listen } from "../../scripts/lib/site.mjs";
import { test as base, expect, statuses } from "../support/app.mjs";
import { scriptedModel } from "./scripted-model.mjs";

const LONDON = ["<|tool_call>", 'call:get_weather{city:<|"|>London<|"|>}', "<tool_call|>"];
const lab = (faults, cap) => ({ scenario: { faults, policy: { defences: ["return_errors", "retry"], limits: { cap } } } });

const test = base.extend({
  open: async ({ app }, use) => {
    const server = await listen((request, response) => {
      if (!request.url.startsWith("/v1/")) return response.writeHead(404).end();
      const onward = forward(process.env.OLLAMA_URL + request.url, { method: request.method, headers: request.headers });
      request.pipe(onward).on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    });
    await use(async (pieces, settings, options) => app.open({ address: server.url, model: await scriptedModel(pieces, options), temperature: 0, ...settings }));
    server.close();
  },
});

test("thinking, text and the counts arrive over /v1", async ({ app, open }) => {
  await open(["<|channel>", "thought\nA greeting.", "<channel|>", "Good day."]);
  const run = await app.ask("Hi");
  await expect(run.locator("[data-answer]")).toHaveText("Good day.");
  await expect(run.locator(".thinking")).toHaveText("A greeting.");
  await expect(run).toContainText(/[1-9]\d+ tokens in/);
});

test("calls are replayed in a form that /v1 takes, also after a cut stream", async ({ app, open }) => {
  await open(LONDON, { lab: lab([{ kind: "stream_cut", trigger: { first: 1 } }], 3) });
  const run = await app.ask("Weather in London?", "capped");
  expect(await statuses(run)).toEqual(["ok", "ok", "ok"]);
  await expect(run).toContainText("stream cut short");
});

test("a reply that the token limit cuts runs no call", async ({ app, open }) => {
  await open(LONDON, { reply_tokens: 20, lab: lab([], 3) }, { endless: 0 });
  const run = await app.ask("Weather in London?", "failed");
  expect(await statuses(run)).toEqual([]);
});
