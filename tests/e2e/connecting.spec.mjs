import { DONE, expect, piece, says, test } from "../support/app.mjs";

const state = (app, name) => expect(app.connection).toHaveAttribute("data-connection", name);

test("with Ollama not running, a question is kept and the demo model is only offered", async ({ app, ollama }) => {
  ollama.close();
  await app.open();
  await state(app, "unreachable");
  await app.message.fill("Weather in Sydney?");
  await app.button("Send").click();
  await app.button("Use the demo model").click();
  await state(app, "demo");
  await expect(app.message).toHaveValue("Weather in Sydney?");
  await expect(await app.ask("Weather in Sydney?")).toContainText(/scripted.*24°C/s);
});

test("a refused origin gets the fix for this origin, and a recheck", async ({ app, ollama }) => {
  ollama.allowsOrigin = false;
  await app.open();
  await state(app, "origin-refused");
  await expect(app.page.locator(".diagnosis")).toContainText(new URL(app.url).origin);
  await expect(app.page.locator(".diagnosis")).toContainText("this is probably another program");
  ollama.allowsOrigin = true;
  await app.button("Check again").click();
  await state(app, "ready");
});

test("a denied permission is told from a stopped server, and means nothing to a page on loopback", async ({ app, ollama, page }) => {
  ollama.close();
  await page.addInitScript(() => (navigator.permissions.query = async () => ({ state: "denied" })));
  await app.open();
  await state(app, "unreachable");
  const hosted = "https://workshop.test/";
  await page.route(`${hosted}**`, async (route) => route.fulfill({ response: await route.fetch({ url: route.request().url().replace(hosted, app.url) }) }));
  await page.goto(hosted);
  await state(app, "browser-blocked");
});

test("with no model, or none with tools, Gemma 4 can be pulled", async ({ app, ollama, page }) => {
  ollama.models = { embedder: ["embedding"] };
  await app.open();
  await state(app, "no-tools");
  ollama.models = {};
  await app.button("Check again").click();
  await state(app, "no-model");
  await expect(page.getByText("A download of 7.2 GB.")).toBeVisible();
  await app.button("Pull gemma4:e2b").click();
  await expect(page.getByRole("progressbar")).toBeVisible();
  await state(app, "ready");
});

test("settings reach the request and survive a reload", async ({ app, ollama, page }) => {
  ollama.models.other = ["tools", "thinking"];
  await app.open();
  await app.button("Settings").click();
  await app.field("Server address").fill(`${ollama.url.replace("http://", "")}/`);
  await app.field("Model").selectOption("other");
  await app.field("System prompt").fill("Be brief.");
  await app.field("Temperature").fill("0.25");
  await app.field("Context size (tokens)").fill("4096");
  await app.switch("Thinking").uncheck();
  await app.field("Iteration cap").fill("99");
  await app.field("Iteration cap").blur();
  await expect(app.field("Iteration cap")).toHaveValue("50");
  await page.reload();
  await app.ask("Hi");
  expect(ollama.requests[0]).toMatchObject({ model: "other", think: false, options: { temperature: 0.25, num_ctx: 4096 }, messages: [{ content: "Be brief." }, {}] });
});

test("a model that is loading says so", async ({ app, ollama }) => {
  ollama.isLoaded = false;
  ollama.play({ ...says("Hello."), wait: 60_000 });
  await app.open();
  await expect(await app.send("Hi")).toContainText("Loading the model");
});

test("a model that has begun to think is no longer said to be loading", async ({ app, ollama }) => {
  ollama.isLoaded = false;
  ollama.play({ lines: [piece({ thinking: "Hm" }), DONE], wait: 2500 }, { lines: [], hang: true });
  await app.open();
  const run = await app.send("Hi");
  await expect(run).toContainText("Loading the model");
  await expect(run).toContainText(/Iteration 2.*Waiting for the model/s);
});

test("a model that is gone is named, and the demo model does not hide why there is no connection", async ({ app, ollama, page }) => {
  await app.open({ model: "removed:1b" });
  await expect(app.notice).toContainText("removed:1b is no longer installed, so gemma4:e2b is used");
  await app.button("Settings").click();
  await app.field("Model").selectOption("Demo model (scripted)");
  await expect(app.notice).toHaveCount(0);
  ollama.close();
  await app.button("Check again").click();
  await expect(page.getByRole("dialog")).toContainText("is not running");
});
