import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { expect, says, test } from "../support/app.mjs";

async function check(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 150)}`))).toEqual([]);
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll("html, .scroller, .panel, dialog")].filter((area) => area.scrollWidth > area.clientWidth).map((area) => area.className || area.tagName),
  );
  expect(overflowing).toEqual([]);
}

for (const [colorScheme, width] of [["light", 1366], ["dark", 360]]) {
  test.describe(`${colorScheme}, ${width} px`, () => {
    test.use({ colorScheme, viewport: { width, height: 760 } });

    test("the chat, its panels and its dialogs pass axe and fit", async ({ app, ollama, page }) => {
      ollama.close();
      await app.open({ lab: { scenario: { faults: [{ kind: "slow", trigger: "always", wait_s: 0 }] } } });
      await check(page);
      await app.button("Use the demo model").click();
      await app.lab();
      await app.load("Import conversation", readFileSync("tests/fixtures/conversation-v1.json"));
      await expect(app.runs).toHaveCount(4);
      await app.button("History").click();
      await page.locator("main details").evaluateAll((cards) => cards.forEach((card) => (card.open = true)));
      await check(page);
      for (const opener of ["Settings", "Compare with Guarded"]) {
        await app.button(opener).first().click();
        await check(page);
        await app.button("Close").click();
      }
      await app.button("Present").click();
      await check(page);
    });

    test("a fork, a search and a new test pass axe and fit", async ({ app, page }) => {
      await app.open({ demo: true });
      await app.ask("Weather in Paris?");
      for (const [opener, action, sign] of [
        ["Find what breaks it", "Start the search", "Finished:"],
        ["Save as test", "Save the test", "rebound test"],
        ["What if…", "Go on from here", "Both runs made the same calls"],
      ]) {
        await app.button(opener).first().press("Enter");
        await app.button(action).press("Enter");
        await expect(page.getByText(sign)).toBeVisible();
        await check(page);
        await page.keyboard.press("Escape");
      }
    });

    test("lessons, tools and trials pass axe and fit", async ({ app, page }) => {
      await app.open({ demo: true }, `${app.url}#/lessons`);
      await check(page);
      await app.link("Return errors to the model").click();
      await app.button("Run").click();
      await expect(app.runs).toHaveAttribute("data-outcome", "failed");
      await check(page);
      await app.tools();
      await check(page);
      await app.button("Write a tool").click();
      await check(page);
      await app.button("Close").click();
      await app.link("Trials").click();
      await app.button("Run trials").click();
      await expect(page.getByText("Finished:")).toBeVisible();
      await check(page);
    });
  });
}

test("a screen reader hears the outcome, and none of the stream", async ({ app, ollama, page }) => {
  ollama.play({ ...says("One two three four."), pause: 80 });
  await app.open();
  const status = page.getByRole("status");
  await status.evaluate((element) => {
    window.heard = [];
    new MutationObserver(() => window.heard.push(element.textContent)).observe(element, { subtree: true, characterData: true, childList: true });
  });
  await app.ask("Hi");
  await expect.poll(() => page.evaluate(() => window.heard)).toEqual([expect.stringMatching(/^Answer: One two three four.* No tool was used/)]);
});

test("the keyboard reaches a card and a dialog, and gets its place back", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.ask("Weather in Paris?");
  await expect(app.message).toBeFocused();
  await page.keyboard.press("Shift+Tab");
  await expect(app.switch("Geocoding outage")).toBeFocused();
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(app.button("Compare with Basic")).toBeFocused();
  for (const name of ["Save as test", "Find what breaks it", "16"]) {
    await page.keyboard.press("Shift+Tab");
    await expect(app.button(name)).toBeFocused();
  }
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(page.locator('[data-iteration="2"]')).toHaveAttribute("open");
});
