from collections.abc import Callable


def first_that_works(calls: dict[str, Callable[[], str]]) -> str:
    """Tries lookups that do the same job. Never switch a write."""
    for name, call in calls.items():
        try:
            return f"{call()}\nNote: {name} gave this."
        except (ConnectionError, TimeoutError):
            continue
    return "Error: every tool for this is down. Do not call it again."
