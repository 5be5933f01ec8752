"""The pages that interstitials.toml describes, in the form in which they are looked up."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise, product
from pathlib import Path

import msgspec

from classifier.page.words import UNSPACED
from classifier.state import State

ANY_DOMAIN = "example.com"
_TOKEN = re.compile(rf"((?:[a-z0-9-]{{1,63}}+\.){{1,4}}[a-z]{{2,24}}\b)|([^\W_{UNSPACED}]+|[{UNSPACED}])")
_CHOICE = re.compile(r"\{(.*?)\}")

Key = str | tuple[str, str]


class _Written(msgspec.Struct, forbid_unknown_fields=True):
    state: State
    reason: str
    room: int
    phrases: list[str]
    titles: list[str]
    vocabulary: str
    stock: tuple[str, ...] = ()
    markup: tuple[str, ...] = ()
    adverts: bool = False
    is_default: bool = False


class _File(msgspec.Struct):
    small_print: str
    interstitials: list[_Written]


@dataclass(frozen=True, eq=False)
class Interstitial:
    state: State
    reason: str
    room: int
    adverts: bool
    is_default: bool
    titles: frozenset[str]
    stock: frozenset[str]
    markup: tuple[bytes, ...]
    vocabulary: frozenset[str]


@dataclass(frozen=True)
class Catalogue:
    interstitials: list[Interstitial]
    # Each wording under its only word or its longest pair of them, with its phrase's number.
    by_key: dict[Key, list[tuple[str, Interstitial, int]]]
    title_words: frozenset[str]  # a title that gives an interstitial away has one of these

    def phrases(self, words: list[str]) -> dict[Interstitial, dict[int, str]]:
        """For each interstitial, which of its phrases occur, and in what wording."""
        line = f" {' '.join(words)} "
        found: dict[Interstitial, dict[int, str]] = defaultdict(dict)
        for key in self.by_key.keys() & chain(words, pairwise(words)):
            for wording, interstitial, number in self.by_key[key]:
                if wording in line:
                    found[interstitial][number] = wording
        return found


def words_of(text: str) -> list[str]:
    words = []
    for piece in text.lower().split():
        if piece.isascii() and piece.isalnum():
            words.append(piece)
        else:
            words += [word or ANY_DOMAIN for _, word in _TOKEN.findall(piece)]
    return words


def _wordings(pattern: str) -> list[list[str]]:
    """Every way of filling in the choices."""
    parts = [[words_of(choice) for choice in part.split("|")] for part in _CHOICE.split(pattern)]
    return [[word for words in chosen for word in words] for chosen in product(*parts)]


def _key(words: list[str]) -> Key:
    return max(pairwise(words), key=lambda pair: len(pair[0]) + len(pair[1]), default=words[0])


def _lines(patterns: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(words) for pattern in patterns for words in _wordings(pattern))


@cache
def catalogue() -> Catalogue:
    file = msgspec.toml.decode(Path(__file__).with_name("interstitials.toml").read_bytes(), type=_File)
    interstitials, by_key = [], defaultdict(list)
    for written in file.interstitials:
        interstitial = Interstitial(
            written.state,
            written.reason,
            written.room,
            written.adverts,
            written.is_default,
            titles=_lines(written.titles),
            stock=_lines(written.stock),
            markup=tuple(marker.encode() for marker in written.markup),
            vocabulary=frozenset(words_of(f"{written.vocabulary} {file.small_print}")),
        )
        interstitials.append(interstitial)
        for number, pattern in enumerate(written.phrases):
            for words in _wordings(pattern):
                by_key[_key(words)].append((f" {' '.join(words)} ", interstitial, number))
    titles = [title for one in interstitials for title in one.titles | one.stock]
    wordings = [wording for found in by_key.values() for wording, _, _ in found]
    return Catalogue(interstitials, dict(by_key), frozenset(max(line.split(), key=len) for line in titles + wordings))
