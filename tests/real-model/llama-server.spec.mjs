// The page against llama.cpp's own server, with a key and a real model. `scripts/test --llama-server` names the weights.
import { spawn } from "node:child_process";
import { listen } from "../../scripts/lib/site.mjs";
import { expect, test } from "../support/app.mjs";

const KEY = "a-key-for-this-test";

test("a call is made, recovers from a fault and is answered, and an overflow is explained", async ({ app, page }) => {
  const spare = await listen(() => {});
  spare.close();
  const flags = ["--model", process.env.GGUF, "--jinja", "--host", "127.0.0.1", "--port", new URL(spare.url).port, "--ctx-size", 2048, "--api-key", KEY];
  const server = spawn("llama-server", flags, { stdio: "ignore" });
  try {
    await expect.poll(() => fetch(`${spare.url}/health`).then(({ ok }) => ok, () => false), { timeout: 120_000 }).toBe(true);
    const scenario = { faults: [{ kind: "flaky", trigger: { first: 1 } }], tools_off: ["get_local_time", "get_city_population", "convert_currency"] };
    await app.open({ address: `${spare.url}/v1`, temperature: 0, reply_tokens: 100, lab: { scenario } });
    await app.button("Settings").click();
    await page.getByText("Key, if the server wants one").click();
    await app.field("API key").fill(KEY);
    await app.field("API key").blur();
    await app.button("Close").click();
    await expect(app.connection).toHaveAttribute("data-connection", "ready");

    const run = await app.send("What is the weather in Paris?");
    await expect(run).toHaveAttribute("data-outcome", /./, { timeout: 600_000 });
    await expect(run).toHaveAttribute("data-verdict", "recovered");
    await expect(run.locator("[data-answer]")).toContainText("16");
    await expect(await app.ask("word ".repeat(3000), "failed")).toContainText("context window full");
  } finally {
    server.kill();
  }
});
