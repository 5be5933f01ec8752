"""The pages in a WARC or WET file."""

import re
from collections.abc import Iterator

from msgspec import field
from msgspec.structs import replace

from classifier.corpus.warc_records import HEADER_END, MAGIC, NotWarc, Record, RecordReader
from classifier.document import Document, Markup
from classifier.errors import UserError
from classifier.files import Source, parts
from classifier.files.unpack import peek
from classifier.page import MAX_RESPONSE_BYTES, Page, is_adult_rating
from classifier.page.content import unpacked
from classifier.page.limits import MAX_TEXT_BYTES
from classifier.state import State

_STATUS = re.compile(rb"\s*HTTP/[\d.]+ +(\d{3})?", re.I)
_FIELD = re.compile(
    rb"\n(content-(?:type|encoding)|transfer-encoding|location|rating|cf-mitigated|x-amzn-waf-action) *:([^\r\n]*)",
    re.I,
)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8}) *(?:;[^\n]{0,200})?\r?\n")


class Response(Markup, frozen=True):
    """An archived response, with the headers that bear on its row. The body is still in its content encoding."""

    status: int = 200
    fields: dict[bytes, bytes] = field(default_factory=dict)  # by lower-case name

    def header(self, name: bytes) -> str:
        return self.fields.get(name, b"").decode("latin-1")

    def judged(self, page: Page) -> Page:
        """The page as a crawl would have recorded it."""
        if is_adult_rating(self.header(b"rating")):
            page = replace(page, self_label="adult")
        if 200 <= self.status < 300 or page.state in (State.CHALLENGE, State.FILTERED):
            return page
        return replace(page, state=State.HTTP_ERROR, reason=f"HTTP {self.status}")


def records_in(source: Source) -> Iterator[Record]:
    """In order, from a file in any packing. Of the files in a zip or a tar, such as a WACZ, only WARCs are read."""
    for whole in parts(source):
        head, part = peek(whole, len(MAGIC))
        if part.path and not head.startswith(MAGIC):
            continue
        try:
            yield from filter(None, RecordReader(part.chunks))
        except (NotWarc, EOFError) as error:
            raise UserError(f"{part.name} cannot be read as a WARC: {error}.") from error


def archived(source: Source) -> Iterator[tuple[str, Document | Markup]]:
    """The URL and content of each response, resource and extracted text, in order, with bodies decoded."""
    for record in records_in(source):
        content = content_in(record)
        if isinstance(content, Response) and (encoding := content.header(b"content-encoding")):
            content = replace(content, body=unpacked(content.body, encoding, MAX_RESPONSE_BYTES))
        if content is not None:
            yield record.url, content


def content_in(record: Record) -> Document | Response | None:
    block = record.block
    if record.kind == "conversion":
        return Document(block[:MAX_TEXT_BYTES].decode(errors="replace").strip(), url=record.url)
    if record.kind == "resource":
        return None if record.url.startswith(("metadata:", "urn:")) else Response(block, record.content_type)
    if not (status := _STATUS.match(block)):
        return None
    end = HEADER_END.search(block, status.end())
    fields = {
        name.lower(): value.strip() for name, value in _FIELD.findall(block, 0, end.start() if end else len(block))
    }
    body = block[end.end() :] if end else b""
    if b"chunked" in fields.get(b"transfer-encoding", b"").lower():
        body = _dechunked(body)
    return Response(body, fields.get(b"content-type", b"").decode("latin-1"), int(status[1] or 200), fields)


def _dechunked(body: bytes) -> bytes:
    """Some archivers keep the header of a body that they have already joined."""
    pieces, at = [], 0
    while (line := _CHUNK_SIZE.match(body, at)) and (size := int(line[1], 16)):
        at = line.end() + size
        pieces.append(body[line.end() : at])
    return b"".join(pieces) if pieces or line else body
