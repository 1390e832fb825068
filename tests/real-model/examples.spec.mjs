// SmolLM2 is weak, so these assert what the app owes, and nothing about the model's prose.
import { TIME_EXAMPLE, WEATHER_EXAMPLE, expect, statuses, test } from "../support/app.mjs";

for (const [question, tool, error, outcome] of [
  [WEATHER_EXAMPLE, "get_weather", 'unknown city "Atlantis"', "answered"],
  [TIME_EXAMPLE, "get_local_time", "temporarily unavailable", /answered|capped|failed/],
]) {
  test(question, async ({ app, page }) => {
    const told = [];
    page.on("request", (request) => request.url().endsWith("/api/chat") && told.push(...request.postDataJSON().messages.filter(({ role }) => role === "tool")));
    const lab = { seed_pinned: true, scenario: { seed: 1, outage: { on: false, rate: 1 } } };
    await app.open({ address: process.env.OLLAMA_URL, model: "smollm2-tools", context_tokens: 4096, reply_tokens: 256, lab });
    await app.button(question).click();
    await expect(app.runs).toHaveAttribute("data-outcome", /./, { timeout: 840_000 });
    await expect(app.runs).toHaveAttribute("data-outcome", outcome);
    await expect(app.runs.locator(`[data-call="${tool}"]`).first()).toBeVisible();
    expect(await statuses(app.runs)).not.toContain(undefined);
    expect(told.map(({ content }) => content).join("\n")).toContain(error);
  });
}
