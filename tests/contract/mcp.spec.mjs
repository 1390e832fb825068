// The page and the program against real MCP servers of both eras.
import { listen } from "../../scripts/lib/site.mjs";
import { NOTES, everything, notes } from "../support/mcp.mjs";
import { calls, expect, says, test } from "../support/program.mjs";

async function connect(app, address) {
  await app.tools();
  await app.field("MCP server address").fill(address);
  await app.button("Connect server").click();
}

test("the reference server's tool is broken on purpose and recovers, and outlives its session", async ({ app }) => {
  let server = await everything();
  try {
    await app.open({ demo: true });
    await connect(app, server.url);
    await expect(app.switch("get-sum")).toBeChecked();
    await app.lab();
    await app.button("Add a fault").click();
    await app.field("Target").selectOption("get-sum");
    const run = await app.ask("What is the sum of 19 and 23?");
    await expect(run).toHaveAttribute("data-verdict", "recovered");
    await expect(run.locator("[data-answer]")).toContainText("42");
    await app.button("Compare with Basic").click();
    await expect(app.page.getByText("A rerun may call the tools of 127.0.0.1")).toBeVisible();
    await expect(app.page.locator("dialog [data-run]")).toHaveCount(1);
    await app.button("Run again").click();
    await expect(app.page.locator("dialog [data-outcome]")).toHaveCount(2);
    await app.button("Close").click();

    await server.close();
    await expect(await app.ask("Hello")).toContainText(/does not answer.*Gone since the last run: |Gone since the last run: .*does not answer/s);
    server = await everything(server.port);
    await app.ask("Hello");
    await server.close();
    server = await everything(server.port);
    await expect((await app.ask("What is the sum of 2 and 5?")).locator("[data-answer]")).toContainText("7");
  } finally {
    await server.close();
  }
});

test("a stateless server's write waits for Allow, until it is trusted", async ({ app, ollama }) => {
  const server = await notes();
  try {
    await app.open();
    await connect(app, server.url.replace("/mcp", ""));
    await expect(app.page.getByRole("group", { name: "add_note" })).toContainText("writes");
    ollama.reply = ({ messages }) => (messages.at(-1).role === "tool" ? says(messages.at(-1).content) : calls(["add_note", { text: "Milk" }]));
    const run = await app.send("Note milk.");
    await app.button("Allow").click();
    await expect(run.locator("[data-answer]")).toHaveText("Added note 1.");
    await expect(run.locator('[data-effect="add_note"]')).toHaveCount(1);
    await app.tools();
    await app.switch("Trust").check();
    await app.page.reload();
    await expect((await app.ask("Again.")).locator("[data-answer]")).toHaveText("Added note 2.");
  } finally {
    await server.close();
  }
});

test("a dead server and one without CORS are told apart", async ({ app }) => {
  const closed = await listen((_, response) => response.end("{}"));
  await app.open();
  await connect(app, closed.url);
  await expect(app.page.getByRole("alert")).toContainText("does not allow this page (CORS)");
  closed.close();
  await app.button("Connect server").click();
  await expect(app.page.getByRole("alert")).toContainText("does not answer");
});

test("the program starts a stdio server, and only writes when it is told that it may", async ({ folder }) => {
  folder.write("questions.txt", 'Add a note "Milk" => added');
  const flags = ["--model", "demo", "--policies", "Guarded", "--trials", 1, "--min-rate", 1, "--questions", "questions.txt", "--mcp-stdio", `python "${NOTES}" stdio`];
  expect(await folder.trials(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining("calls to add_note are refused") });
  expect(await folder.trials(...flags, "--allow-writes")).toMatchObject({ code: 0 });
});

test("a suite may name a server's tools, and no others", async ({ folder }) => {
  const run = (tool) => {
    folder.write("suite.json", { format: "rebound.suite", version: 1, world: { name: "Notes" }, cases: [{ question: 'Add a note "Milk"', effects: { [tool]: 1 } }] });
    return folder.test("suite.json", "--model", "demo", "--trials", 1, "--allow-writes", "--mcp-stdio", `python "${NOTES}" stdio`);
  };
  expect(await run("add_note")).toMatchObject({ code: 0 });
  expect(await run("add_notes")).toMatchObject({ code: 2, stderr: expect.stringContaining('there is no tool "add_notes"') });
});

test("the program uses the reference server over HTTP", async ({ folder }) => {
  const server = await everything();
  folder.write("questions.txt", "What is the sum of 19 and 23? => 42");
  const flags = ["--model", "demo", "--trials", 1, "--min-rate", 1, "--questions", "questions.txt", "--mcp", server.url];
  const ran = await folder.trials(...flags).finally(server.close);
  expect(ran).toMatchObject({ code: 0 });
  expect(await folder.trials(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("does not answer") });
});
