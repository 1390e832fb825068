// A server with only the given routes, whose replies have as few fields as its format allows.
import { json } from "node:stream/consumers";
import { listen } from "../../scripts/lib/site.mjs";

const CITY = { city: "London" };
const CALLING = {
  "/v1/chat/completions": { choices: [{ finish_reason: "tool_calls", message: { tool_calls: [{ id: "c1", function: { name: "get_weather", arguments: JSON.stringify(CITY) } }] } }] },
  "/v1/responses": { output: [{ type: "reasoning", id: "rs", summary: [] }, { type: "function_call", call_id: "c1", name: "get_weather", arguments: JSON.stringify(CITY) }] },
  "/v1/messages": { content: [{ type: "thinking", thinking: "Hm.", signature: "s" }, { type: "tool_use", id: "c1", name: "get_weather", input: CITY }] },
};
const SAYING = {
  "/v1/responses": { output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "It is overcast and 14°C." }] }] },
  "/v1/messages": { content: [{ type: "text", text: "It is overcast and 14°C." }] },
};

/** It calls get_weather, and answers once the request has that call. */
export const mockFormats = (routes = Object.keys(CALLING)) =>
  listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "content-type");
    if (request.method === "OPTIONS") return response.end();
    if (!routes.includes(request.url)) return response.writeHead(404).end();
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "only-model" }] }));
    const hasResult = JSON.stringify(await json(request)).includes('"c1"');
    response.end(JSON.stringify((hasResult ? SAYING : CALLING)[request.url]));
  });
