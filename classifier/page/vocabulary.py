"""The words in notices.toml, and which of them a text is made of."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from classifier.page.words import UNSPACED

_RUN_TOGETHER = f"{UNSPACED}\uac00-\ud7a3"  # Korean has spaces, but joins its endings to every word
_MARKS = "\u0900-\u0963"  # of Devanagari, which `\w` leaves out
_WORD = re.compile(rf"[{_RUN_TOGETHER}]+|(?:[^\W_{_RUN_TOGETHER}]|[{_MARKS}]|['-](?=[ti]\b|fi\b))+")
_IS_RUN_TOGETHER = re.compile(f"[{_RUN_TOGETHER}]")
_NO_WORD = re.compile(r"\S*[@/_=]\S*|[\w-]+(?:\.[\w-]+)+|[\u064b-\u0652\u0307]", re.ASCII)  # addresses, paths, marks
_HIRAGANA = re.compile("[\u3040-\u309f]")
_SHORTEST, _SHORT_ENDING, _ANY_ENDING = 4, 3, 6  # letters
_LONGEST = 20
_ALWAYS_KNOWN = "en"  # servers add English to a notice in any language
STATUS = re.compile(r"40[0134]|410|429|451|50[0234]")


class Cue(IntFlag):
    PLAIN = auto()
    FAILURE = auto()
    BLOCK = auto()
    NEGATION = auto()
    NEGATED = auto()
    AUTHORITY = auto()
    FILTER = auto()
    OWN = auto()
    APOLOGY = auto()
    DOMAIN = auto()
    SALE = auto()
    ADVERTS = auto()
    ROBOT = auto()
    STATUS = auto()  # an HTTP status, in any language


Meanings = dict[str, int]  # for each language that has a word, its cues


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    length: int  # in words
    known: float  # how many of its longer words belong to notices
    unknown: float
    cues: dict[str, int]  # by word


@cache
def _entries() -> dict[str, Meanings]:
    path = Path(__file__).with_name("notices.toml")
    entries: dict[str, Meanings] = defaultdict(lambda: defaultdict(int))
    for language, lists in msgspec.toml.decode(path.read_bytes(), type=dict[str, dict[str, str]]).items():
        for name, words in lists.items():
            for word in words.split():
                entries[word][language] |= Cue[name.upper()].value
    return dict(entries)


@cache
def _unspaced_entries() -> re.Pattern[str]:
    entries = sorted(filter(_IS_RUN_TOGETHER.match, _entries()), key=len, reverse=True)
    return re.compile(f"{'|'.join(entries)}|.")


@lru_cache(maxsize=4096)
def _meanings(word: str) -> Meanings:
    if word.isdecimal():
        return {_ALWAYS_KNOWN: Cue.STATUS.value} if STATUS.fullmatch(word) else {}
    shortest = max(_SHORTEST, min(_ANY_ENDING, len(word) - _SHORT_ENDING))
    entries, found = _entries(), dict[str, int]()
    for entry in (word, f"{word}.", *(word[:end] for end in range(shortest, min(len(word), _LONGEST)))):
        for language, cues in entries.get(entry, {}).items():
            found[language] = found.get(language, 0) | cues
    return found


def _words(text: str) -> list[tuple[str, float]]:
    """Each word, and how much it counts: short words and numbers are on every page."""
    words = []
    for word in _WORD.findall(_NO_WORD.sub(" ", text.lower().replace("’", "'"))):
        if word.isascii() or not _IS_RUN_TOGETHER.match(word):
            words.append((word, float(len(word) >= _SHORTEST and not any(map(str.isdigit, word)))))
        else:
            per_word = 5 if "\u0e00" <= word[0] <= "\u0eff" else 2
            parts = _unspaced_entries().findall(word)
            words += [(part, min(1, len(_HIRAGANA.sub("", part)) / per_word)) for part in parts]
    return words


def sentences_of(texts: list[str]) -> list[Sentence]:
    """The texts, read in English and in the one other language that knows most of their words."""
    worded = [_words(text) for text in texts]
    votes = Counter(language for words in worded for word, _ in words for language in _meanings(word))
    english = votes.pop(_ALWAYS_KNOWN, 0)
    language, count = votes.most_common(1)[0] if votes else ("", 0)
    language = language if 4 * count >= english else _ALWAYS_KNOWN
    return [_sentence(text, words, language) for text, words in zip(texts, worded, strict=True)]


def _sentence(text: str, words: list[tuple[str, float]], language: str) -> Sentence:
    entries, cues = _entries(), {}
    known = unknown = 0.0
    for number, (word, weight) in enumerate(words):
        found = _cues(_meanings(word), language)
        pair = f"{words[number - 1][0]}_{word}"
        if number and pair in entries and (joined := _cues(entries[pair], language)):
            cues[pair], found = joined, found or Cue.PLAIN.value
        if found > Cue.PLAIN.value:
            cues[word] = found
        known, unknown = (known + weight, unknown) if found else (known, unknown + weight)
    length = len(words) if text.isascii() else max(len(text.split()), round(known + unknown))
    return Sentence(text, length, known, unknown, cues)


def _cues(meanings: Meanings, language: str) -> int:
    return meanings.get(language, 0) | meanings.get(_ALWAYS_KNOWN, 0)
