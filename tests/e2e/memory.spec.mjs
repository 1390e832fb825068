import { expect, test } from "../support/app.mjs";

test("a fact outlasts a reload and a new chat, can be edited, and is gone once deleted", async ({ app, page }) => {
  const askAfresh = async () => {
    await app.button("New chat").click();
    await expect(app.runs).toHaveCount(0);
    return (await app.ask("Where is my home?")).locator("[data-answer]");
  };
  await app.open({ demo: true });
  await app.tools();
  await app.switch("Memory").check();
  await app.ask("Remember that I live in Sydney.");
  await page.reload();
  await expect(app.runs).toHaveCount(1);
  await expect(await askAfresh()).toContainText("I live in Sydney");
  await app.lab();
  await expect(page.getByText("contains remembered text")).toBeVisible();
  await app.tools();
  await app.field("Remembered fact 1").fill("I live in Mumbai");
  await expect(await askAfresh()).toContainText("I live in Mumbai");
  await app.tools();
  await app.button("Delete fact 1").click();
  await expect(await askAfresh()).toContainText("I remember nothing");
});
