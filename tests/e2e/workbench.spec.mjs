import { calls, expect, says, test } from "../support/app.mjs";

test("a reworded error reaches the model, and is marked as edited", async ({ app, ollama, page }) => {
  ollama.play(calls(["get_weather", { city: "Atlantis" }]), says("I could not find it."));
  await app.open();
  await app.ask("Weather in Atlantis?");
  const call = page.locator("[data-call]");
  await call.locator("summary").click();
  await call.getByRole("button", { name: "What if…" }).click();
  await app.field("In its place").fill("Error: it sank.");
  await app.button("Go on from here").click();
  await expect(page.locator("dialog [data-run]").last()).toHaveAttribute("data-outcome", "answered");
  expect(ollama.requests[2].messages.at(-1).content).toBe("Error: it sank.");
  await app.button("Close").click();
  await expect(call).toHaveClass(/edited/);
  await expect(app.button("Find what breaks it")).toHaveCount(0);
  await app.button("New chat").click();
  await app.button("History").click();
  await page.locator(".history").getByRole("button", { name: /^What if/ }).click();
  await app.button("Beside the original").click();
  await expect(app.button("Run ten times")).toBeVisible();
});

test("a search keeps to its budget, goes on, and names the cure", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.policy("Basic");
  await app.ask("Weather in Paris?");
  await app.button("Find what breaks it").click();
  await app.field("Most requests to the model").fill("2");
  await app.button("Start the search").click();
  await expect(page.getByText("The budget of requests is spent.")).toBeVisible();
  await expect(page.locator(".search-status")).toContainText("That took 2 requests");
  await app.field("Most requests to the model").fill("200");
  await app.button("Go on").click();
  await expect(page.locator(".search-status")).toContainText("Finished");
  await page.getByRole("button", { name: /: Recovered$/ }).first().click();
  await expect(page.getByRole("dialog").locator(".actions button")).toHaveText(["Save as test", "Compare with Guarded"]);
  await app.button("503 at get_weather(Paris): No answer").click();
  await app.button("Find the cure").click();
  await expect(page.locator(".difference")).toContainText("The cure is to turn on “Retry with backoff”");
  await page.getByRole("dialog").getByRole("button", { name: "Save as test" }).click();
  await expect(page.getByRole("dialog")).toContainText("fails");
});

test("trials take a prompt as an arm, and measure each defence in one click", async ({ app, ollama, page }) => {
  await app.open({}, `${app.url}#/trials`);
  await page.getByText("Type your own").click();
  await app.field("Questions, one to a line").fill("Hi => hello");
  await app.button("Use these questions").click();
  await app.switch("Guarded").click();
  await app.button("Add a set-up").click();
  await app.field("Its prompt").fill("Be brief.");
  await app.button("Run trials").click();
  await expect(page.locator(".pairs")).toContainText("Basic and Basic with another prompt did equally well in each of 3 runs");
  expect(ollama.requests.filter(({ messages }) => messages[0].content === "Be brief.")).toHaveLength(3);
  await app.button("Measure each defence").click();
  await expect(page.locator(".pairs li")).toHaveCount(4);
});

test("a failure that was put right leaves a note, which later chats get until it is deleted", async ({ app, ollama, page }) => {
  ollama.play(calls(["get_weather", { city: "Oz" }]), calls(["get_weather", { city: "Sydney" }]), says("It is 24°C in Sydney."));
  await app.open({ lab: { scenario: { policy: { defences: ["return_errors", "learn_from_failures"] } } } });
  const description = async () => {
    await app.button("New chat").click();
    await app.ask("Hi");
    return ollama.requests.at(-1).tools[0].function.description;
  };
  await app.ask("Weather in Oz, I mean Sydney?");
  expect(await description()).toContain('refused with "city" as "Oz"');
  await expect(page.getByText("The model has 1 note")).toBeVisible();
  await app.tools();
  await app.button("Delete note 1").click();
  expect(await description()).not.toContain("refused");
});
