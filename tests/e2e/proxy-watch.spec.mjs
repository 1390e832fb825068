// The page watches an agent that talks through `rebound proxy`.
import { calls, expect, says, statuses, test } from "../support/proxy.mjs";

const schema = { type: "object", properties: { parcel: { type: "string" }, days: { type: "integer" } }, required: ["parcel"] };
const tools = [{ type: "function", function: { name: "track", description: "Track a parcel.", parameters: schema } }];
const user = (content) => ({ role: "user", content });
const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });

/** A plain streaming agent. */
async function agent(proxy, question) {
  const messages = [user(question)];
  for (;;) {
    const pieces = (await (await post(`${proxy.url}/api/chat`, { model: "m", messages, tools })).text()).trim().split("\n").map((line) => JSON.parse(line).message ?? {});
    const made = pieces.flatMap((piece) => piece.tool_calls ?? []);
    messages.push({ role: "assistant", content: pieces.map((piece) => piece.content ?? "").join(""), tool_calls: made });
    if (!made.length) return;
    messages.push(...made.map((call) => ({ role: "tool", content: `${call.function.arguments.parcel} weighs 4817 g` })));
  }
}

/** Calls until it has a result, and then repeats that. */
function tracking({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "tool" && !content.startsWith("Error") ? says(content) : calls(["track", { parcel: messages.findLast((it) => it.role === "user").content }]);
}

test("the page that the proxy serves draws the agent live, the Lab steers it, and its traces open", async ({ app, ollama, page, startProxy }) => {
  ollama.reply = tracking;
  const proxy = await startProxy({ tools: { track: { effect: "reads" } } });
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
  await expect(app.button("Run it again here")).toBeVisible();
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
