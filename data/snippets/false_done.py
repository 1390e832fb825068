def with_failures(answer: str, writes: list[tuple[str, bool]]) -> str:
    """writes lists each change that was tried, and if it worked."""
    worked = {name for name, has_worked in writes if has_worked}
    failed = sorted({name for name, _ in writes} - worked)
    if not failed:
        return answer
    # This comes from the calls, so no wording can hide it.
    notice = f"This did not go through: {', '.join(failed)}."
    return f"{answer}\n\n{notice}"
