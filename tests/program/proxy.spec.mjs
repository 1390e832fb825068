import { request as send } from "node:http";
import { resolve } from "node:path";
import { buffer, json } from "node:stream/consumers";
import { listen } from "../../scripts/lib/site.mjs";
import { calls, events, expect, results, says, statuses, test } from "../support/proxy.mjs";

const TRACK_READS = { track: { effect: "reads" } };
const schema = { type: "object", properties: { parcel: { type: "string" }, days: { type: "integer" } }, required: ["parcel"] };
const tools = [{ type: "function", function: { name: "track", description: "Track a parcel.", parameters: schema } }];
const user = (content) => ({ role: "user", content });
const once = (kind) => ({ kind, trigger: { first: 1 } });
const post = (url, body, options) => fetch(url, { method: "POST", body: JSON.stringify(body), ...options });

/** A plain streaming agent. It gives its history, with the answer last. */
async function agent(proxy, question, messages = []) {
  messages.push(user(question));
  for (;;) {
    const pieces = (await (await post(`${proxy.url}/api/chat`, { model: "m", messages, tools })).text()).trim().split("\n").map((line) => JSON.parse(line).message ?? {});
    const made = pieces.flatMap((piece) => piece.tool_calls ?? []);
    messages.push({ role: "assistant", content: pieces.map((piece) => piece.content ?? "").join(""), tool_calls: made });
    if (!made.length) return messages;
    messages.push(...made.map((call) => ({ role: "tool", content: `${call.function.arguments.parcel} weighs 4817 g` })));
  }
}

