"""A corpus, parsed once and reduced to counts: the vocabulary stays in memory, the pages' counts go to disk."""

import threading
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from classifier.corpus.read import document_of
from classifier.corpus.splits import Groups, Identity, identity_of
from classifier.document import Example, plain_label
from classifier.errors import UserError
from classifier.kernels import kernel
from classifier.kernels.layout import KINDS, TEXT
from classifier.model.scope import Survey
from classifier.model.tokens import Array, Reading, Tokeniser, index
from classifier.parallel import in_order
from classifier.training.blocks import Block, Spool

BLOCK_FEATURES = 1 << 19
KEYS_AT_ONCE = 1 << 15
MOST_LABELS = 500


def labels_of(example: Example) -> tuple[str, ...]:
    """In one spelling. Numbers serve as labels, but not None, or NaN, which is how pandas spells an empty cell."""
    labels = [plain_label(str(label)) if label is not None and label == label else "" for label in example.labels]
    if not labels or not all(labels):
        raise UserError(f"{example.source or 'An example'} has an empty label.")
    return tuple(dict.fromkeys(labels))


class _Counted(NamedTuple):
    labels: tuple[str, ...]
    identity: Identity
    words: int
    language: str | None
    topics: bytes
    keys: bytes  # bytes cross between processes much faster than arrays do
    counts: bytes


class Targets:
    """The labels of each page. Pages share the few sets of labels that occur."""

    def __init__(self, sets: list[tuple[str, ...]], set_of: Array) -> None:
        self.labels = sorted({label for own in sets for label in own})
        if len(self.labels) > MOST_LABELS:
            raise UserError(f"The corpus has {len(self.labels):,} labels, and a model can have {MOST_LABELS}.")
        self._set_of = set_of
        self._table = np.array([[label in own for label in self.labels] for own in sets], bool)

    def of(self, pages: Array) -> Array:
        """For each page and label, whether it has that label."""
        return np.asarray(self._table[self._set_of[pages]])

    def shares(self, pages: Array) -> Array:
        """A page with several labels is divided between them."""
        own = self.of(pages)
        return np.asarray(own / own.sum(axis=1, keepdims=True))

    @property
    def first(self) -> Array:
        return np.asarray(self._table.argmax(axis=1)[self._set_of])

    @property
    def sizes(self) -> Array:
        return np.asarray(np.bincount(self._set_of, minlength=len(self._table)) @ self._table)

    def require_several(self) -> None:
        if not self.labels:
            raise UserError("The corpus has no examples.")
        if len(self.labels) == 1:
            raise UserError(f"The corpus has only one label, '{self.labels[0]}': training needs at least two.")


class Counts:
    """What is added in parts, or on any number of cores, comes out the same as if it had been added at once."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.size = 0  # of the vocabulary, whose rows are in order of first appearance
        self._keys = np.zeros(0, np.uint64)
        self._slots = np.zeros((0, 2), np.uint64)
        self._spool = Spool()
        self._sets: dict[tuple[str, ...], int] = {}
        self.identities: list[Identity] = []
        self._words, self._set_of = array("q"), array("q")
        self.languages: list[str | None] = []
        self._topics = bytearray()
        self._local = threading.local()

    def __len__(self) -> int:
        return len(self.identities)

    @property
    def keys(self) -> Array:
        return self._keys[: self.size]

    @property
    def words(self) -> Array:
        return np.array(self._words)

    @property
    def topics(self) -> Array:
        """By page and topic of the built-in model."""
        return np.frombuffer(bytes(self._topics), np.float16).reshape(len(self), -1).astype(np.float32)

    def targets(self) -> Targets:
        return Targets(list(self._sets), np.array(self._set_of))

    def groups(self) -> Groups:
        targets = self.targets()
        targets.require_several()
        return Groups(self.identities, targets.first.tolist())

    def blocks(self) -> Iterator[Block]:
        return self._spool.blocks()

    def add(self, examples: Iterable[Example], workers: int | None = None) -> None:
        waiting: list[_Counted] = []
        features = 0
        for page in in_order(self._count, examples, workers):
            waiting.append(page)
            features += len(page.keys) // 8 + 1
            if features >= BLOCK_FEATURES:
                self._store(waiting)
                waiting, features = [], 0
        if waiting:
            self._store(waiting)

    def _count(self, example: Example) -> _Counted:
        if not hasattr(self._local, "tokeniser"):
            self._local.tokeniser, self._local.survey = Tokeniser(self.reading), Survey()
        labels, document = labels_of(example), document_of(example)
        features = self._local.tokeniser.features(document)
        words = int(np.count_nonzero(features & np.uint64(KINDS - 1) == TEXT))
        keys, counts = np.unique(features, return_counts=True)
        topics = np.array(self._local.survey.topics(document.zones()), np.float16)
        arrays = (topics.tobytes(), keys.tobytes(), counts.astype(np.float32).tobytes())
        return _Counted(labels, identity_of(document), words, self._local.survey.language, *arrays)

    def _store(self, pages: list[_Counted]) -> None:
        rows = self._number(np.frombuffer(b"".join(page.keys for page in pages), np.uint64))
        offsets = np.cumsum([0, *(len(page.keys) // 8 for page in pages)])
        counts = np.frombuffer(b"".join(page.counts for page in pages), np.float32)
        self._spool.append(Block(np.arange(len(self), len(self) + len(pages)), offsets, rows, counts))
        for page in pages:
            self.identities.append(page.identity)
            self.languages.append(page.language)
            self._topics += page.topics
            self._words.append(page.words)
            self._set_of.append(self._sets.setdefault(page.labels, len(self._sets)))

    def _number(self, keys: Array) -> Array:
        """Each key's row. Keys go in by slices, or the table would need room for all of them to be new."""
        rows, number = np.empty(len(keys), np.int32), kernel("tokens", "number")
        for start in range(0, len(keys), KEYS_AT_ONCE):
            if self.size + KEYS_AT_ONCE >= len(self._keys):
                self._slots = index(self.keys, np.arange(self.size, dtype=np.int32), 2 * (self.size + KEYS_AT_ONCE))
                self._keys = np.resize(self.keys, len(self._slots) // 2)
            part, mask = keys[start : start + KEYS_AT_ONCE], len(self._slots) - 1
            self.size = number(self._slots, mask, self._keys, self.size, part, rows[start:], len(part))
        return rows
