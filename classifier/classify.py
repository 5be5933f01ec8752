"""Score examples without crawling."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from classifier.corpus.read import page_of
from classifier.corpus.splits import host_of
from classifier.document import Document, Example
from classifier.errors import UserError
from classifier.model.card import Card
from classifier.model.names import name_label
from classifier.model.scorer import Scorers, Verdict
from classifier.model.weights import Model
from classifier.page import Page
from classifier.parallel import in_order
from classifier.state import UNREADABLE, State


class Parsed(Struct, frozen=True):
    """An input that needs no parsing: a page from a run, or the state and reason of one that could not be read."""

    source: str
    page: Page


class Classified(Struct, frozen=True, kw_only=True, gc=False):
    """One input's row. The fields mean what they do in a run's rows."""

    source: str
    url: str | None
    language: str | None
    state: State
    reason: str | None
    title: str | None
    label: str | None
    labels: list[str]
    self_label: str | None
    confidence: float | None
    scores: dict[str, float]
    evidence: list[str]
    model: str


def unreadable(source: str, error: UserError) -> Parsed:
    return Parsed(source, Page(Document(), State.INVALID, _encodable(str(error))))


def classify(
    inputs: Iterable[Example | Parsed],
    model: Model,
    *,
    threshold: float | None = None,
    top_k: int | None = None,
    workers: int | None = None,
) -> Iterator[Classified]:
    """One row for each input, lazily and in order, on every core. A file that cannot be read is an `invalid` row."""
    local = Scorers(model, top_k)

    def row(item: Example | Parsed) -> Classified:
        page = _page(item)
        # A page with no words still has its URL, which is what `evaluate` scores it by.
        has_features = page.document.has_text or (page.state is State.THIN and page.document.url)
        verdict = local.scorer.score(page.document, threshold) if has_features else None
        return row_of(item.source, page, verdict, model.card, threshold, _name(page, verdict, model.card))

    return in_order(row, inputs, workers)


def _page(item: Example | Parsed) -> Page:
    try:
        return item.page if isinstance(item, Parsed) else page_of(item)
    except UserError as error:
        return unreadable(item.source, error).page


def _name(page: Page, verdict: Verdict | None, card: Card) -> str | None:
    """What the host's name points to, where that could tip a doubtful page, as it would in a crawl."""
    if not (verdict and page.document.url and card.doubts(list(verdict.scores.values()))):
        return None
    return name_label(host_of(page.document.url))


def _encodable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def row_of(
    source: str,
    page: Page,
    verdict: Verdict | None,
    card: Card,
    threshold: float | None = None,
    name: str | None = None,
) -> Classified:
    state, reason, labels = page.state, page.reason, []
    if verdict and verdict.readable:
        scores = [verdict.scores[label] for label in card.labels]
        labels = card.labels_of(scores, state, page.own_words, threshold, name)
    elif verdict and state is State.SCORED:
        state, reason = State.UNSUPPORTED_LANGUAGE, UNREADABLE
    return Classified(
        source=_encodable(source),
        url=page.document.url or None,
        language=page.language,
        state=state,
        reason=reason,
        title=page.title,
        label=labels[0] if labels else None,
        labels=labels,
        self_label=page.self_label,
        confidence=verdict.confidence if verdict else None,
        scores=verdict.scores if verdict else {},
        evidence=verdict.evidence if verdict else [],
        model=card.id,
    )
