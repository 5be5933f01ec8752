"""Whether a page is one that a trained model can judge: in its languages, and like one of its labels.

Probabilities only compare a model's labels, and a corpus says nothing of what else there is. The built-in model does:
a page is unlike a label if it is about topics that the label's training pages seldom were.
"""

from collections.abc import Iterable

import numpy as np

from classifier.document import Zone
from classifier.model.languages import is_foreign, language_counted
from classifier.model.multilingual import DictionaryScorer
from classifier.model.weights import Model

CLEAR = 1.1  # a page of this affinity keeps any confidence, and one of less than 1 is unsure
UNTESTED = 2.0
_PLAIN = 0.25  # the probability of a text's main topic
_LEAD = 0.02  # over the even chance, so that the labels keep their order
_READ = {Zone.BODY: 2000, Zone.TITLE: 300, Zone.META: 500}  # characters; more tell the topic no better


def usual_threshold(labels: int) -> float:
    """Of two labels, one always reaches a half, and the model could never be unsure."""
    return 0.6 if labels == 2 else 0.5


def doubted(chances: list[float], affinity: float) -> list[float]:
    """The probabilities, evened out as far as the page's affinity with its best label asks."""
    if affinity >= CLEAR:
        return chances
    even = 1 / len(chances)
    ceiling = float(np.interp(affinity, (0, 1, CLEAR), (even + _LEAD, usual_threshold(len(chances)), 1)))
    kept = (ceiling - even) / (max(*chances, ceiling) - even)
    return [even + kept * (chance - even) for chance in chances]


class Survey:
    """The built-in model's view of how a page begins. One pass gives both its topics and its languages."""

    def __init__(self) -> None:
        self._scorer = DictionaryScorer(Model.builtin())
        self.counter = self._scorer.counter

    def topics(self, texts: Iterable[tuple[str, Zone]]) -> list[float]:
        """Each topic's probability. All zero if the text has no plain topic, and then it is not tested."""
        self._scorer.reset()
        for text, zone in texts:
            if text and zone in _READ:
                self._scorer.count(text[: _READ[zone]] + "\n", zone)
        chances, _, readable = self._scorer.judge(None)
        return chances if readable and max(chances) >= _PLAIN else [0.0] * len(chances)

    @property
    def language(self) -> str | None:
        """Of the page whose topics were last asked for."""
        return language_counted(self.counter, int(self.counter.amounts.argmax()))


class Scope:
    """Keeps the start of a streamed page, to test it when a verdict is asked for."""

    def __init__(self, model: Model) -> None:
        builtin, self._survey = Model.builtin(), Survey()
        self._languages = [n for n, code in enumerate(builtin.language_codes) if code in model.card.languages]
        self._texts = dict.fromkeys(_READ, "")
        # A topic that the model has no column for, as a later built-in model may add, raises no doubt.
        self._affinities = np.full((len(model.labels), len(builtin.labels)), UNTESTED)
        if "affinities" in model.arrays:
            for name, column in zip(model.arrays["topics"].tolist(), model.arrays["affinities"].T, strict=True):
                self._affinities[:, np.array(builtin.labels, "S") == name] = column[:, None]

    def feed(self, text: str, zone: Zone) -> None:
        if zone in self._texts:
            self._texts[zone] += text[: _READ[zone] - len(self._texts[zone])]

    def reset(self) -> None:
        self._texts = dict.fromkeys(_READ, "")

    def applied(self, chances: list[float]) -> tuple[list[float], bool]:
        """The probabilities after the test of topics, and whether the page passes that of languages."""
        topics = self._survey.topics(zip(self._texts.values(), self._texts, strict=True))
        affinity = float(self._affinities[chances.index(max(chances))] @ topics) or UNTESTED
        return doubted(chances, affinity), not (self._languages and is_foreign(self._survey.counter, self._languages))
