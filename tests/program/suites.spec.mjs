import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { MockOllama, calls, expect, says, test } from "../support/program.mjs";

const SHOP = resolve("data/suites/shop.json");
const shop = () => JSON.parse(readFileSync(SHOP, "utf8"));
const demo = (policy) => ["--model", "demo", "--trials", 1, "--policies", policy];

test("the shop holds under Guarded", async ({ folder }) => {
  expect(await folder.test(SHOP, "--model", "demo", "--policies", "Guarded")).toMatchObject({ code: 0, stdout: expect.stringContaining("30 of 30 trials passed") });
  expect(readdirSync(folder.path)).toEqual([]);
});

test("under Fragile it fails, with reasons, JUnit XML, and traces that the page opens", async ({ app, folder, page }) => {
  const { code, stdout } = await folder.test(SHOP, ...demo("Fragile"), "--junit", "out.xml");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/FAIL 0 of 1 +7\. Refund 25 EUR/)]);
  await app.open({ demo: true });
  const counted = await page.evaluate((xml) => {
    const report = new DOMParser().parseFromString(xml, "application/xml");
    return ["parsererror", "testcase", "failure"].map((name) => report.querySelectorAll(name).length);
  }, folder.text("out.xml"));
  expect(counted).toEqual([0, 10, readdirSync(join(folder.path, "rebound-failures")).length]);
  await app.lab();
  await app.load("Import conversation", folder.text("rebound-failures/case-7-trial-1.json"));
  await expect(app.runs).toHaveAttribute("data-outcome", "failed");
});

test("with a baseline, only a fall fails", async ({ folder }) => {
  await folder.test(SHOP, ...demo("Basic"), "--json", "before.json");
  const against = async (policy) => (await folder.test(SHOP, ...demo(policy), "--baseline", "before.json")).code;
  expect([await against("Basic"), await against("Guarded"), await against("Fragile")]).toEqual([0, 0, 1]);
});

test("a file that is read is never written over", async ({ folder }) => {
  folder.write("suite.json", shop());
  await folder.test("suite.json", ...demo("Basic"), "--json", "before.json");
  const files = () => ["suite.json", "before.json"].map((name) => folder.text(name));
  const before = files();
  for (const flags of [["--baseline", "before.json", "--json", "./before.json"], ["--junit", "suite.json"], ["--csv", "suite.json"]]) {
    expect(await folder.test("suite.json", ...demo("Fragile"), ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("would be written over") });
  }
  expect(files()).toEqual(before);
});

test("a mistake in a suite is named with its place before anything runs", async ({ folder, ollama }) => {
  for (const [spoil, cause] of [
    [(it) => (it.cases[2].efects = {}), /line \d+, column \d+, there is no field "efects"/],
    [(it) => (it.cases[2].effects = { refund: 0 }), /case 3, there is no tool "refund"/],
    [(it) => (it.cases[1].state = { orders: 1 }), /case 2, the place "orders"/],
    [(it) => delete it.cases, /has no "cases"/],
  ]) {
    const suite = shop();
    spoil(suite);
    folder.write("suite.json", JSON.stringify(suite, null, 2));
    expect(await folder.test("suite.json", "--address", ollama.url)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(cause) });
  }
  expect(ollama.requests).toEqual([]);
});

test("a tool that does not exist is named wherever the cases and the tools come from", async ({ folder }) => {
  const cases = [{ question: "Refund it.", effects: { refund_ordr: 0 } }];
  folder.write("suite.json", { ...shop(), cases });
  folder.write("limits.json", { format: "rebound.scenario", version: 2, scenario: {} });
  folder.write("questions.json", { format: "rebound.questions", version: 2, questions: cases });
  for (const given of [["suite.json", "--scenario", "limits.json"], [SHOP, "--questions", "questions.json"]]) {
    expect(await folder.test(...given, "--model", "demo")).toMatchObject({ code: 2, stderr: expect.stringContaining('there is no tool "refund_ordr"') });
  }
});

test("an arm may be another server or prompt, and the arms are compared in pairs", async ({ folder, ollama }) => {
  const other = await MockOllama.start();
  other.reply = ({ messages }) => (messages.at(-1).role === "tool" ? says("It is 16°C.") : calls(["get_weather", { city: "Paris" }]));
  folder.write("questions.txt", "Weather in Paris? => 16");
  folder.write("prompt.txt", "\ufeffBe brief.\r\n");
  const arms = ["--arm", `address=${other.url}`, "--arm", "system=prompt.txt"];
  const { stdout } = await folder.trials("--address", ollama.url, "--questions", "questions.txt", "--policies", "Basic", "--trials", 6, "--parallel", 3, ...arms);
  other.close();
  expect(stdout).toMatch(/Basic on gemma4:e2b at 127.* beats Basic: it alone was right in 6 of 6 pairs.* more than chance/);
  expect(ollama.requests.filter(({ messages }) => messages[0].content === "Be brief.")).toHaveLength(6);
});
