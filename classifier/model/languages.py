"""Which languages a text is in, by the words of the built-in model."""

import threading
from collections.abc import Collection

from classifier.document import Zone
from classifier.kernels.entries import WORD
from classifier.model.dictionary import TermCounter
from classifier.model.weights import Model

_SAMPLE = 900  # characters
_FEW_WORDS = 4
_LEAST_KNOWN = 0.33  # of a text's words: a language that the model has never met seldom gets so far by chance
_ENOUGH = 0.25  # of a mixed page's known words, for a model to judge it by


class _Detector(threading.local):
    counter: TermCounter | None = None

    def read(self, text: str) -> tuple[TermCounter, int]:
        """A long text is sampled in three places, away from its menus and small print."""
        counter = self.counter = self.counter or TermCounter(Model.builtin().dictionary)
        if len(text) > _SAMPLE:
            text = "\n".join([text[(start := len(text) * fifth // 5) : start + _SAMPLE // 3] for fifth in (1, 2, 3)])
        counter.reset()
        counter.count(text + "\n", Zone.BODY)
        return counter, counter.resolve()


_detector = _Detector()


def main_language(text: str) -> str | None:
    """The ISO 639 code of the language that most of the text is in. None if there is too little, or it is unknown."""
    return language_counted(*_detector.read(text))


def language_counted(counter: TermCounter, best: int) -> str | None:
    if counter.amounts.item(best) < max(_FEW_WORDS * WORD, _LEAST_KNOWN * counter.amount):
        return None
    return str(Model.builtin().language_codes[best])


def is_foreign(counter: TermCounter, own: Collection[int]) -> bool:
    """Whether the text that was counted is plainly in none of these languages."""
    amounts = counter.amounts.tolist()
    known = sum(amounts)
    is_plain = known >= max(2 * _FEW_WORDS * WORD, _LEAST_KNOWN * counter.amount)
    return bool(is_plain and sum(amounts[number] for number in own) < _ENOUGH * known)
