"""The pages in a WARC or WET file."""

import gzip
import zlib
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import brotli
import zstandard
from msgspec.structs import replace
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from classifier.document import Document, Markup
from classifier.errors import UserError
from classifier.page import MAX_PAGE_BYTES, Page, is_adult_rating
from classifier.state import State

MAX_HEADER_BYTES = 1 << 20
MAX_EXPANSION = 200  # times the compressed size, once past FREE_BYTES
FREE_BYTES = 256 << 20
GZIP = b"\x1f\x8b"
_BLOCK = 1 << 16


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


class _Counted:
    """A stream that knows how much was read from it, and can refuse to go further."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.count = stream, 0
        self.limit: int | None = None

    def read(self, size: int = -1) -> bytes:
        if self.limit is not None and self.count > self.limit:
            raise ArchiveLoadFailed(f"a record's headers are longer than {MAX_HEADER_BYTES >> 20} MB")
        data: bytes = self.stream.read1(size) if hasattr(self.stream, "read1") else self.stream.read(size)
        self.count += len(data)
        return data

    def tell(self) -> int:
        return self.count


def archived(stream: BufferedReader, name: str) -> Iterator[tuple[str, Document | Markup]]:
    """The URL and content of each response, resource and extracted text, in order."""
    packed = _Counted(stream)
    plain = _Counted(gzip.GzipFile(fileobj=packed)) if stream.peek(2).startswith(GZIP) else packed  # type: ignore[call-overload]
    plain.limit, done = MAX_HEADER_BYTES, 0
    try:
        for record in ArchiveIterator(plain):
            plain.limit = None
            url = record.rec_headers.get_header("WARC-Target-URI", "")
            content = _content(record, url)
            _finish(record, plain, packed)
            if content is not None:
                yield url, content
            plain.limit, done = plain.count + MAX_HEADER_BYTES, done + 1
    # warcio meets a missing header with an AttributeError.
    except (ArchiveLoadFailed, AttributeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = " ".join(str(error).split())[:120].rstrip(".")
        raise UserError(f"{name} cannot be read as a WARC after {done:,} records: {cause}.") from error


def _finish(record: Any, plain: _Counted, packed: _Counted) -> None:
    """Skip what is left of a record."""
    while True:
        if plain.count > FREE_BYTES + MAX_EXPANSION * packed.count:
            raise ArchiveLoadFailed(f"it expands more than {MAX_EXPANSION} times")
        if not record.raw_stream.read(_BLOCK):
            break
    if getattr(record.raw_stream, "limit", 0):
        raise EOFError("it ends in the middle of a record")


def _content(record: Any, url: str) -> Document | Markup | None:
    if record.rec_type == "conversion":
        return Document(record.raw_stream.read(MAX_PAGE_BYTES).decode(errors="replace").strip(), url=url)
    if record.rec_type == "resource" and not url.startswith(("metadata:", "urn:")):
        return Markup(record.raw_stream.read(MAX_PAGE_BYTES), record.content_type or "")
    if record.rec_type != "response" or not record.http_headers:
        return None
    header, status = record.http_headers.get_header, record.http_headers.get_statuscode()
    body = _unpacked(record.content_stream().read(MAX_PAGE_BYTES), header("Content-Encoding", "").lower())
    code = int(status) if len(status) == 3 and status.isdecimal() else 200
    return Response(body, header("Content-Type", ""), code, header("Rating", ""))


def _unpacked(body: bytes, encoding: str) -> bytes:
    """Undo the content encodings that warcio leaves."""
    try:
        if encoding == "br":
            return bytes(brotli.Decompressor().process(body, output_buffer_limit=MAX_PAGE_BYTES))
        if encoding == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(body).read(MAX_PAGE_BYTES)
    except (brotli.error, zstandard.ZstdError):
        pass  # some archivers store the decoded body under the original header
    return body
