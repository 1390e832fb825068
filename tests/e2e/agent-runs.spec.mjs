// The runs of `rebound run` on the page, while they go on and afterwards.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "../support/program.mjs";

const PROGRAM = resolve("target/release/rebound");
const AGENT = ["python", resolve("examples/refunds/agent.py"), PROGRAM, "mcp", "--", "python", resolve("examples/refunds/server.py")];

test("a run shows live with the tool's side on its cards, and its trace opens later", async ({ app, folder, page }) => {
  const waiting = ["sh", "-c", '"$@"; until [ -e go ]; do sleep 0.1; done', "sh", ...AGENT];
  const flags = ["--upstream", "demo", "--fault", "reply_lost:refund_order", "--runs", "1", "--before", "rm -f ledger.jsonl"];
  const child = spawn(PROGRAM, ["run", ...flags, "--", ...waiting], { cwd: folder.path });
  let printed = "";
  child.stdout.on("data", (text) => (printed += text));
  await expect.poll(() => printed).toContain("#watch=");
  await app.open();
  await app.tools();
  await app.field("Proxy address").fill(/http\S+#watch=\w+/.exec(printed)[0]);
  await app.button("Watch it").click();
  await expect(app.runs).toContainText("Refunded twice");
  await expect(app.button("Use the Lab's faults")).toBeHidden();
  folder.write("go", "");
  await once(child, "close");

  await app.link("Chat").click();
  await app.lab();
  await app.field("Import conversation").setInputFiles(`${folder.path}/rebound-traces/${readdirSync(`${folder.path}/rebound-traces`).sort()[0]}`);
  await expect(app.runs).toContainText("a script, not a language model");
  await expect(page.locator('[data-effect="refund_order"]')).toHaveCount(2);
  await expect(page.locator('[data-call="refund_order"]')).toContainText(/On the tool's side.*R-1.*R-2/);
});
