"""A page's language: the one that its words are in or, where they leave doubt, the one that it declares."""

import re

_CODE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")
_RENAMED = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "tl": "fil", "und": None, "zxx": None, "mul": None}
# Languages that the model's words cannot tell from a close relative, which it names in their place.
_TAKEN_FOR = {
    "ms": "id",
    "sr": "hr",
    "bs": "hr",
    "gl": "pt",
    "af": "nl",
    "mr": "hi",
    "ne": "hi",
    "be": "uk",
    "as": "bn",
}


def _short(tag: str) -> str | None:
    """`pt` for `pt-BR`."""
    found = _CODE.match(tag)
    return _RENAMED.get(code := found[1].lower(), code) if found else None


def language_of(text: str, declared: str = "") -> str | None:
    """An ISO 639 code."""
    from classifier.model.languages import main_language  # reading a page needs no model until this is asked

    claim, found = _short(declared), main_language(text)
    return claim if found is None or _TAKEN_FOR.get(claim or "") == found else found
