"""Score pages for the store. A crawl, an archive and a rescoring all come through here."""

from collections.abc import Iterable, Sequence

import msgspec

from classifier.document import Document
from classifier.model.scorer import Scorer, Verdict
from classifier.page import Page
from classifier.state import State
from crawler.store import records
from crawler.store.layout import pack_documents, pack_scores, short_hash, unpack_scores
from crawler.store.texts import NO_HOME
from crawler.visit.vote import Scores, site_verdict


class Scoring:
    """Scores for one visit. The same pages are often asked about again, as more arrive and afterwards."""

    def __init__(self, scorer: Scorer) -> None:
        self.card = scorer.model.card
        self._scorer = scorer
        self._known: dict[tuple[Document, ...], Verdict] = {}

    def verdict(self, documents: list[Document], has_home: bool = True, scores: Sequence[Scores] = ()) -> Verdict:
        """On a site's pages, the home page first. `scores` are each page's own, if they are known."""
        if len(documents) < 2 or not self.card.listable:
            return self._together(documents)
        if not scores:
            alone = [self._together([document]) for document in documents]
            scores = [list(each.scores.values()) if each.readable else None for each in alone]
        return site_verdict(self.card, documents, scores, has_home, self._together)

    def _together(self, documents: list[Document]) -> Verdict:
        if not (verdict := self._known.get(key := tuple(documents))):
            verdict = self._known[key] = score(self._scorer, documents)
        return verdict

    def is_in_doubt(self, documents: list[Document]) -> bool:
        """Whether more text might give or take away a label that can be listed."""
        verdict = self.verdict(documents)
        return verdict.readable and bool(self.card.doubts(list(verdict.scores.values())))

    def is_settled(self, page: Page) -> bool:
        verdict = self.verdict([page.document])
        is_settled = not verdict.readable or self.card.is_settled(list(verdict.scores.values()))
        return page.state is State.SCORED and is_settled

    def text(self, document: Document) -> records.Text:
        packed = pack_documents([document])
        return records.Text(short_hash(packed), stored(self.verdict([document])), packed)

    def joint_text(self, documents: list[Document], texts: Sequence[records.Text], has_home: bool) -> records.Text:
        """The verdict on several pages together, which rests on their own texts."""
        parts = msgspec.json.encode([NO_HOME] * (not has_home) + [text.hash for text in texts])
        scores = [unpack_scores(text.verdict.scores) if text.verdict.readable else None for text in texts]
        return records.Text(short_hash(parts), stored(self.verdict(documents, has_home, scores)), parts=parts.decode())


def score(scorer: Scorer, documents: Iterable[Document]) -> Verdict:
    scorer.reset()
    for document in documents:
        scorer.add(document)
    return scorer.verdict()


def stored(verdict: Verdict) -> records.Verdict:
    scores = list(verdict.scores.values())
    best = list(verdict.scores)[scores.index(max(scores))]
    evidence = msgspec.json.encode(verdict.evidence).decode()
    return records.Verdict(verdict.readable, best, verdict.confidence, pack_scores(scores), evidence)
