"""Score a site's pages for the store. A crawl and a rescoring both come through here."""

from collections.abc import Iterable

import msgspec

from classifier.document import Document
from classifier.model.scorer import Scorer, Verdict
from crawler.engine.messages import StoredVerdict
from crawler.store.layout import pack_scores


def score(scorer: Scorer, documents: Iterable[Document]) -> Verdict:
    scorer.reset()
    for document in documents:
        scorer.add(document)
    return scorer.verdict()


def stored(verdict: Verdict) -> StoredVerdict:
    scores = list(verdict.scores.values())
    best = list(verdict.scores)[scores.index(max(scores))]
    evidence = msgspec.json.encode(verdict.evidence).decode()
    return StoredVerdict(verdict.readable, best, verdict.confidence, pack_scores(scores), evidence)
