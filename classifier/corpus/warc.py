"""The pages in a WARC or WET file."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from classifier.document import Document, Markup
from classifier.errors import UserError
from classifier.files import Part, Source, parts
from classifier.page import MAX_PAGE_BYTES, Page, is_adult_rating
from classifier.page.content import unpacked
from classifier.state import State

MAX_HEADER_BYTES = 1 << 20
_BLOCK = 1 << 16
_LINE_ENDS = 16  # bytes that may follow the last record
_CUT_SHORT = "it ends in the middle of a record"


class Response(Markup, frozen=True):
    """An archived response, with the headers that bear on its row."""

    status: int = 200
    rating: str = ""

    def judged(self, page: Page) -> Page:
        """The page as a crawl would have recorded it."""
        if is_adult_rating(self.rating):
            page = replace(page, self_label="adult")
        if 200 <= self.status < 300 or page.state in (State.CHALLENGE, State.FILTERED):
            return page
        return replace(page, state=State.HTTP_ERROR, reason=f"HTTP {self.status}")


class _Feed:
    """A part as the stream that warcio reads. It would gather headers without end, so they are held to a limit."""

    def __init__(self, part: Part) -> None:
        self.name, self.chunks, self.count = part.name, part.chunks, 0
        self.limit: int | None = MAX_HEADER_BYTES

    def read(self, _: int = -1) -> bytes:
        if self.limit is not None and self.count > self.limit:
            raise UserError(f"{self.name}: a record's headers are longer than {MAX_HEADER_BYTES >> 20} MB.")
        chunk = next(self.chunks, b"")
        self.count += len(chunk)
        return chunk

    def tell(self) -> int:
        return self.count


def archived(source: Source) -> Iterator[tuple[str, Document | Markup]]:
    """The URL and content of each response, resource and extracted text, in order."""
    from warcio.exceptions import ArchiveLoadFailed  # slow to import, and most inputs are not archives

    for part in parts(source):
        try:
            yield from _pages(_Feed(part))
        except (ArchiveLoadFailed, AttributeError, EOFError) as error:  # AttributeError: warcio misses a header
            cause = " ".join(str(error).split())[:120].rstrip(".")
            raise UserError(f"{part.name} cannot be read as a WARC: {cause}.") from error


def _pages(feed: _Feed) -> Iterator[tuple[str, Document | Markup]]:
    from warcio.archiveiterator import WARCIterator

    records, end = WARCIterator(feed), 0
    for record in records:
        feed.limit = None
        url = record.rec_headers.get_header("WARC-Target-URI", "")
        content = _content(record, url)
        _skip_rest(record)
        feed.limit = feed.count + MAX_HEADER_BYTES
        if content is not None:
            yield url, content
        end = records.get_record_offset() + records.get_record_length()
    if feed.count > end + _LINE_ENDS:  # warcio stops in silence at headers that are cut short
        raise EOFError(_CUT_SHORT)


def _skip_rest(record: Any) -> None:
    while record.raw_stream.read(_BLOCK):
        pass
    if getattr(record.raw_stream, "limit", 1):
        raise EOFError(_CUT_SHORT)


def _content(record: Any, url: str) -> Document | Markup | None:
    if record.rec_type == "conversion":
        return Document(record.raw_stream.read(MAX_PAGE_BYTES).decode(errors="replace").strip(), url=url)
    if record.rec_type == "resource" and not url.startswith(("metadata:", "urn:")):
        return Markup(record.raw_stream.read(MAX_PAGE_BYTES), record.content_type or "")
    if record.rec_type != "response" or not record.http_headers:
        return None
    header, status = record.http_headers.get_header, record.http_headers.get_statuscode()
    body = unpacked(record.content_stream().read(MAX_PAGE_BYTES), header("Content-Encoding", ""), MAX_PAGE_BYTES)
    code = int(status) if len(status) == 3 and status.isdecimal() else 200
    return Response(body, header("Content-Type", ""), code, header("Rating", ""))
