"""The tools that the lessons use, as an MCP server over stdio. Each change is a line in ledger.txt."""

import json
import sys

WEATHER = {"London": "14°C", "Paris": "16°C", "Tokyo": "22°C"}


def get_weather(city):
    return f"It is {WEATHER[city]} in {city}."


def get_local_time(city):
    return f"It is 09:41 in {city}."


def world_clock(city):
    return f"It is 09:42 in {city}."


def get_city_population(city):
    return f"{city} has 13,960,000 people."


def convert_currency(amount, from_currency, to_currency):
    return f"{amount} {from_currency} is {amount * 197.9746:,.2f} {to_currency}."


def get_order(order_id):
    return json.dumps({"order_id": order_id, "status": "shipped"})


def refund_order(order_id, amount):
    return change({"order_id": order_id, "paid": amount})


def cancel_order(order_id):
    return change({"order_id": order_id, "status": "cancelled"})


def change(result):
    with open("ledger.txt", "a") as ledger:
        print(result, file=ledger)
    return json.dumps(result)


LOOKUPS = [get_weather, get_local_time, world_clock, get_city_population, convert_currency, get_order]
TOOLS = {tool.__name__: tool for tool in [*LOOKUPS, refund_order, cancel_order]}


def definition(tool):
    names = tool.__code__.co_varnames[: tool.__code__.co_argcount]
    properties = {name: {"type": "number" if name == "amount" else "string"} for name in names}
    schema = {"type": "object", "properties": properties, "required": names}
    return {"name": tool.__name__, "inputSchema": schema, "annotations": {"readOnlyHint": tool in LOOKUPS}}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "lessons"}}
    if method == "tools/list":
        return {"tools": [definition(tool) for tool in TOOLS.values()]}
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}
    except (KeyError, TypeError):
        return {"content": [{"type": "text", "text": "failed"}], "isError": True}


for line in sys.stdin:
    message = json.loads(line)
    result = answer(message["method"], message.get("params"))
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
