"""Which languages a text is in, by the words of the built-in model."""

import threading
from collections.abc import Collection

from classifier.document import Zone
from classifier.kernels.entries import WORD
from classifier.model.dictionary import TermCounter
from classifier.model.weights import Model

_SAMPLE, _KEPT = 900, 6000  # characters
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
    counter, best = _detector.read(text)
    if counter.amounts.item(best) < max(_FEW_WORDS * WORD, _LEAST_KNOWN * counter.amount):
        return None
    return str(Model.builtin().language_codes[best])


class LanguageTest:
    """Keeps the start of a streamed text, to tell whether it is in a language that a trained model has not met."""

    def __init__(self, languages: Collection[str]) -> None:
        self._own = [number for number, code in enumerate(Model.builtin().language_codes) if code in languages]
        self._texts = dict.fromkeys((Zone.TITLE, Zone.META, Zone.BODY), "")

    def feed(self, text: str, zone: Zone) -> None:
        if zone in self._texts:
            self._texts[zone] += text[: _KEPT - len(self._texts[zone])]

    def reset(self) -> None:
        self._texts = dict.fromkeys(self._texts, "")

    def passes(self) -> bool:
        """A text that is plainly in no other language passes: the model's own test of familiar words still applies."""
        counter, _ = _detector.read("\n".join(filter(None, map(str.strip, self._texts.values()))))
        amounts = counter.amounts.tolist()
        known = sum(amounts)
        if known < max(2 * _FEW_WORDS * WORD, _LEAST_KNOWN * counter.amount):
            return True
        return bool(sum(amounts[number] for number in self._own) >= _ENOUGH * known)
