// A server that stops answering: every wait on it ends, and says why, and an abandoned call is cancelled.
import { text } from "node:stream/consumers";
import { listen } from "../../scripts/lib/site.mjs";
import { calls, expect, says, test } from "../support/app.mjs";

/** A server of the protocol with sessions, whose one tool never answers. While `paused` is set, nothing does. */
async function hangingServer() {
  const seen = { calls: [], cancelled: [], paused: false };
  const server = await listen(async (request, response) => {
    response.setHeaders(new Map(["Allow-Origin", "Allow-Headers", "Expose-Headers"].map((name) => [`Access-Control-${name}`, "*"])));
    if (seen.paused) return;
    if (request.method === "OPTIONS") return response.end();
    const { id, method, params } = JSON.parse(await text(request));
    const answer = (result) => response.setHeader("Mcp-Session-Id", "one").end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (method === "initialize") return answer({ protocolVersion: "2025-06-18" });
    if (!request.headers["mcp-session-id"]) return response.writeHead(400).end();
    if (method === "tools/list") return answer({ tools: [{ name: "pay", inputSchema: { type: "object" } }] });
    if (method === "tools/call") return seen.calls.push(id);
    if (method === "notifications/cancelled") seen.cancelled.push(params.requestId);
    response.writeHead(202).end();
  });
  return Object.assign(seen, server);
}

test("the page cancels a call on Stop, and shows the question and the wait while a server is paused", async ({ app, ollama, page }) => {
  const server = await hangingServer();
  await app.open();
  await app.tools();
  await app.field("MCP server address").fill(server.url);
  await app.button("Connect server").click();
  await app.switch("Trust").check();
  ollama.play(calls(["pay", {}]), says("Hello."));
  await app.send("Pay.");
  await expect.poll(() => server.calls).toHaveLength(1);
  await app.button("Stop").click();
  await expect.poll(() => server.cancelled).toEqual(server.calls);

  server.paused = true;
  await app.message.fill("Are you there?");
  await app.button("Send").click();
  await expect(page.locator(".run").last()).toContainText("Are you there?Waiting for the MCP servers");
  await expect(app.runs.nth(1)).toContainText("has not answered in 10 s");
  await app.tools();
  await expect(page.getByText("not connected")).toBeVisible();
  server.close();
});
