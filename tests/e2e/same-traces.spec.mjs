import { readFileSync } from "node:fs";
import { expect, test } from "../support/program.mjs";

const BUILT_IN = JSON.parse(readFileSync("data/questions.json", "utf8"));
const KINDS = ["outage", "flaky", "crash", "invented_tool", "wrong_argument", "missing_argument", "number_as_string", "leaked_call", "repeated_call", "empty_reply", "wrong_figure", "server_busy", "stream_cut"];
const SPLIT_BILL = {
  name: "split_bill",
  description: "Split a bill.",
  parameters: { type: "object", properties: { bill: { type: "number" }, people: { type: "integer" } } },
  body: 'if (args.people < 1) throw new BadInput("Nobody is there."); return { each: args.bill / args.people };',
};

const withoutTimes = ({ trials }) => trials.map(({ verdict, events }) => [verdict, events.map(({ event }) => event)]);

async function expectTheSame({ app, page, folder }, scenario, questions) {
  const file = { ...BUILT_IN, questions };
  const tools = { format: "rebound.tools", version: 1, tools: (scenario.own_tools ?? []).map((tool) => ({ tool, on: true })) };
  await page.addInitScript((saved) => origin !== "null" && localStorage.setItem("rebound.tools", saved), JSON.stringify(tools));
  await app.open({ demo: true, lab: { scenario } }, `${app.url}#/trials`);
  await app.load("Load your own", JSON.stringify(file));
  await expect(page.getByText("from file.json")).toBeVisible();
  await app.field("Faults").selectOption("As in the Lab");
  await app.field("Trials each").fill("2");
  await app.field("Seed of the batch").fill("77");
  await app.button("Run trials").click();

  folder.write("questions.json", file);
  folder.write("scenario.json", { format: "rebound.scenario", version: 1, scenario });
  await folder.trials("--model", "demo", "--questions", "questions.json", "--scenario", "scenario.json", "--trials", 2, "--seed", 77, "--json", "a.json");
  await expect(page.getByText("Finished:")).toBeVisible();
  const [inPage, inProgram] = [JSON.parse(await app.download("Export JSON")), folder.json("a.json")];
  expect(inProgram.trials).toHaveLength(questions.length * 4);
  expect(withoutTimes(inProgram)).toEqual(withoutTimes(inPage));
  return JSON.stringify(inProgram.trials.map(({ events }) => events.slice(1)));
}

test("the same scenario and seed give the same traces in the page and the program", async ({ app, page, folder }) => {
  // The time of day is part of such a result.
  const questions = BUILT_IN.questions.filter(({ must }) => !/\{(time|weekday):/.test(must));
  const faults = KINDS.map((kind) => ({ kind, trigger: { rate: 0.15 } }));
  const events = await expectTheSame({ app, page, folder }, { faults }, questions);
  expect(KINDS.filter((kind) => !events.includes(`"${kind}"`))).toEqual([]);
});

test("so do own tools, in two sandboxes", async ({ app, page, folder }) => {
  const questions = [4, 0].map((people) => ({ question: `Split the bill of 90 between ${people} people.`, must: ["22.5"] }));
  const events = await expectTheSame({ app, page, folder }, { own_tools: [SPLIT_BILL], faults: [{ kind: "flaky", trigger: { first: 1 } }] }, questions);
  expect(events).toMatch(/22\.5.*Nobody is there/);
});
