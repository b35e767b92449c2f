"""Numbers in words, for messages and captions."""


def counted(count: int, noun: str) -> str:
    """For example "1 edge" or "2,140 edges"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
