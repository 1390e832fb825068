// Every way out of the page masks secrets and says how many, while the model and the cards get them as they are.
import { inflateRawSync } from "node:zlib";
import { expect, says, test } from "../support/app.mjs";
import { ANY_SECRET, CONFIG, PASSWORD } from "../support/secrets.mjs";

const MASKED = "Order A-1002 uses [secret 1]";

test("a conversation's exports, link, curl command and suite are masked", async ({ app, context, ollama, page }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  ollama.play(says(`The password is ${PASSWORD}.`));
  await app.open();
  const run = await app.ask(CONFIG);
  await app.unfold("Other formats", "Share a link");
  for (const [position, name] of ["Export conversation", "Save as Markdown", "Export as OTLP"].entries()) {
    const text = await app.download(name);
    expect(text).not.toMatch(ANY_SECRET);
    expect(text.replaceAll("\\", "")).toContain(MASKED);
    await expect(page.getByText("2 secrets are masked in the exported file.")).toHaveCount(position + 1);
  }

  await app.button("Copy a scenario link").click();
  const link = await app.field("Scenario link").inputValue();
  expect(inflateRawSync(Buffer.from(link.split("=")[1], "base64url")).toString()).toContain(MASKED);
  await expect(page.getByText("2 secrets are masked in the link.")).toBeVisible();

  await run.locator("[data-iteration]").first().evaluate((card) => (card.open = true));
  await run.getByText("Raw request and reply").first().click();
  await app.button("Copy as curl").click();
  await expect(page.getByText("2 secrets are masked in the copied command.")).toBeVisible();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain(MASKED);

  await app.button("Save as test").click();
  await app.button("Save the test").click();
  expect(await app.download("Download the suite")).not.toMatch(ANY_SECRET);
  await expect(page.getByRole("dialog")).toContainText("2 secrets are masked");
  expect(ollama.requests[0].messages.at(-1).content).toBe(CONFIG);
  await expect(run).toContainText(CONFIG);
});

test("the results of trials are masked", async ({ app, ollama, page }) => {
  ollama.play(says(CONFIG));
  await app.open();
  await app.link("Trials").click();
  await app.load("Load your own", JSON.stringify({ format: "rebound.questions", version: 2, questions: [{ question: "Hi" }] }));
  await app.field("Trials each").fill("1");
  await app.button("Run trials").click();
  await expect(page.locator(".trial-status")).toContainText("Finished");
  for (const name of ["Export JSON", "Export CSV"]) {
    const text = await app.download(name);
    expect(text).not.toMatch(ANY_SECRET);
    expect(text).toContain(MASKED);
  }
  await expect(page.getByText("2 secrets are masked in the exported file.")).toHaveCount(2);
});
