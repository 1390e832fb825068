import time
from collections.abc import Callable


def look_up(call: Callable[[], str], last_good: str | None) -> str:
    """Retries a tool that only reads, and then falls back."""
    for wait in (0, 0.4, 0.8):
        time.sleep(wait)
        try:
            return call()
        except (ConnectionError, TimeoutError):
            continue
    if last_good is not None:
        return f"[cached] {last_good}"
    return "Error: the tool is down. Do not call it again."
