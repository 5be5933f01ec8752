"""People's decisions as examples to learn from."""

from collections.abc import Iterator

from classifier.document import Example, joined
from crawler.standing.entries import sites_named
from crawler.standing.overrides import Overrides
from crawler.standing.policy import policies_of
from crawler.standing.run import Run
from crawler.store.publications import Policy, Publications


def feedback(run: Run) -> Iterator[Example]:
    """The decided sites that have text: a blocked one with its label, and an allowed one with `not:LABEL`.

    A line that names no label stands for the labels of the run's lists; a block takes the one that scored highest.
    """
    with Publications(run.folder) as publications:
        watched = {label.casefold() for policy in policies_of(publications, run.card) for label in policy.labels}
    spelt = {label.casefold(): label for label in run.card.labels}
    overrides = Overrides([run.store], Policy(()))
    for name in dict.fromkeys(override.name for override in overrides):
        site, pages = next(((s, found) for s in sites_named(run.store, name) if (found := run.documents(s))), ("", []))
        if not pages:
            continue
        scores = next((row.scores for row in reversed(run.history(site)) if row.scores), {})
        labels: dict[str, None] = {}
        for override in overrides.on(name):
            meant = [spelt.get(label, label) for label in override.labels or sorted(watched)]
            meant = [label for label in meant if overrides.ruling(name, label) is override]
            if override.allows:
                labels |= dict.fromkeys(f"not:{label}" for label in meant)
            elif meant:
                labels |= dict.fromkeys(meant if override.labels else [max(meant, key=lambda x: scores.get(x, 0))])
        if labels:
            yield Example(joined(pages), tuple(labels), pages[0].url, site)
