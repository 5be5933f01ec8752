"""What becomes of a reply's body as it arrives: a page, the rules of a robots.txt, an asset, or nothing."""

from collections.abc import Callable

from classifier.page import ContentDecoder, Page, PageReader
from crawler.net.reply import Cut, Reply
from crawler.net.robots import MAX_ROBOTS_BYTES, Rules

MAX_SKIPPED_BYTES = 1 << 18
MAX_RAW_BYTES = 4 << 20

Enough = Callable[[Page], bool]


class Body:
    """Skips a short body, since that costs less than a new connection would."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply

    @property
    def held(self) -> int:
        return 0

    def take(self, chunk: bytes) -> bool:
        """True when no more is wanted."""
        self.reply.size += len(chunk)
        return self._feed(chunk)

    def _feed(self, chunk: bytes) -> bool:
        return self.reply.size > MAX_SKIPPED_BYTES

    def finish(self) -> None:
        """Leave the result in the reply."""


class _DecodedBody(Body):
    limit: int

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._decoder = ContentDecoder(reply.header(b"content-encoding"), self.limit)
        self._text = bytearray()

    @property
    def held(self) -> int:
        return len(self._text) + self._decoder.held

    def _feed(self, chunk: bytes) -> bool:
        for piece in self._decoder.decode(chunk):
            self._text += piece
        return self._decoder.stopped


class AssetBody(_DecodedBody):
    limit = 8 << 20

    def finish(self) -> None:
        self.reply.body = bytes(self._text)
        if self._decoder.over_limit:
            self.reply.cut = Cut.ABANDONED


class RobotsBody(_DecodedBody):
    limit = MAX_ROBOTS_BYTES

    def finish(self) -> None:
        """A file that breaks off gives no rules: the part that is missing may be the one that forbids."""
        reply, text = self.reply, bytes(self._text)
        if self._decoder.over_limit:
            reply.rules = Rules.parse(text[: max(text.rfind(b"\n"), text.rfind(b"\r"), 0)])
        elif (not reply.cut and self._decoder.complete) or text.lstrip()[:5].lower() in (b"<!doc", b"<html"):
            reply.rules = Rules.parse(text)
        elif reply.cut is not Cut.TIMED_OUT:
            reply.cut = Cut.BROKE_OFF


class PageBody(Body):
    def __init__(self, reply: Reply, enough: Enough | None, keep_raw: bool) -> None:
        super().__init__(reply)
        self._raw = bytearray() if keep_raw else None
        self._reader: PageReader | None = None
        if not reply.is_redirect:
            kind, encoding = reply.header(b"content-type"), reply.header(b"content-encoding")
            enough = None if keep_raw else enough
            self._reader = PageReader(kind, reply.url, content_encoding=encoding, links=True, enough=enough)

    @property
    def held(self) -> int:
        return (self._reader.held if self._reader else 0) + len(self._raw or b"")

    def _feed(self, chunk: bytes) -> bool:
        is_done = self._reader.feed(chunk) if self._reader else super()._feed(chunk)
        if self._raw is None:
            return is_done
        self._raw += chunk
        return is_done or len(self._raw) > MAX_RAW_BYTES

    def finish(self) -> None:
        self.reply.body = bytes(self._raw or b"")
        self.reply.page = self._reader.finish() if self._reader else None
