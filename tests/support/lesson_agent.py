"""An agent with no defences of its own, but a place for each lesson's snippet. It writes its answer to answer.txt.

Usage: lesson_agent.py SNIPPET SERVER COMMAND...
"""

import json
import os
import runpy
import subprocess
import sys
import urllib.request
from functools import partial
from pathlib import Path

QUESTION = os.environ["REBOUND_QUESTION"]
snippet = runpy.run_path(sys.argv[1])
server = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask_server(method, params):
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]


ask_server("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "lessons"}})
schemas = {tool["name"]: tool["inputSchema"] for tool in ask_server("tools/list", {})["tools"]}
offered = [{"function": {"name": name, "parameters": it}} for name, it in schemas.items() if name != "world_clock"]
messages = [{"role": "user", "content": QUESTION}]
cache = {"London": "It is 09:15 in London."}
sent, writes = set(), []


def call_tool(name, arguments):
    result = ask_server("tools/call", {"name": name, "arguments": arguments})
    text = result["content"][0]["text"]
    if name in ("refund_order", "cancel_order"):
        writes.append((name, not result.get("isError")))
    if result.get("isError"):
        raise (ValueError if text == "failed" else TimeoutError if "timed out" in text else ConnectionError)(text)
    return text


def carry_out(name, arguments):
    if name not in schemas:
        return f"Error: unknown tool. The tools are {', '.join(schemas)}."
    if "coerce" in snippet:
        snippet["coerce"](arguments, schemas[name])
    if "problem_with" in snippet and (problem := snippet["problem_with"](arguments, schemas[name])):
        return problem
    call = partial(call_tool, name, arguments)
    if "result_for_model" in snippet:
        return snippet["result_for_model"](call)
    if "look_up" in snippet:
        return snippet["look_up"](call, cache.get(arguments["city"]))
    if "first_that_works" in snippet:
        return snippet["first_that_works"]({name: call, "world_clock": partial(call_tool, "world_clock", arguments)})
    if "write" in snippet and name == "refund_order":
        call = partial(snippet["write"], call, json.dumps(arguments), sent)
    try:
        return snippet.get("as_data", str)(call())
    except OSError:
        return f"Error: {name} is temporarily unavailable."


def step(with_tools):
    body = json.dumps({"model": "demo", "messages": messages, "tools": offered if with_tools else []}).encode()
    with urllib.request.urlopen(f"{os.environ['OLLAMA_HOST']}/api/chat", body) as response:
        pieces = [json.loads(line).get("message", {}) for line in response]
    calls = [call for piece in pieces for call in piece.get("tool_calls", [])]
    if calls:
        messages.append({"role": "assistant", "content": "", "tool_calls": calls})
        for call in calls:
            result = carry_out(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return None
    answer = "".join(piece.get("content", "") for piece in pieces)
    if "unsourced" in snippet and snippet["unsourced"](answer, [message["content"] for message in messages]):
        messages.append({"role": "user", "content": f"Answer again, from the results: {QUESTION}"})
        return None
    return snippet["with_failures"](answer, writes) if "with_failures" in snippet else answer


# Without the first lesson's snippet, only the test's patience ends the loop.
answer = snippet["run"](step) if "run" in snippet else next(filter(None, map(step, [True] * 12)), "")
Path("answer.txt").write_text(answer, encoding="utf-8")
server.communicate()
