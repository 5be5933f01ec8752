"""A visit with no network: an archive's record as a page, and a sample of a site's pages as the visit."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address

from msgspec.structs import replace

from classifier.corpus.warc import Response, content_in
from classifier.corpus.warc_records import Record
from classifier.document import Document, joined
from classifier.page import Page, PageReader, enough_text, is_adult_rating, text_page
from classifier.page.media import is_never_a_page
from classifier.state import FULL_PAGE, State
from crawler.net.reply import Reply
from crawler.net.urls import Url
from crawler.standing.names import name_of
from crawler.store.archives import ArchivedPage, Sample
from crawler.store.layout import short_hash, unpack_documents
from crawler.store.records import PageRow, Text, VisitRecord, VisitRow
from crawler.visit.findings import failure_of, offsite
from crawler.visit.landing import Landing, refresh_of
from crawler.visit.links import is_file, promise
from crawler.visit.record import digest_of, note_name, own_words
from crawler.visit.scoring import Scoring
from crawler.visit.vote import self_label_of

HOME = 0
_OFF_TOPIC = 1 << 62  # added to the rank of a page that a crawl would not choose to read
_HOME_PATH = re.compile(r"/(?:(?:index|default|home)\.[a-z]{3,4})?(?:\?(?:utm_\w+=[^&]*&?)*)?", re.I)
_USER_FOLDER = re.compile(r"/(?:~|%7e|@|(?:u|users?|members?|people|profiles?|homes?|sites?)/)[^/?]+", re.I)
_NOT_PAGES = re.compile(r"/(?:robots\.txt(?:\?|$)|\.well-known/)", re.I)
_READABLE = (State.SCORED, State.THIN, State.GATED)

Stored = tuple[PageRow, Text | None]


def page_in(record: Record, scoring: Scoring | None) -> ArchivedPage | None:
    """None for what is no web page, such as an image. With no `scoring`, the record is one that cannot be read."""
    try:
        url = Url.parse(record.url)
    except ValueError:
        return None
    if _NOT_PAGES.match(url.path) or (content := content_in(record)) is None:
        return None
    if is_file(url.path) and not _says_html(content) and not isinstance(content, Document):
        return None
    site, host = _site(url)
    if not scoring:
        row, text = PageRow(0, url.href, State.TOO_COMPLEX, "it crashed the reader", None, None, None, None, 0), None
    else:
        row, page = _read(url, content)
        if row.state is State.NOT_HTML:
            return None
        has_text = page and page.document.has_text and (row.words or row.state is not State.HTTP_ERROR)
        text = scoring.text(page.document) if page and has_text else None
    capture = short_hash(f"{url.href} {record.date[:19]}".encode())
    row = replace(row, time=_time(record.date), capture=capture, rank=_rank(url), ip=_address(record.ip))
    return ArchivedPage(site, host, row, text)


def _says_html(content: Document | Response) -> bool:
    return isinstance(content, Response) and 200 <= content.status < 300 and "html" in content.content_type.lower()


def _site(url: Url) -> tuple[str, str]:
    if url.port:
        return f"{url.origin}/", url.host
    host = name_of(url.host)
    return host, host


def _read(url: Url, content: Document | Response) -> tuple[PageRow, Page | None]:
    """By the steps that a crawl takes with a reply."""
    if isinstance(content, Document):
        reply, page = Reply(url.href, "", None, 0, 200, "", [], {}), _extracted(replace(content, url=url.href))
    else:
        reply = Reply(url.href, "", None, 0, content.status, "", [], content.fields, size=len(content.body))
        if reply.is_redirect:
            with suppress(ValueError):
                return _redirect(url, reply.status, url.join(reply.fields[b"location"])), None
        if is_never_a_page(content.content_type):
            return PageRow(0, url.href, State.NOT_HTML, None, None, None, None, None, 0), None
        reader = PageReader(content.content_type, url.href, content_encoding=reply.header(b"content-encoding"))
        reader.feed(content.body)
        page = reader.finish()
    if onward := refresh_of(url, reply, page):
        return _redirect(url, reply.status, onward), None
    failure = failure_of(Landing(url, reply=reply, page=page))
    state, reason = (failure.state, failure.reason) if failure else (page.state, page.reason)
    rating = page.self_label or ("adult" if is_adult_rating(reply.header(b"rating")) else None)
    status, words = None if isinstance(content, Document) else reply.status, own_words(page, state, reply.status)
    return PageRow(0, url.href, state, reason, status, page.title, page.language, rating, words), page


def _extracted(document: Document) -> Page:
    """Common Crawl puts a page's title on the first line of its text."""
    title, _, body = document.body.partition("\n")
    return text_page(replace(document, title=title.strip(), body=body) if body and len(title) < 200 else document)


