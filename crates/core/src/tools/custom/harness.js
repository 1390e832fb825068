// Runs beside a user's code in every sandbox, and turns whatever the code does into messages: a kind, a text and a stack.
/* exported runTool */
class BadInput extends Error {}
class Unavailable extends Error {}
// A global, so that a body may still have a variable of its own by this name.
/** @type {unknown} */
var state;

/** @type {(tool: (args: unknown) => Promise<unknown>, input: string, post: (message: string[]) => void) => Promise<void>} */
async function runTool(tool, input, post) {
  const LONGEST_OUTPUT = 2_000_000;
  const LOOK_EVERY_MS = 25;
  /** @type {(kind: string, text: string, stack?: string) => void} */
  const send = (kind, text, stack = "") => post([kind, text.slice(0, LONGEST_OUTPUT), stack]);
  const [args, given] = JSON.parse(input);
  let known = JSON.stringify((state = given));
  const sendState = () => {
    const now = JSON.stringify(state);
    if (now !== known && now?.startsWith("{")) send("state", (known = now));
  };
  try {
    const running = tool(args);
    // A body that acts and then hangs has still acted.
    setInterval(sendState, LOOK_EVERY_MS);
    sendState();
    const value = await running.finally(sendState);
    if (value === undefined) throw new Error("the body returned nothing");
    send("ok", typeof value === "string" ? value : JSON.stringify(value));
  } catch (error) {
    if (error instanceof BadInput) send("bad input", error.message);
    else if (error instanceof Unavailable) send("unavailable", error.message);
    else send("unexpected", String(error), error instanceof Error ? String(error.stack) : "");
  }
}
