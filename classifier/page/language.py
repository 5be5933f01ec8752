"""A page's language."""


def language_of(text: str, declared: str = "") -> str | None:
    return declared[:2].lower() or None
