"""The same loop with the defences that matter most, on the openai client. Each is marked with its name in Rebound.

To run it:
    pip install openai
    OPENAI_BASE_URL=http://127.0.0.1:11435/v1 python careful_agent.py gemma4:e2b "Weather in Paris?"
"""

import inspect
import json
import os
import sys
from collections.abc import Callable

from openai import OpenAI, omit
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam

MOST_ITERATIONS = 6
WEATHER = {"london": "14°C and cloudy", "paris": "16°C and rainy", "tokyo": "22°C and clear"}


def get_weather(city: str) -> str:
    if city.lower() not in WEATHER:
        # Helpful errors: say what would work.
        raise ValueError(f"there is no weather for {city}. The cities are {', '.join(WEATHER)}")
    return WEATHER[city.lower()]


TOOLS: dict[str, Callable[..., str]] = {"get_weather": get_weather}
# Safe writes: list here each tool that must not act twice, such as a refund.
WRITES: set[str] = set()
SCHEMAS: list[ChatCompletionFunctionToolParam] = [
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": "Get the current weather in a city.",
            "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
        },
    }
]


def carry_out(name: str, written: str, tried: set[str]) -> str:
    """Return errors: whatever happens, the model gets a text that it can act on."""
    if name not in TOOLS:
        return f"Error: there is no tool {name}. The tools are {', '.join(TOOLS)}."
    signature = inspect.signature(TOOLS[name])
    try:
        arguments = signature.bind(**json.loads(written or "{}")).arguments
    except (TypeError, ValueError) as error:
        return f"Error: bad arguments ({error}). {name} takes {signature}. Call it again."
    call = f"{name} {json.dumps(arguments, sort_keys=True)}"
    if name in WRITES and call in tried:
        return f"Error: {name} may have happened already, so it did not run again. Check first."
    tried.add(call)
    try:
        return TOOLS[name](**arguments)
    except Exception as error:
        return f"Error: {name} failed: {error}."


def run(model: str, question: str) -> str:
    # Retry with backoff: the client sends a failed request again, and the timeout ends a stall.
    client = OpenAI(api_key=os.environ.get("OPENAI_API_KEY", "none"), max_retries=3, timeout=300)
    messages: list[ChatCompletionMessageParam] = [{"role": "user", "content": question}]
    tried: set[str] = set()
    for iteration in range(1, MOST_ITERATIONS + 1):
        # Break loops: the last request has no tools, so the model must answer from what it has.
        is_last = iteration == MOST_ITERATIONS
        completion = client.chat.completions.create(model=model, messages=messages, tools=omit if is_last else SCHEMAS)
        reply = completion.choices[0].message
        calls = [call for call in reply.tool_calls or [] if call.type == "function"]
        text = (reply.content or "").strip()
        if calls and not is_last:
            messages.append({"role": "assistant", "tool_calls": [json.loads(call.to_json()) for call in calls]})
            for call in calls:
                result = carry_out(call.function.name, call.function.arguments, tried)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        elif text and "tool_call" not in text:
            return text
        else:
            # Check replies: an empty reply, or a call written as text, stays out of the history.
            messages.append({"role": "user", "content": "That held no answer. Make a proper call, or answer."})
    return "I could not find that out."


if __name__ == "__main__":
    print(run(sys.argv[1], sys.argv[2]))
