"""A page's language, by CLD3 on a sample of its text."""

import re

import gcld3

_GLANCE, _LOOK = 120, 600  # characters; a glance is enough to confirm the expected language
_MOST_LIKELY = "en"
_SHORTEST = 30
_SURE = 0.9
_CODE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")
_RENAMED = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "tl": "fil", "und": None, "zxx": None, "mul": None}

_detector = gcld3.NNetLanguageIdentifier(0, 4 * _LOOK)


def _short(tag: str) -> str | None:
    """`pt` for `pt-BR`."""
    found = _CODE.match(tag)
    return _RENAMED.get(code := found[1].lower(), code) if found else None


def _detect(text: str, characters: int) -> str | None:
    if len(text) > characters:  # three pieces from the middle, away from menus and small print
        starts = (len(text) * fifth // 5 for fifth in (1, 2, 3))
        text = " ".join([text[start : start + characters // 3] for start in starts])
    found = _detector.FindLanguage(text.encode(errors="replace").decode())
    return _short(found.language) if found.probability >= _SURE and "-" not in found.language else None


def language_of(text: str, declared: str = "") -> str | None:
    """The ISO 639 code of the text's language. Where the text leaves doubt, the declared one."""
    claim = _short(declared)
    if len(text) < _SHORTEST:
        return claim
    if (glimpsed := _detect(text, _GLANCE)) == (claim or _MOST_LIKELY):
        return glimpsed
    return _detect(text, _LOOK) or claim
