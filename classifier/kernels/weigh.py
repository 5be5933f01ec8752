"""Counts to probabilities and clues, for the calibrated linear models."""

from math import exp, inf, log, sqrt

from classifier.kernels.compiler import F32, F64, I32, I64, U8, U32, inlined
from classifier.kernels.layout import CLUES, GROUPS, SPELLING, TEXT, URL_PART, WORD_PART


@inlined
def damped(count: int) -> float:
    return 1.0 + log(count) if count > 1 else float(count)


@inlined
def softmax(scores: F64, labels: int) -> int:
    """Turn scores into probabilities, and return the best label."""
    best, total = 0, 0.0
    for label in range(labels):
        best = label if scores[label] > scores[best] else best
    top = scores[best]
    for label in range(labels):
        scores[label] = exp(scores[label] - top)
        total += scores[label]
    for label in range(labels):
        scores[label] /= total
    return best


@inlined
def open_gates(scores: F64, gates: U8, labels: int) -> None:
    """A gate's score is its log odds against all ordinary labels together, however well one of those fits.

    It must also pass a second test, whose column `gates` names: the odds against it are the sum of both.
    """
    top, total = -inf, 0.0
    for label in range(labels):
        top = top if gates[label] else max(top, scores[label])
    for label in range(labels):
        total += 0.0 if gates[label] else exp(scores[label] - top)
    for label in range(labels):
        if gates[label]:
            first, second = scores[label], scores[gates[label]]
            scores[label] = top + log(total) + min(first, second) - log(1 + exp(-abs(first - second)))


@inlined
def rank(clues: I32, strengths: F64, place: int, strength: float) -> None:
    """Put a feature among the strongest, if it belongs there."""
    at = CLUES
    while at and strength > strengths[at - 1]:
        clues[at], strengths[at] = clues[at - 1], strengths[at - 1]
        at -= 1
    clues[at], strengths[at] = place, strength


def weigh(
    weights: F32, idf: F32, groups: U8, familiarity: F32, bias: F64, gates: U8, shape: F64, labels: int, width: int,
    rows: I32, counts: I64, values: F64, scratch: F64, scores: F64, clues: I32, size: int,
) -> int:  # fmt: skip
    """Write the probabilities to `scores`, followed by the number of familiar words. Returns the number of clues.

    Each group of features is a vector of damped counts times idf, scaled to unit length. `shape` has a padding for
    each group's squared length, which keeps a few words from counting as a whole page, and then the power of the
    number of distinct words that multiplies all scores.
    """
    familiar, distinct = 0.0, 1
    for group in range(GROUPS):
        scratch[group] = shape[group] + 1e-12
    for place in range(size):
        row = rows[place]
        values[place] = damped(counts[place]) * idf[row]
        scratch[groups[row]] += values[place] * values[place]
        familiar += counts[place] * familiarity[row]
        distinct += groups[row] == TEXT and values[place] > 0
    for group in range(GROUPS):
        scratch[group] = exp(shape[GROUPS] * log(distinct)) / sqrt(scratch[group])
    for column in range(width):
        scores[column] = bias[column]
    for place in range(size):
        value = values[place] = values[place] * scratch[groups[rows[place]]]
        first = rows[place] * width
        if value:
            for column in range(width):
                scores[column] += value * weights[first + column]
    open_gates(scores, gates, labels)
    best = softmax(scores, labels)
    scores[width] = familiar

    # A row's weights are relative to its mean, so one weight says how far a feature favours its label over the others.
    for at in range(CLUES):
        scratch[at] = 0.0
    part, part_strength = 0, 0.0
    for place in range(size):
        strength = values[place] * weights[rows[place] * width + best]
        if groups[rows[place]] != URL_PART:
            rank(clues, scratch, place, 0.0 if groups[rows[place]] == WORD_PART else strength)
        elif strength > part_strength:  # parts of a URL overlap, so one stands for all
            part, part_strength = place, strength
    rank(clues, scratch, part, part_strength)
    found = 0
    while found < CLUES and scratch[found] > 0:
        found += 1
    return found


def spell(spellings: U32, rows: I32, groups: U8, clues: I32, text: U32, found: int) -> int:
    """Write the clues' text, each after a line end, and return its length. A tab marks a part of a URL."""
    size = 0
    for n in range(found):
        text[size], text[size + 1] = 10, 9
        size += 1 + (groups[rows[clues[n]]] == URL_PART)
        start = clues[n] * (SPELLING + 1)
        for at in range(start + 1, start + 1 + spellings[start]):
            if spellings[at] > 32 or text[size - 1] > 32:
                text[size] = max(spellings[at], 32)
                size += 1
    return size


KERNELS = (weigh, spell)
