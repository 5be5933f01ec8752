"""How much a page says."""

import re
from itertools import islice

from classifier.document import Document

ALWAYS_ENOUGH = 80  # words, wherever on the page they stand
ENOUGH_IN_BODY = 30
FULL_PAGE = 120  # more than a notice says
MOST_COUNTED = FULL_PAGE

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han are written without spaces.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(r"[^\W_][^\s,;|/]*")


def count_words(text: str, most: int) -> int:
    """The number of words, up to `most`. In a script without spaces, two characters count as one."""
    if len(list(islice(_WORD.finditer(text), most))) == most:
        return most
    spaced, characters = _UNSPACED.subn(" ", text)
    return min(most, len(_WORD.findall(spaced)) + characters // 2)


def enough_text(document: Document) -> bool:
    """Whether there is enough to judge. A title and a description alone, as on a script shell, seldom are."""
    return (
        count_words(document.body, ENOUGH_IN_BODY) >= ENOUGH_IN_BODY
        or count_words(document.text, ALWAYS_ENOUGH) >= ALWAYS_ENOUGH
    )
