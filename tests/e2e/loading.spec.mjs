import { calls, expect, says, test } from "../support/app.mjs";

test("the shell shows while the WebAssembly is still on its way", async ({ app, page }) => {
  await page.route("**/*.wasm", () => {});
  await page.goto(app.url, { waitUntil: "commit" });
  await expect(page.getByRole("heading", { name: "Watch an agent recover" })).toBeVisible();
});

test("the outage example needs no page but the chat, and a part that failed to come can be fetched again", async ({ app, page }) => {
  await page.route("**/*_rest.wasm", (route) => route.abort());
  await app.open({ demo: true });
  await page.locator(".example", { hasText: "local time" }).click();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await app.link("Lessons").click();
  await expect(page.getByText("could not be fetched")).toBeVisible();
  await page.unroute("**/*_rest.wasm");
  await app.button("Fetch it again").click();
  await expect(app.link("Return errors to the model")).toBeVisible();
});

test("an answer shows with its marks even if the Markdown parser does not come, and is formatted once it does", async ({ app, page, ollama }) => {
  await page.route("**/*_chats.wasm", (route) => route.abort());
  ollama.play(calls(["get_weather", { city: "Paris" }]), says("It is **warm**, at 16°C."), says("Hello."));
  await app.open();
  await app.ask("Weather in Paris?");
  await expect(page.locator("[data-answer]")).toHaveText("It is **warm**, at 16°C.");
  await expect(page.locator("[data-answer] .sourced")).toContainText("16");
  await page.unroute("**/*_chats.wasm");
  await app.ask("Hi");
  await expect(page.locator("[data-answer] strong")).toHaveText("warm");
});

test("a question waits for the agent's code, and is kept if that does not come", async ({ app, page }) => {
  await page.route("**/*_runs.wasm", (route) => route.abort());
  await app.open({ demo: true });
  await app.message.fill("Weather in Paris?");
  await app.button("Send").click();
  await expect(app.notice).toContainText("could not be fetched");
  let allow;
  const allowed = new Promise((done) => (allow = done));
  await page.route("**/*_runs.wasm", (route) => allowed.then(() => route.continue()));
  await app.button("Send").dblclick();
  await expect(app.notice).toContainText("still loading");
  allow();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await expect(app.notice).toHaveCount(0);
});
