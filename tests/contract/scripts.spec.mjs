// The scripts that make a release build of the program, and then run it or pack it.
import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { startServe } from "../../scripts/lib/serve.mjs";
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

/** Gives the path of what scripts/package has written, which scripts/test runs first. */
const packaged = (ending) => resolve("dist", readdirSync("dist").find((name) => name.endsWith(ending)));

/** Asserts that a program runs trials and serves the page, outside the checkout and with nothing on PATH. */
async function worksByItself({ folder, ollama }, program) {
  expect(await folder.run(program, ["trials", "--model", "demo", "--min-rate", 1], {})).toMatchObject({ code: 0, stdout: expect.stringContaining("72 of 72") });
  const { link, stop } = await startServe(["--upstream", ollama.url], join(folder.path, program));
  const page = await (await fetch(link)).text();
  await stop();
  expect(page.replace('<meta id="rebound-serve">', "") === readFileSync("dist/rebound.html", "utf8")).toBe(true);
}

test("the archive's program works by itself", async ({ folder, ollama }) => {
  await folder.run("tar", ["-xzf", packaged(".tar.gz"), "--strip-components", 1]);
  await worksByItself({ folder, ollama }, "./rebound");
});

test("pip installs the wheel, and its program works by itself", async ({ folder, ollama }) => {
  await folder.run("python3", ["-m", "venv", "venv"]);
  expect(await folder.run("venv/bin/pip", ["install", "--no-index", packaged(".whl")])).toMatchObject({ code: 0 });
  await worksByItself({ folder, ollama }, "venv/bin/rebound");
});
