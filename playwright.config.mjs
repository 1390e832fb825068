import { defineConfig } from "@playwright/test";
import { LAUNCH } from "./scripts/lib/browser.mjs";

export default defineConfig({
  outputDir: "target/playwright",
  reporter: "dot",
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: { launchOptions: LAUNCH, actionTimeout: 20_000 },
  projects: [
    { name: "browser", testDir: "tests/e2e" },
    { name: "contract", testDir: "tests/contract", workers: 1 },
    { name: "real-model", testDir: "tests/real-model", workers: 1, timeout: 900_000 },
  ],
});
