from collections.abc import Callable


def run(step: Callable[[bool], str | None], cap: int = 5) -> str:
    """step(with_tools) asks the model once, and runs its calls."""
    for iteration in range(1, cap + 1):
        # The last request has no tools, so the model must answer.
        answer = step(iteration < cap)
        if answer is not None:
            return answer
    return "I could not finish that."
