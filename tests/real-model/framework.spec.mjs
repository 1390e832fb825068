// Pydantic AI checks every field of a reply, also of one that a fault has rewritten. `scripts/test --framework` installs it.
import { resolve } from "node:path";
import { scriptedModel } from "../contract/scripted-model.mjs";
import { expect, results, test } from "../support/proxy.mjs";

test("an unchanged Pydantic AI agent meets faults of the server, the model and its tool", async ({ folder, startProxy }) => {
  const model = await scriptedModel(["<|tool_call>", 'call:get_weather{city:<|"|>London<|"|>}', "<tool_call|>"]);
  const faults = [["server_busy", 1], ["wrong_argument", 1], ["flaky", 2]].map(([kind, nth]) => ({ kind, trigger: { nth } }));
  const proxy = await startProxy({ upstream: process.env.OLLAMA_URL, faults });
  const env = { ...process.env, OLLAMA_BASE_URL: `${proxy.url}/v1` };
  const ran = await folder.run(process.env.FRAMEWORK_PYTHON, [resolve("tests/real-model/framework_agent.py"), model, "Weather in London?"], env);
  expect(ran).toMatchObject({ code: 0, stdout: "Out of requests.\n" });
  const { traces } = await proxy.stop();
  expect(traces).toHaveLength(1);
  expect(results(traces[0]).slice(0, 3).map(({ text }) => text)).toEqual([expect.stringContaining("Field required"), expect.stringContaining("get_weather failed"), "It is 14°C in London."]);
  expect(results(traces[0]).slice(0, 3).map(({ status }) => status)).toEqual(["error", "error", "ok"]);
});
