import { expect, test } from "../support/app.mjs";

test("the shell shows while the WebAssembly is still on its way", async ({ app, page }) => {
  await page.route("**/*.wasm", () => {});
  await page.goto(app.url, { waitUntil: "commit" });
  await expect(page.getByRole("heading", { name: "Watch an agent recover" })).toBeVisible();
});

test("the outage example needs only the first part, and a part that failed to come can be fetched again", async ({ app, page }) => {
  await page.route("**/*_rest.wasm", (route) => route.abort());
  await app.open({ demo: true });
  await page.locator(".example", { hasText: "local time" }).click();
  await expect(app.runs).toHaveAttribute("data-outcome", "answered");
  await app.link("Lessons").click();
  await expect(page.getByText("could not be fetched")).toBeVisible();
  await page.unroute("**/*_rest.wasm");
  await app.button("Fetch it again").click();
  await expect(app.link("Return errors to the model")).toBeVisible();
});
