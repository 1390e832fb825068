// The official openai and anthropic clients, in every format and streamed or not, on what the proxy writes.
import { resolve } from "node:path";
import { mockFormats } from "../support/mock-formats.mjs";
import { events, expect, test } from "../support/proxy.mjs";
import { scriptedModel } from "./scripted-model.mjs";

const LONDON = ["<|channel>", "thought\nA lookup.", "<channel|>", "<|tool_call>", 'call:get_weather{city:<|"|>London<|"|>}', "<tool_call|>"];
const always = (kind) => [{ kind, trigger: "always" }];

/** Gives what the clients made of their six requests. */
async function ask(folder, proxy, ...flags) {
  const ran = await folder.run("python", [resolve("tests/support/official_clients.py"), proxy.url, ...flags]);
  expect(ran).toMatchObject({ code: 0 });
  return ran.stdout.trim().split("\n").map((line) => JSON.parse(line));
}

for (const [fault, expected] of [
  ["invented_tool", { text: "", calls: [["lookup_weather", { city: "London" }]] }],
  ["leaked_call", { text: expect.stringContaining("<tool_call>"), calls: [] }],
  ["empty_reply", { text: "", calls: [] }],
  ["server_busy", { status: 503, error: expect.stringContaining("injected") }],
]) {
  test(`they take what the proxy writes for ${fault}, under strict validation`, async ({ folder, startProxy }) => {
    const server = await mockFormats();
    expect(await ask(folder, await startProxy({ upstream: server.url, faults: always(fault) }), "m", "strict")).toEqual(Array(6).fill(expected));
    server.close();
  });
}

test("they read the error for an upstream that is down", async ({ folder, ollama, startProxy }) => {
  ollama.close();
  expect(await ask(folder, await startProxy(), "m")).toEqual(Array(6).fill({ status: 502, error: expect.stringContaining("upstream") }));
});

test("a real Ollama's replies are recorded as they pass, and can be changed, in every format", async ({ folder, startProxy }) => {
  const model = await scriptedModel(LONDON);
  for (const [faults, tool] of [[undefined, "get_weather"], [always("invented_tool"), "lookup_weather"]]) {
    const proxy = await startProxy({ upstream: process.env.OLLAMA_URL, faults });
    expect(await ask(folder, proxy, model)).toEqual(Array(6).fill({ text: "", calls: [[tool, { city: "London" }]] }));
    const replies = (await proxy.stop()).traces.flatMap((trace) => events(trace, "replied"));
    expect(replies.map(({ reply }) => [reply.thinking.trim(), reply.calls[0].function.name])).toEqual(Array(6).fill(["A lookup.", tool]));
  }
});

for (const route of ["/v1/responses", "/v1/messages"]) {
  test(`the page's own loop runs on a real Ollama's ${route}`, async ({ app }) => {
    const scenario = { policy: { defences: ["return_errors"], limits: { cap: 3 } } };
    await app.open({ address: process.env.OLLAMA_URL + route, model: await scriptedModel(LONDON), temperature: 0, lab: { scenario } });
    await expect((await app.ask("Weather in London?", "capped")).locator('[data-call][data-status="ok"]')).toHaveCount(3);
  });
}
