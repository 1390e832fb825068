// An OpenAI-compatible server that wants a key, and quotes a wrong one back.
import { json } from "node:stream/consumers";
import { listen } from "../../scripts/lib/site.mjs";

export async function mockOpenAi(key) {
  const seen = [];
  const server = await listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*").setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method === "OPTIONS") return response.end();
    const given = request.headers.authorization;
    seen.push(given);
    if (!request.url.startsWith("/v1/")) return response.writeHead(404).end();
    if (given !== `Bearer ${key}`) return response.writeHead(401).end(JSON.stringify({ error: { message: `Wrong key: ${given}` } }));
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "class-model" }] }));
    const last = (await json(request)).messages.at(-1);
    if (last.content === "Leak") return response.writeHead(400).end(JSON.stringify({ error: { message: `Not for ${given}` } }));
    const call = { index: 0, id: "a", function: { name: "get_weather", arguments: '{"city":"Paris"}' } };
    const delta = last.role === "tool" ? { content: last.content } : { tool_calls: [call] };
    response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: "stop" }] })}\n\ndata: [DONE]\n\n`);
  });
  return { ...server, seen };
}
