"""Each language's words, commonest first, with how often they occur."""

import re
from functools import cache
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import wordfreq

JUDGED = [
    "en", "de", "es", "fr", "it", "pt", "nl", "pl", "ru", "uk", "cs", "sk", "ro", "hu", "fi", "sv",
    "da", "no", "ca", "el", "tr", "id", "vi", "th", "zh", "ja", "ko", "ar", "fa", "he", "hi", "bn",
]  # fmt: skip
# These are only told apart from their neighbours, so that a page in one of them is not misread.
RECOGNISED = ["bg", "mk", "hr", "sl", "lt", "lv", "is", "fil", "ta", "ur"]
LANGUAGES = JUDGED + RECOGNISED
WORDS, RECOGNISED_WORDS = 100_000, 6_000
_WORDFREQ_CODES = {"no": "nb", "hr": "sh"}
_NOT_A_WORD = re.compile(r"[\d.,:_'’@#/&+]|[\u2190-\u2bff\U0001f000-\U0001ffff]")
_SYLLABLE_SHARE = 0.03  # a Vietnamese compound is taken to be this much of the use of its rarest syllable


def _packaged(package: str, path: str) -> list[str]:
    return Path(str(distribution(package).locate_file(path))).read_text("utf-8").splitlines()


def _thai() -> dict[str, float]:
    """wordfreq has no Thai. One list is of books and newspapers, the other of the web."""
    shares: dict[str, float] = {}
    for name in ("tnc_freq", "phupha_word_freqs"):
        rows = [line.split("\t") for line in _packaged("pythainlp", f"pythainlp/corpus/{name}.txt")]
        counts = {row[0]: int(row[1]) for row in rows if len(row) == 2 and re.fullmatch("[ก-๎]{2,}", row[0])}
        total = 2 * sum(counts.values())
        for word, count in counts.items():
            shares[word] = shares.get(word, 0) + count / total
    return shares


def _vietnamese(syllables: dict[str, float]) -> dict[str, float]:
    """wordfreq has single syllables, and most words have two."""
    words = (line.lower().split() for line in _packaged("pyvi", "pyvi/models/words.txt"))
    return syllables | {
        " ".join(parts): _SYLLABLE_SHARE * min(syllables[part] for part in parts)
        for parts in words
        if 1 < len(parts) < 4 and all(part in syllables for part in parts)
    }


@cache
def frequencies(language: str) -> dict[str, float]:
    if language == "th":
        shares = _thai()
    else:
        shares = wordfreq.get_frequency_dict.__wrapped__(_WORDFREQ_CODES.get(language, language))
    if language == "vi":
        shares = _vietnamese(shares)
    words = (word for word in sorted(shares, key=lambda word: -shares[word]) if not _NOT_A_WORD.search(word))
    size = WORDS if language in JUDGED else RECOGNISED_WORDS
    return {re.sub("σ$", "ς", word): shares[word] for word in islice(words, size)}
