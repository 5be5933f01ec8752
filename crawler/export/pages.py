"""A row for each page, where a run's own rows are sites."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from classifier.document import joined
from classifier.state import State
from crawler.standing.evidence import timestamp
from crawler.standing.run import Run
from crawler.store.layout import unpack_scores
from crawler.store.pages import StoredPage, stored_pages


class PageVerdict(Struct, frozen=True, kw_only=True, gc=False):
    """The fields mean what they do in a site's row, but of this page alone."""

    site: str
    url: str | None
    archived: bool
    language: str | None
    state: State
    reason: str | None
    http_status: int | None
    title: str | None
    fetched_at: str
    label: str | None
    labels: list[str]
    self_label: str | None
    confidence: float | None
    scores: dict[str, float]
    evidence: list[str]
    model: str


class PageWithText(PageVerdict, frozen=True, kw_only=True, gc=False):
    text: str | None


def page_rows(run: Run, threshold: float | None, with_text: bool) -> tuple[type[Struct], Iterator[Struct]]:
    """The kind of row, and the rows."""

    def row(page: StoredPage) -> Struct:
        if not with_text:
            return PageVerdict(**_fields(run, page, threshold))
        documents = run.store.documents(page.text)
        return PageWithText(**_fields(run, page, threshold), text=joined(documents).text if documents else None)

    return PageWithText if with_text else PageVerdict, map(row, stored_pages(run.store))


def _fields(run: Run, page: StoredPage, threshold: float | None) -> dict[str, Any]:
    card, scores = run.card, unpack_scores(page.scores) if page.scores else ()
    is_judged = page.readable and scores and page.state != State.FILTERED
    labels = card.labels_of(scores, page.state, page.words or 0, threshold) if is_judged else []
    return {
        **{name: getattr(page, name) for name in ("site", "url", "language", "reason", "http_status", "title")},
        "archived": bool(page.archived),
        "state": State(page.state),
        "fetched_at": timestamp(page.time),
        "label": labels[0] if labels else None,
        "labels": labels,
        "self_label": page.self_label,
        "confidence": max(scores, default=None),
        "scores": dict(zip(card.labels, scores, strict=False)),
        "evidence": msgspec.json.decode(page.evidence) if page.evidence else [],
        "model": card.id,
    }
