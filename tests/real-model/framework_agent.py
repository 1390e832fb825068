"""An agent on Pydantic AI, as its docs would write it. It knows nothing of the proxy."""

import sys

from pydantic_ai import Agent, UsageLimitExceeded, UsageLimits

agent = Agent(f"ollama:{sys.argv[1]}")


@agent.tool_plain
def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    return f"It is 14°C in {city}."


try:
    print(agent.run_sync(sys.argv[2], usage_limits=UsageLimits(request_limit=4)).output)
except UsageLimitExceeded:
    print("Out of requests.")
