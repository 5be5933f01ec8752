"""Passes over a block of pages, for training. Page n's features are rows[offsets[n]:offsets[n + 1]]."""

from math import sqrt

from classifier.kernels.compiler import F32, F64, I32, I64, U8
from classifier.kernels.layout import GROUPS
from classifier.kernels.weigh import damped


def select(
    offsets: I64, rows: I32, counts: F32, pages: I64, size: int, renumbered: I32,
    new_offsets: I64, new_rows: I32, new_counts: F32,
) -> int:  # fmt: skip
    """Copy some pages, with new numbers for their rows and without those whose new number is negative."""
    kept = 0
    for n in range(size):
        for at in range(offsets[pages[n]], offsets[pages[n] + 1]):
            new_rows[kept], new_counts[kept] = renumbered[rows[at]], counts[at]
            kept += renumbered[rows[at]] >= 0
        new_offsets[n + 1] = kept
    return kept


def normalise(
    offsets: I64, rows: I32, counts: F32, size: int, idf: F32, groups: U8, padding: F64, lengths: F64, values: F32
) -> int:
    """The same vectors as `weigh` makes of a page."""
    for page in range(size):
        for group in range(GROUPS):
            lengths[group] = padding[group]
        for at in range(offsets[page], offsets[page + 1]):
            values[at] = damped(counts[at]) * idf[rows[at]]
            lengths[groups[rows[at]]] += values[at] * values[at]
        for group in range(GROUPS):
            lengths[group] = 1 / sqrt(lengths[group])
        for at in range(offsets[page], offsets[page + 1]):
            values[at] *= lengths[groups[rows[at]]]
    return size


def accumulate(offsets: I64, rows: I32, values: F32, size: int, shares: F32, labels: int, table: F32) -> int:
    """table[row, label] += value * shares[page, label]"""
    for page in range(size):
        for label in range(labels):
            share = shares[page * labels + label]
            if share > 0:
                for at in range(offsets[page], offsets[page + 1]):
                    table[rows[at] * labels + label] += share * values[at]
    return size


def project(offsets: I64, rows: I32, values: F32, size: int, groups: U8, table: F32, width: int, scores: F32) -> int:
    """scores[page, group] += value * table[row]"""
    for page in range(size):
        for at in range(offsets[page], offsets[page + 1]):
            value, source, target = values[at], rows[at] * width, (page * GROUPS + groups[rows[at]]) * width
            for column in range(width):
                scores[target + column] += value * table[source + column]
    return size


KERNELS = (select, normalise, accumulate, project)
