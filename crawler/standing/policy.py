"""Which labels a list can be made of, and which are watched until one is published."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from classifier.errors import UserError
from classifier.model.card import Card
from crawler.store.publications import Policy, Publications
from crawler.store.reader import Reader

SELF_LABEL = "adult"


def known_labels(typed: Iterable[str], stores: Sequence[Reader], others: Iterable[str] = ()) -> tuple[str, ...]:
    """The labels as the runs spell them. `others` need no model. Raises UserError for one that nothing could give."""
    known = {label for store in stores for label in store.card.labels}
    folded = {label.casefold(): label for label in [*others, *sorted(known)]}
    labels = set()
    for text in typed:
        for word in [text] if text in known else [part.strip() for part in text.split(",")]:
            if word in known or word.casefold() in folded:
                labels.add(word if word in known else folded[word.casefold()])
            elif word.casefold() == SELF_LABEL and any(store.has_self_labels() for store in stores):
                labels.add(SELF_LABEL)
            else:
                nearest = folded[get_close_matches(word.casefold(), folded, n=1, cutoff=0)[0]]
                choices = ", ".join(sorted(folded.values()))
                raise UserError(f"There is no label '{word}': the nearest is '{nearest}', of {choices}.")
    return tuple(sorted(labels))


def published_labels(folder: Path) -> set[str]:
    with Publications(folder) as publications:
        return {label for published in publications.lists() for label in published.summary.policy.labels}


def usual_policy(card: Card) -> Policy:
    return Policy(card.listable)


def policies_of(publications: Publications, card: Card) -> list[Policy]:
    """What a run's lists are meant to hold, or before there are any, what a list usually holds."""
    return list(dict.fromkeys(published.summary.policy for published in publications.lists())) or [usual_policy(card)]
