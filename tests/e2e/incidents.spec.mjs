import { calls, expect, says, statuses, test } from "../support/app.mjs";

const asking = { role: "assistant", tool_calls: [{ id: "a", function: { name: "send_parcel", arguments: '{"to":"Oslo"}' } }] };
const told = (content) => ({ role: "tool", tool_call_id: "a", content });
const MESSAGES = [{ role: "user", content: "Send it to Oslo." }, asking, told("Sent."), asking, told("Sent."), { role: "assistant", content: "It is sent." }];

test("a transcript shows where it went wrong, and its world runs it again", async ({ app, ollama }) => {
  await app.open();
  await app.lab();
  await app.load("Import conversation", MESSAGES.map((message) => JSON.stringify(message)).join("\n"));
  await expect(app.runs).toHaveAttribute("data-verdict", "doubtful");
  await expect(app.runs).toContainText(/Imported.*Sent twice instead of once.*“Safe writes” would have held back send_parcel\(Oslo\)/s);
  await expect(app.runs.locator(".time")).toHaveCount(0);
  await app.button("Run it again here").click();
  ollama.play(calls(["send_parcel", { to: "Oslo" }]), calls(["send_parcel", { to: "Oslo" }]), says("It is sent."));
  await app.page.locator(".example").click();
  await expect(app.runs).toHaveAttribute("data-verdict", "recovered");
  expect(await statuses(app.runs)).toEqual(["ok", "error"]);
});

test("a dropped file with several conversations lets the user choose, and a paste opens too", async ({ app, page }) => {
  await app.open();
  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], "runs.json"));
    return data;
  }, JSON.stringify([{ traj: MESSAGES }, { traj: [{ role: "user", content: "Another" }] }]));
  await page.locator("main").dispatchEvent("drop", { dataTransfer });
  await app.button("Another").click();
  await expect(app.runs).toHaveAttribute("data-verdict", "unanswered");
  await app.unfold("Other formats");
  await page.getByText("Paste a transcript").click();
  await app.field("Messages or spans, as JSON").fill(JSON.stringify({ messages: MESSAGES }));
  await app.button("Open it").click();
  await expect(app.runs.locator("[data-answer]")).toHaveText("It is sent.");
});

test("a guess about an imported tool can be corrected, which opens a copy that is judged by it", async ({ app, page }) => {
  const turn = [{ role: "assistant", tool_calls: [{ function: { name: "weather", arguments: "{}" } }] }, { role: "tool", content: "Sunny." }];
  await app.open();
  await app.lab();
  await app.load("Import conversation", JSON.stringify([{ role: "user", content: "Weather?" }, ...turn, ...turn, { role: "assistant", content: "Sunny." }]));
  await expect(app.runs).toContainText("weather() ran twice, and may change things");
  await page.getByText("The agent does not say what 1 tool can change").click();
  await app.field("What weather does").selectOption("reads");
  await expect(app.runs).toHaveAttribute("data-verdict", "clean");
  await expect(app.runs.locator("[data-effect]")).toHaveCount(0);
});
