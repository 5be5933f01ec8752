"""The words in notices.toml, and which of them a text is made of."""

import re
from collections import Counter, defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from classifier.page.words import UNSPACED

_RUN_TOGETHER = f"{UNSPACED}\uac00-\ud7a3"  # Korean has spaces, but joins its endings to every word
_MARKS = "\u0900-\u0963"  # of Devanagari, which `\w` leaves out
_WORD = re.compile(rf"[{_RUN_TOGETHER}]+|(?:[^\W_{_RUN_TOGETHER}]++|[{_MARKS}]|'(?=t\b))+")
_IS_RUN_TOGETHER = re.compile(f"[{_RUN_TOGETHER}]")
_ADDRESS = re.compile(r"[@/_=]\w|\w\.\w", re.ASCII)
_DROPPED = {ord("’"): "'", 0x307: None} | dict.fromkeys(range(0x64B, 0x653))  # the dot of "İ", and Arabic vowels
_HIRAGANA = re.compile("[\u3040-\u309f]")
_SHORTEST, _SHORT_ENDING, _ANY_ENDING = 4, 3, 6  # letters
_LONGEST, _LONGEST_PIECE = 20, 400
_ALWAYS_KNOWN = "en"  # servers add English to a notice in any language
_OTHER_UNKNOWN = 0.6  # what an unknown word counts in the other languages, whose lists are shorter
STATUS_CODE = re.compile(r"40[0134]|410|429|451|50[0234]")


# What a word may be a cue of: a bit for each list of the file, and one for an HTTP status in any language.
_LISTS = ("plain", "failure", "block", "negation", "negated", "authority", "filter", "own", "apology", "domain", "sale",
          "site", "lapse", "adverts", "robot")  # fmt: skip
PLAIN, FAILURE, BLOCK, NEGATION, NEGATED, AUTHORITY, FILTER, OWN, APOLOGY = (1 << number for number in range(9))
DOMAIN, SALE, SITE, LAPSE, ADVERTS, ROBOT, STATUS = (1 << number for number in range(9, 16))

Meanings = dict[str, int]  # for each language that has a word, its cues


class Sentence(NamedTuple):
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
                entries[word][language] |= 1 << _LISTS.index(name)
    return dict(entries)


@cache
def _beginnings() -> frozenset[str]:
    """Of all entries, and the first words of the pairs. Most of a page's words are none of these."""
    return frozenset(part for entry in _entries() for part in (entry.rstrip(".")[:_SHORTEST], entry.partition("_")[0]))


@cache
def _unspaced_entries() -> re.Pattern[str]:
    entries = sorted(filter(_IS_RUN_TOGETHER.match, _entries()), key=len, reverse=True)
    return re.compile(f"{'|'.join(entries)}|.")


class _Word(NamedTuple):
    text: str
    weight: float  # short words and numbers are on every page
    meanings: Meanings


def _meanings(word: str) -> Meanings:
    if word.isdecimal():
        return {_ALWAYS_KNOWN: STATUS} if STATUS_CODE.fullmatch(word) else {}
    if word[:_SHORTEST] not in _beginnings():
        return {}
    shortest = max(_SHORTEST, min(_ANY_ENDING, len(word) - _SHORT_ENDING))
    stems = [word, f"{word}.", *[word[:end] for end in range(shortest, min(len(word), _LONGEST))]]
    found: Meanings = {}
    for meanings in filter(None, map(_entries().get, stems)):
        for language, cues in meanings.items():
            found[language] = found.get(language, 0) | cues
    return found


@lru_cache(maxsize=16_384)
def _words(piece: str) -> list[_Word]:
    """The words in what stands between two spaces."""
    if piece.isascii() and piece.isalpha():
        return [_Word(piece, len(piece) >= _SHORTEST, _meanings(piece))]
    words = []
    for word in _WORD.findall(piece.translate(_DROPPED)) if not (piece.isascii() and _ADDRESS.search(piece)) else ():
        if _IS_RUN_TOGETHER.match(word):
            per_word = 5 if "\u0e00" <= word[0] <= "\u0eff" else 2  # characters: Thai spells its words out
            parts = _unspaced_entries().findall(word)
            words += [_Word(part, min(1, len(_HIRAGANA.sub("", part)) / per_word), _meanings(part)) for part in parts]
        else:
            words.append(_Word(word, len(word) >= _SHORTEST and not any(map(str.isdigit, word)), _meanings(word)))
    return words


def sentences_of(texts: list[str]) -> list[Sentence]:
    """The texts, read in English and in the one other language that knows most of their words."""
    worded = [[word for piece in text.lower().split() for word in _words(piece[:_LONGEST_PIECE])] for text in texts]
    meanings = [word.meanings for words in worded for word in words if word.meanings]
    votes = Counter([language for known_in in meanings if _ALWAYS_KNOWN not in known_in for language in known_in])
    language, count = votes.most_common(1)[0] if votes else ("", 0)
    language = language if 3 * count >= len(meanings) > 0 else _ALWAYS_KNOWN
    return [_sentence(text, words, language) for text, words in zip(texts, worded, strict=True)]


def _sentence(text: str, words: list[_Word], language: str) -> Sentence:
    entries, beginnings, cues, previous = _entries(), _beginnings(), {}, ""
    known = unknown = 0.0
    for word, weight, meanings in words:
        found = meanings.get(language, 0) | meanings.get(_ALWAYS_KNOWN, 0) if meanings else 0
        if previous in beginnings and (pair := entries.get(f"{previous}_{word}")):
            cues[f"{previous}_{word}"] = joined = pair.get(language, 0) | pair.get(_ALWAYS_KNOWN, 0)
            found |= joined and PLAIN
        if found > PLAIN:
            cues[word] = found
        known, unknown, previous = known + weight * (found > 0), unknown + weight * (not found), word
    length = len(words) if text.isascii() else max(len(text.split()), round(known + unknown))
    return Sentence(text, length, known, unknown * (1 if language == _ALWAYS_KNOWN else _OTHER_UNKNOWN), cues)
