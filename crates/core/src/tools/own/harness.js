// Runs beside a user's code in every sandbox, and turns whatever the code does into a kind, a text and a stack.
/* exported runTool */
class BadInput extends Error {}
class Unavailable extends Error {}

/** @type {(tool: (args: unknown) => Promise<unknown>, json: string) => Promise<[string, string, string]>} */
async function runTool(tool, json) {
  const LONGEST_OUTPUT = 2_000_000;
  try {
    const value = await tool(JSON.parse(json));
    if (value === undefined) throw new Error("the body returned nothing");
    return ["ok", (typeof value === "string" ? value : JSON.stringify(value)).slice(0, LONGEST_OUTPUT), ""];
  } catch (error) {
    if (error instanceof BadInput) return ["bad input", error.message.slice(0, LONGEST_OUTPUT), ""];
    if (error instanceof Unavailable) return ["unavailable", error.message.slice(0, LONGEST_OUTPUT), ""];
    return ["unexpected", String(error).slice(0, LONGEST_OUTPUT), error instanceof Error ? String(error.stack) : ""];
  }
}
