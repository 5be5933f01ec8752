"""What a model is fit to judge: the languages of its corpus, and the topics of each label."""

from collections import Counter

import numpy as np

from classifier.model.scope import UNTESTED, doubted
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training.counts import Counts
from classifier.training.metrics import Scored, best_is_right

LANGUAGE_SHARE, LANGUAGE_PAGES = 0.015, 200  # either is enough
CATCH_ALLS = frozenset(("other", "others", "none", "misc"))  # with one of these, no page is about something else
FEWEST_PAGES = 10  # of a label, to tell what it is not about
UNSEEN_PAGES = 2  # of any topic, as a prior
MOST_LOST = 0.03  # of the held-out pages that get their right label


def languages(counts: Counts) -> tuple[str, ...]:
    """Those of more than a few stray pages, or of half of a label. None, if most pages are in no known language."""
    pages, first = Counter(counts.languages), counts.targets().first
    if pages[None] > len(counts) / 2:
        return ()
    enough = min(LANGUAGE_PAGES, LANGUAGE_SHARE * len(counts))
    own, sizes = Counter(zip(counts.languages, first.tolist(), strict=True)), np.bincount(first)
    found = {code for (code, label), size in own.items() if pages[code] >= enough or size >= sizes[label] / 2}
    return tuple(sorted(filter(None, found)))


def topic_test(counts: Counts, folds: Array, pages: Array, held_out: Scored) -> tuple[dict[str, Array], Scored]:
    """The model's arrays for `Scope`, and the held-out scores of `pages` once they have been through it."""
    targets, topics = counts.targets(), counts.topics
    tested = np.bincount(targets.first, minlength=len(targets.labels)) >= FEWEST_PAGES
    best = held_out.scores.argmax(axis=1)
    right = best_is_right(held_out.scores, held_out.truth) & tested[best]
    if not right.any() or CATCH_ALLS.intersection(targets.labels):
        return {}, held_out

    def affinities(wanted: Array) -> Array:
        """By label and topic. Over 1 is a topic that the label's pages have more often than most."""
        sums = np.full((len(targets.labels), topics.shape[1]), UNSEEN_PAGES / topics.shape[1])
        np.add.at(sums, targets.first[wanted], topics[wanted])
        return np.asarray(np.sqrt(sums) / np.sqrt(sums).mean(axis=1, keepdims=True))

    found = np.zeros(len(pages))
    for fold in np.unique(folds[pages]):
        inside = folds[pages] == fold
        found[inside] = (affinities(folds != fold)[best[inside]] * topics[pages[inside]]).sum(axis=1)
    found[found == 0] = UNTESTED
    least = min(1.0, float(np.quantile(found[right], MOST_LOST)))
    table = np.where(tested[:, None], affinities(np.ones(len(counts), bool)) / least, UNTESTED)
    scores = map(doubted, held_out.scores.tolist(), np.where(tested[best], found / least, UNTESTED).tolist())
    arrays = {"topics": np.array(Model.builtin().labels, "S64"), "affinities": table.astype(np.float32)}
    return arrays, held_out._replace(scores=np.array(list(scores)))
