"""How much a page says."""

import re
from functools import cache

from classifier.document import Document

ALWAYS_ENOUGH = 80  # words, wherever on the page they stand
ENOUGH_IN_BODY = 30

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han are written without spaces.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(r"[^\W_][^\s,;|/]*")
_INVISIBLE = "\xad\u2060\ufeff"  # they stand inside words, and would split them


@cache
def _so_many_words(count: int) -> re.Pattern[str]:
    return re.compile(rf"(?:[\W_]*+{_WORD.pattern}+){{{count}}}")


def count_words(text: str, most: int) -> int:
    """The number of words, up to `most`. In a script without spaces, two characters count as one."""
    if _so_many_words(most).match(text):
        return most
    spaced, characters = _UNSPACED.subn(" ", text, 2 * most)
    return min(most, len(_WORD.findall(spaced)) + characters // 2)


def has_words(text: str, count: int) -> bool:
    return count_words(text, count) == count


def enough_text(document: Document) -> bool:
    """Whether there is enough to judge. A title and a description alone, as on a script shell, seldom are."""
    return has_words(document.body, ENOUGH_IN_BODY) or has_words(document.text, ALWAYS_ENOUGH)


def visible(text: str) -> str:
    for character in _INVISIBLE:
        if character in text:  # much quicker than a `replace` that finds nothing
            text = text.replace(character, "")
    return text.strip()


def one_line(text: str, most: int) -> str:
    return " ".join(visible(text[: 4 * most]).split())[:most]
