"""Rebuild classifier/model/data/characters.zst: what each character is to the tokeniser.

The table is shipped, and not asked of Python at run time, because Python's Unicode data changes between versions and
stored models must not. Format 1 was made with Unicode 14.0, which is Python 3.11's.
"""

import sys
import unicodedata

import numpy as np
import zstandard

from classifier.kernels.layout import DIGIT, IGNORED, LETTER, SPACE, STOP, TABLE_SIZE, UNSPACED
from classifier.model.tokens import CHARACTERS

UNICODE = "14.0.0"
UNSPACED_SCRIPTS = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "BOPOMOFO", "YI ",
    "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "COMBINING KATAKANA",
)  # fmt: skip
# Marks that a word may be written with or without: Hebrew and Arabic vowel points, the tatweel, variation selectors.
OPTIONAL = ("HEBREW POINT", "HEBREW ACCENT", "ARABIC TATWEEL", "VARIATION SELECTOR", "COMBINING ENCLOSING")
ARABIC_VOWELS = range(0x64B, 0x653)


def entry(kind: int, character: str, folded: str) -> int:
    if folded == character or len(folded) > 3:
        return kind
    return kind | sum(ord(part) << 4 + 20 * n for n, part in enumerate(folded))


def for_papers(character: str) -> int:
    """Lower case; anything but a letter, a digit, $ or # is white space. A letter's marks belong to it."""
    if character.isalnum() or character in "$#" or unicodedata.category(character) in ("Mn", "Mc"):
        return entry(LETTER, character, character.lower().replace("ς", "σ"))
    return STOP


def for_words(character: str) -> int:
    """Case, width, ligatures and the way an accent is encoded make no difference."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Zs" or character in "\t-‐‑'’":
        return SPACE
    if character == "\u200b":  # Thai and Khmer pages use it, or leave it out, between words
        return IGNORED
    if category == "Cf" or name.startswith(OPTIONAL) or ord(character) in ARABIC_VOWELS:
        return IGNORED
    if category == "Nd":
        return entry(DIGIT, character, str(unicodedata.digit(character)))
    if category[0] not in "LM":
        return STOP
    if name.startswith(UNSPACED_SCRIPTS):
        return entry(UNSPACED, character, unicodedata.normalize("NFKC", character)[0])
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return entry(LETTER, character, "i" if character in "İı" else folded)  # Turkish capitals are ambiguous


def main() -> None:
    if unicodedata.unidata_version != UNICODE:
        sys.exit(f"Run this with a Python that has Unicode {UNICODE}.")
    table = np.array([[rule(chr(code)) for code in range(TABLE_SIZE)] for rule in (for_words, for_papers)], "<u8")
    CHARACTERS.write_bytes(zstandard.compress(table.tobytes(), 19))


if __name__ == "__main__":
    main()
