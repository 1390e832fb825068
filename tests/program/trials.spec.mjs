import { mockOpenAi } from "../support/mock-openai.mjs";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, says, test } from "../support/program.mjs";

const RIGHT = says("It is 22°C.");
const HANG = { lines: [], hang: true };
const fourRuns = (ollama) => ["--address", ollama.url, "--first", 1, "--trials", 4, "--policies", "Basic"];

test("scripts/trials prints a table, saves where it was called, and fails below the given rate", async ({ folder, ollama }) => {
  const flags = ["--dist", "dist", "--address", ollama.url, "--first", 2, "--trials", 1, "--min-rate=0.9"];
  const trials = (...more) => folder.run(resolve("scripts/trials"), [...flags, ...more]);
  expect(await trials("--model", "demo", "--json", "a.json", "--csv", "a.csv")).toMatchObject({ code: 0, stdout: expect.stringMatching(/Correct +\| 2 of 2 \(100%\)/) });
  expect(folder.json("a.json").arms.map(({ name, correct }) => [name, correct])).toEqual([["Basic", 2], ["Guarded", 2]]);
  expect(folder.text("a.csv").trim().split("\r\n")).toHaveLength(5);
  expect(await trials()).toMatchObject({ code: 1, stderr: expect.stringContaining("below 90%") });
  expect(await trials("--policies", "Bold")).toMatchObject({ code: 2, stderr: expect.stringContaining('no policy "Bold"') });
});

test("the policy named last is judged, and a mix is named by how it differs", async ({ folder }) => {
  const trials = (policies) => folder.trials("--model", "demo", "--policies", policies, "--min-rate", 1);
  expect(await trials("fragile,guarded-fall_back")).toMatchObject({ code: 0, stdout: expect.stringMatching(/Fragile +\| Guarded − Fall back/) });
  expect(await trials("Guarded, Fragile")).toMatchObject({ code: 1, stdout: expect.stringMatching(/Fragile +\| Guarded/) });
});

test("the sampling flags reach the request", async ({ folder, ollama }) => {
  await folder.trials(...fourRuns(ollama), "--temperature", 0.25, "--context", 4096, "--longest-reply", 64);
  expect(ollama.requests[0]).toMatchObject({ model: "gemma4:e2b", options: { temperature: 0.25, num_ctx: 4096, num_predict: 64 } });
});

test("whatever keeps it from measuring exits with 2, and names the cause", async ({ folder, ollama }) => {
  folder.write("broken.json", "{");
  ollama.models.embedder = ["embedding"];
  const refused = async (cause, ...flags) => expect(await folder.trials(...fourRuns(ollama), ...flags)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
  await refused("whole number from 1 to 1000", "--trials", 1.5);
  await refused("broken.json could not be opened: it is not JSON", "--questions", "broken.json");
  await refused('No question is in the group "none"', "--group", "none");
  await refused("other is not installed", "--model", "other");
  await refused("cannot use tools", "--model", "embedder");
  await refused("could not be written", "--json", "no/such/folder.json");
  await refused("not a web address", "--address", "ftp://box");
  expect(ollama.requests).toEqual([]);
  ollama.close();
  await refused("The server is not running");
});

test("a server that dies in the batch is not the policy's failure", async ({ folder, ollama }) => {
  ollama.reply = () => (ollama.requests.length > 2 && ollama.close(), RIGHT);
  expect(await folder.trials(...fourRuns(ollama), "--json", "a.json")).toMatchObject({ code: 2, stderr: expect.stringMatching(/Stopped after 2 of 4.*not counted/s) });
  expect(folder.json("a.json").arms).toMatchObject([{ trials: 2, correct: 2 }]);
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  test(`after ${signal}, the same command makes only the runs that are missing`, async ({ folder, ollama }) => {
    const flags = [...fourRuns(ollama), "--json", "a.json", "--csv", "a.csv"];
    ollama.play(RIGHT, RIGHT, HANG, RIGHT);
    const first = folder.trials(...flags);
    await expect.poll(() => ollama.requests.length).toBe(3);
    expect(await folder.trials(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("Another batch is writing") });
    first.child.kill(signal);
    expect((await first).code).toBe(signal === "SIGINT" ? 2 : null);
    expect(folder.json("a.json").trials).toHaveLength(2);

    expect(await folder.trials(...flags)).toMatchObject({ code: 0, stdout: expect.stringContaining("4 of 4 (100%)") });
    expect(ollama.requests).toHaveLength(5);
    expect(folder.json("a.json").trials.map(({ trial }) => trial)).toEqual([1, 2, 3, 4]);
    expect(folder.text("a.csv").trim().split("\r\n")).toHaveLength(5);

    // A finished batch is measured afresh, or else a CI job would pass on stale results.
    await folder.trials(...flags);
    expect(ollama.requests).toHaveLength(9);
  });
}

test("Ctrl-C loses nothing with no results file, and another batch does not write over it", async ({ folder, ollama }) => {
  ollama.play(RIGHT, HANG, RIGHT);
  const first = folder.run(resolve("target/release/rebound"), ["trials", ...fourRuns(ollama)], { TMPDIR: folder.path });
  await expect.poll(() => ollama.requests.length).toBe(2);
  first.child.kill("SIGINT");
  const { stdout, stderr } = await first;
  expect(stdout).toContain("1 of 1 (100%)");
  const [, saved] = /--json (.*)/.exec(stderr);
  await folder.trials(...fourRuns(ollama), "--seed", 2, "--json", saved);
  expect(readdirSync(folder.path).sort().map((name) => folder.json(name).trials.length)).toEqual([4, 1]);
});

test("the archive's program works by itself, with nothing on PATH", async ({ folder }) => {
  const { stdout } = await folder.run(resolve("scripts/build"), ["--program"]);
  const [, archive, name] = /Wrote (dist\/(.*)\.tar\.gz)/.exec(stdout);
  await folder.run("tar", ["-xzf", resolve(archive)]);
  expect(await folder.run(`./${name}/rebound`, ["trials", "--model", "demo", "--min-rate", 1], {})).toMatchObject({ code: 0, stdout: expect.stringContaining("72 of 72") });
});

test("an OpenAI-compatible server gets its key from the variable, and no file or message has it", async ({ folder }) => {
  const [key, flags] = ["sk-class-7f3a91", ["--first", 1, "--trials", 1, "--json", "out.json"]];
  const server = await mockOpenAi(key);
  expect(await folder.trials("--address", server.url, ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("REBOUND_API_KEY") });
  const ran = await folder.run(resolve("target/release/rebound"), ["trials", "--address", `${server.url}/v1`, ...flags], { REBOUND_API_KEY: key });
  server.close();
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("class-model") });
  expect(ran.stdout + ran.stderr + folder.text("out.json")).not.toContain(key);
});
