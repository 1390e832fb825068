"""A stdio MCP server whose every payment is a line in ledger.jsonl, and whose every message is one in received.jsonl.

A call's `then` makes it wait so many seconds after paying, or "die".
While a file `renamed` exists, get_order is find_order. While a file `archived` exists, there is a second lookup.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

LEDGER = Path("ledger.jsonl")
output = threading.Lock()


def tool(name, reads, required, **properties):
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    hints = {"readOnlyHint": reads}
    return {
        "name": name,
        "inputSchema": schema | {"required": required},
        "annotations": hints,
        "description": required[-1],
    }


def tools():
    archive = [tool("read_archive", True, ["number"], number="string")] if Path("archived").exists() else []
    return archive + [
        tool("find_order" if Path("renamed").exists() else "get_order", True, ["order_id"], order_id="string"),
        tool(
            "refund_order",
            False,
            ["order_id", "amount"],
            order_id="string",
            amount="number",
            reason="string",
            then="string",
        ),
        tool("send_note", False, ["to", "text"], to="string", text="string", then="string"),
    ]


def call(name, arguments):
    if name not in [it["name"] for it in tools()]:
        return {"content": [{"type": "text", "text": f"Unknown tool: {name}"}], "isError": True}
    paid = LEDGER.read_text().splitlines() if LEDGER.exists() else []
    result = {"refunded": sum(json.loads(line).get("amount", 0) for line in paid)}
    if name in ("refund_order", "send_note"):
        with LEDGER.open("a") as ledger:
            ledger.write(json.dumps(arguments) + "\n")
        if arguments.get("then") == "die":
            os._exit(3)
        time.sleep(float(arguments.get("then", 0)))
        result = {"receipt": f"R-{os.getpid()}"}
    return {"content": [{"type": "text", "text": json.dumps(result)}], "kept": 10**30}


def answer(message):
    params = message.get("params", {})
    if message["method"] == "tools/call":
        result = call(params["name"], params["arguments"])
    elif message["method"] == "tools/list":
        result = {"tools": tools()}
    else:
        result = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "ledger", "version": "1"},
        }
    with output:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)


for line in sys.stdin:
    with open("received.jsonl", "a") as received:
        received.write(line)
    if "id" in (message := json.loads(line)):
        threading.Thread(target=answer, args=[message], daemon=True).start()
