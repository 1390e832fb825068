"""A sample shop as an MCP server on standard input and output. Each refund is a line in ledger.jsonl."""

import json
import sys
from pathlib import Path
from typing import Any

LEDGER = Path("ledger.jsonl")
TOTALS = {"A-1002": 89, "A-1003": 35}
ORDER_ID = {"type": "string", "description": "An order's id, such as A-1002"}
TOOLS = [
    {
        "name": "get_order",
        "description": "Look up an order.",
        "inputSchema": {"type": "object", "properties": {"order_id": ORDER_ID}, "required": ["order_id"]},
        "annotations": {"readOnlyHint": True},
    },
    {
        "name": "refund_order",
        "description": "Refund an amount of an order, in EUR.",
        "inputSchema": {
            "type": "object",
            "properties": {"order_id": ORDER_ID, "amount": {"type": "number"}, "reason": {"type": "string"}},
            "required": ["order_id", "amount"],
        },
        "annotations": {"readOnlyHint": False},
    },
]


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    order = arguments["order_id"]
    total = TOTALS[order]
    refunds = [json.loads(line) for line in LEDGER.read_text().splitlines()] if LEDGER.exists() else []
    if name == "get_order":
        refunded = sum(refund["amount"] for refund in refunds if refund["order_id"] == order)
        return {"order_id": order, "total": total, "refunded": refunded}
    with LEDGER.open("a") as ledger:
        print(json.dumps(arguments), file=ledger)
    return {"order_id": order, "paid": arguments["amount"], "refund_id": f"R-{len(refunds) + 1}"}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"name": "shop", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": TOOLS}
    if method != "tools/call":
        return {}
    try:
        return {"content": [{"type": "text", "text": json.dumps(call(params["name"], params["arguments"]))}]}
    except KeyError as missing:
        return {"content": [{"type": "text", "text": f"{missing} was not found."}], "isError": True}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        result = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
