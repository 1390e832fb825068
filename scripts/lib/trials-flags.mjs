// The flags of scripts/trials, checked before anything is built or run.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { parseArgs } from "node:util";

export const POLICIES = ["Fragile", "Basic", "Guarded"];
const TEXT = /** @type {const} */ ({ type: "string" });
const FLAG = /** @type {const} */ ({ type: "boolean" });

/** @typedef {ReturnType<typeof readFlags>} Flags */

export function readFlags() {
  const { values } = parseArgs({
    options: {
      model: TEXT, address: TEXT, smollm2: FLAG, policies: TEXT, questions: TEXT, group: TEXT, first: TEXT, trials: TEXT,
      "fault-rate": TEXT, seed: TEXT, temperature: TEXT, context: TEXT, "longest-reply": TEXT, json: TEXT, csv: TEXT,
      "min-rate": TEXT, dist: TEXT, "only-check-flags": FLAG,
    },
  });
  /** @type {(name: keyof typeof values, least: number, most: number, whole?: boolean) => number | undefined} */
  const number = (name, least, most, whole = true) => {
    if (values[name] === undefined) return undefined;
    const value = values[name] === "" ? NaN : Number(values[name]);
    if (value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new Error(`--${name} must be a ${whole ? "whole " : ""}number from ${least} to ${most}, not "${values[name]}".`);
  };
  /** @type {(name?: string) => string | undefined} */
  const path = (name) => name && resolve(process.env.CALLED_FROM ?? ".", name);
  const policies = (values.policies ?? "Basic,Guarded").split(",").map((written) => {
    const policy = POLICIES.find((name) => name.toLowerCase() === written.trim().toLowerCase());
    if (!policy) throw new Error(`There is no policy "${written}". The policies are ${POLICIES.join(", ")}.`);
    return policy;
  });
  const demo = values.model === "demo";
  return {
    onlyCheck: values["only-check-flags"],
    settings: {
      address: values.address, demo, model: demo ? undefined : values.model, temperature: number("temperature", 0, 2, false),
      context_tokens: number("context", 256, 1_048_576), reply_tokens: number("longest-reply", 16, 131_072),
    },
    policies,
    questions: questionFile(path(values.questions) ?? "data/questions.json", number("first", 1, 500)),
    group: values.group,
    trials: number("trials", 1, 1000) ?? 3,
    faultRate: number("fault-rate", 0, 1, false) ?? 0,
    seed: number("seed", 0, 2 ** 32 - 1) ?? 1,
    minRate: number("min-rate", 0, 1, false) ?? 0,
    json: path(values.json),
    csv: path(values.csv),
    dist: path(values.dist) ?? "dist",
  };
}

/**
 * The page reads and checks the file. It is only parsed here to shorten it.
 * @param {string} path
 * @param {number} [first]
 */
function questionFile(path, first) {
  let buffer = readFileSync(path);
  if (first) {
    const file = JSON.parse(new TextDecoder().decode(buffer));
    buffer = Buffer.from(JSON.stringify({ ...file, questions: file.questions?.slice(0, first) }));
  }
  return { name: basename(path), mimeType: "application/json", buffer };
}
