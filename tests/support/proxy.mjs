// The proxy in front of the test's own mock, or of another upstream.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { startProxy } from "../../scripts/lib/proxy.mjs";
import { test as base } from "./program.mjs";

export * from "./program.mjs";

export const events = (trace, kind) => trace.events.map(({ event }) => event[kind]).filter(Boolean);
export const results = (trace) => events(trace, "call_finished");

export const test = base.extend({
  startProxy: async ({ folder, ollama }, use) => {
    const started = [];
    await use(async ({ upstream = ollama.url, faults, tools, flags = [] } = {}) => {
      const name = `traces-${started.length}`;
      const hasScenario = Boolean(faults ?? tools);
      if (hasScenario) folder.write("scenario.json", { format: "rebound.scenario", version: 1, scenario: { faults, tools } });
      const proxy = await startProxy(["--upstream", upstream, "--traces", name, ...(hasScenario ? ["--scenario", "scenario.json"] : []), ...flags], folder.path);
      started.push(proxy);
      const traces = () => readdirSync(join(folder.path, name)).map((file) => folder.json(join(name, file)));
      return { ...proxy, traces, stop: async () => ({ printed: await proxy.stop(), traces: traces() }) };
    });
    await Promise.all(started.map((proxy) => proxy.stop()));
  },
});
