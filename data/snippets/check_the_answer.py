import re


def figures(text: str) -> set[float]:
    found = re.findall(r"\d[\d,]*(?:\.\d+)?", text)
    return {float(figure.replace(",", "")) for figure in found}


def unsourced(answer: str, sources: list[str]) -> set[float]:
    """If this finds any figure, ask the model for a new answer."""
    # The sources are the question and the results of the calls.
    return figures(answer) - figures(" ".join(sources))
