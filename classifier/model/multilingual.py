"""Scoring by a dictionary of many languages, as the built-in model does."""

import numpy as np

from classifier.document import Zone
from classifier.kernels import entries as e
from classifier.kernels import kernel
from classifier.kernels.layout import CLUES, SPELLING
from classifier.model.dictionary import ROLES, TermCounter, field
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.model.weights import Model

_AS_CLUE = np.array([3, 2, 0.5, -9], np.float32)  # how well a term of each role explains a verdict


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
        self._scores, self._corrections = np.zeros(self._labels), np.zeros(self._labels)
        self._add_rows = kernel("dictionary", "add_rows").bind(weights, rows, width, *terms, self.sums)
        self._add_roles = kernel("dictionary", "add_roles").bind(
            roles, roles.shape[1], arrays["telling"], *terms, self.role_sums
        )
        self._conclude = kernel("verdict", "conclude").bind(
            self.sums, width, self.role_sums, arrays["bias"], arrays["shape"], guarded, arrays["tests"], len(guarded),
            self._corrections, np.zeros(e.SIGNAL_COUNT), self._scores, self._labels,
        )  # fmt: skip
        clues, self._text = np.zeros(CLUES + 1, np.int32), np.zeros(CLUES * (SPELLING + 2), np.uint32)
        by_role = np.zeros((self._labels, e.ROLES), np.float32)
        by_role[guarded] = (roles.reshape(e.ROLES, -1, len(ROLES)) @ _AS_CLUE).T
        strongest, strengths = kernel("dictionary", "strongest"), np.zeros(CLUES + 1)
        self._strongest = [
            strongest.bind(weights, rows, width, *terms, strengths, clues, by_role[label], label)
            for label in range(self._labels)
        ]
        no_groups = np.zeros(e.MOST_TERMS, np.int32), np.zeros(1, np.uint8)
        self._spell = kernel("dictionary", "spell").bind(counter.spellings, *no_groups, clues, self._text)

    @property
    def tails(self) -> dict[Zone, str]:
        return self.counter.tails

    def count(self, text: str, zone: Zone) -> None:
        self.counter.count(text, zone)

    def reset(self) -> None:
        self.counter.reset()

    def judge(self, top_k: int | None) -> tuple[list[float], str, bool]:
        counter = self.counter
        with counter.as_if_ended():
            language = counter.resolve()
            if top_k is not None and top_k < counter.size:
                counter.values[self._by_utility()[top_k:]] = 0
            self._add_rows(counter.size)
            self._add_roles(counter.size)
            best = self._conclude()
            found = self._strongest[best](counter.size)
            readable = self._is_readable(language, best)
            return self._scores.tolist(), str(self._text.data[: self._spell(found)], "utf-32-le", "replace"), readable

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
    step, sharpness, padding, power, _ = arrays["shape"]
    scores = np.full((len(arrays["weights"]), len(model.labels)), -np.inf)
    scores[:, :labels] = arrays["bias"] + arrays["weights"][:, :labels] * (step * sharpness / (1 + padding) ** power)
    scores[:, arrays["guarded"]] = -np.inf
    return softmax(scores)
