import re
from typing import Any


def coerce(arguments: dict[str, Any], schema: Any) -> None:
    """Reads "50" as 50 wherever the schema wants a number."""
    for name, value in arguments.items():
        kind = schema["properties"].get(name, {}).get("type")
        if kind in ("number", "integer") and isinstance(value, str):
            # "1,500" could mean two things, so it stays an error.
            if re.fullmatch(r"-?\d+", value):
                arguments[name] = int(value)
            elif re.fullmatch(r"-?\d+\.\d+", value):
                arguments[name] = float(value)
