"""What a model says of itself, and how its scores become labels. Reading a run needs no more of a model than this."""

from collections.abc import Sequence

from msgspec import Struct


class Card(Struct, frozen=True):
    id: str  # the method or "builtin", then a digest of the weights
    labels: tuple[str, ...]
    thresholds: tuple[float, ...]  # the default for each label
    multi_label: bool = False  # each label is scored against the rest, so scores need not sum to one

    def threshold(self, label: str, override: float | None = None) -> float:
        return self.thresholds[self.labels.index(label)] if override is None else override

    def decide(self, scores: Sequence[float], threshold: float | None = None) -> list[str]:
        """The labels whose scores pass the threshold, best first. None at all means "unsure"."""
        bars = self.thresholds if threshold is None else (threshold,) * len(scores)
        if self.multi_label:
            passing = [n for n, score in enumerate(scores) if score > bars[n]]
            return [self.labels[n] for n in sorted(passing, key=lambda n: -scores[n])]
        best = scores.index(max(scores))
        return [self.labels[best]] if scores[best] >= bars[best] else []
