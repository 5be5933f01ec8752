"""What a list is meant to hold."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from msgspec import Struct

from classifier.errors import UserError
from crawler.store.run import Run

SELF_LABEL = "adult"
USUAL_LABELS = (SELF_LABEL, "gambling")  # what `why`, `review` and `report` watch until a list is published


class Policy(Struct, frozen=True):
    labels: tuple[str, ...]
    threshold: float | None = None
    allow: tuple[str, ...] = ()  # override files besides the run's own
    block: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " or ".join(self.labels)


def known_labels(typed: Iterable[str], runs: Sequence[Run]) -> tuple[str, ...]:
    """The labels as the runs spell them. Raises UserError for one that no run could give."""
    known = {label for run in runs for label in run.card.labels}
    folded = {label.casefold(): label for label in sorted(known)}
    labels = set()
    for text in typed:
        for word in [text] if text in known else [part.strip() for part in text.split(",")]:
            if word in known or word.casefold() in folded:
                labels.add(word if word in known else folded[word.casefold()])
            elif word.casefold() == SELF_LABEL and any(map(_has_self_labels, runs)):
                labels.add(SELF_LABEL)
            else:
                nearest = folded[get_close_matches(word.casefold(), folded, n=1, cutoff=0)[0]]
                raise UserError(
                    f"There is no label '{word}': the nearest is '{nearest}', of {', '.join(sorted(known))}."
                )
    return tuple(sorted(labels))


def usual_policy(run: Run) -> Policy:
    return Policy(tuple(label for label in USUAL_LABELS if label in run.card.labels))


def _has_self_labels(run: Run) -> bool:
    return run.query("SELECT 1 FROM visits WHERE self_label IS NOT NULL LIMIT 1").fetchone() is not None
