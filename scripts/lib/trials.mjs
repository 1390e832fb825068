// Fills in the Trials page, waits for the batch, and reports its export.
import { writeFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { LAUNCH, download, presetSettings } from "./browser.mjs";
import { serveSite } from "./site.mjs";
import { printTable } from "./table.mjs";
import { POLICIES, readFlags } from "./trials-flags.mjs";

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {import("./trials-flags.mjs").Flags} Flags */
/**
 * @typedef {object} Arm
 * @property {string} name
 * @property {number} trials
 * @property {number} correct
 * @property {number} rate
 * @property {number[]} interval
 * @property {number[]} pass_k
 * @property {number} requests
 * @property {number | null} requests_per_correct
 * @property {number | null} tokens_per_correct
 * @property {Record<string, number>} failures
 * @property {Record<string, { correct: number, trials: number }>} groups
 */

/** @type {(share: number) => string} */
const percent = (share) => `${Math.round(share * 100)}%`;

/** Waits for `sign`, unless the page refuses first. @type {(page: Page, sign: import("@playwright/test").Locator) => Promise<void>} */
async function accepted(page, sign) {
  const notice = page.locator(".notice p");
  await sign.or(notice).first().waitFor();
  if (await notice.count()) throw new Error(await notice.first().innerText());
}

/** @type {(page: Page, flags: Flags) => Promise<void>} */
async function start(page, flags) {
  const connection = page.locator("[data-connection]");
  const [state, model] = [await connection.getAttribute("data-connection"), await connection.innerText()];
  if (state !== "ready" && state !== "demo") throw new Error(`${model}.`);
  const wanted = flags.settings.model;
  if (wanted && ![wanted, `${wanted}:latest`].includes(model)) throw new Error(`The model ${wanted} is not installed.`);

  await page.getByLabel("Load your own").setInputFiles(flags.questions);
  await accepted(page, page.getByText(`from ${flags.questions.name}.`));
  if (flags.group) {
    const groups = await page.getByLabel("Group").locator("option").allInnerTexts();
    if (!groups.includes(flags.group)) throw new Error(`No question is in the group "${flags.group}".`);
    await page.getByLabel("Group").selectOption(flags.group);
  }
  for (const name of POLICIES) await page.getByRole("switch", { name }).setChecked(flags.policies.includes(name));
  await page.getByLabel("Trials each").fill(`${flags.trials}`);
  await page.getByLabel("Seed of the batch").fill(`${flags.seed}`);
  if (flags.faultRate > 0) {
    await page.getByLabel("Faults").selectOption("Flaky tools");
    await page.getByLabel("Failure rate").fill(`${flags.faultRate}`);
  }
  await page.getByRole("button", { name: "Run trials" }).click();
  await accepted(page, page.locator(".trial-status"));
}

/** @type {(page: Page) => Promise<boolean>} Whether every trial ran. */
async function finish(page) {
  process.once("SIGINT", () => page.getByRole("button", { name: "Stop", exact: true }).click());
  for (let last = ""; ; await page.waitForTimeout(500)) {
    const status = await page.locator(".trial-status").innerText();
    if (status !== last) console.error((last = status));
    if (/^(Finished|Stopped)/.test(status)) return status.startsWith("Finished");
  }
}

/** @type {(arms: Arm[]) => void} */
function report(arms) {
  /** @type {(title: string, cell: (arm: Arm) => string | number | undefined) => string[]} */
  const row = (title, cell) => [title, ...arms.map((arm) => `${cell(arm) ?? "-"}`)];
  printTable([
    row("", (arm) => arm.name),
    row("Correct", (arm) => `${arm.correct} of ${arm.trials} (${percent(arm.rate)})`),
    row("95% interval", (arm) => arm.interval.map(percent).join(" to ")),
    ...Object.keys(arms[0].groups).map((group) => row(`Group "${group}"`, ({ groups }) => `${groups[group].correct} of ${groups[group].trials}`)),
    row(`pass^${arms[0].pass_k.length}`, (arm) => percent(arm.pass_k[arms[0].pass_k.length - 1] ?? 0)),
    row("Requests", (arm) => arm.requests),
    row("Requests per correct answer", (arm) => arm.requests_per_correct?.toFixed(1)),
    row("Tokens per correct answer", (arm) => arm.tokens_per_correct?.toFixed(0)),
    ...Object.keys(arms[0].failures).map((kind) => row(`Failures: ${kind}`, (arm) => arm.failures[kind])),
  ]);
}

/** @type {(flags: Flags) => Promise<number>} The exit status. */
async function run(flags) {
  const site = await serveSite(flags.dist);
  const browser = await chromium.launch({ ...LAUNCH, handleSIGINT: false });
  try {
    const context = await browser.newContext({ reducedMotion: "reduce" });
    await presetSettings(context, flags.settings);
    const page = await context.newPage();
    if (!(await page.goto(`${site.url}#/trials`))?.ok()) throw new Error(`${flags.dist} holds no build.`);
    await start(page, flags);
    const isComplete = await finish(page);
    const json = await download(page, "Export JSON");
    /** @type {{ model: { name: string }, caveat: string | null, arms: Arm[] }} */
    const { model, caveat, arms } = JSON.parse(json);
    console.log(`${model.name}${caveat ? `. ${caveat}` : ""}\n`);
    report(arms);
    if (flags.json) writeFileSync(flags.json, json);
    if (flags.csv) writeFileSync(flags.csv, await download(page, "Export CSV"));
    const judged = arms.find((arm) => arm.name === flags.policies.at(-1)) ?? arms[0];
    if (!isComplete) return 2;
    if (judged.rate >= flags.minRate) return 0;
    console.error(`${judged.name} is right in ${percent(judged.rate)} of runs, which is below ${percent(flags.minRate)}.`);
    return 1;
  } finally {
    await browser.close();
    site.close();
  }
}

try {
  const flags = readFlags();
  if (!flags.onlyCheck) process.exitCode = await run(flags);
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
