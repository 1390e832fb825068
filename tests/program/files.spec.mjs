// What the program writes over, what a failed save leaves behind, and who may read its files.
import { chmodSync, linkSync, lstatSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, says, test } from "../support/proxy.mjs";

const PROGRAM = resolve("target/release/rebound");
const SHOP = resolve("data/suites/shop.json");
const FAILING = ["--model", "demo", "--trials", 1, "--policies", "Fragile"];
const at = (folder, name) => join(folder.path, name);
const mode = (folder, name) => (statSync(at(folder, name)).mode & 0o777).toString(8);
const refusal = (cause) => ({ code: 2, stdout: "", stderr: expect.stringMatching(new RegExp(`${cause}.*--force`)) });
const chat = (url, ...texts) => {
  const messages = texts.map((content, position) => ({ role: position % 2 ? "assistant" : "user", content }));
  return fetch(`${url}/api/chat`, { method: "POST", body: JSON.stringify({ model: "m", messages }) }).then((response) => response.text());
};

test("a file that is not Rebound's own output of that kind is only replaced with --force", async ({ folder, ollama }) => {
  await folder.test(SHOP, ...FAILING, "--json", "own.json", "--csv", "own.csv", "--junit", "own.xml");
  const foreign = ["My notes", '<?xml version="1.0"?><testsuites><testsuite><testcase name="test_a"/></testsuite></testsuites>'];
  for (const [flag, otherKind] of [["--json", "rebound-failures/case-7-trial-1.json"], ["--csv", "own.json"], ["--junit", "own.csv"]]) {
    for (const text of [...foreign, folder.text(otherKind)]) {
      folder.write("theirs", text);
      expect(await folder.test(SHOP, "--address", ollama.url, flag, "theirs")).toEqual(refusal("theirs exists"));
      expect(folder.text("theirs")).toBe(text);
    }
    expect((await folder.test(SHOP, ...FAILING, flag, "theirs", "--force")).code).toBe(1);
    expect(folder.text("theirs")).toContain("Refund 25 EUR");
  }
  expect(await folder.trials("--address", ollama.url, "--json", "theirs")).toEqual(refusal("theirs exists"));
  folder.write("rebound-failures/case-2-trial-1.json", "My notes");
  expect(await folder.test(SHOP, "--address", ollama.url)).toEqual(refusal("case-2-trial-1.json exists"));
  expect(ollama.requests).toEqual([]);
});

test("its own outputs and an empty file are replaced without a word, also through a link", async ({ folder }) => {
  folder.write("a.csv", "");
  symlinkSync("real.json", at(folder, "a.json"));
  for (const seed of [1, 2]) {
    expect((await folder.test(SHOP, ...FAILING, "--seed", seed, "--json", "a.json", "--csv", "a.csv", "--junit", "a.xml")).code).toBe(1);
    expect([folder.json("real.json").seed, lstatSync(at(folder, "a.json")).isSymbolicLink()]).toEqual([seed, true]);
  }
  chmodSync(at(folder, "a.csv"), 0o400);
  expect(await folder.test(SHOP, ...FAILING, "--csv", "a.csv")).toEqual(refusal("is read-only"));
});

test("no input is replaced under any name, even with --force", async ({ folder }) => {
  folder.write("prompt.txt", "Be brief.");
  folder.write("world.json", readFileSync(SHOP, "utf8"));
  symlinkSync("prompt.txt", at(folder, "soft"));
  linkSync(at(folder, "prompt.txt"), at(folder, "hard"));
  for (const output of ["prompt.txt", "world.json", "soft", "hard"]) {
    expect(await folder.trials(...FAILING, "--arm", "system=prompt.txt,world=world.json", "--csv", output, "--force")).toEqual(refusal("is read by this command"));
  }
  mkdirSync(at(folder, "traces"));
  linkSync(at(folder, "world.json"), at(folder, "traces/case-7-trial-1.json"));
  expect(await folder.test("world.json", ...FAILING, "--traces", "traces", "--force")).toEqual(refusal("is read by this command"));
  expect([folder.text("prompt.txt"), folder.text("world.json")]).toEqual(["Be brief.", readFileSync(SHOP, "utf8")]);
});

