import { calls, expect, says, test } from "../support/app.mjs";

const REFUND = "Refund 20 EUR of order A-1002: the lid was cracked.";
const SHOP = { demo: true, lab: { world: "Shop" } };

test("a newcomer with no model sees the double refund in three clicks, and Compare names the switch", async ({ app, ollama, page }) => {
  ollama.close();
  await app.open();
  for (const name of ["Use the demo model", "Shop", REFUND]) await app.button(name).click();
  await expect(app.runs).toHaveAttribute("data-verdict", "doubtful");
  await expect(app.runs.locator(".verdict")).toContainText(/Refunded twice: 40 .*instead of 20/);
  await expect(app.runs.locator('[data-effect="refund_order"]')).toHaveText([/refunded: 0 → 20/, /again.*refunded: 20 → 40/]);
  await app.button("Compare with Guarded").click();
  await expect(page.locator(".difference")).toContainText(/40 .*→ 20/);
  await expect(page.locator(".sides > section").last().locator("[data-effect]")).toHaveText([/refunded: 0 → 20/]);
});

test("the state outlives a reload, keeps its world, and starts afresh in a new chat", async ({ app, page }) => {
  const refunded = async () => (await app.ask("How much of order A-1002 is refunded?")).locator("[data-answer]");
  await app.open(SHOP);
  await app.ask(REFUND);
  await page.reload();
  await app.button("History").click();
  await expect(page.locator(".history li")).toContainText("Nothing failed");
  await app.button("New chat").click();
  await expect(await refunded()).toContainText("refunded 0");
  await app.button("New chat").click();
  await app.button("Cities").click();
  await page.locator(".history .title").last().click();
  await expect(app.runs).toContainText("paid back");
  await expect(await refunded()).toContainText("refunded 20");
});

test("a write waits for Allow or Refuse, and the answer says what was not done", async ({ app }) => {
  await app.open(SHOP);
  await app.unfold("Single defences");
  await app.switch("Ask before writing").check();
  const refused = await app.send("Cancel order A-1003.");
  await app.button("Refuse").click();
  await expect(refused.locator("[data-answer]")).toContainText("cancel_order(A-1003) was not done: you refused it.");
  await expect(refused.locator("[data-effect]")).toHaveCount(0);
  const allowed = await app.send("Cancel order A-1003.");
  await app.button("Allow").click();
  await expect(allowed.locator("[data-effect]")).toContainText('"open" → "cancelled"');
});

test("an own tool that acts and then hangs has its effect shown, and is not tried again", async ({ app, ollama }) => {
  await app.open({ lab: { scenario: { policy: { defences: ["return_errors", "retry", "safe_writes"], limits: { tool_timeout_s: 3 } } } } });
  await app.tools();
  await app.page.getByText("Your tools' starting state").click();
  await app.field("State, as a JSON object").fill('{"paid": 5}');
  await app.button("Write a tool").click();
  await app.field("Effect").selectOption("writes");
  await app.field("JavaScript body").fill("await new Promise((go) => setTimeout(go, 50)); state.paid += args.bill; await new Promise(() => {})");
  await app.button("Save the tool").click();
  ollama.play(calls(["split_bill", { bill: 90, people: 4 }]), says("Done."));
  const run = await app.ask("Pay it.");
  await expect(run.locator('[data-effect="split_bill"]')).toHaveText([/paid: 5 → 95/]);
  await expect(run).toHaveAttribute("data-verdict", "doubtful");
  expect(ollama.requests[1].messages.at(-1).content).toContain("may have happened");
});

test("a spoiled result stands beside the true one", async ({ app }) => {
  await app.open({ demo: true, lab: { world: "Shop", scenario: { faults: [{ kind: "wrong_record", trigger: "always" }] } } });
  const run = await app.ask("What is the status of order A-1003?");
  await expect(run.locator("[data-call] .pair > div")).toHaveText([/really gave.*A-1003.*mixer/, /was told.*A-1001.*knife/]);
});

test("trials in the shop grade on effects", async ({ app, page }) => {
  await app.open({ demo: true }, `${app.url}#/trials`);
  await app.field("World").selectOption("Shop");
  await app.field("Group").selectOption("faults");
  await app.field("Trials each").fill("1");
  await app.button("Run trials").click();
  await expect(page.getByText("Finished: 8 of 8")).toBeVisible();
  await app.button("0 of 1").first().click();
  await expect(page.getByRole("dialog")).toContainText("refund_order went through 2 times, instead of 1.");
});

const LOST = { kind: "reply_lost", trigger: { first: 1 } };
const quickly = (more) => ({ faults: [LOST], policy: { defences: ["return_errors", "retry", "safe_writes"], limits: { tool_timeout_s: 2 } }, ...more });

test("a model that looks, sees the refund and pays again is held back, and the card shows the check", async ({ app, ollama }) => {
  await app.open({ lab: { world: "Shop", scenario: quickly() } });
  const refund = calls(["refund_order", { order_id: "A-1002", amount: 20 }]);
  ollama.play(refund, calls(["get_order", { order_id: "A-1002" }]), refund, says("Refunded."));
  const run = await app.ask(REFUND);
  await expect(run.locator("[data-effect]")).toHaveText([/refunded: 0 → 20/]);
  await expect(run.locator('[data-call="refund_order"]')).toHaveText([/confirmed.*get_order\(A-1002\) now shows 20/, /held back/]);
  await expect(run).toHaveAttribute("data-verdict", "recovered");
});

test("a pasted tool counts as a write until the user says otherwise, and only the user lets it go again", async ({ app, ollama, page }) => {
  await app.open({ lab: { scenario: quickly() } });
  await app.tools();
  await page.getByText("Paste a list of definitions").click();
  await app.field("Tool definitions").fill(JSON.stringify([{ name: "send_payment" }, { name: "get_balance" }]));
  await app.button("Add these tools").click();
  const line = (name) => page.locator(".tool", { has: app.switch(name) });
  await expect(line("send_payment").locator(".badge").first()).toHaveText("unknown, so assume it writes");
  await expect(line("get_balance").locator(".badge").first()).toHaveText("reads, guessed from its name");
  await app.field("What get_balance does").selectOption("writes");
  await page.reload();
  await expect(line("get_balance").locator(".badge").first()).toHaveText("writes");

  const pay = calls(["send_payment", {}]);
  ollama.play(pay, pay, says("I cannot tell."), pay, says("Paid."));
  await expect((await app.ask("Pay.")).locator("[data-effect]")).toHaveCount(1);
  const again = await app.send("It did not arrive. Pay again.");
  await expect(again).toContainText("may have happened already");
  await expect(again.locator("[data-effect]")).toHaveCount(0);
  await app.button("Allow").click();
  await expect(again.locator("[data-effect]")).toHaveCount(1);
});
