import { readFileSync } from "node:fs";
import { expect, says, test } from "../support/app.mjs";

test("an instructor's lesson takes a prediction, and its goal is met only after the change", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.link("Lessons").click();
  await expect(page.locator(".lessons li")).toHaveCount(13);
  await app.load("Open a lesson file", readFileSync("tests/fixtures/lesson-v1.json"));
  await page.getByRole("radio").last().check();
  await app.button("Run").click();
  await expect(page.getByText("As you predicted")).toBeVisible();
  await expect(page.locator(".conditions")).toContainText("not yet");
  await app.switch("Check the answer").check();
  await app.button("Run").click();
  await expect(page.getByText("You have reached this lesson's goal.")).toBeVisible();
});

test("trials chart their results, open as cards and export", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.link("Trials").click();
  await app.load("Load your own", readFileSync("tests/fixtures/questions-v1.json"));
  await expect(page.getByText("2 questions from")).toBeVisible();
  await app.switch("Fragile").check();
  await app.button("Run trials").click();
  await expect(page.getByText("Finished: 18 of 18 trials.")).toBeVisible();
  await expect(page.locator("main")).toContainText(/no evidence about real models.*50%.*3 of 6.*19% to 81%/s);
  expect((await app.download("Export CSV")).trim().split("\r\n")).toHaveLength(19);
  await app.button("0 of 3").click();
  await expect(app.runs).toHaveAttribute("data-outcome", "failed");
});

test("Stop keeps the trials that have finished", async ({ app, ollama, page }) => {
  ollama.play(says("It is 22°C."), { lines: [], hang: true });
  await app.open();
  await app.link("Trials").click();
  await app.button("Run trials").click();
  await expect(page.getByText(/1 of 144 trials, about .* left/)).toBeVisible();
  await app.button("Stop").click();
  await expect(page.getByText("Stopped after 1 of 144")).toBeVisible();
  expect(JSON.parse(await app.download("Export JSON")).trials).toMatchObject([{ verdict: "correct" }]);
});

test("a server that dies halts the batch, and no policy is blamed", async ({ app, ollama, page }) => {
  ollama.play(says("It is 22°C."), { status: 500, lines: [{ error: "the runner has stopped" }] });
  await app.open({}, `${app.url}#/trials`);
  await app.button("Run trials").click();
  await expect(page.getByText("Stopped after 1 of 144")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText(/the runner has stopped.*not counted/);
});

test("a lesson brings Ask me's choices into view, and Present shows its run", async ({ app, page }) => {
  await page.setViewportSize({ width: 1280, height: 600 });
  await app.open({ demo: true }, `${app.url}#/lessons/5`);
  for (const defence of ["Fall back", "Ask me"]) await app.switch(defence).check();
  await app.button("Run").click();
  await expect(app.button("Supply it")).toBeInViewport();
  await app.button("End the run").click();
  await app.button("Present").click();
  await expect(page.locator(".narration")).toContainText("New York and Sydney");
});

test("a refusal gives way to the next, and goes once a file opens", async ({ app }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  await app.load("Load your own", "{");
  await expect(app.notice).toBeVisible();
  const first = await app.notice.innerText();
  await app.load("Load your own", readFileSync("tests/fixtures/lesson-v1.json"));
  await expect(app.notice).not.toHaveText(first);
  await expect(app.notice).toHaveCount(1);
  await app.load("Load your own", readFileSync("tests/fixtures/questions-v1.json"));
  await expect(app.notice).toHaveCount(0);
});

test("typed questions run, a cell says which rule failed, and the built-in set comes back", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  await page.getByText("Type your own").click();
  await app.field("Questions, one to a line").fill("Weather in Paris? => 16; snow");
  await app.button("Use these questions").click();
  await app.button("Run trials").click();
  await app.button("0 of 3").first().click();
  await expect(page.getByRole("dialog")).toContainText("The answer lacks “snow”.");
  await page.keyboard.press("Escape");
  await app.button("Use the built-in set").click();
  await expect(page.getByText("24 questions from")).toBeVisible();
});

test("a challenge is lost with everything on, won with the right switch off, and each seed opens", async ({ app, page }) => {
  await app.open({}, `${app.url}#/lessons/12`);
  for (const defence of ["Retry with backoff", "Circuit breaker"]) await app.switch(defence).check();
  await app.button("Try it on 20 seeds").click();
  await expect(page.locator(".goal")).toContainText(/not yet0 of 20 met/);
  await app.button("7").click();
  await expect(app.runs).toHaveAttribute("data-verdict", "incomplete");
  await app.switch("Circuit breaker").uncheck();
  await app.button("Try it on 20 seeds").click();
  await expect(page.getByText("Challenge won")).toBeVisible();
});
