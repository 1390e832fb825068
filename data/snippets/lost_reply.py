from collections.abc import Callable


def write(call: Callable[[], str], key: str, sent: set[str]) -> str:
    """key names the write, as "refund A-1002 20" does."""
    if key in sent:
        return "Error: this may have happened. Do not call it again."
    # Note it first: a timeout says nothing about what was done.
    sent.add(key)
    try:
        return call()
    except TimeoutError:
        return "Error: no reply came, so this may have happened."
