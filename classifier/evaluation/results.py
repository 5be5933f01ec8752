"""What an evaluation finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from classifier.classify import Classified
from classifier.evaluation.pages import kept
from classifier.model.tokens import Array
from classifier.training.blocks import Spool
from classifier.training.metrics import Figures


class Mistake(NamedTuple):
    confidence: float
    source: str
    labels: tuple[str, ...]
    guess: str
    evidence: list[str]
    url: str  # or a harvest's name for the site; empty if the corpus gives none
    title: str


class Prediction(Classified, frozen=True, kw_only=True, gc=False):
    given_label: str


class Predictions:
    """The tested pages' rows, in the corpus's order. They wait on disk."""

    def __init__(self, spool: Spool, pages: Sequence[int]) -> None:
        self._spool, self._order = spool, np.argsort(pages).tolist()

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[Prediction]:
        return (kept(self._spool, number) for number in self._order)


class Curve(NamedTuple):
    """Each label against the rest, as in Monson's paper. The arrays are by step and label."""

    steps: Sequence[float]
    accuracy: Array
    false_positives: Array  # as a share of the pages that lack the label
    false_negatives: Array  # as a share of those that have it

    @classmethod
    def of(cls, steps: Sequence[float], given: Iterator[Array], truth: Array) -> "Curve":
        """`given` has, for each step, whether each page gets each label."""
        wrong, missed = np.array([[(said & ~truth).sum(0), (~said & truth).sum(0)] for said in given]).swapaxes(0, 1)
        having, lacking = np.maximum(1, [truth.sum(axis=0), (~truth).sum(axis=0)])
        return cls(steps, 1 - (wrong + missed) / len(truth), wrong / lacking, missed / having)


class Outcome(NamedTuple):
    """Of one threshold for all labels."""

    threshold: float
    labelled: float  # a share of the pages
    right: float | None  # a share of those


@dataclass(frozen=True)
class Evaluation:
    title: str
    figures: Figures
    warnings: list[str]
    mistakes: list[Mistake]  # the most confident first, and so the likeliest to be wrong labels
    predictions: Predictions  # empty unless asked for
    outcomes: list[Outcome]
    strongest: dict[str, list[str]]  # the words that were most often evidence for a right answer
    reliability: list[tuple[float, float, float]]
    test_confidence: Array  # by label; own pages and others; bar
    training_confidence: Array  # likewise; all zero for a model that was not trained on pages
    word_confidence: Array  # by label and bar
    by_k: Curve | None
    by_threshold: Curve

    def to_dict(self) -> dict[str, Any]:
        """The figures, as plain values for JSON."""
        return {
            "title": self.title,
            **msgspec.to_builtins(self.figures),
            "by_threshold": [one._asdict() for one in self.outcomes],
            "mistakes": [one._asdict() for one in self.mistakes],
            "warnings": self.warnings,
        }
