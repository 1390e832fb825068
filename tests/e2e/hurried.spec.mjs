// One thing is left half done, and another is begun.
import { MockOllama, expect, linkTo, piece, says, test } from "../support/app.mjs";

const HANG = { lines: [piece({ content: "So far" })], hang: true };

test("a link's run leaves the user's memory as it is", async ({ app }) => {
  await app.open({ demo: true, memory: true }, linkTo(app, {}));
  await app.page.waitForURL(/#\/$/);
  await expect((await app.ask("Remember that I like tea.")).locator('[data-call="remember"]')).toHaveAttribute("data-status", "ok");
  await app.button("Back to my own set-up").click();
  await app.ask("Remember that I like cake.");
  await app.tools();
  await expect(app.field("Remembered fact 1")).toHaveValue("I like cake");
});

test("Undo never moves a link's fault into the user's own set-up", async ({ app, page }) => {
  await app.open({ demo: true }, linkTo(app, { faults: [{ kind: "hang", trigger: "always" }] }));
  await app.lab();
  await app.button("Remove").click();
  await app.button("Back to my own set-up").click();
  await app.button("Undo").click();
  await expect(app.button("Undo")).toBeHidden();
  await expect(page.locator(".staged")).toHaveCount(0);
});

test("Trials says that a link's scenario is in use, and leads back", async ({ app, page }) => {
  await app.open({ demo: true }, linkTo(app, { system: "Be brief." }));
  await page.getByText("A scenario from a link").waitFor();
  await app.link("Trials").click();
  await expect(page.locator(".borrowed")).toContainText("Trials take its prompt");
  await app.button("Back to my own set-up").click();
  await expect(page.locator(".borrowed")).toBeHidden();
});

test("a second Enter, or Space to scroll, does not stop a batch", async ({ app, ollama, page }) => {
  ollama.play(HANG);
  await app.open({}, `${app.url}#/trials`);
  await app.button("Run trials").press("Enter");
  await expect.poll(() => ollama.requests.length).toBe(1);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Space");
  await page.keyboard.press("Tab");
  await expect(app.button("Stop")).toBeFocused();
});

test("a batch does not start without a tool that still needs consent", async ({ app, page }) => {
  const own_tools = [{ name: "seats", description: "", parameters: { type: "object" }, body: "return 4;" }];
  await app.open({ demo: true }, linkTo(app, { own_tools }));
  await app.button("Allow seats").waitFor();
  await app.link("Trials").click();
  await app.button("Run trials").click();
  await expect(app.notice).toContainText("seats has code that you have not allowed yet");
  await app.button("Allow seats").click();
  await expect(page.getByText(/runs on/)).toBeVisible();
});

test("another tab's address is checked, and a batch does not go on there", async ({ app, ollama, page }) => {
  const other = Object.assign(await MockOllama.start(), { models: { "other:1b": ["completion", "tools"] } });
  ollama.play(HANG);
  await app.open({}, `${app.url}#/trials`);
  await app.button("Run trials").click();
  await expect.poll(() => ollama.requests.length).toBe(1);
  await app.button("Stop").click();
  const second = await app.secondTab();
  await second.button("Settings").click();
  await second.field("Server address").fill(other.url);
  await expect.poll(() => page.evaluate(() => localStorage.getItem("rebound.settings"))).toContain(other.url);
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await expect(app.connection).toContainText("other:1b");
  await app.button("Continue").click();
  await expect(app.notice).toContainText(`This batch ran on ${ollama.url}, with no MCP server.`);
  other.close();
});

test("a second tab says that a batch is running, and shows how it ends", async ({ app, ollama }) => {
  ollama.play(says("It is 22°C."), HANG);
  await app.open({}, `${app.url}#/trials`);
  await app.load("Load your own", "Is it warm? => 22");
  await app.button("Run trials").click();
  await expect(app.page.getByText(/^1 of 6 trials/)).toBeVisible();
  const second = await app.secondTab();
  await second.link("Trials").click();
  await expect(second.page.locator(".trial-status")).toContainText("Another tab is running");
  await expect(second.button("Continue")).toBeHidden();
  await app.button("Stop").click();
  await expect(second.page.locator(".trial-status")).toContainText("Stopped after 1 of 6");
});

test("History keeps up while a rename is left open", async ({ app, page }) => {
  await app.open();
  await app.ask("First");
  await app.button("History").click();
  await app.button("Rename").click();
  await app.field("Title").fill("Half a ti");
  await app.button("New chat").click();
  await app.ask("Second");
  await expect(page.locator(".history li").first()).toContainText("Second");
  await expect(app.field("Title")).toHaveValue("Half a ti");
});

test("Present shows another conversation from its end, under its own question", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.ask("Weather in Paris?");
  await app.button("New chat").click();
  await app.ask("Weather in Tokyo?");
  await app.button("Present").click();
  await app.button("Previous step").click();
  await app.button("History").click();
  await page.locator(".history").getByRole("button", { name: "Weather in Paris?" }).click();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await expect(app.runs).not.toContainText("Tokyo");
});

test("pasted definitions outlive a reload", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/tools`);
  await page.getByText("Paste a list of definitions").click();
  await app.field("Tool definitions").fill('[{"name": "half');
  await page.reload();
  await page.getByText("Paste a list of definitions").click();
  await expect(app.field("Tool definitions")).toHaveValue('[{"name": "half');
});
