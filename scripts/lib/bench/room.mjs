// How `rebound serve --share` holds up under a room of thirty.
import { says } from "../mock-ollama.mjs";
import { startServe } from "../serve.mjs";
import { ratio, repeat, residentMemory } from "./rig.mjs";

const ATTENDEES = 30;

/** @type {(ollama: import("../mock-ollama.mjs").MockOllama) => Promise<import("./rig.mjs").Row[]>} */
export async function room(ollama) {
  const { link, pid, stop } = await startServe(["--upstream", ollama.url, "--share", "--listen", "127.0.0.1"]);
  try {
    const { origin } = new URL(link);
    const join = async () => ({ Cookie: (await fetch(link, { redirect: "manual" })).headers.getSetCookie()[0].split(";")[0] });
    const attendees = await repeat(ATTENDEES, join);
    let [served, longestWait, mixed] = [0, 0, 0];
    ollama.reply = ({ messages }) => ({ ...says(`${messages[0].content} ${++served}`), wait: 2 });
    /** Each attendee loads the page, and then asks so often, after a prompt of 8 KB. @type {(times: number) => Promise<number>} */
    const residentAfter = async (times) => {
      await Promise.all(
        attendees.map(async (headers, seat) => {
          await (await fetch(origin, { headers })).text();
          const body = JSON.stringify({ messages: [`seat-${seat}.`, "A long question. ".repeat(480)].map((content) => ({ role: "user", content })) });
          await repeat(times, async () => {
            const servedBefore = served;
            const reply = await (await fetch(`${origin}/api/chat`, { method: "POST", headers, body })).text();
            longestWait = Math.max(longestWait, Number(/"content":"(\d+)"/.exec(reply)?.[1]) - servedBefore - 1);
            mixed += Number(!reply.includes(`seat-${seat}.`));
            ollama.requests = [];
          });
        }),
      );
      return residentMemory(pid);
    };
    const [early, late] = [await residentAfter(20), await residentAfter(180)];
    return [
      ["In a room of 30, the most replies that anyone waited for", `${longestWait}`, `${ATTENDEES}`, longestWait <= ATTENDEES],
      ["Of its 6,000 replies, given to another attendee", `${mixed}`, "0", mixed === 0],
      ratio("The host's memory after 6,000 requests, against 600", late, early, "KB", 1.1),
    ];
  } finally {
    await stop();
  }
}
