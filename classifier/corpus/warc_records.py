"""Split WARC bytes into records (ISO 28500). Only the few headers that a page needs are read."""

import re
from collections.abc import Iterator

from msgspec import Struct

from classifier.page import MAX_RESPONSE_BYTES

MAX_HEADER_BYTES = 1 << 20
MAGIC = b"WARC/"
_WITH_PAGES = (b"response", b"resource", b"conversion")
_LINE_ENDS = re.compile(rb"[\r\n]*")
HEADER_END = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"\n(warc-(?:type|target-uri|date|ip-address)|content-(?:type|length)) *:([^\r\n]*)", re.I)
_CUT_SHORT = "it ends in the middle of a record"


class NotWarc(ValueError):
    """The bytes are not a record where one must be."""


class Record(Struct, frozen=True, array_like=True, gc=False):
    kind: str  # response, resource or conversion
    url: str
    date: str
    ip: str
    content_type: str
    block: bytes  # as far as `MAX_RESPONSE_BYTES`


class RecordReader:
    """Yields each record that may hold a page, and None wherever reading could stop and later go on.

    Those places are the starts of records or, with `at_marks`, the empty chunks that fall between two records.
    Raises EOFError if the bytes are cut short, and otherwise `NotWarc`.
    """

    def __init__(self, chunks: Iterator[bytes], *, at_marks: bool = False) -> None:
        self._chunks, self._at_marks = chunks, at_marks
        self._buffer, self._at = b"", 0

    @property
    def unread(self) -> int:
        """How many bytes it has taken from the chunks, and not yet used."""
        return len(self._buffer) - self._at

    def __iter__(self) -> Iterator[Record | None]:
        while True:
            self._at = _LINE_ENDS.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self.unread:
                if not self._at_marks:
                    yield None
                if record := self._record():
                    yield record
            elif (chunk := next(self._chunks, None)) is None:
                return
            elif chunk:
                self._buffer, self._at = chunk, 0
            else:
                yield None

    def _record(self) -> Record | None:
        fields = {name.lower(): value.strip() for name, value in _FIELD.findall(self._header())}
        length, kind = fields.get(b"content-length", b""), fields.get(b"warc-type", b"").lower()
        if not (length.isdigit() and len(length) < 19):
            raise NotWarc("a record has no length")
        block = self._block(int(length), MAX_RESPONSE_BYTES if kind in _WITH_PAGES else 0)
        if kind not in _WITH_PAGES:
            return None
        names = (b"warc-target-uri", b"warc-date", b"warc-ip-address", b"content-type")
        url, date, ip, content_type = (fields.get(name, b"").decode(errors="replace") for name in names)
        return Record(kind.decode(), url.removeprefix("<").removesuffix(">"), date, ip, content_type, block)

    def _header(self) -> bytes:
        while True:
            if not MAGIC.startswith(self._buffer[self._at : self._at + len(MAGIC)]):
                raise NotWarc("what should be a record does not start with WARC/")
            if end := HEADER_END.search(self._buffer, self._at, self._at + MAX_HEADER_BYTES):
                header, self._at = self._buffer[self._at : end.start()], end.end()
                return header
            if self.unread >= MAX_HEADER_BYTES:
                raise NotWarc(f"a record's headers are longer than {MAX_HEADER_BYTES >> 20} MB")
            self._buffer, self._at = self._buffer[self._at :] + self._more(), 0

    def _block(self, length: int, kept: int) -> bytes:
        pieces = []
        while True:
            size = min(length, self.unread)
            if kept > 0:
                pieces.append(memoryview(self._buffer)[self._at : self._at + min(size, kept)])
            self._at, length, kept = self._at + size, length - size, kept - size
            if not length:
                break
            self._buffer, self._at = self._more(), 0
        # Otherwise the record was cut and others were appended, whose words would count as this site's.
        if self._buffer[self._at : self._at + 1] not in b"\r\n" and not self._buffer.startswith(MAGIC, self._at):
            raise NotWarc("a record is not as long as it says")
        return b"".join(pieces)

    def _more(self) -> bytes:
        if chunk := next(filter(None, self._chunks), None):
            return chunk
        raise EOFError(_CUT_SHORT)
