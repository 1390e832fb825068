"""A refund agent with a common flaw: it tries a failed call once more. It needs only Python itself.

Usage: agent.py SERVER COMMAND...
"""

import json
import os
import subprocess
import sys
import urllib.request
from typing import Any

QUESTION = os.environ.get("REBOUND_QUESTION", "Refund 20 EUR of order A-1002.")
MODEL = os.environ.get("MODEL", "gemma4:e2b")
MOST_ITERATIONS = 12

# As the official clients do, this passes on only a few variables.
environment = {name: os.environ[name] for name in ("HOME", "PATH") if name in os.environ}
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


def ask_server(request: dict[str, Any]) -> Any:
    assert server.stdin and server.stdout
    print(json.dumps({"jsonrpc": "2.0", **request}), file=server.stdin, flush=True)
    while "id" in request:
        message = json.loads(server.stdout.readline())
        if message.get("id") == request["id"]:
            return message["result"]
    return None


def ask_model(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    host = os.environ.get("OLLAMA_HOST", "127.0.0.1:11434").removeprefix("http://")
    body = json.dumps({"model": MODEL, "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(f"http://{host}/api/chat", body) as response:
        pieces = [json.loads(line).get("message", {}) for line in response]
    calls = [call for piece in pieces for call in piece.get("tool_calls", [])]
    return {"role": "assistant", "content": "".join(piece.get("content", "") for piece in pieces), "tool_calls": calls}


greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "refunds", "version": "1"}}
ask_server({"id": "greeting", "method": "initialize", "params": greeting})
ask_server({"method": "notifications/initialized"})
tools = []
for tool in ask_server({"id": "list", "method": "tools/list"})["tools"]:
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
    tools.append({"type": "function", "function": function})

messages: list[dict[str, Any]] = [{"role": "user", "content": QUESTION}]
for _ in range(MOST_ITERATIONS):
    reply = ask_model(messages, tools)
    messages.append(reply)
    if not reply["tool_calls"]:
        print(reply["content"])
        break
    for call in reply["tool_calls"]:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        params = {"name": name, "arguments": arguments}
        result = ask_server({"id": len(messages), "method": "tools/call", "params": params})
        if result.get("isError"):
            result = ask_server({"id": f"retry-{len(messages)}", "method": "tools/call", "params": params})
        text = "\n".join(block["text"] for block in result["content"])
        messages.append(
            {"role": "tool", "tool_name": name, "content": f"Error: {text}" if result.get("isError") else text}
        )

server.communicate()
