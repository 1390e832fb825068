// The example agents, on the official clients, through the proxy, against a real Ollama whose model always makes one call.
import { resolve } from "node:path";
import { events, expect, results, test } from "../support/proxy.mjs";
import { scriptedModel } from "./scripted-model.mjs";

const once = (...kinds) => kinds.map((kind) => ({ kind, trigger: { first: 1 } }));

async function run({ folder, startProxy }, agent, faults, ...flags) {
  const model = await scriptedModel(["<|tool_call>", 'call:get_weather{city:<|"|>London<|"|>}', "<tool_call|>"]);
  const proxy = await startProxy({ upstream: process.env.OLLAMA_URL, faults, flags });
  const env = { ...process.env, OLLAMA_HOST: proxy.url, OPENAI_BASE_URL: `${proxy.url}/v1` };
  const ran = await folder.run("python", [resolve(`examples/${agent}_agent.py`), model, "Weather in London?"], env);
  const { traces } = await proxy.stop();
  expect(traces).toHaveLength(1);
  return { ...ran, trace: traces[0] };
}

test("the naive agent crashes on an invented tool", async ({ folder, startProxy }) => {
  expect(await run({ folder, startProxy }, "naive", once("invented_tool"))).toMatchObject({ code: 1, stderr: expect.stringContaining("KeyError: 'lookup_weather'") });
});

test("defended, the naive agent never sees it, nor a busy server", async ({ folder, startProxy }) => {
  const { code, trace } = await run({ folder, startProxy }, "naive", once("invented_tool", "server_busy", "flaky"), "--policy", "Guarded");
  expect([code, events(trace, "request_failed").length]).toEqual([0, 1]);
  expect(results(trace).slice(0, 3).map(({ failure }) => failure)).toEqual(["unknown_tool", "unavailable", null]);
});

test("the careful agent gets past the same faults by itself", async ({ folder, startProxy }) => {
  const { code, trace } = await run({ folder, startProxy }, "careful", once("invented_tool", "server_busy", "empty_reply"));
  expect([code, events(trace, "request_failed").length]).toEqual([0, 1]);
  expect(results(trace).slice(0, 2).map(({ text }) => text)).toEqual([expect.stringContaining("no tool lookup_weather"), "14°C and cloudy"]);
});
