// rebound mcp between the official Python client and real servers, over both transports and in both eras.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { NOTES, everything, notes } from "../support/mcp.mjs";
import { expect, test } from "../support/program.mjs";

const [PROGRAM, CLIENT] = [resolve("target/release/rebound"), resolve("tests/support/mcp_client.py")];
const [ADD, COUNT] = [["add_note", { text: "Buy rope." }], ["count_notes", {}]];
const LOSING = ["--fault", "reply_lost:add_note"];

async function relayTo(server, flags) {
  const child = spawn(PROGRAM, ["mcp", "--url", server.url, "--port", "0", ...flags]);
  const [line] = await once(child.stdout, "data");
  return { url: /http\S+/.exec(line)[0], close: () => (child.kill(), server.close()) };
}

async function ask(folder, mode, calls, ...server) {
  const ran = await folder.run("python", [CLIENT, mode, JSON.stringify(calls), ...server]);
  expect(ran).toMatchObject({ code: 0 });
  return ran.stdout.trim().split("\n").map((line) => JSON.parse(line));
}

for (const [mode, version] of [["auto", "2026-07-28"], ["legacy", "2025-11-25"]]) {
  for (const transport of ["stdio", "HTTP"]) {
    test(`over ${transport} in ${version}, a lost reply adds a note twice, and under Guarded once`, async ({ folder }) => {
      const guarded = [...LOSING, "--policy", "Guarded", "--writes", folder.path];
      for (const [flags, errors, count] of [[[], [false, false], 2], [LOSING, [true, false], 2], [guarded, [true, true], 1]]) {
        const relay = transport === "HTTP" ? await relayTo(await notes(), flags) : null;
        const told = await ask(folder, mode, [ADD, ADD, COUNT], ...(relay ? [relay.url] : [PROGRAM, "mcp", ...flags, "--", "python", NOTES, "stdio"]));
        expect(told).toMatchObject([...errors.map((isError) => ({ isError })), { text: `There are ${count} notes.`, version }]);
        await relay?.close();
      }
    });
  }
}

test("the reference server's progress, sessions and structured results pass a defended relay", async ({ folder }) => {
  const relay = await relayTo(await everything(), ["--policy", "Guarded", "--fault", "flaky:get-sum", "--fault", "cut_result:echo"]);
  const calls = [["trigger-long-running-operation", { duration: 1, steps: 2 }], ["get-sum", { a: "2", b: 3 }], ["get-structured-content", { location: "Chicago" }], ["echo", { message: "All of this." }]];
  const [long, sum, structured, cut] = await ask(folder, "auto", calls, relay.url);
  expect([long.progress, sum.text, structured.isError]).toEqual([2, expect.stringContaining("is 5"), false]);
  expect(cut.text).not.toContain("All of this.");
  await relay.close();
});

test("a relay that was started by itself stages a run's faults for that run's agent, and for nobody else", async ({ folder }) => {
  const relay = await relayTo(await notes(), []);
  const agent = ["sh", "-c", 'touch begun; until [ -e go ]; do sleep 0.1; done; "$@"', "sh", "python", CLIENT, "auto", JSON.stringify([ADD, ADD]), relay.url];
  const running = folder.run(PROGRAM, ["run", "--upstream", "demo", "--policy", "Fragile", "--runs", 1, ...LOSING, "--", ...agent]);
  await expect(() => folder.text("begun")).toPass();
  expect(await ask(folder, "auto", [ADD], relay.url)).toMatchObject([{ isError: false }]);
  folder.write("go", "");
  expect(await running).toMatchObject({ code: 1, stdout: expect.stringContaining("done twice") });
  await relay.close();
});
