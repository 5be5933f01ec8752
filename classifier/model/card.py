"""What a model says of itself, and how its scores become labels. Reading a run needs no more of a model than this."""

from collections.abc import Sequence

from msgspec import Struct

from classifier.state import State

USUALLY_LISTED = ("adult", "gambling")
# Little text must be plainer than a page: the odds that a label needs grow by 1 + SCANT_WORDS / words.
SCANT_WORDS = 30
NAME_ODDS = 3  # a site whose name points to a label needs so much less of its words
SETTLED = 0.6  # below this, the rest of a page changes the topic of its start too often


class Card(Struct, frozen=True):
    id: str  # the method or "builtin", then a digest of the weights
    labels: tuple[str, ...]
    thresholds: tuple[float, ...]  # the default for each label
    multi_label: bool = False  # each label is scored against the rest, so scores need not sum to one
    added: tuple[str, ...] = ()  # the labels put on top of a base model: the last, each scored alone
    languages: tuple[str, ...] = ()  # the only ones that it judges, if it has recorded any

    @property
    def listable(self) -> tuple[str, ...]:
        """The labels that lists are made of: little text can earn them, and doubt about one is worth reading on."""
        return tuple(label for label in self.labels if label.casefold() in USUALLY_LISTED or label in self.added)

    def threshold(self, label: str, override: float | None = None) -> float:
        return self.thresholds[self.labels.index(label)] if override is None else override

    def decide(self, scores: Sequence[float], threshold: float | None = None) -> list[str]:
        """The labels whose scores pass the threshold, best first. None at all means "unsure"."""
        bars = self.thresholds if threshold is None else (threshold,) * len(scores)
        if self.multi_label:
            passing = [n for n, score in enumerate(scores) if score > bars[n]]
            return [self.labels[n] for n in sorted(passing, key=lambda n: -scores[n])]
        best = self._best_of_base(scores)
        passing = [n for n in (best, *range(len(scores) - len(self.added), len(scores))) if scores[n] >= bars[n]]
        return self._in_order(passing, scores)

    def foremost(self, scores: Sequence[float]) -> int:
        """The label whose score is the page's confidence: its first, or else the one that came nearest."""
        labels = self.decide(scores) if self.added else None
        return self.labels.index(labels[0]) if labels else scores.index(max(scores))

    def labels_of(
        self, scores: Sequence[float], state: str, words: int, threshold: float | None = None, name: str | None = None
    ) -> list[str]:
        """The labels of a readable page in any state. It has `words` of its own, and its name points to `name`."""
        labels = self.decide(scores, threshold) if state == State.SCORED else []
        if not words or (labels and (name is None or name in labels)):
            return labels
        best = self._best_of_base(scores)
        passing = [
            n
            for n, label in enumerate(self.labels)
            if (n == best or label == name or label in self.added)
            and label in self.listable
            and scores[n] >= self.needed(label, state, words, threshold, name)
        ]
        earned = self._in_order(passing, scores)
        return earned if set(earned) - set(labels) else labels

    def _best_of_base(self, scores: Sequence[float]) -> int:
        return scores.index(max(scores[: len(scores) - len(self.added)]))

    def _in_order(self, passing: list[int], scores: Sequence[float]) -> list[str]:
        """An added label comes before a topic, which it narrows, but not before a label that is usually listed."""
        if len(passing) > 1:
            passing.sort(
                key=lambda n: (self.labels[n] not in USUALLY_LISTED, self.labels[n] not in self.added, -scores[n])
            )
        return [self.labels[n] for n in passing]

    def needed(self, label: str, state: str, words: int, threshold: float | None, name: str | None) -> float:
        """The score that earns a page a label that can be listed."""
        bar = self.threshold(label, threshold)
        odds = (1 if state == State.SCORED else 1 + SCANT_WORDS / max(words, 1)) / (NAME_ODDS if name == label else 1)
        return bar * odds / (bar * odds + 1 - bar)

    def doubts(self, scores: Sequence[float]) -> list[str]:
        """The labels that can be listed and that more text might yet give or take away."""
        return [label for label in self.listable if 0.05 < scores[self.labels.index(label)] < 0.9]

    def is_settled(self, scores: Sequence[float]) -> bool:
        """Whether the start of a page that scores so makes the rest not worth reading."""
        return (self.multi_label or max(scores) >= SETTLED) and not self.doubts(scores)
