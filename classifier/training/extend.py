"""Add labels to the built-in model, from pages or from words, and teach it what people have reviewed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import NamedTuple

import numpy as np
from msgspec import structs

from classifier.corpus.read import document_of
from classifier.corpus.splits import host_of
from classifier.document import Example
from classifier.domains import registered_domain
from classifier.errors import UserError
from classifier.kernels.entries import ROWS
from classifier.model.extension import SUREST, Profile, likeness
from classifier.model.multilingual import DictionaryScorer, log_odds
from classifier.model.tokens import Array
from classifier.model.weights import DICTIONARY, Model
from classifier.training.background import Head, background
from classifier.training.counts import labels_of
from classifier.training.words import Words, term_arrays, word_lists

DENIAL = "not:"  # `not:gambling` says only that a page lacks that label
OTHER = "other"
MOST_PAGES = 2000  # of each kind; a few dozen are enough
_FOLDS = 10
# A label's threshold, in standard deviations of ordinary pages: a base, plus a share of its own held-out pages' mean.
_BASE, _SHARE, _LOWEST = 1.65, 0.6, 3.0
_STEEPNESS = 2.0  # log odds for each standard deviation
_MARGIN, _REVIEW_ROWS, _ROUNDS = 2.5, 160, 20


class _Page(NamedTuple):
    profile: Profile
    labels: tuple[str, ...]
    site: str
    example: Example


def extended(
    base: Model | str | PathLike[str], examples: Iterable[Example], words: Words, threshold: float | None
) -> Model:
    """A page labelled `other` lacks every added label. docs/training.md says how each kind of input is used."""
    base = base if isinstance(base, Model) else Model.load(base)
    if base.method != DICTIONARY or not background().fits(base):
        raise UserError("Only this version's built-in model, or one made from it, can be a base: use --base builtin.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError("A threshold is a number from 0 to 1.")
    lists, (pages, unread) = word_lists(words), _read(examples, base)
    if not pages and not lists:
        why = f": the base cannot read any of the {unread:,} pages" if unread else ""
        raise UserError(f"There is nothing to learn from{why}. Give pages, words, or a run with reviewed sites.")
    given = sorted({label for page in pages for label in page.labels if not label.startswith(DENIAL)} - {OTHER})
    new = [label for label in dict.fromkeys([*given, *lists]) if label not in base.labels]
    labels, added = [*base.labels, *new], (*base.card.added, *new)

    arrays, lists, found = dict(base.arrays), base.about.get("words", {}) | lists, {}
    if lists:
        arrays |= term_arrays(lists, labels, base)
    for label in (label for label in given if label in new):
        head, found[label] = _head([page for page in pages if label in page.labels])
        arrays |= {"meanings": background().meanings} | _appended(arrays, _head_arrays(head, labels.index(label)))
    bars = [*base.card.thresholds, *[0.5 if threshold is None else threshold] * len(new)]
    card = structs.replace(base.card, labels=tuple(labels), added=added, thresholds=tuple(bars))
    reviews, corrected = _reviews(replace(base, card=card, arrays=arrays), pages)
    about = {
        "base": base.about.get("base", base.card.id),
        "pages": len(pages),
        "unread_pages": unread,
        "corrected_pages": corrected,
        "words": lists,
        "learnt": found,
        "held_out": None,
    }
    model = replace(base, card=card, arrays=arrays | _appended(arrays, reviews), about=base.about | about)
    return model.with_thresholds(bars, "extended")


def _read(examples: Iterable[Example], base: Model) -> tuple[list[_Page], int]:
    scorer, pages, unread, seen = DictionaryScorer(base), [], 0, dict[tuple[str, ...], int]()
    for example in examples:
        labels = labels_of(example)
        if seen.get(labels, 0) == MOST_PAGES:
            continue
        document = document_of(example)
        profile = scorer.read(document)
        if profile is None:
            unread += 1
            continue
        seen[labels] = seen.get(labels, 0) + 1
        site = registered_domain(host) if (host := host_of(example.url or document.url)) else document.text[:200]
        pages.append(_Page(profile, labels, site, structs.replace(example, content=document)))
    return pages, unread


def _head(pages: Sequence[_Page]) -> tuple[Head, dict[str, int]]:
    """A label's log odds, and how many of its pages pass when their site is left out."""
    ordinary, sites = background(), list(dict.fromkeys(page.site for page in pages))
    head, scores = ordinary.head([page.profile for page in pages]), []
    for fold in range(min(_FOLDS, len(sites)) if len(sites) > 1 else 0):
        left_out = set(sites[fold::_FOLDS])
        own = ordinary.head([page.profile for page in pages if page.site not in left_out])
        scores += [own.score(page.profile, ordinary.meanings) for page in pages if page.site in left_out]
    typical = scores or [head.score(page.profile, ordinary.meanings) for page in pages]
    bar = max(_BASE + _SHARE * float(np.mean(typical)), _LOWEST)
    figures = {"pages": len(pages), "sites": len(sites), "found": sum(score >= bar for score in scores)}
    return Head(
        _STEEPNESS * head.summary_weights, _STEEPNESS * head.row_weights, _STEEPNESS * (head.bias - bar)
    ), figures


