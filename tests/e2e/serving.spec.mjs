// The page as `rebound serve` serves it: to this computer, and to a room at a name that is no secure context.
import AxeBuilder from "@axe-core/playwright";
import jsQR from "jsqr";
import UPNG from "upng-js";
import { LAUNCH } from "../../scripts/lib/browser.mjs";
import { startServe } from "../../scripts/lib/serve.mjs";
import { App, calls, expect, piece, says, test as base } from "../support/app.mjs";

const ROOM = ["--share", "--listen", "127.0.0.1", "--name", "room.test"];

const test = base.extend({
  serve: async ({ ollama }, use) => {
    const started = [];
    // Nothing gets through to the model but what the program relays.
    ollama.allowsOrigin = false;
    await use(async (...flags) => started[started.push(await startServe(["--upstream", ollama.url, ...flags])) - 1]);
    await Promise.all(started.map((served) => served.stop()));
  },
  /** Opens an address in a browser profile of its own. */
  visit: async ({ browser }, use) => {
    const [contexts, errors] = [[], []];
    await use(async (link) => {
      const context = contexts[contexts.push(await browser.newContext()) - 1];
      context.on("weberror", (error) => errors.push(error.error().message));
      const page = await context.newPage();
      await page.goto(link);
      return new App(page, link);
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(errors).toEqual([]);
  },
});
test.use({ launchOptions: { ...LAUNCH, args: ["--host-resolver-rules=MAP room.test 127.0.0.1", "--no-proxy-server"] } });

test("the page chats with no set-up and no CORS, and says which of the two servers is gone", async ({ ollama, serve, visit }) => {
  ollama.play(calls(["get_weather", { city: "Paris" }]), says("It is 16°C."));
  const served = await serve();
  const app = await visit(served.link);
  await expect(await app.ask("Weather in Paris?")).toHaveAttribute("data-verdict", "clean");
  ollama.close();
  await app.page.reload();
  await expect(app.connection).toHaveText("The model server does not answer");
  await served.stop();
  await app.button("Check again").click();
  await expect(app.connection).toHaveText("rebound serve does not answer");
});

test("an attendee types the code, finishes a lesson on the host's model, and takes it home", async ({ ollama, serve, visit }) => {
  ollama.reply = ({ messages }) => (messages.at(-1).role === "user" ? calls(["get_order", { order_id: "A-1001" }]) : says("Order A-1001 has shipped."));
  const { origin, searchParams } = new URL((await serve(...ROOM)).link);
  const app = await visit(`${origin}/#/lessons/9`);
  const { page } = app;
  for (const code of ["AAAA-AAAA", searchParams.get("join").toLowerCase()]) {
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    await app.field("Join code").fill(code);
    await app.button("Join").click();
    if (code === "AAAA-AAAA") await expect(page.getByRole("alert")).toContainText("not this room's code");
  }
  await expect(app.connection).toHaveAttribute("data-connection", "ready");
  expect([page.url(), await page.evaluate(() => [isSecureContext, document.cookie])]).toEqual([`${origin}/#/lessons/9`, [false, ""]]);
  await app.switch("Mark results as data").check();
  await app.button("Run").click();
  await expect(page.getByText("You have reached this lesson's goal.")).toBeVisible();
  expect(ollama.requests).toHaveLength(2);

  await app.button("Copy the code").click();
  await app.link("Chat").click();
  await app.message.press("ControlOrMeta+v");
  await expect(app.message).toHaveValue(/def as_data/);
  await page.reload();
  await app.link("Lessons").click();
  expect(await app.download("Take it home")).toMatch(/You met 1 of 13 goals.*rebound run -- .*You turned on: Mark results as data.*def as_data/s);
});

test("an attendee sees their place in the queue, waits past the usual timeout, and sees nobody else's chat", async ({ ollama, serve, visit }) => {
  ollama.play({ lines: [piece({ content: "For the first only" })], hang: true }, says("For the second."), says("For the third."));
  const { link } = await serve(...ROOM);
  const [first, second, third] = [await visit(link), await visit(link), await visit(link)];
  await second.unfold("Limits");
  await second.page.getByLabel(/first byte/i).fill("1");
  await first.send("One");
  await expect(first.runs).toContainText("For the first");
  await expect(await second.send("Two")).toContainText("You are next in the room's queue");
  await expect(await third.send("Three")).toContainText("You are number 2 in the room's queue");
  await first.button("Stop").click();
  await expect(third.page.locator("[data-answer]")).toHaveText("For the third.");
  await expect(second.runs).toHaveAttribute("data-verdict", "clean");
  await expect(second.page.locator("body")).not.toContainText(/For the (first|third)/);
});

test("Present shows a QR code that scans as the room's link", async ({ serve, visit }) => {
  const { link } = await serve(...ROOM);
  const app = await visit(link);
  await app.page.emulateMedia({ colorScheme: "dark" });
  await app.button("Present").click();
  await app.button("Show the join code").click();
  await expect(app.page.getByRole("dialog")).toContainText(link.split("=")[1]);
  const image = UPNG.decode(await app.page.getByRole("img", { name: "QR code" }).screenshot());
  expect(jsQR(new Uint8ClampedArray(UPNG.toRGBA8(image)[0]), image.width, image.height).data).toBe(link);
});
