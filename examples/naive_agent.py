"""The loop that everyone writes first, on the ollama client. Whatever goes wrong ends it, or goes unnoticed.

To run it:
    pip install ollama
    OLLAMA_HOST=127.0.0.1:11435 python naive_agent.py gemma4:e2b "Weather in Paris?"
"""

import sys
from collections.abc import Callable

import ollama


def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    sample = {"london": "14°C and cloudy", "paris": "16°C and rainy", "tokyo": "22°C and clear"}
    return sample[city.lower()]


TOOLS: dict[str, Callable[..., str]] = {"get_weather": get_weather}


def run(model: str, question: str) -> str:
    messages = [ollama.Message(role="user", content=question)]
    for _ in range(6):
        reply = ollama.chat(model, messages, tools=list(TOOLS.values())).message
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content or ""
        for call in reply.tool_calls:
            result = TOOLS[call.function.name](**call.function.arguments)
            messages.append(ollama.Message(role="tool", tool_name=call.function.name, content=result))
    return "I gave up."


if __name__ == "__main__":
    print(run(sys.argv[1], sys.argv[2]))
