"""Which of a site's pages its verdict rests on, in a crawl, an archive and a rescoring alike.

Words add up, so one page of spam among many would list a forum if all were read as one text. What always holds:
- A home page that is plainly an offer lists its site, as it does when it is the only page read.
- Other pages list a site only where they outvote its full pages about other things.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from classifier.document import Document
from classifier.model.card import Card
from classifier.model.scorer import Verdict
from classifier.page import enough_text
from classifier.page.words import count_words
from classifier.state import FULL_PAGE, State

HOME_VOTES = 2

Scores = Sequence[float] | None  # of one page by itself; None if the model cannot read it


def site_verdict(
    card: Card,
    documents: list[Document],
    scores: Sequence[Scores],
    has_home: bool,
    together: Callable[[list[Document]], Verdict],
) -> Verdict:
    """The home page, if there is one, comes first. `together` reads some pages as one text."""
    full = list(map(enough_text, documents))
    labels = [_listable(card, *page) for page in zip(documents, scores, full, strict=True)]
    doubtful = [bool(each and card.doubts(each)) for each in scores]
    pages = range(len(documents))

    def verdict_of(chosen: Sequence[int]) -> Verdict:
        return together([documents[n] for n in chosen])

    if has_home and labels[0] and not doubtful[0]:
        return verdict_of([n for n in pages if labels[n] == labels[0]])
    label, votes = next(iter(Counter(filter(None, labels)).most_common(1)), (None, 0))
    others = [n for n in pages if full[n] and not (label and labels[n] == label)]
    plain = [n for n in others if not doubtful[n]]
    against = (len(others) + len(plain)) / 2  # a doubtful page has half a vote
    if has_home and 0 in others:
        against += HOME_VOTES - 1 if 0 in plain else -0.5
    if votes > against:
        return verdict_of([n for n in pages if n not in plain])
    if has_home and 0 not in plain and (labels[0] or votes == against):
        return together(documents)
    verdict = verdict_of([n for n in pages if not labels[n]] or pages)
    # Stray words from many pages can make an offer that none of them makes.
    is_stray = 2 * len(plain) > len(pages) and not (has_home and doubtful[0]) and verdict.label in card.listable
    return verdict_of(plain[:1]) if is_stray else verdict


def _listable(card: Card, document: Document, scores: Scores, is_full: bool) -> str | None:
    if not scores or not any(label in card.listable for label in card.decide(scores)):
        return None
    words = count_words(document.text, FULL_PAGE)
    labels = card.labels_of(scores, State.SCORED if is_full else State.THIN, words)
    return next((label for label in labels if label in card.listable), None)


def self_label_of(pages: Sequence[tuple[str | None, State]], has_home: bool) -> str | None:
    """The label that a site gives itself, by each page's own and its state. One rated page does not rate a forum."""
    if has_home and pages[0][0]:
        return pages[0][0]
    rated = [label for label, _ in pages if label]
    unrated = [n for n, (label, state) in enumerate(pages) if not label and state is State.SCORED]
    return rated[0] if len(rated) > len(unrated) + (HOME_VOTES - 1) * (has_home and 0 in unrated) else None
