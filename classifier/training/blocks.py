"""Pages as sparse vectors, a block at a time, and a temporary file to keep them in."""

import os
import weakref
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from classifier.kernels import kernel
from classifier.kernels.layout import GROUPS
from classifier.model.tokens import Array


class Block(NamedTuple):
    pages: Array  # their numbers in the corpus
    offsets: Array  # page n has the features offsets[n] to offsets[n + 1]
    rows: Array  # of the vocabulary
    values: Array

    def select(self, wanted: Array, renumbered: Array) -> "Block":
        """The pages that are true in `wanted`, with their rows renumbered. A negative number drops a feature."""
        chosen = np.flatnonzero(wanted[self.pages])
        room = 1 + int(np.diff(self.offsets)[chosen].sum())
        offsets, rows, values = np.zeros(len(chosen) + 1, np.int64), np.empty(room, np.int32), np.empty(room, "f4")
        size = kernel("sums", "select")(*self[1:], chosen, len(chosen), renumbered, offsets, rows, values)
        return Block(self.pages[chosen], offsets, rows[:size], values[:size])

    def normalised(self, idf: Array, groups: Array, padding: Array) -> "Block":
        values = np.empty_like(self.values)
        kernel("sums", "normalise")(*self[1:], len(self.pages), idf, groups, padding, np.zeros(GROUPS), values)
        return self._replace(values=values)

    def add_to(self, table: Array, shares: Array) -> None:
        """Add each page's vector to each label's column, by its share in that label."""
        kernel("sums", "accumulate")(*self[1:], len(self.pages), shares.astype(np.float32), table.shape[1], table)

    def times(self, table: Array, groups: Array) -> Array:
        """Each page's product with a table, for each group of features apart."""
        scores = np.zeros((len(self.pages), GROUPS, *table.shape[1:]), np.float32)
        kernel("sums", "project")(*self[1:], len(self.pages), groups, table, np.prod(table.shape[1:]), scores)
        return scores


class Spool:
    """A list of groups of arrays that stays on disk. Any number of threads may read it."""

    def __init__(self) -> None:
        self._file = TemporaryFile(prefix="bayescrawl-")  # noqa: SIM115
        self._entries: list[list[tuple[int, int, np.dtype, tuple[int, ...]]]] = []
        weakref.finalize(self, self._file.close)

    def append(self, arrays: Sequence[Array]) -> None:
        entry = []
        for array in arrays:
            entry.append((array.nbytes, self._file.tell(), array.dtype, array.shape))
            self._file.write(array.tobytes())
        self._file.flush()
        self._entries.append(entry)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, number: int) -> list[Array]:
        return [
            np.frombuffer(os.pread(self._file.fileno(), size, start), dtype).reshape(shape)
            for size, start, dtype, shape in self._entries[number]
        ]

    def __iter__(self) -> Iterator[list[Array]]:
        return map(self.__getitem__, range(len(self)))

    def blocks(self) -> Iterator[Block]:
        return map(Block._make, self)
