// Servers and files in other formats than Ollama's.
import { json } from "node:stream/consumers";
import { listen } from "../../scripts/lib/site.mjs";
import { mockFormats } from "../support/mock-formats.mjs";
import { expect, statuses, test } from "../support/proxy.mjs";

for (const route of ["/v1/responses", "/v1/messages"]) {
  test(`the page and trials find the one route of a server that has only ${route}`, async ({ app, folder }) => {
    const server = await mockFormats(["/v1/models", route]);
    await app.open({ address: server.url });
    const run = await app.ask("Weather in London?");
    expect(await statuses(run)).toEqual(["ok"]);
    await expect(run).toHaveAttribute("data-verdict", "clean");
    folder.write("questions.txt", "Weather in London? => 14");
    expect(await folder.trials("--address", server.url, "--questions", "questions.txt", "--min-rate", 1)).toMatchObject({ code: 0 });
    server.close();
  });
}

test("a server that lists no models is used by its whole address and a model's name", async ({ app }) => {
  const server = await mockFormats(["/v1/messages"]);
  await app.open({ address: `${server.url}/v1/messages` });
  await app.button("Open Settings").click();
  await app.field("Model name").fill("their-model");
  await app.field("Model name").press("Tab");
  await expect(app.connection).toHaveAttribute("data-connection", "ready");
  await app.button("Close").click();
  await expect(await app.ask("Weather in London?")).toContainText("their-model");
  server.close();
});

test("the page says at once what the proxy could not read", async ({ app, page, startProxy }) => {
  const proxy = await startProxy();
  await app.open();
  await app.tools();
  await app.field("Proxy address").fill(proxy.watch);
  await app.button("Watch it").click();
  await fetch(`${proxy.url}/v1/completions`, { method: "POST", body: "{}" });
  await expect(page.locator("main")).toContainText("A request to /v1/completions was not understood");
});

test("an MCP server's token is sent, and outlives a reload only if it is to be kept", async ({ app, page }) => {
  const server = await listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "*, authorization");
    if (request.method === "OPTIONS") return response.end();
    if (request.headers.authorization !== "Bearer tok-4817-zq") return response.writeHead(401).end();
    response.end(JSON.stringify({ id: (await json(request)).id, result: { tools: [{ name: "list_cranes" }] } }));
  });
  await app.open();
  await app.tools();
  for (const isKept of [false, true]) {
    await app.field("MCP server address").fill(server.url);
    await page.getByText("Token, if the server wants one").click();
    await app.field("Token").fill("tok-4817-zq");
    await app.switch("Keep the token in this browser").setChecked(isKept);
    await app.button("Connect server").click();
    await expect(app.switch("list_cranes")).toBeChecked();
    await expect(app.field("Token")).toHaveValue("");
    await page.reload();
    await expect(page.locator("main")).toContainText(isKept ? "list_cranes" : "It wants a token");
    expect(await page.evaluate(() => JSON.stringify(localStorage).includes("tok-4817-zq"))).toBe(isKept);
  }
  server.close();
});

test("a long session opens in parts with its progress shown, and one over the limit is refused", async ({ app, folder, page }) => {
  const turn = (number) => [
    { role: "user", content: `Read file ${number}.` },
    { role: "assistant", tool_calls: [{ id: "a", function: { name: "read_file", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "a", content: "a line of text\n".repeat(20_000) },
    { role: "assistant", content: "It is long." },
  ];
  const session = (turns) => Array.from({ length: turns }, (_, number) => turn(number)).flat().map((line) => JSON.stringify(line)).join("\n");
  folder.write("long.jsonl", session(40));
  folder.write("longer.jsonl", session(170));
  await app.open();
  await app.lab();
  await app.field("Import conversation").setInputFiles(`${folder.path}/longer.jsonl`);
  await expect(app.notice).toContainText("larger than the limit of 50 MB");
  await page.evaluate(() => new MutationObserver(() => (window.sawProgress ||= /Opening the transcript: \d+%/.test(document.body.textContent))).observe(document.body, { childList: true, subtree: true }));
  await app.field("Import conversation").setInputFiles(`${folder.path}/long.jsonl`);
  await expect(app.notice.last()).toContainText("opened in 2 parts");
  await expect(app.runs.last()).toContainText("Read file 39.");
  expect(await page.evaluate(() => window.sawProgress)).toBe(true);
});