test("two outputs cannot share a place, and a bad place is refused before any work", async ({ folder, ollama }) => {
  symlinkSync("out", at(folder, "alias"));
  const run = (...flags) => folder.test(SHOP, "--address", ollama.url, ...flags);
  for (const flags of [["--csv", "./out"], ["--junit", "alias"], ["--traces", "out"]]) {
    expect(await run("--json", "out", ...flags)).toEqual(refusal("both write"));
  }
  for (const flags of [["--junit", "no/such/folder.xml"], ["--junit", "."], ["--traces", SHOP]]) {
    expect(await run(...flags)).toMatchObject({ code: 2, stdout: "" });
  }
  expect([ollama.requests, readdirSync(folder.path)]).toEqual([[], ["alias"]]);
});

test("standard output is added to, also when the shell has sent it to a file", async ({ folder }) => {
  folder.write("log", "Earlier steps\n");
  const { code } = await folder.run("sh", ["-c", '"$0" trials --model demo --first 1 --csv /dev/stdout --json /dev/null >> log', PROGRAM]);
  expect([code, folder.text("log")]).toEqual([0, expect.stringMatching(/^Earlier steps\n.*\| Correct.*model,scripted/s)]);
  expect((await folder.trials(...FAILING, "--json", "/dev/stdout")).stdout).toContain('"format":"rebound.trials"');
});

test("whatever it saves is for the user alone", async ({ folder, startProxy }) => {
  folder.write("a.csv", "");
  await folder.test(SHOP, ...FAILING, "--json", "a.json", "--csv", "a.csv", "--junit", "a.xml", "--traces", "new/traces");
  const proxy = await startProxy();
  await chat(proxy.url, "Hi");
  await proxy.stop();
  const files = ["a.json", "a.csv", "a.xml", "new/traces/case-7-trial-1.json", `traces-0/${readdirSync(at(folder, "traces-0"))[0]}`];
  expect(files.map((name) => mode(folder, name))).toEqual(Array(5).fill("600"));
  expect(["new", "new/traces", "traces-0"].map((name) => mode(folder, name))).toEqual(Array(3).fill("700"));
});

// A limit on the size of a file makes a write fail half-way, as a full disk does. It counts blocks of 512 bytes.
const withLittleRoom = (blocks) => ["-c", `trap "" XFSZ; ulimit -f ${blocks}; exec "$0" "$@"`, PROGRAM];

test("a results file stays whole when the disk fills", async ({ folder }) => {
  const ran = await folder.run("sh", [...withLittleRoom(60), "trials", "--model", "demo", "--json", "a.json"]);
  expect(ran).toMatchObject({ code: 2, stderr: expect.stringContaining("a.json could not be written") });
  expect([folder.json("a.json").planned, readdirSync(folder.path)]).toEqual([144, ["a.json"]]);
});

test("a trace stays whole when the disk fills, and the proxy says what it could not save", async ({ folder, ollama }) => {
  const running = folder.run("sh", [...withLittleRoom(20), "proxy", "--upstream", ollama.url, "--port", 0, "--traces", "traces"]);
  const url = await new Promise((found) => running.child.stdout.once("data", (text) => found(/http\S+/.exec(text)[0])));
  const saved = () => readdirSync(at(folder, "traces")).filter((name) => name.endsWith(".json")).map((name) => folder.text(`traces/${name}`));
  await chat(url, "Hi");
  await expect.poll(() => saved().join()).toContain("run_ended");
  const before = saved();
  expect(await chat(url, "Hi", "Hello.", "And more. ".repeat(2000))).toContain("Hello.");
  running.child.kill("SIGINT");
  expect(await running).toMatchObject({ stdout: expect.stringContaining("Not saved to the end: 1 conversation."), stderr: expect.stringContaining("could not be saved") });
  expect([saved(), readdirSync(at(folder, "traces")).length]).toEqual([before, 1]);
});

test("a traces folder that was deleted is made again, with the whole conversation", async ({ folder, ollama, startProxy }) => {
  ollama.play(says("One."), says("Two."));
  const proxy = await startProxy();
  await chat(proxy.url, "First");
  await expect.poll(() => readdirSync(at(folder, "traces-0")).some((name) => name.endsWith(".json") && folder.text(`traces-0/${name}`).includes("run_ended"))).toBe(true);
  rmSync(at(folder, "traces-0"), { recursive: true });
  await chat(proxy.url, "First", "One.", "Second");
  expect(JSON.stringify((await proxy.stop()).traces)).toMatch(/First.*One\..*Second.*Two\./);
});
