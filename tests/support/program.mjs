// The release build of the program, run in a folder of the test's own.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test as base } from "./app.mjs";

export * from "./app.mjs";

class Folder {
  constructor(path) {
    this.path = path;
    mkdirSync(path, { recursive: true });
  }

  /** Runs a command here, and gives a promise of `{ code, stdout, stderr }`. */
  run(command, flags, env = process.env) {
    return new Promise((done) => {
      const child = execFile(command, flags.map(String), { cwd: this.path, env }, (_, stdout, stderr) => done({ code: child.exitCode, stdout, stderr }));
    });
  }

  trials = (...flags) => this.run(resolve("target/release/rebound"), ["trials", ...flags]);
  test = (...flags) => this.run(resolve("target/release/rebound"), ["test", ...flags]);
  text = (name) => readFileSync(join(this.path, name), "utf8");
  json = (name) => JSON.parse(this.text(name));
  write = (name, content) => writeFileSync(join(this.path, name), typeof content === "string" ? content : JSON.stringify(content));
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern
  folder: async ({}, use, info) => use(new Folder(info.outputPath())),
});
