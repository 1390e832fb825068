from typing import Any


def problem_with(arguments: dict[str, Any], schema: Any) -> str:
    """Says what is wrong and what would work, or gives ""."""
    known, needed = schema["properties"], schema.get("required", [])
    found = [f"{n} is missing" for n in needed if n not in arguments]
    found += [f"{n} is unknown" for n in arguments if n not in known]
    if not found:
        return ""
    return (
        f"Error: {', and '.join(found)}. It takes {', '.join(known)}."
        " Call it again with the arguments corrected."
    )
