// The docs' links lead somewhere, and the commands that a newcomer types do what the docs say.
import { cpSync, existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "../support/program.mjs";

const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) => name.endsWith(".md"));
/** These need a model or the network, or never end. Other tests run `rebound serve` and the scripts. */
const NOT_RUN = /^(scripts\/|ollama pull |rustup |cargo install |rebound serve)/;

const read = (page) => readFileSync(page, "utf8");
const prose = (page) => read(page).replace(/^```[^]*?^```/gm, "");
const anchors = (page) => [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));

test("every link in the docs leads to a file, and to a heading in it", () => {
  const links = PAGES.flatMap((page) => [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, target]) => ({ page, target })));
  const isBroken = ({ page, target }) => {
    const [path, anchor] = target.split("#");
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchors(file).includes(anchor));
  };
  expect(links.length).toBeGreaterThan(0);
  expect(links.filter(isBroken)).toEqual([]);
});

test("the README's commands that need no model print what it shows", async ({ folder }) => {
  cpSync("examples", join(folder.path, "examples"), { recursive: true });
  const env = { ...process.env, HOME: folder.path, PATH: `${resolve("target/release")}:${process.env.PATH}` };
  const blocks = [...read("README.md").matchAll(/```sh\n([^]*?)```(?:\s*```text\n([^]*?)```)?/g)];
  const commands = blocks.map(([, lines, shown]) => [lines.split("\n").filter((line) => !NOT_RUN.test(line)).join("\n").trim(), shown]);
  expect(commands.filter(([command]) => command)).toHaveLength(2);
  for (const [command, shown] of commands.filter(([command]) => command)) {
    const { code, stdout } = await folder.run("sh", ["-ec", command], env);
    expect(stdout).toContain(shown);
    expect(code).toBe(shown.includes("cured by") ? 1 : 0);
  }
});
