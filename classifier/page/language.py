"""A page's language: the expected one if its commonest words bear that out, and otherwise CLD3's answer."""

import re
from functools import cache
from typing import Any

_GLANCE, _LOOK = 120, 600  # characters; a glance is enough to confirm the expected language
_MOST_LIKELY = "en"
_SHORTEST = 30
_SURE = 0.9
_CODE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")
_RENAMED = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "tl": "fil", "und": None, "zxx": None, "mul": None}

# Words that fill a language's running text, and that its neighbours lack. Looking for them costs a tenth of CLD3.
_TELLTALES = {
    code: frozenset(words.split())
    for code, words in {
        "en": "the and of to for with that this are from you your our have has by it or be at which their about not",
        "de": "der die das und ist nicht mit von für auf dem ein eine sich auch bei zu im wir sie oder wird",
        "fr": "les et des du une est pour dans sur qui au aux vous nous avec pas ce sont par votre",
        "es": "el los las y del una con es su sus al más como pero muy también nuestro",
        "it": "il di che della delle dei per non sono gli nel alla anche più questo è",
        "nl": "het een van voor met niet op zijn ook aan bij naar wij uw onze dat",
        "pt": "não uma com do da dos das em os ao são mais você seu sua é",
        "pl": "się nie jest że oraz dla przez jak czy od są które w z",
    }.items()
}
_ANY_TELLTALE = frozenset[str]().union(*_TELLTALES.values())
_TELLTALES_NEEDED = 4


@cache
def _detector() -> Any:
    import gcld3

    return gcld3.NNetLanguageIdentifier(0, 4 * _LOOK)


def _short(tag: str) -> str | None:
    """`pt` for `pt-BR`."""
    found = _CODE.match(tag)
    return _RENAMED.get(code := found[1].lower(), code) if found else None


def _sample(text: str, characters: int) -> str:
    """Three pieces from the middle, away from menus and small print."""
    if len(text) <= characters:
        return text
    return " ".join([text[(start := len(text) * fifth // 5) : start + characters // 3] for fifth in (1, 2, 3)])


def _plainly(text: str) -> str | None:
    """The one language whose telltale words the text is full of."""
    words = _ANY_TELLTALE.intersection(_sample(text, _LOOK).lower().split())
    (most, code), (next_most, _), *_ = sorted(
        ((len(words & own), code) for code, own in _TELLTALES.items()), reverse=True
    )
    return code if most >= max(_TELLTALES_NEEDED, 2 * next_most) else None


def _detect(text: str, characters: int) -> str | None:
    found = _detector().FindLanguage(_sample(text, characters).encode(errors="replace").decode())
    return _short(found.language) if found.probability >= _SURE and "-" not in found.language else None


def language_of(text: str, declared: str = "") -> str | None:
    """The ISO 639 code of the text's language. Where the text leaves doubt, the declared one."""
    claim = _short(declared)
    if len(text) < _SHORTEST:
        return claim
    expected = claim or _MOST_LIKELY
    if _plainly(text) == expected or _detect(text, _GLANCE) == expected:
        return expected
    return _detect(text, _LOOK) or claim