def _head_arrays(head: Head, label: int) -> dict[str, Array]:
    return {
        "page_labels": np.array([label], np.uint16),
        "page_bias": np.array([head.bias]),
        "summary_weights": head.summary_weights[:, None],
        "row_weights": head.row_weights[:, None].astype(np.float16),
    }


def _appended(arrays: dict[str, Array], more: dict[str, Array]) -> dict[str, Array]:
    """A label is a column, and a reviewed page a row."""
    return {
        name: np.concatenate([arrays[name], array], 0 if name.startswith("review") else -1) if name in arrays else array
        for name, array in more.items()
    }


def _reviews(model: Model, pages: Sequence[_Page]) -> tuple[dict[str, Array], int]:
    """Keep the pages that the model still gets wrong, or nearly, each with the weight that puts it right.

    A correction reaches only pages that share many of its words. A page that it would spoil gets a weight as well.
    """
    scorer, cases = DictionaryScorer(model), dict[int, list[tuple[int, int, float]]]()
    for number, page in enumerate(pages):
        scorer.read(document_of(page.example))
        scores = scorer.judge(None)[0]
        for label, name in enumerate(model.labels):
            is_other = name in model.card.added and not all(own.startswith(DENIAL) for own in page.labels)
            sign = 1 if name in page.labels else -1 if is_other or DENIAL + name in page.labels else 0
            if sign:
                cases.setdefault(label, []).append((number, sign, np.clip(log_odds(scores[label]), -SUREST, SUREST)))
    if not cases:
        return {}, 0
    (rows, values), index = _strongest_rows(pages), _RowIndex([page.profile for page in pages])
    kept: list[tuple[int, int, float]] = []
    for label, own in cases.items():
        numbers, signs, margins = map(np.array, zip(*own, strict=True))
        weights, near = np.zeros(len(own)), dict[int, Array]()
        for _ in range(_ROUNDS):
            for n in np.flatnonzero(signs * margins < _MARGIN / 2).tolist():
                if n not in near:
                    near[n] = likeness(index.products(rows[numbers[n]], values[numbers[n]])[numbers])
                step = np.clip((signs[n] * _MARGIN - margins[n]) / max(near[n][n], 0.25), -2 * SUREST, 2 * SUREST)
                step = np.clip(weights[n] + step, -4 * SUREST, 4 * SUREST) - weights[n]
                weights[n] += step
                margins += step * near[n]
        kept += [(numbers[n], label, weights[n]) for n in np.flatnonzero(weights)]
    if not kept:
        return {}, 0
    numbers, labels, weights = map(np.array, zip(*kept, strict=True))
    tables = {"review_rows": rows[numbers], "review_values": values[numbers]}
    return tables | {"review_labels": labels.astype(np.uint16), "review_weights": weights}, len(set(numbers.tolist()))


class _RowIndex:
    """The pages that have each row, so that comparing a page with them all touches only what they share."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        rows = np.concatenate([profile.rows for profile in profiles])
        order, self._count = np.argsort(rows, kind="stable"), len(profiles)
        self._starts = np.searchsorted(rows[order], np.arange(ROWS + 1))
        self._pages = np.repeat(np.arange(len(profiles)), [len(profile.rows) for profile in profiles])[order]
        self._values = np.concatenate([profile.values for profile in profiles])[order]

    def products(self, rows: Array, values: Array) -> Array:
        """Of a sparse vector with each page."""
        starts, sizes = self._starts[rows], self._starts[rows + 1] - self._starts[rows]
        places = np.arange(sizes.sum()) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
        return np.bincount(self._pages[places], self._values[places] * np.repeat(values, sizes), self._count)


def _strongest_rows(pages: Sequence[_Page]) -> tuple[Array, Array]:
    """Scaled so that each page's product with its own full profile is one."""
    rows, values = np.zeros((len(pages), _REVIEW_ROWS), np.uint16), np.zeros((len(pages), _REVIEW_ROWS), np.float16)
    for number, (profile, *_) in enumerate(pages):
        best = np.argsort(-profile.values, kind="stable")[:_REVIEW_ROWS]
        own = profile.values[best]
        rows[number, : len(best)], values[number, : len(best)] = profile.rows[best], own / max(own @ own, 0.25)
    return rows, values
