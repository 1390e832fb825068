import { inflateRawSync } from "node:zlib";
import { expect, test } from "../support/app.mjs";
import { mockOpenAi } from "../support/mock-openai.mjs";

const KEY = "sk-class-7f3a91";

async function enterKey(app) {
  await app.button("Settings").click();
  await app.page.getByText("Key, if the server wants one").click();
  await app.field("API key").fill(KEY);
  await app.field("API key").blur();
  await expect(app.connection).toHaveAttribute("data-connection", "ready");
}

test("a key reaches only its own address, and is in no export, link, curl command, log or storage", async ({ app, context, page }) => {
  const [server, other, logged] = [await mockOpenAi(KEY), await mockOpenAi("another"), []];
  page.on("console", (line) => logged.push(line.text()));
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.open({ address: `${server.url}/v1` });
  await expect(app.connection).toContainText("The server wants a key");
  await enterKey(app);
  await app.button("Close").click();
  await expect((await app.ask("Weather in Paris?")).locator("[data-answer]")).toContainText("16°C");
  await expect(await app.ask("Leak", "failed")).toContainText("Not for Bearer [key]");
  await page.getByText("Raw request and reply").first().click();
  await app.button("Copy as curl").click();
  const curl = await page.evaluate(() => navigator.clipboard.readText());
  await app.unfold("Share a link", "Other formats");
  await app.button("Copy a scenario link").click();
  const link = inflateRawSync(Buffer.from((await app.field("Scenario link").inputValue()).split("=")[1], "base64url"));
  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(curl).toContain("/v1/chat/completions");
  expect([curl, link, stored, logged, await app.download("Export conversation"), await app.download("Save as Markdown")].join()).not.toContain(KEY);

  await app.button("Settings").click();
  await app.field("Server address").fill(other.url);
  await app.field("Server address").blur();
  await expect(app.connection).toContainText("The server wants a key");
  expect(other.seen).toEqual([undefined, undefined]);
  [server, other].forEach((it) => it.close());
});

test("a key outlives a reload only if the user asks", async ({ app, page }) => {
  const server = await mockOpenAi(KEY);
  await app.open({ address: server.url });
  await enterKey(app);
  await page.reload();
  await expect(app.connection).toContainText("The server wants a key");
  await enterKey(app);
  await app.switch("Keep the key in this browser").check();
  await page.reload();
  await expect(app.connection).toHaveAttribute("data-connection", "ready");
  server.close();
});
