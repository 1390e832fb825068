// Work belongs to the app, and not to the view that shows it.
import { readFileSync } from "node:fs";
import { DONE, calls, expect, piece, says, test } from "../support/app.mjs";

const HANG = { lines: [piece({ content: "So far" })], hang: true };

test("a run goes on while another conversation is used, and History says so", async ({ app, ollama, page }) => {
  ollama.play(HANG, says("Hello."));
  await app.open();
  await expect(await app.send("Slow")).toContainText("So far");
  await app.button("New chat").click();
  await expect(app.runs).toHaveCount(0);
  await app.ask("Quick");
  await app.button("History").click();
  await expect(page.locator(".history li")).toHaveText([/^Quick(?!running)/, /^Slowrunning/]);
  await app.button("Slow").click();
  await expect(app.runs).toContainText("So far");
  expect(ollama.aborted).toBe(0);
  await app.button("Stop").click();
  await expect(app.runs).toHaveAttribute("data-outcome", "stopped");
  await expect(page.locator(".history")).not.toContainText("running");
});

test("typing in Present mode neither stops a run nor is lost", async ({ app, ollama, page }) => {
  ollama.play(HANG);
  await app.open();
  await app.button("Present").click();
  await expect(page.locator(".stage")).toBeFocused();
  await page.keyboard.type("Rain?\n");
  await expect(app.runs).toContainText(/Rain\?.*So far/s);
  await page.locator(".stage").click();
  await page.keyboard.type("rain");
  await expect(app.message).toHaveValue("rain");
  await expect(app.runs).not.toHaveAttribute("data-outcome");
});

test("a message, a fact and a half-written tool outlive a reload", async ({ app, page }) => {
  await app.open({ demo: true, memory: true });
  await app.ask("Remember that I like tea.");
  await app.message.fill("Half a thought");
  await app.tools();
  await app.button("Write a tool").click();
  await app.field("Description").fill("Half a tool");
  await page.keyboard.press("Escape");
  await app.field("Remembered fact 1").press("End");
  await page.keyboard.type(" and cake");
  await page.reload();
  await expect(app.field("Remembered fact 1")).toHaveValue("I like tea and cake");
  await app.button("Write a tool").click();
  await expect(app.field("Description")).toHaveValue("Half a tool");
  await page.keyboard.press("Escape");
  await app.link("Chat").click();
  await expect(app.message).toHaveValue("Half a thought");
});

test("a double click deletes one thing, and Undo brings it back", async ({ app, page }) => {
  const faults = ["flaky", "hang"].map((kind) => ({ kind, trigger: "always" }));
  await app.open({ lab: { scenario: { faults } } });
  await app.lab();
  await app.button("Remove").first().dblclick({ delay: 80 });
  await expect(app.page.locator(".staged")).toContainText("hang");
  await app.button("Undo").click();
  await expect(app.page.locator(".staged").first()).toContainText("flaky");

  await app.tools();
  await app.button("Write a tool").click();
  await app.button("Remove this parameter").first().dblclick({ delay: 80 });
  await expect(app.field("Parameter")).toHaveValue("people");
  await app.button("Undo").click();
  await expect(app.field("Parameter").first()).toHaveValue("bill");
  await app.button("Save the tool").click();
  await app.button("Edit split_bill").click();
  await app.button("Delete this tool").click();
  await expect(page.getByRole("switch", { name: "split_bill" })).toHaveCount(0);
  await app.button("Undo").click();
  await expect(app.switch("split_bill")).toBeChecked();
});

test("a result typed for Ask me outlives a visit to Lessons, and Enter supplies it", async ({ app, ollama }) => {
  ollama.play(calls(["get_weather", { city: "Paris" }]), { lines: [piece({ content: "Fog." }), DONE] });
  await app.open({ lab: { scenario: { faults: [{ kind: "outage", trigger: "always" }], policy: { defences: ["ask_me"] } } } });
  await app.send("Weather?");
  await app.field("Or give the result yourself").fill("Fog");
  await app.link("Lessons").click();
  await app.link("Chat").click();
  await app.field("Or give the result yourself").press("Enter");
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  expect(ollama.requests[1].messages.at(-1).content).toMatch(/^Fog/);
});

test("a batch and its questions outlive a reload, go on, and are not erased by the next", async ({ app, ollama, page }) => {
  ollama.play(says("It is 22°C."), HANG, says("It is 22°C."));
  await app.open({}, `${app.url}#/trials`);
  await app.load("Load your own", "Is it warm? => 22");
  await app.button("Run trials").click();
  await expect.poll(() => ollama.requests.length).toBeGreaterThan(1);
  await expect(page.getByText(/^1 of 6 trials/)).toBeVisible();
  await page.reload();
  await expect(page.getByText("1 question from file.json")).toBeVisible();
  await expect(page.getByText("Stopped after 1 of 6")).toBeVisible();
  await app.button("Continue").click();
  await expect(page.getByText("Finished: 6 of 6")).toBeVisible();
  await app.field("Trials each").fill("1");
  await app.button("Run trials").click();
  await expect(page.getByText("Finished: 2 of 2")).toBeVisible();
  await app.field("Batch").selectOption({ index: 1 });
  await expect(page.getByText("Finished: 6 of 6")).toBeVisible();
});

test("a lesson's file, prediction, switches and runs outlive Back and a reload", async ({ app, page }) => {
  const open = () => app.load("Open a lesson file", readFileSync("tests/fixtures/lesson-v1.json"));
  await app.open({ demo: true }, `${app.url}#/lessons`);
  await page.locator(".lessons li").first().waitFor();
  const shipped = await page.locator(".lessons li").count();
  await open();
  await page.getByRole("radio").last().check();
  await app.button("Run").click();
  await page.goBack();
  await open();
  await expect(page.getByText("As you predicted")).toBeVisible();
  await app.switch("Check the answer").check();
  await app.button("Run").click();
  await expect(page.getByText("You have reached this lesson's goal.")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("radio").last()).toBeChecked();
  await expect(app.switch("Check the answer")).toBeChecked();
  await expect(app.runs).toHaveCount(2);
  await app.link("All lessons").click();
  await expect(page.locator(".lessons li")).toHaveCount(shipped + 1);
  await expect(page.locator(".lessons li").last()).toContainText("goal met");
  await page.getByRole("button", { name: /^Remove / }).click();
  await expect(page.locator(".lessons li")).toHaveCount(shipped);
});