def _redirect(url: Url, status: int, onward: Url) -> PageRow:
    reason = f"it redirects to {onward.href[:200]}"
    return PageRow(0, url.href, State.HTTP_ERROR, reason, status, None, None, None, 0, location=onward.href)


def _time(date: str) -> float:
    """A record with no date is older than any other. One from the future would outrank every later visit."""
    try:
        moment = datetime.fromisoformat(date)
        return max(0, min(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), time.time()))
    except (ValueError, OverflowError):
        return 0


def _address(text: str) -> str | None:
    with suppress(ValueError):
        return str(ip_address(text)) if text else None
    return None


def _rank(url: Url) -> int:
    """Equal for all the pages of one user of a shared host, who thus has one vote."""
    if _HOME_PATH.fullmatch(url.path):
        return HOME
    folder = _USER_FOLDER.match(url.path)
    key = short_hash((folder[0] if folder else url.path.rstrip("/")).encode()) % (_OFF_TOPIC - 1) + 1
    return key + _OFF_TOPIC * (not folder and promise(url, "") is None)


def visit_of(sample: Sample, scoring: Scoring) -> VisitRecord:
    """What a crawl would have recorded, had it met these pages."""
    home = _home(sample)
    pages = _chosen(sample.pages, home)
    first, has_home = pages[0][0], pages[0] is home
    visit = VisitRow(
        max(row.time for row, _ in pages), first.state, first.reason, url=first.url, ip=first.ip,
        http_status=first.http_status, title=next(filter(None, (row.title for row, _ in pages)), None),
        language=max(pages, key=lambda page: page[0].words)[0].language, archived=True,
        words=min(FULL_PAGE, sum(row.words for row, _ in pages)),
    )  # fmt: skip
    if first.location and has_home:
        visit.url, visit.redirects = first.location, first.url
        visit.offsite = offsite(sample.host, Url.parse(first.location).host)
    record, texts = VisitRecord(visit), [text for _, text in pages if text]
    is_plain = len(pages) == 1 and first.state is State.SCORED
    documents = [] if is_plain else [unpack_documents(text.documents or b"")[0] for text in texts]
    if len(texts) > 1:
        record.text = scoring.joint_text(documents, texts, has_home)
        states = {row.state for row, _ in pages}
        if State.SCORED in states or (states == {State.THIN} and enough_text(joined(documents))):
            visit.state, visit.reason = State.SCORED, None
    elif texts:
        record.text = Text(texts[0].hash, texts[0].verdict)
    if documents and visit.state is not State.SCORED:
        visit.digest = digest_of(joined(documents), sample.host)
    voices = [row for row, _ in pages if row.state is State.SCORED] or pages
    visit.lone_page = bool(texts) and not has_home and len(voices) == 1
    if not (visit.lone_page and _USER_FOLDER.match(Url.parse(first.url).path)):
        rating = home[0].self_label if home else None
        visit.self_label = rating or self_label_of([(row.self_label, row.state) for row, _ in pages], has_home)
    note_name(record, sample.host, scoring.card)
    return record


def _home(sample: Sample) -> Stored | None:
    """The page at the root, or the one on the same host to which that redirects."""
    root = sample.pages[0]
    if root[0].rank != HOME:
        return None
    if not root[0].location:
        return root
    return next((page for page in sample.pages if page[0].url == root[0].location and page[1]), root)


def _chosen(pages: list[Stored], home: Stored | None) -> list[Stored]:
    """The pages to judge the site by, the home page first. Failing any, the one that best says why there are none."""
    readable = [page for page in pages if page[0].state in _READABLE and page[0].words and page[1]]
    if home and home[0].state is State.PARKED and all(row.time <= home[0].time for row, _ in readable):
        return [home]
    on_topic = [page for page in readable if (page[0].rank or 0) < _OFF_TOPIC]
    return sorted(on_topic or readable, key=lambda page: page is not home) or [home or pages[0]]
