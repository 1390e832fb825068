// The page against a real Ollama, which scripts/test starts.
import { expect, statuses, test } from "../support/app.mjs";
import { post, scriptedModel } from "./scripted-model.mjs";

const call = (text) => ["<|tool_call>", `call:${text}`, "<tool_call|>"];
const LONDON = call('get_weather{city:<|"|>London<|"|>}');
const policy = (defences, cap) => ({ lab: { scenario: { policy: { defences: ["return_errors", "helpful_errors", ...defences], limits: { cap } } } } });

/** Gives the chat requests that the page goes on to send. */
async function open(app, pieces, settings = {}, options = {}) {
  const sent = [];
  app.page.on("request", (request) => request.url().endsWith("/api/chat") && sent.push(request.postDataJSON()));
  await app.open({ address: process.env.OLLAMA_URL, model: await scriptedModel(pieces, options), temperature: 0, ...settings });
  return sent;
}

const rendered = async (request) => (await (await post("/api/chat", { ...request, stream: false, _debug_render_only: true })).json())._debug_info.rendered_template;

test("thinking and text are told apart", async ({ app }) => {
  await open(app, ["<|channel>", "thought\nA greeting.", "<channel|>", "Good day."]);
  const run = await app.ask("Hi");
  await expect(run.locator("[data-answer]")).toHaveText("Good day.");
  await expect(run.locator(".thinking")).toHaveText("A greeting.");
});

for (const think of [true, false]) {
  test(`with thinking ${think ? "on" : "off"}, each rendered prompt extends the one before`, async ({ app }) => {
    const sent = await open(app, LONDON, { think, ...policy([], 4) });
    expect(await statuses(await app.ask("Weather in London?", "capped"))).toEqual(Array(4).fill("ok"));
    const prompts = await Promise.all(sent.map(rendered));
    expect(prompts[3].match(/overcast and 14°C/g)).toHaveLength(3);
    for (const later of [1, 2, 3]) expect(prompts[later].slice(0, prompts[later - 1].length)).toBe(prompts[later - 1]);
  });
}

for (const [name, pieces] of [
  ["an = for a :", call("get_weather{city='London'}")],
  ["a key that is not a word", call('get_weather{the-city:<|"|>London<|"|>}')],
]) {
  test(`a call dropped for ${name} gets a correction that Gemma 4 sees`, async ({ app }) => {
    const sent = await open(app, pieces, policy(["check_replies"], 2));
    await expect(await app.ask("Weather in London?", "capped")).toContainText("empty reply, call probably dropped");
    expect(await rendered(sent[1])).toContain("Your last reply could not be read");
  });
}

test("an unknown tool passes the parser, and its error reaches the prompt", async ({ app }) => {
  const sent = await open(app, call('get_wether{city:<|"|>London<|"|>}'), policy([], 2));
  await app.ask("Weather in London?", "capped");
  expect(await rendered(sent[1])).toContain("Did you mean get_weather?");
});

test("a number in quotes is repaired", async ({ app }) => {
  await open(app, call('convert_currency{amount:<|"|>50<|"|>,from_currency:<|"|>GBP<|"|>,to_currency:<|"|>JPY<|"|>}'), policy(["coerce_types"], 1));
  await expect((await app.ask("Convert it.", "capped")).locator('[data-status="repaired"]')).toContainText("9,898.73");
});

test("a call written as JSON is caught as a leak", async ({ app }) => {
  await open(app, ['{"name": "get_weather", "arguments": {"city": "London"}}'], policy(["check_replies"], 1));
  await expect(await app.ask("Weather in London?", "capped")).toContainText("call leaked as text");
});

test("leaked thought markers are not shown", async ({ app }) => {
  await open(app, ["thought\n", "<channel|>", "Good day."], { think: false });
  await expect((await app.ask("Hi")).locator("[data-answer]")).toHaveText("Good day.");
});

test("a runaway is cut by the reply limit, and its calls never run", async ({ app }) => {
  await open(app, LONDON, { reply_tokens: 20, ...policy([], 3) }, { endless: 0 });
  const run = await app.ask("Weather in London?", "failed");
  await expect(run).toContainText("hit the token limit");
  expect(await statuses(run)).toEqual([]);
});

test("a stream that the repeat guard ends is the model's mistake, and no answer", async ({ app }) => {
  await open(app, ["<unused50>"], policy([], 3), { endless: 0 });
  await expect(await app.ask("Hi", "failed")).toContainText("reply repeats itself");
});

for (const [parser, pieces, wording] of [
  ["ministral", ["[TOOL_CALLS]", "get_wether", "[ARGS]", '{"city":"London"}'], "tool 'get_wether' not found"],
  ["ministral", ["[TOOL_CALLS]", "get_weather", "[ARGS]", "{city:London}"], "invalid character"],
  ["qwen3", ["<tool_call>", '{"name":get_weather}', "</tool_call>"], "failed to parse JSON"],
  ["glm-4.7", ["<tool_call>", "get_weather<arg_key>city</arg_key>", "</tool_call>"], "mismatched arg_key"],
]) {
  test(`${parser}'s "${wording}" is an unreadable call, and no crash`, async ({ app }) => {
    const sent = await open(app, pieces, { think: false, ...policy(["retry"], 2) }, { parser, renderer: "gemma4" });
    await expect(await app.ask("Weather in London?", "failed")).toContainText(new RegExp(`unreadable call.*${wording}`));
    expect(sent.filter((request) => request.messages.length)).toHaveLength(1);
  });
}

test("an overflow is explained, not truncated", async ({ app }) => {
  await open(app, ["Good day."], { context_tokens: 2048 });
  await expect(await app.ask("word ".repeat(1000), "failed")).toContainText("context window full");
});

test("what the tool editor warns about is really lost", async ({ app }) => {
  const sent = await open(app, ["Good day."]);
  await app.ask("Hi");
  const properties = { description: { type: "string", description: "HIDDEN" }, size: { type: "number", description: "SHOWN", maximum: 4242 } };
  const prompt = await rendered({ ...sent[0], tools: [{ type: "function", function: { name: "own", parameters: { type: "object", properties } } }] });
  expect(["HIDDEN", "SHOWN", "4242"].filter((text) => prompt.includes(text))).toEqual(["SHOWN"]);
});

test("a model without tools is recognised", async ({ app }) => {
  await open(app, ["No tools here."], {}, { parser: "" });
  await expect(app.connection).toHaveAttribute("data-connection", "no-tools");
});

test("an origin that Ollama does not know is diagnosed", async ({ app }) => {
  await app.open({ address: process.env.OLLAMA_URL }, app.url.replace("127.0.0.1", "workshop.localhost"));
  await expect(app.connection).toHaveAttribute("data-connection", "origin-refused");
});
