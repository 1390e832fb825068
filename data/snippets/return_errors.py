from collections.abc import Callable


def result_for_model(call: Callable[[], str]) -> str:
    """Gives a text for the history, whatever the tool does."""
    try:
        return call()
    except Exception as error:
        # The model can only act on what is written in its history.
        return f"Error: {error}"
