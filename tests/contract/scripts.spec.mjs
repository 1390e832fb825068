// The scripts that make a release build of the program, and then run it or pack it.
import { resolve } from "node:path";
import { expect, test } from "../support/program.mjs";

test("scripts/trials prints a table, saves where it was called, and fails below the given rate", async ({ folder, ollama }) => {
  const flags = ["--dist", "dist", "--address", ollama.url, "--first", 2, "--trials", 1, "--min-rate=0.9"];
  const trials = (...more) => folder.run(resolve("scripts/trials"), [...flags, ...more]);
  expect(await trials("--model", "demo", "--json", "a.json", "--csv", "a.csv")).toMatchObject({ code: 0, stdout: expect.stringMatching(/Correct +\| 2 of 2 \(100%\)/) });
  expect(folder.json("a.json").arms.map(({ name, correct }) => [name, correct])).toEqual([["Basic", 2], ["Guarded", 2]]);
  expect(folder.text("a.csv").trim().split("\r\n")).toHaveLength(5);
  expect(await trials()).toMatchObject({ code: 1, stderr: expect.stringContaining("below 90%") });
  expect(await trials("--policies", "Bold")).toMatchObject({ code: 2, stderr: expect.stringContaining('no policy "Bold"') });
});

test("the archive's program works by itself, with nothing on PATH", async ({ folder }) => {
  const { stdout } = await folder.run(resolve("scripts/build"), ["--program"]);
  const [, archive, name] = /Wrote (dist\/(.*)\.tar\.gz)/.exec(stdout);
  await folder.run("tar", ["-xzf", resolve(archive)]);
  expect(await folder.run(`./${name}/rebound`, ["trials", "--model", "demo", "--min-rate", 1], {})).toMatchObject({ code: 0, stdout: expect.stringContaining("72 of 72") });
});
