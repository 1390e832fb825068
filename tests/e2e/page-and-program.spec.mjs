// What the page saves, the program runs, and what the program saves, the page opens.
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "../support/program.mjs";

test("a failed shop run becomes a fork that fixes it, a saved test, and a green rebound test", async ({ app, folder, page }) => {
  await app.open({ demo: true });
  await app.button("Shop").click();
  await page.locator(".example").first().click();
  await expect(app.runs).toHaveAttribute("data-verdict", "doubtful");
  const refund = page.locator('[data-call="refund_order"]');
  await refund.locator("summary").click();
  await refund.getByRole("button", { name: "What if…" }).click();
  await app.field("Change").selectOption("Safe writes: on");
  await app.button("Go on from here").dblclick();
  const sides = page.locator("dialog [data-run]");
  await expect(sides.last()).toHaveAttribute("data-verdict", "recovered");
  await expect(sides.last().locator("[data-effect]")).toHaveCount(1);
  await app.button("Run ten times").click();
  await expect(page.getByText("in 0 of 10 repeats of the original, and in 10 of 10 of the fork")).toBeVisible();

  await page.reload();
  await expect(app.runs).toContainText("A fork of “Refund 20 EUR");
  await app.button("History").click();
  await expect(page.locator(".history li")).toHaveCount(2);
  await app.button("Save as test").click();
  await app.button("Save the test").click();
  const flags = (await page.locator("dialog .code").innerText()).split(" ").slice(2);
  folder.write(flags[0], await app.download("Download the suite"));
  expect((await folder.test(...flags)).code).toBe(0);
  expect(await folder.test(...flags, "--policies", "Guarded-safe_writes")).toMatchObject({ code: 1, stdout: expect.stringContaining("refund_order went through 2 times") });
});

test("the page opens the program's results", async ({ app, folder, page }) => {
  await folder.trials("--model", "demo", "--first", 2, "--fault-rate", 0.5, "--policies", "Fragile,Guarded", "--json", "results.json");
  await app.open({ demo: true }, `${app.url}#/trials`);
  await app.load("Open results", folder.text("results.json"));
  await page.getByText(/^failed: \d+$/).click();
  await page.getByRole("button", { name: /^Fragile, trial/ }).first().click();
  await expect(app.runs).toHaveAttribute("data-outcome", "failed");
});

test("under Fragile the shop fails, with reasons, JUnit XML, and traces that the page opens", async ({ app, folder, page }) => {
  const { code, stdout } = await folder.test(resolve("data/suites/shop.json"), "--model", "demo", "--trials", 1, "--policies", "Fragile", "--junit", "out.xml");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/FAIL 0 of 1 +7\. Refund 25 EUR/)]);
  await app.open({ demo: true });
  const counted = await page.evaluate((xml) => {
    const report = new DOMParser().parseFromString(xml, "application/xml");
    return ["parsererror", "testcase", "failure"].map((name) => report.querySelectorAll(name).length);
  }, folder.text("out.xml"));
  expect(counted).toEqual([0, 10, readdirSync(join(folder.path, "rebound-failures")).length]);
  await app.lab();
  await app.load("Import conversation", folder.text("rebound-failures/case-7-trial-1.json"));
  await expect(app.runs).toHaveAttribute("data-outcome", "failed");
});
