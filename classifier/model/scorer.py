"""The streaming scorer: count features as text arrives, and give a verdict at any moment."""

import threading
from typing import Protocol

from msgspec import Struct

from classifier.document import Document, Example, Zone, content_of
from classifier.errors import UserError
from classifier.model.hashed import HashedScorer
from classifier.model.multilingual import DictionaryScorer
from classifier.model.scope import Scope
from classifier.model.weights import DICTIONARY, Model

EVIDENCE = 10  # words and signals in a verdict


class Verdict(Struct, frozen=True, gc=False):
    label: str | None  # None when the model is unsure, or cannot read the text
    labels: list[str]
    confidence: float
    scores: dict[str, float]
    evidence: list[str]
    readable: bool


class Method(Protocol):
    """What each kind of model scores with."""

    @property
    def tails(self) -> dict[Zone, str]:
        """The zones whose last line has not ended."""

    def count(self, text: str, zone: Zone) -> None: ...

    def reset(self) -> None: ...

    def judge(self, top_k: int | None) -> tuple[list[float], str, bool]:
        """The labels' probabilities, the clues with a line end before each, and whether the text is readable."""


class Scorer:
    """Scores one page or site at a time, in bounded memory; `reset` it for the next. Not for two threads at once."""

    def __init__(self, model: Model | None = None, top_k: int | None = None) -> None:
        if top_k is not None and top_k < 1:
            raise UserError(f"top_k must be at least 1, not {top_k}.")
        self.model = model = model or Model.builtin()
        self.top_k = top_k
        is_dictionary = model.method == DICTIONARY
        self._method: Method = DictionaryScorer(model) if is_dictionary else HashedScorer(model)
        has_scope = not is_dictionary and (model.card.languages or "affinities" in model.arrays)
        self._scope = Scope(model) if has_scope else None

    def feed(self, text: str, zone: Zone = Zone.BODY) -> None:
        """Read more of a zone's text. It may stop anywhere, even inside a word."""
        self._method.count(text, zone)
        if self._scope:
            self._scope.feed(text, zone)

    def add(self, document: Document) -> None:
        """Read a whole page. Its last words do not run on into the next page's."""
        for text, zone in document.zones():
            if text or zone in self._method.tails:
                self.feed(text + "\n", zone)

    def reset(self) -> None:
        self._method.reset()
        if self._scope:
            self._scope.reset()

    def score(self, page: Document | str | bytes, threshold: float | None = None) -> Verdict:
        """The verdict on one page, as plain text, HTML or a document, whatever was read before."""
        if not isinstance(page, Document):
            from classifier.corpus.read import document_of  # the parser is loaded only for those who need it

            page = document_of(Example(content_of(page)))
        self.reset()
        self.add(page)
        return self.verdict(threshold)

    def verdict(self, threshold: float | None = None) -> Verdict:
        """The verdict if the text ended here. More can be fed afterwards, as if this had not been asked."""
        scores, clues, readable = self._method.judge(self.top_k)
        if self._scope:
            scores, is_own_language = self._scope.applied(scores)
            readable = readable and is_own_language
        card = self.model.card
        labels = card.decide(scores, threshold) if readable else []
        by_label = dict(zip(card.labels, scores, strict=True))
        confidence = scores[card.foremost(scores)]
        return Verdict(labels[0] if labels else None, labels, confidence, by_label, _evidence(clues), readable)


def _evidence(text: str) -> list[str]:
    clues = list(dict.fromkeys(text.lower().replace("\t", "url:").split("\n")))[1 : EVIDENCE + 1]
    return clues if "".join(clues).isprintable() else list(map(_visible, clues))


def _visible(clue: str) -> str:
    """Without the soft hyphens and odd spaces that the page had."""
    return "".join(filter(str.isprintable, " ".join(clue.split())))


class Scorers(threading.local):
    """Gives each thread that asks its own `scorer`."""

    def __init__(self, model: Model, top_k: int | None = None) -> None:
        self.scorer = Scorer(model, top_k)
