"""A site's pages as the record of a visit."""

from msgspec.msgpack import encode

from classifier.document import Document, joined
from classifier.model.card import Card
from classifier.model.names import name_label
from classifier.page import Page, enough_text
from classifier.state import FULL_PAGE, State
from crawler.standing.evidence import NO_SITE
from crawler.store.layout import short_hash, unpack_scores
from crawler.store.records import PageRow, VisitRecord, VisitRow
from crawler.visit.scoring import Scoring
from crawler.visit.vote import self_label_of

_OWN_STATES = (State.SCORED, State.THIN, State.GATED, State.UNAVAILABLE)
_REFUSALS = (403, 451)  # a site that turns a country away often says what it is


def record_of(visit: VisitRow, host: str, pages: list[Page], scoring: Scoring) -> VisitRecord:
    """Fill in what the visit's pages say, the home page first, and judge them together."""
    record, has_several = VisitRecord(visit), len(pages) > 1
    visit.title = next(filter(None, (page.title for page in pages)), None)
    if pages and not visit.self_label:
        visit.self_label = self_label_of([(page.self_label, page.state) for page in pages], has_home=True)
    has_home = bool(pages) and pages[0].document.has_text
    if pages := [page for page in pages if page.document.has_text]:
        documents = [page.document for page in pages]
        whole = joined(documents)
        if visit.state is State.THIN and has_several and enough_text(whole):
            visit.state, visit.reason = State.SCORED, None
        visit.language = max(pages, key=lambda page: len(page.document.body)).language
        visit.digest = digest_of(whole, host)
        visit.words = min(FULL_PAGE, sum(own_words(page, visit.state, visit.http_status) for page in pages))
        visit.stopped_early = any(page.stopped_early for page in pages)
        if len(pages) == 1:
            record.text = scoring.text(whole)
        else:
            record.pages = [(page_row(page, visit.time), scoring.text(page.document)) for page in pages]
            record.text = scoring.joint_text(documents, [text for _, text in record.pages], has_home)
    note_name(record, host, scoring.card)
    return record


def note_name(record: VisitRecord, host: str, card: Card) -> None:
    """Ask what the site's name points to, unless its pages have settled the matter."""
    visit, verdict = record.row, record.text.verdict if record.text else None
    is_read = visit.state is State.SCORED and not visit.lone_page and verdict and verdict.readable
    if visit.state not in NO_SITE and not (is_read and verdict and not card.doubts(unpack_scores(verdict.scores))):
        visit.name_label = name_label(host)


def own_words(page: Page, state: State, status: int | None) -> int:
    """`state` is the visit's, in which the response's status and headers have had their say."""
    return page.own_words if state in _OWN_STATES or (state is State.HTTP_ERROR and status in _REFUSALS) else 0


def page_row(page: Page, time: float, status: int = 200) -> PageRow:
    words = own_words(page, page.state, status)
    url, title, label = page.document.url, page.title, page.self_label
    return PageRow(time, url, page.state, page.reason, status, title, page.language, label, words)


def digest_of(document: Document, host: str) -> int:
    zones = [document.title, document.meta, document.body]
    packed = encode(zones)  # the strings keep their UTF-8, which storing the text then reuses
    if host.encode() in packed:
        packed = encode([zone.replace(host, "") for zone in zones])
    return short_hash(packed)