/** Calls until it has a result, and then repeats that. */
function tracking({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "tool" && !content.startsWith("Error") ? says(content) : calls(["track", { parcel: messages.findLast((it) => it.role === "user").content }]);
}

test("with nothing staged, every route passes byte for byte, and a key is in no trace", async ({ startProxy }) => {
  const [seen, key] = [[], "sk-a-key-that-must-stay-out"];
  const replies = {
    "/v1/chat/completions": [200, '{\n "choices" : [{"message": {"content": "Hé"}, "finish_reason": "stop"}],"x":1.50\n}'],
    "/api/chat": [401, `{"error": "bad key ${key}"}`],
    "/api/blobs/x?y=%20": [201, Buffer.from([0, 255, 128])],
  };
  const upstream = await listen(async (request, response) => {
    seen.push([request.url, request.headers.authorization, (await buffer(request)).toString("latin1")]);
    response.writeHead(replies[request.url][0], { "x-own": "kept" }).end(replies[request.url][1]);
  });
  const proxy = await startProxy({ upstream: upstream.url });
  for (const body of ['{ "model":"m",  "messages":[{"role":"user","content":"\\u0048i"}], "n":1.0e0 }', "not JSON"]) {
    for (const [path, [status, reply]] of Object.entries(replies)) {
      const response = await fetch(proxy.url + path, { method: "POST", body, headers: { authorization: `Bearer ${key}` } });
      expect([response.status, response.headers.get("x-own"), Buffer.from(await response.arrayBuffer())]).toEqual([status, "kept", Buffer.from(reply)]);
      expect(seen.at(-1)).toEqual([path, `Bearer ${key}`, body]);
    }
  }
  const { printed, traces } = await proxy.stop();
  upstream.close();
  expect(events(traces[0], "replied")[0].reply.content).toBe("Hé");
  expect(JSON.stringify(traces[1])).toContain("bad key [key]");
  expect(printed + JSON.stringify(traces)).not.toContain(key);
  expect(printed).toMatch(/“Hi” Clean[^]*2 runs: 1 clean and 1 unanswered.\nPassed on unread: 2 requests/);
});

test("a reply streams through as it comes, and hanging up cancels it", async ({ ollama, startProxy }) => {
  ollama.play({ lines: says("One two").lines.slice(0, 1), hang: true });
  const reader = (await post(`${(await startProxy()).url}/api/chat`, { model: "m", messages: [user("Hi")] })).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toContain("One");
  await reader.cancel();
  await expect.poll(() => ollama.aborted).toBe(1);
});

test("fifty agents at once each get a conversation of their own", async ({ ollama, startProxy }) => {
  ollama.reply = (request) => ({ ...tracking(request), wait: 5 + (ollama.requests.length * 7) % 40 });
  const proxy = await startProxy();
  await Promise.all(Array.from({ length: 50 }, async (_, number) => agent(proxy, `second ${number}`, await agent(proxy, `first ${number % 40}`))));
  const stories = (await proxy.stop()).traces.map((trace) => results(trace).map(({ text }) => text).join());
  expect(stories.toSorted()).toEqual(Array.from({ length: 50 }, (_, number) => `first ${number % 40} weighs 4817 g,second ${number} weighs 4817 g`).toSorted());
});

test("a tool's fault stays the same on every later request", async ({ ollama, startProxy }) => {
  ollama.reply = tracking;
  const proxy = await startProxy({ tools: TRACK_READS, faults: [once("flaky")] });
  await agent(proxy, "P-2", await agent(proxy, "P-1"));
  expect(ollama.requests.slice(1).map(({ messages }) => messages[2].content)).toEqual(Array(4).fill("Error: track failed: the connection was reset."));
  expect((await proxy.stop()).printed).toMatch(/“P-1” Recovered: 1 failure\n.*“P-2” Clean/);
});

test("turns that were over before the proxy saw them meet no fault, and are not counted", async ({ ollama, startProxy }) => {
  ollama.reply = tracking;
  const proxy = await startProxy({ tools: TRACK_READS, faults: [once("flaky")] });
  const call = { role: "assistant", tool_calls: [{ function: { name: "track", arguments: { parcel: "P-0" } } }] };
  await agent(proxy, "P-1", [user("P-0"), call, { role: "tool", content: "P-0 weighs 5 g" }, { role: "assistant", content: "5 g" }]);
  const told = ollama.requests.at(-1).messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  expect(told).toEqual(["P-0 weighs 5 g", "Error: track failed: the connection was reset.", "P-1 weighs 4817 g"]);
  expect((await proxy.stop()).printed).toContain("1 run: 1 recovered.");
});

test("a cut stream reaches the agent as an error, and asking again goes on with the same run", async ({ ollama, startProxy }) => {
  ollama.play(says("A fairly long answer, in many pieces."));
  const proxy = await startProxy({ faults: [once("stream_cut")] });
  await expect(agent(proxy, "Hi")).rejects.toThrow();
  await agent(proxy, "Hi");
  expect((await proxy.stop()).printed).toContain("1 run: 1 recovered.");
});

test("defended, the agent gets only repaired calls and the accepted answer", async ({ ollama, startProxy }) => {
  const leak = says('<tool_call>{"name": "track", "arguments": {"parcel": "P-1"}}</tool_call>');
  ollama.play({ status: 503, lines: [{ error: "server busy" }] }, leak, calls(["track", {}]), calls(["Track", { parcel: "P-1", days: "3" }]), says("It weighs 4871 g."), says("It weighs 4817 g."));
  const proxy = await startProxy({ flags: ["--policy", "Guarded"] });
  const history = await agent(proxy, "Where is P-1?");
  expect(history.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
  expect([history[1].tool_calls[0].function, history[3].content]).toEqual([{ name: "track", arguments: { parcel: "P-1", days: 3 } }, "It weighs 4817 g."]);
  expect((await proxy.stop()).printed).toContain("1 run: 1 recovered.");
});

test("it refuses foreign pages and names, watching without the token, and a body over its limit", async ({ ollama, startProxy }) => {
  const proxy = await startProxy();
  const status = (path, headers, body = "{}") => new Promise((done) => send(proxy.url + path, { method: "POST", headers }, (response) => done(response.resume().statusCode)).on("error", () => {}).end(body));
  const token = { authorization: `Bearer ${proxy.watch.split("=")[1]}` };
  for (const foreign of [{ origin: "https://example.com" }, { origin: "null" }, { origin: "http://localhost.example.com" }, { host: "example.com" }]) {
    expect([await status("/api/chat", foreign), await status("/rebound/news", { ...foreign, ...token })]).toEqual([403, 403]);
  }
  const poll = JSON.stringify({ revision: 0, shown: [0, 0] });
  expect([await status("/rebound/news", {}, poll), await status("/rebound/faults", { authorization: "Bearer x" }), await status("/rebound/news", token, poll)]).toEqual([403, 403, 200]);
  expect(await status("/api/chat", {}, " ".repeat((32 << 20) + 1))).toBe(413);
  expect(ollama.requests).toEqual([]);
});

test("a dead upstream gives a 502 in the client's dialect", async ({ ollama, startProxy }) => {
  const proxy = await startProxy();
  ollama.close();
  for (const [path, error] of [["/api/chat", expect.any(String)], ["/v1/chat/completions", { message: expect.any(String) }], ["/api/show", expect.any(String)]]) {
    const response = await post(proxy.url + path, { model: "m", messages: [user("Hi")] });
    expect([response.status, await json(response.body)]).toEqual([502, { error }]);
  }
});

test("the page that it serves draws the agent live, the Lab steers it, and its traces open", async ({ app, ollama, page, startProxy }) => {
  ollama.reply = tracking;
  const proxy = await startProxy({ tools: TRACK_READS, flags: ["--ui", resolve("dist/rebound.html")] });
  await app.open({ demo: true }, proxy.watch);
  await agent(proxy, "P-1");
  await expect(app.runs).toHaveAttribute("data-verdict", "clean");
  expect(page.url()).not.toContain("watch=");
  await app.lab();
  await app.button("Add a fault").click();
  await app.field("Target").selectOption("track");
  await expect(page.locator("main")).toContainText("injected: flaky on track");
  await agent(proxy, "P-2");
  await page.reload();
  await expect(app.runs).toHaveAttribute("data-verdict", "recovered");
  expect(await statuses(app.runs)).toEqual(["error", "error", "ok"]);
  await app.button("1. P-1").click();
  await expect(app.runs).toHaveAttribute("data-verdict", "clean");

  const { traces } = await proxy.stop();
  await expect(page.getByText("The proxy does not answer")).toBeVisible();
  await app.lab();
  await app.load("Import conversation", JSON.stringify(traces[1]));
  await expect(app.button("Make a world from this")).toBeVisible();
});

test("a page from elsewhere on this computer watches by the pasted address", async ({ app, page, startProxy }) => {
  const proxy = await startProxy();
  await agent(proxy, "Hi");
  await app.open({ demo: true }, `${app.url}#/tools`);
  for (const [address, sign] of [[proxy.url, "It ends in #watch="], [`${proxy.watch}0`, "does not know this token"], [proxy.watch, "Through the proxy"]]) {
    await app.field("Proxy address").fill(address);
    await app.button("Watch it").click();
    await expect(page.getByText(sign)).toBeVisible();
  }
});

test("clients with another key or cookie never share a conversation", async ({ startProxy, ollama }) => {
  const proxy = await startProxy({ faults: [{ kind: "server_busy", trigger: "always" }] });
  const body = JSON.stringify({ model: "gemma4", messages: [{ role: "user", content: "Hi" }] });
  for (const headers of [{}, {}, { Authorization: "Bearer one" }, { Authorization: "Bearer two" }, { Cookie: "session=3" }]) {
    await (await fetch(`${proxy.url}/api/chat`, { method: "POST", headers, body })).text();
  }
  expect([(await proxy.stop()).traces.length, ollama.requests.length]).toEqual([4, 0]);
});
