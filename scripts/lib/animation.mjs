// Steps through a run in Present mode, and saves a picture of each step as one animated PNG.
import { writeFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import UPNG from "upng-js";
import { LAUNCH, presetSettings } from "./browser.mjs";
import { serveSite } from "./site.mjs";

const [WIDTH, HEIGHT, COLOURS] = [1000, 760, 256];
const [STEP_MS, END_MS] = [1800, 5000];
const scenario = {
  question: "What's the weather in Paris? And what's the local time in London?",
  seed: 1,
  faults: [
    { kind: "flaky", tool: "get_weather", trigger: { first: 1 } },
    { kind: "outage", tool: "get_local_time", trigger: "always" },
  ],
};

const [site, browser] = await Promise.all([serveSite("dist"), chromium.launch(LAUNCH)]);
try {
  const context = await browser.newContext({ viewport: { width: WIDTH, height: HEIGHT }, reducedMotion: "reduce" });
  await presetSettings(context, { demo: true, lab: { scenario, seed_pinned: true } });
  const page = await context.newPage();
  await page.goto(site.url);
  await page.getByLabel("Message").fill(scenario.question);
  await page.keyboard.press("Enter");
  await page.locator('[data-verdict="recovered"]').waitFor();
  await page.getByRole("button", { name: "Present" }).click();
  const steps = Number((await page.locator(".counter").innerText()).split(" of ")[1]);
  await page.keyboard.press("Home");
  const frames = [];
  while (frames.length < steps) {
    await page.waitForTimeout(300);
    frames.push(UPNG.toRGBA8(UPNG.decode(new Uint8Array(await page.screenshot()).buffer))[0]);
    await page.keyboard.press("ArrowRight");
  }
  // The end comes first, since a viewer that cannot animate shows only the first frame.
  const ordered = [...frames.slice(-1), ...frames.slice(0, -1)];
  const delays = ordered.map((_, position) => (position ? STEP_MS : END_MS));
  writeFileSync(process.argv[2], new Uint8Array(UPNG.encode(ordered, WIDTH, HEIGHT, COLOURS, delays)));
  console.log(`Wrote ${process.argv[2]}.`);
} finally {
  await browser.close();
  site.close();
}
