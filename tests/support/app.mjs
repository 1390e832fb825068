// The release build under a sub-path, a mock Ollama of the test's own, and the page as scripts may drive it.
import { deflateRawSync } from "node:zlib";
import { test as base, expect } from "@playwright/test";
import { download, presetSettings } from "../../scripts/lib/browser.mjs";
import { MockOllama } from "../../scripts/lib/mock-ollama.mjs";
import { serveSite } from "../../scripts/lib/site.mjs";

export { expect };
export * from "../../scripts/lib/mock-ollama.mjs";
export const WEATHER_EXAMPLE = "What's the weather in London, Tokyo, and Atlantis right now? And convert 50 GBP to JPY.";
export const TIME_EXAMPLE = "What's the local time in London and Paris?";

export class App {
  constructor(page, url, address) {
    Object.assign(this, { page, url, address });
    this.runs = page.locator("[data-run]");
    this.message = page.getByRole("textbox", { name: "Message", exact: true });
    this.connection = page.locator("[data-connection]");
    this.notice = page.locator(".notice");
  }

  async open(settings = {}, url = this.url) {
    await presetSettings(this.page.context(), { address: this.address, ...settings });
    await this.page.goto(url);
    await this.connection.waitFor();
    return this;
  }

  async secondTab() {
    return new App(await this.page.context().newPage(), this.url, this.address).open();
  }

  button = (name) => this.page.getByRole("button", { name, exact: true });
  switch = (name) => this.page.getByRole("switch", { name, exact: true });
  field = (name) => this.page.getByLabel(name, { exact: true });
  link = (name) => this.page.getByRole("link", { name, exact: true });
  download = (name) => download(this.page, name);

  async lab() {
    if ((await this.button("Lab").getAttribute("aria-expanded")) === "false") await this.button("Lab").click();
  }

  /** Opens the Lab, and these of its folds. */
  async unfold(...titles) {
    await this.lab();
    for (const title of titles) await this.page.locator(".lab summary", { hasText: title }).evaluate((summary) => (summary.parentElement.open = true));
  }

  async tools() {
    await this.link("Tools").click();
  }

  async policy(name) {
    await this.lab();
    await this.field("Policy").selectOption(name);
  }

  /** Gives the new run, which may still be going. */
  async send(question) {
    if (!(await this.message.isVisible())) await this.link("Chat").click();
    await this.message.waitFor();
    const run = this.runs.nth(await this.runs.count());
    await this.message.fill(question);
    await this.button("Send").click();
    await run.waitFor();
    return run;
  }

  async ask(question, outcome = "answered") {
    const run = await this.send(question);
    await expect(run).toHaveAttribute("data-outcome", outcome);
    return run;
  }

  async load(label, text) {
    await this.field(label).setInputFiles({ name: "file.json", mimeType: "application/json", buffer: Buffer.from(text) });
  }
}

/** The address of a link to this scenario. */
export const linkTo = (app, scenario) => `${app.url}#scenario=${deflateRawSync(JSON.stringify({ format: "rebound.scenario", version: 2, scenario })).toString("base64url")}`;

export const statuses = (run) => run.locator("[data-call]").evaluateAll((calls) => calls.map((call) => call.dataset.status));

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern
  ollama: async ({}, use) => {
    const ollama = await MockOllama.start();
    await use(ollama);
    ollama.close();
  },
  app: async ({ context, page, ollama }, use) => {
    const [site, problems] = [await serveSite("dist"), []];
    context.on("weberror", (error) => problems.push(error.error().message));
    context.on("console", (line) => /panicked|Content Security Policy/.test(line.text()) && line.location().url.startsWith(site.url) && problems.push(line.text()));
    await use(new App(page, site.url, ollama.url));
    site.close();
    expect(problems).toEqual([]);
  },
});
