"""What `train --base` puts on top of a dictionary model: labels from pages or from words, and reviewed pages.

None of it changes how the base reads a page, so the other labels keep their scores.
"""

from math import log1p, sqrt
from typing import NamedTuple

import numpy as np

from classifier.kernels import entries as e
from classifier.model.dictionary import Dictionary, TermCounter, field, fill_their_buckets
from classifier.model.tokens import Array

EXTENDING = ("page_labels", "term_entries", "review_rows")  # a model has any of these arrays only if it is extended
SUREST = 8.0  # log odds; a reviewed page has to overcome no more than this
UNLIKE = 0.3  # the cosine up to which a reviewed page says nothing of another
# The log odds of a label from words: a base, and weights for the terms for it and against it and for the page's length.
_BASE, _FOR, _AGAINST, _LENGTH = -5.5, 4.5, -3.0, -2.0


class Profile(NamedTuple):
    """A page, as the base model sees it."""

    rows: Array
    values: Array  # for each of the rows; their squares sum to just under one
    length: float
    topics: Array  # the topics' probabilities, and then the direction of their weights


def summary(profile: Profile, meanings: Array) -> Array:
    """A few numbers that say what a page is about, in any language."""
    meaning = profile.values.astype(np.float32) @ meanings[profile.rows]
    return np.append(meaning / (np.linalg.norm(meaning) + 1e-9), profile.topics)


def likeness(cosines: Array) -> Array:
    return np.asarray(np.maximum(cosines - UNLIKE, 0) / (1 - UNLIKE))


class Extension:
    """Not for two threads at once."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays
        self._page = np.zeros(len(arrays["weights"]))
        self.counter: TermCounter | None = None
        if "term_entries" in arrays:
            tables = arrays["term_entries"], arrays["term_buckets"], np.zeros_like(arrays["affixes"])
            self.counter = TermCounter(Dictionary(arrays["characters"], *tables))

    def by_pages(self, profile: Profile) -> dict[int, float]:
        """The log odds of each label that was learnt from pages."""
        arrays = self._arrays
        if "page_labels" not in arrays:
            return {}
        log_odds = summary(profile, arrays["meanings"]) @ arrays["summary_weights"] + arrays["page_bias"]
        log_odds += profile.values @ arrays["row_weights"][profile.rows]
        return dict(zip(arrays["page_labels"].tolist(), log_odds.tolist(), strict=True))

    def by_words(self, profile: Profile) -> dict[int, float]:
        """The same for each label that was given as words."""
        if not self.counter:
            return {}
        terms = self.term_weights()
        sums = zip(np.maximum(terms, 0).sum(axis=0).tolist(), np.maximum(-terms, 0).sum(axis=0).tolist(), strict=True)
        offset = _BASE + _LENGTH * np.log(profile.length)
        return {
            label: offset + _FOR * log1p(told) + _AGAINST * log1p(against / sqrt(profile.length))
            for label, (told, against) in zip(self._arrays["term_labels"].tolist(), sums, strict=True)
        }

    def term_weights(self) -> Array:
        """What each of the user's terms on the page does for each label that was given as words."""
        assert self.counter
        terms = self.counter.terms[: self.counter.size]
        rows = field(self._arrays["term_entries"][terms[:, e.ENTRY]], e.ROW, e.EXTENDS)
        weights = self._arrays["term_weights"].take(rows, axis=0, mode="clip")
        return np.asarray(np.sqrt(np.maximum(terms[:, e.COUNT, None], 0)) * weights)

    def corrections(self, profile: Profile) -> dict[int, float]:
        """What the reviewed pages that are like this one add to labels' log odds."""
        arrays = self._arrays
        if "review_rows" not in arrays:
            return {}
        self._page.fill(0)
        self._page[profile.rows] = profile.values
        shifts = likeness((self._page[arrays["review_rows"]] * arrays["review_values"]).sum(axis=1))
        totals = np.bincount(arrays["review_labels"], shifts * arrays["review_weights"])
        return {label: totals.item(label) for label in np.flatnonzero(totals).tolist()}


def is_sound(arrays: dict[str, Array], labels: int) -> bool:
    """Whether the arrays that extend a model fit it and each other."""
    rows, forms = len(arrays["weights"]), dict[str, tuple[object, ...]]()
    if "page_labels" in arrays:
        taught, size = len(arrays["page_labels"]), arrays["meanings"].shape[-1]
        forms |= {"meanings": ("i1", rows, size), "page_labels": ("u2", taught), "page_bias": ("f8", taught)}
        forms |= {
            "summary_weights": ("f8", size + 2 * len(arrays["bias"]), taught),
            "row_weights": ("f2", rows, taught),
        }
    if "term_entries" in arrays:
        if not fill_their_buckets(arrays["term_entries"], arrays["term_buckets"]):
            return False
        taught = len(arrays["term_labels"])
        forms |= {"term_labels": ("u2", taught), "term_weights": ("f4", max(1, len(arrays["term_weights"])), taught)}
    if "review_rows" in arrays:
        pages, size = arrays["review_rows"].shape
        forms |= {"review_rows": ("u2", pages, size), "review_values": ("f2", pages, size)}
        forms |= {"review_labels": ("u2", pages), "review_weights": ("f8", pages)}
    limits = {"page_labels": labels, "term_labels": labels, "review_labels": labels, "review_rows": rows}
    return all((arrays[name].dtype, *arrays[name].shape) == form for name, form in forms.items()) and all(
        (arrays[name] < limit).all() for name, limit in limits.items() if name in forms
    )
