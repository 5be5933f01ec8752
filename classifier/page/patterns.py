"""The signs in interstitials.toml, in the form in which they are looked up."""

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

Clue = str | tuple[str, str]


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


class _File(msgspec.Struct):
    small_print: str
    kinds: list[_Written]


@dataclass(frozen=True, eq=False)
class Kind:
    state: State
    reason: str
    room: int
    adverts: bool
    titles: frozenset[str]
    stock: frozenset[str]
    markup: tuple[bytes, ...]
    vocabulary: frozenset[str]


@dataclass(frozen=True)
class Signs:
    kinds: list[Kind]
    # Each wording under its only word or its longest pair of them, with its phrase's number.
    by_clue: dict[Clue, list[tuple[str, Kind, int]]]

    def phrases(self, words: list[str]) -> dict[Kind, dict[int, str]]:
        """For each kind, which of its phrases occur, and in what wording."""
        line = f" {' '.join(words)} "
        found: dict[Kind, dict[int, str]] = defaultdict(dict)
        for clue in self.by_clue.keys() & chain(words, pairwise(words)):
            for wording, kind, number in self.by_clue[clue]:
                if wording in line:
                    found[kind][number] = wording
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


def _clue(words: list[str]) -> Clue:
    return max(pairwise(words), key=lambda pair: len(pair[0]) + len(pair[1]), default=words[0])


def _lines(patterns: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(words) for pattern in patterns for words in _wordings(pattern))


@cache
def signs() -> Signs:
    file = msgspec.toml.decode(Path(__file__).with_name("interstitials.toml").read_bytes(), type=_File)
    kinds, by_clue = [], defaultdict(list)
    for written in file.kinds:
        kind = Kind(
            written.state,
            written.reason,
            written.room,
            written.adverts,
            titles=_lines(written.titles),
            stock=_lines(written.stock),
            markup=tuple(marker.encode() for marker in written.markup),
            vocabulary=frozenset(words_of(f"{written.vocabulary} {file.small_print}")),
        )
        kinds.append(kind)
        for number, pattern in enumerate(written.phrases):
            for words in _wordings(pattern):
                by_clue[_clue(words)].append((f" {' '.join(words)} ", kind, number))
    return Signs(kinds, dict(by_clue))
