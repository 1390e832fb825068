// Opening the page in Chromium, for tests, trials and benchmarks alike.

/** @type {import("@playwright/test").LaunchOptions} */
export const LAUNCH = { executablePath: process.env.CHROMIUM || undefined };

/**
 * Saves settings for the page to find, unless it has saved its own since.
 * @param {import("@playwright/test").BrowserContext} context
 * @param {Record<string, unknown>} settings As in src/settings.rs. What is left out has its default.
 */
export async function presetSettings(context, settings) {
  await context.addInitScript(
    (saved) => {
      // A blank tab and a sandboxed frame have no storage.
      if (origin !== "null" && !localStorage.getItem("rebound.settings")) localStorage.setItem("rebound.settings", saved);
    },
    JSON.stringify({ format: "rebound.settings", version: 1, ...settings }),
  );
}

/**
 * Clicks a button that saves a file, and gives the file's text.
 * @param {import("@playwright/test").Page} page
 * @param {string} name
 * @returns {Promise<string>}
 */
export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
  return Buffer.concat(await (await file.createReadStream()).toArray()).toString();
}
