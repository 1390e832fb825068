// Stand-ins: proposed, accepted with a click, used while a tool is down, and removed.
import { TIME_EXAMPLE, expect, linkTo, statuses, test } from "../support/app.mjs";

const ACCEPT = "Let world_clock stand in for get_local_time";

test("a run that lost a tool proposes a stand-in, and the next run uses it", async ({ app }) => {
  await app.open({ demo: true }, linkTo(app, { outage: { on: true, rate: 1 } }));
  await app.page.waitForURL(/#\/$/);
  const first = await app.ask(TIME_EXAMPLE);
  expect(await statuses(first)).toContain("error");
  await app.button(ACCEPT).click();
  await expect(first).toContainText("From the next run on, world_clock stands in");
  const second = await app.ask(TIME_EXAMPLE);
  await expect(second.locator("[data-call]")).toContainText(["world_clock", "world_clock"]);
  await expect(second.locator("[data-answer]")).toContainText(/London is \d.*Paris is \d/s);
  await expect(second).not.toContainText("[cached]");
});

test("a stand-in that is accepted on Tools outlasts a reload, and can be removed", async ({ app, page }) => {
  await app.open({ demo: true });
  await app.tools();
  await app.button(ACCEPT).click();
  await expect(page.getByText("world_clock stands in for get_local_time")).toHaveCount(1);
  await page.reload();
  await app.button("Stop using world_clock for get_local_time").click();
  await expect(app.button(ACCEPT)).toBeVisible();
});
