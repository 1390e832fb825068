// Secrets are masked in all that the program saves or prints, and in nothing that an agent or a model receives.
import { resolve } from "node:path";
import { listen } from "../../scripts/lib/site.mjs";
import { DONE, calls, expect, piece, says, test } from "../support/proxy.mjs";
import { ANY_SECRET, CONFIG, PASSWORD } from "../support/secrets.mjs";

const KEY = "room-7f3a91-key";
const inPieces = (text) => ({ lines: [...text.match(/.{1,4}/g).map((content) => piece({ content })), DONE] });
const post = (url, body, headers) => fetch(url, { method: "POST", body: JSON.stringify({ model: "m", ...body }), headers }).then((response) => response.text());
const user = (content) => ({ role: "user", content });

function writeSuite(folder, expectation) {
  const tool = { name: "get_config", description: "Read the settings.", parameters: { type: "object" }, effect: "reads", body: `return ${JSON.stringify(CONFIG)};` };
  const cases = [{ question: `Is ${CONFIG} right?`, ...expectation }];
  folder.write("suite.json", { format: "rebound.suite", version: 1, world: { name: "Settings", tools: [tool] }, cases });
}

test("results, reports and failure traces are masked, and the model gets what the tool gave", async ({ folder, ollama }) => {
  writeSuite(folder, { must_not: ["Tr0ub4dor"] });
  ollama.reply = ({ messages }) => (messages.at(-1).role === "tool" ? says(`A-1002 has the password ${PASSWORD}.`) : calls(["get_config", {}]));
  const run = (...flags) => folder.test("suite.json", "--address", ollama.url, "--policies", "Basic", "--trials", 1, ...flags);
  const { code, stdout, stderr } = await run("--json", "a.json", "--csv", "a.csv", "--junit", "a.xml");
  expect([code, ollama.requests[1].messages.at(-1).content]).toEqual([1, expect.stringContaining(CONFIG)]);
  for (const text of [stdout, ...["a.json", "a.csv", "a.xml", "rebound-failures/case-1-trial-1.json"].map(folder.text)]) {
    expect(text).not.toMatch(ANY_SECRET);
    expect(text).toContain("Order A-1002 uses [secret 1]");
  }
  expect([stderr, folder.json("a.json").masked_secrets]).toEqual([expect.stringContaining("2 secrets are masked"), 2]);
  // The masked answer no longer has what the case forbids, and the trial still counts as failed.
  expect((await run("--baseline", "a.json")).stdout).toContain("0 lost and 0 won, of 1 pair");
});

test("a batch with a secret in it resumes", async ({ folder, ollama }) => {
  writeSuite(folder, { must: ["Yes"] });
  ollama.play(says("Yes."), { lines: [], hang: true }, says("Yes."));
  const run = () => folder.test("suite.json", "--address", ollama.url, "--policies", "Basic", "--trials", 2, "--json", "a.json");
  const first = run();
  await expect.poll(() => ollama.requests.length).toBe(2);
  first.child.kill("SIGINT");
  await first;
  expect((await run()).stderr).toContain("Resuming after the 1 trial");
  expect(ollama.requests.map(({ messages }) => messages.at(-1).content)).toEqual(Array(3).fill(`Is ${CONFIG} right?`));
});

test("a key that the server spells in pieces is in no results file", async ({ folder, ollama }) => {
  ollama.play(inPieces(`You sent ${KEY} to me.`));
  const flags = ["trials", "--address", ollama.url, "--first", 1, "--trials", 1, "--policies", "Basic", "--json", "a.json"];
  await folder.run(resolve("target/release/rebound"), flags, { REBOUND_API_KEY: KEY });
  expect(folder.json("a.json").trials[0].answer).toBe("You sent [key] to me.");
});

test("the proxy masks its traces, and passes every secret on", async ({ ollama, startProxy }) => {
  ollama.play(inPieces(`It is ${PASSWORD}.`));
  const proxy = await startProxy();
  const messages = [user("Which password?"), { role: "assistant", tool_calls: [{ function: { name: "get_config", arguments: {} } }] }, { role: "tool", content: CONFIG }];
  const reply = await post(`${proxy.url}/api/chat`, { messages });
  expect([ollama.requests[0].messages, reply.trim().split("\n").map((line) => JSON.parse(line).message?.content).join("")]).toEqual([messages, `It is ${PASSWORD}.`]);
  const { printed, traces } = await proxy.stop();
  expect(printed + JSON.stringify(traces)).not.toMatch(ANY_SECRET);
  expect(traces[0].masked_secrets).toBe(2);
});

test("a key in the query is in no trace, however the upstream quotes it", async ({ startProxy }) => {
  const upstream = await listen((request, response) => response.writeHead(400).end(JSON.stringify({ error: `No route ${request.url} for plain key/value` })));
  const proxy = await startProxy({ upstream: upstream.url });
  expect(await post(`${proxy.url}/api/chat?key=plain%20key%2Fvalue`, { messages: [user("Hi")] })).toContain("for plain key/value");
  const { traces } = await proxy.stop();
  upstream.close();
  expect(JSON.stringify(traces)).toContain("No route /api/chat?key=[key] for [key]");
});

test("a call that the proxy repairs keeps the key that the model wrote", async ({ ollama, startProxy }) => {
  ollama.play(calls(["Get_user", { login: KEY }]));
  const proxy = await startProxy({ flags: ["--policy", "Basic+repair_near_misses"] });
  const tools = [{ type: "function", function: { name: "get_user", parameters: { type: "object", properties: { login: { type: "string" } } } } }];
  const reply = await post(`${proxy.url}/api/chat`, { messages: [user(`Who is ${KEY}?`)], tools }, { authorization: `Bearer ${KEY}` });
  expect(JSON.parse(reply).message.tool_calls[0].function).toEqual({ name: "get_user", arguments: { login: KEY } });
  expect(JSON.stringify((await proxy.stop()).traces)).not.toContain(KEY);
});
