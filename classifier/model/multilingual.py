"""Scoring by a dictionary of many languages, as the built-in model does."""

from contextlib import nullcontext
from math import inf, log, sqrt, tanh

import numpy as np

from classifier.document import Document, Zone
from classifier.kernels import entries as e
from classifier.kernels import kernel
from classifier.kernels.layout import CLUES, SPELLING
from classifier.model.dictionary import ROLES, TermCounter, field
from classifier.model.extension import EXTENDING, SUREST, Extension, Profile
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.model.weights import Model

_AS_CLUE = np.array([3, 2, 0.5, -9], np.float32)  # how well a term of each role explains a verdict


def log_odds(chance: float) -> float:
    return log(max(chance, 1e-30) / max(1 - chance, 1e-30))


class DictionaryScorer:
    def __init__(self, model: Model) -> None:
        self.arrays = arrays = model.arrays
        self.counter = counter = TermCounter(model.dictionary)
        self._judged = np.isin(model.language_codes, model.card.languages).tolist()
        self._least_known, self._slack = arrays["language"].tolist()
        weights, roles, guarded = arrays["weights"], arrays["roles"], arrays["guarded"]
        self._guarded = guarded.tolist()
        self._labels, (rows, width), terms = len(arrays["bias"]), weights.shape, (counter.chosen, counter.values)
        self.sums, self.role_sums = np.zeros(width + 1), np.zeros(2 * roles.shape[1])
        self._scores = np.zeros(self._labels)
        self._add_rows = kernel("dictionary", "add_rows").bind(weights, rows, width, *terms, self.sums)
        self._add_roles = kernel("dictionary", "add_roles").bind(
            roles, roles.shape[1], arrays["telling"], *terms, self.role_sums
        )
        self._conclude = kernel("verdict", "conclude").bind(
            self.sums, width, self.role_sums, arrays["bias"], arrays["shape"], guarded, arrays["tests"], len(guarded),
            np.zeros(e.SIGNAL_COUNT), self._scores, self._labels,
        )  # fmt: skip
        clues, self._text = np.zeros(CLUES + 1, np.int32), np.zeros(CLUES * (SPELLING + 2), np.uint32)
        by_role = np.zeros((self._labels, e.ROLES), np.float32)
        by_role[guarded] = (roles[:, :-1].reshape(e.ROLES, -1, len(ROLES)) @ _AS_CLUE).T
        strongest, strengths = kernel("dictionary", "strongest"), np.zeros(CLUES + 1)
        self._strongest = [
            strongest.bind(weights, rows, width, *terms, strengths, clues, by_role[label], label)
            for label in range(self._labels)
        ]
        no_groups = np.zeros(e.MOST_TERMS, np.int32), np.zeros(1, np.uint8)
        self._spell = kernel("dictionary", "spell").bind(counter.spellings, *no_groups, clues, self._text)
        self._card = model.card
        self._extension = Extension(arrays) if any(name in arrays for name in EXTENDING) else None
        self._counters = [counter]
        if self._extension and self._extension.counter:
            self._counters.append(self._extension.counter)

    @property
    def tails(self) -> dict[Zone, str]:
        return self.counter.tails

    def count(self, text: str, zone: Zone) -> None:
        for counter in self._counters:
            counter.count(text, zone)

    def reset(self) -> None:
        for counter in self._counters:
            counter.reset()

    def judge(self, top_k: int | None) -> tuple[list[float], str, bool]:
        with self.counter.as_if_ended():
            best, readable = self._weigh(top_k)
            if not self._extension:
                return self._scores.tolist(), self._clues(best), readable
            with self._extension.counter.as_if_ended() if self._extension.counter else nullcontext():
                return self._extended(self._extension, readable)

    def read(self, document: Document) -> Profile | None:
        """Start again with one page. It has no profile if it is unreadable or says nothing."""
        self.reset()
        for text, zone in document.zones():
            self.count(text + "\n", zone)
        return self._profile() if self._weigh(None)[1] and self.sums[-1] else None

    def _weigh(self, top_k: int | None) -> tuple[int, bool]:
        counter = self.counter
        language = counter.resolve()
        if top_k is not None and top_k < counter.size:
            counter.values[self._by_utility()[top_k:]] = 0
        self._add_rows(counter.size)
        self._add_roles(counter.size)
        best = self._conclude(counter.amount)
        return best, self._is_readable(language, best)

    def _clues(self, label: int) -> str:
        return str(self._text.data[: self._spell(self._strongest[label](self.counter.size))], "utf-32-le", "replace")

    def _terms(self) -> tuple[Array, Array]:
        """The row of each of the page's terms, and its value times its strength."""
        chosen, last = self.counter.chosen[: self.counter.size], len(self.arrays["weights"]) - 1
        strengths = field(chosen, e.STRENGTH, e.COST) / (e.LEVELS - 1)
        return np.minimum(field(chosen, e.ROW, e.EXTENDS), last), self.counter.values[: len(chosen)] * strengths

    def _profile(self) -> Profile:
        rows, values = self._terms()
        rows, places = np.unique(rows[values > 0], return_inverse=True)
        values = np.bincount(places, values[values > 0], len(rows)).astype(float)
        direction = self.sums[: self._labels] - self.sums[: self._labels].mean()
        topics = np.append(self._scores, direction / (np.linalg.norm(direction) + 1e-9))
        return Profile(
            rows, values / sqrt(values @ values + 1), sqrt(1 + self.sums[-1] / self.arrays["shape"][4]), topics
        )

    def _extended(self, extension: Extension, readable: bool) -> tuple[list[float], str, bool]:
        """An added label has a probability of its own. A base label's changes only where something bears on it."""
        profile, scores = self._profile(), self._scores.tolist() + [0.0] * len(self._card.added)
        by_pages, by_words = extension.by_pages(profile), extension.by_words(profile)
        corrections = extension.corrections(profile)
        for label in {*by_pages, *by_words, *corrections}:
            own = log_odds(scores[label])
            odds = max(own, by_pages.get(label, own), by_words.get(label, own))
            if label in corrections:
                odds = min(max(odds, -SUREST), SUREST) + corrections[label]
            chance = (1 + tanh(odds / 2)) / 2
            if label < self._labels and (label in corrections or odds > max(own, 0)):
                rest = sum(scores[:label]) + sum(scores[label + 1 : self._labels]) + 1e-300
                scores[: self._labels] = [score * (1 - chance) / rest for score in scores[: self._labels]]
                scores[label] = chance
            elif label >= self._labels:
                scores[label] = chance
        first = self._card.foremost(scores)
        if extension.counter and by_words.get(first, -inf) > by_pages.get(first, -inf if first >= self._labels else 0):
            weights = extension.term_weights()[:, list(by_words).index(first)]
            # The user's own terms are understood, whatever the language around them.
            return scores, extension.counter.spelt(weights), readable or by_words[first] > 0
        if first in by_pages:
            rows, values = self._terms()
            weights = values * self.arrays["row_weights"][rows, list(by_pages).index(first)]
            return scores, self.counter.spelt(weights), readable
        return scores, self._clues(first) if first < self._labels else "", readable

    def _is_readable(self, language: int, best: int) -> bool:
        """The page's main language is one that is judged, and enough of its words are known in that or in English.

        A page of brands and slang has few known words, but they are enough if they make an offer.
        """
        amounts = self.counter.amounts
        known = amounts.item(0) + (amounts.item(language) if language and self._judged[language] else 0)
        if not self._judged[language] and amounts.item(language) > known + self._slack:
            return False
        return best in self._guarded or bool(known + self._slack >= self._least_known * self.counter.amount)

    def _by_utility(self) -> Array:
        """The page's terms, with those first whose weights differ most between labels."""
        chosen, weights = self.counter.chosen[: self.counter.size], self.arrays["weights"]
        rows = weights.take(field(chosen, e.ROW, e.EXTENDS), axis=0, mode="clip").astype(int)
        utility = np.ptp(rows, axis=1) * field(chosen, e.STRENGTH, e.COST) * (self.counter.values[: len(chosen)] > 0)
        return np.lexsort((chosen, -utility))


def row_confidences(model: Model) -> Array:
    """Each label's probability given one rare word alone, for each row. No one word passes a guarded label's tests."""
    arrays, labels = model.arrays, len(model.arrays["bias"])
    step, sharpness, padding, power, *_ = arrays["shape"]
    scores = np.full((len(arrays["weights"]), len(model.labels)), -np.inf)
    scores[:, :labels] = arrays["bias"] + arrays["weights"][:, :labels] * (step * sharpness / (1 + padding) ** power)
    scores[:, arrays["guarded"]] = -np.inf
    return softmax(scores)
