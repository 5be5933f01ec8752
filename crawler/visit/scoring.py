"""Score pages for the store. A crawl, an archive and a rescoring all come through here."""

from collections.abc import Iterable, Sequence

import msgspec

from classifier.document import Document
from classifier.model.scorer import Scorer, Verdict
from classifier.page import Page
from classifier.state import State
from crawler.store import records
from crawler.store.layout import pack_documents, pack_scores, short_hash


class Scoring:
    """Scores for one visit. The same pages are often asked about twice running, as they arrive and afterwards."""

    def __init__(self, scorer: Scorer) -> None:
        self.card = scorer.model.card
        self._scorer = scorer
        self._last: tuple[list[Document], Verdict] | None = None

    def verdict(self, documents: list[Document]) -> Verdict:
        if not self._last or self._last[0] != documents:
            self._last = documents, score(self._scorer, documents)
        return self._last[1]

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

    def joint_text(self, documents: list[Document], texts: Sequence[records.Text]) -> records.Text:
        """The verdict on several pages together, which rests on their own texts."""
        parts = msgspec.json.encode([text.hash for text in texts])
        return records.Text(short_hash(parts), stored(self.verdict(documents)), parts=parts.decode())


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
