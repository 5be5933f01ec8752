"""Text to features: 64-bit keys of words, word pairs and parts of URLs, by zone."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from classifier.document import Document, Zone
from classifier.kernels import kernel
from classifier.kernels.layout import (
    HEADING,
    KEYS_PER_CHARACTER,
    KINDS,
    LATER,
    LEAD,
    META,
    MINOR,
    NUMBER,
    OPENING,
    PAIR,
    SPELLING,
    STEM,
    STREAM_SIZE,
    TEXT,
    TITLE,
    URL_PART,
    WORD_PART,
)

CHARACTERS = Path(__file__).with_name("data") / "characters.zst"
BLOCK = 1 << 14  # characters scanned at once

Array = NDArray[Any]


class Reading(StrEnum):
    """Which features a model takes from a page. A model file names one, so none of them may change."""

    PAPERS = "papers"
    PHRASES = "phrases"
    ZONES = "zones"
    FORMS = "forms"  # those of ZONES, and more of how a page opens


class _Taken(NamedTuple):
    """The groups of features that are taken from all of a zone's words, and from its first 100, 40 and 10."""

    always: tuple[int, ...] = ()
    paired: tuple[int, ...] = ()
    lead: tuple[int, ...] = ()
    opening: tuple[int, ...] = ()


_GROUPS: dict[Reading, dict[Zone, _Taken]] = {
    Reading.PAPERS: dict.fromkeys((Zone.BODY, Zone.TITLE, Zone.META), _Taken((TEXT,))),
    Reading.PHRASES: dict.fromkeys((Zone.BODY, Zone.TITLE, Zone.META), _Taken((TEXT, PAIR))),
    Reading.ZONES: {
        Zone.BODY: _Taken((TEXT,), lead=(LEAD, STEM, PAIR)),
        Zone.TITLE: _Taken((TEXT, TITLE), lead=(STEM, PAIR)),
        Zone.META: _Taken((TEXT, META), lead=(STEM, PAIR)),
        Zone.HEADINGS: _Taken((HEADING,), lead=(STEM, PAIR)),
        Zone.URL: _Taken((URL_PART,)),
    },
    Reading.FORMS: {
        Zone.BODY: _Taken((TEXT, NUMBER), (PAIR,), (LEAD, STEM), (OPENING,)),
        Zone.TITLE: _Taken((TEXT, TITLE, NUMBER), (PAIR,), (STEM, WORD_PART), (OPENING,)),
        Zone.META: _Taken((TEXT, META, NUMBER), (PAIR,), (STEM, WORD_PART)),
        Zone.HEADINGS: _Taken((HEADING,), (PAIR,), (STEM,), (OPENING,)),
        Zone.URL: _Taken((URL_PART,), lead=(WORD_PART,)),
    },
}
_GROUP_OF_KIND = np.array([kind - LATER if kind >= OPENING + LATER else kind % MINOR for kind in range(KINDS)], "u1")


def _bits(groups: tuple[int, ...]) -> int:
    return sum(1 << group for group in groups)


@cache
def _tables() -> Array:
    return np.frombuffer(zstandard.decompress(CHARACTERS.read_bytes()), "<u8").reshape(2, -1)


def groups_of(keys: Array) -> Array:
    return _GROUP_OF_KIND.take((keys & np.uint64(KINDS - 1)).astype(np.uint8))


class Tokeniser:
    """Reads each zone's text in chunks, cut anywhere. Not for two threads at once."""

    def __init__(self, reading: Reading) -> None:
        self.keys = np.empty((BLOCK + 1) * KEYS_PER_CHARACTER, np.uint64)
        self.spans = np.empty((len(self.keys), 2), np.int32)
        self.streams = np.zeros((len(Zone), STREAM_SIZE), np.uint64)
        self.tails: dict[Zone, str] = {}  # the last characters of each zone whose last line has not ended
        table, scan = _tables()[int(reading is Reading.PAPERS)], kernel("tokens", "scan")
        self._scans = {
            zone: scan.bind(table, self.keys, self.spans, self.streams[zone], *map(_bits, groups))
            for zone, groups in _GROUPS[reading].items()
        }

    def read(self, text: str, zone: Zone) -> Iterator[tuple[bytes, int]]:
        """For each block, its UTF-32 text and how many of `keys` and `spans` are the features that ended in it."""
        scan = self._scans.get(zone)
        if scan is None:
            return
        for start in range(0, len(text), BLOCK):
            tail = self.tails.pop(zone, "")
            block = tail + text[start : start + BLOCK]
            if block[-1] != "\n":
                self.tails[zone] = block[-SPELLING:]
            encoded = block.encode("utf-32-le", "surrogatepass")
            yield encoded, scan(encoded, len(tail), len(block))

    def reset(self) -> None:
        self.streams.fill(0)
        self.tails.clear()

    def features(self, document: Document) -> Array:
        """The key of every feature of a document, repeats included."""
        self.reset()
        zones = ((text + "\n", zone) for text, zone in document.zones() if text)
        found = [self.keys[:count].copy() for text, zone in zones for _, count in self.read(text, zone)]
        return np.concatenate(found) if found else self.keys[:0]


def index(keys: Array, rows: Array, room: int = 0) -> Array:
    """A hash table from keys to rows, with space for `room` keys if that is more."""
    slots = np.zeros((1 << (2 * max(len(keys), room)).bit_length(), 2), np.uint64)
    kernel("tokens", "insert")(slots, len(slots) - 1, keys, rows, len(keys))
    return slots
