"""A response's bytes as a page."""

from collections.abc import Callable

from classifier.document import Document
from classifier.page.content import ContentDecoder
from classifier.page.encoding import UTF8, decoded, transcoder, whole_characters
from classifier.page.html import HtmlReader
from classifier.page.limits import MAX_TEXT_BYTES
from classifier.page.media import SNIFFED_BYTES, Media, is_never_a_page, is_xhtml, media_of, media_type
from classifier.page.page import Page
from classifier.page.states import page_with_state
from classifier.page.words import visible
from classifier.state import State


class _TextReader:
    def __init__(self, content_type: str, url: str) -> None:
        self._content_type, self._url = content_type, url
        self._text = bytearray()

    @property
    def held(self) -> int:
        return len(self._text)

    def feed(self, piece: bytes) -> bool:
        self._text += piece[: MAX_TEXT_BYTES - len(self._text)]
        return len(self._text) == MAX_TEXT_BYTES

    def document(self) -> Document:
        text = whole_characters(bytes(self._text)) if len(self._text) == MAX_TEXT_BYTES else bytes(self._text)
        return Document(visible(decoded(text, self._content_type, self._url)), url=self._url)

    def page(self) -> Page:
        return text_page(self.document())


class PageReader:
    """Reads any bytes at all, as they arrive. Where the chunks fall changes nothing.

    `enough` is shown the page so far whenever its text has reached a checkpoint. If it says True, that is the page.
    """

    def __init__(
        self,
        content_type: str = "",
        url: str = "",
        *,
        content_encoding: str = "",
        links: bool = False,
        enough: Callable[[Page], bool] | None = None,
    ) -> None:
        self._content_type, self._url, self._wants_links, self._enough = content_type, url, links, enough
        self._decoder = ContentDecoder(content_encoding)
        self._start = b""  # until there is enough to tell what the body is
        self._reader: HtmlReader | _TextReader | None = None
        self._transcode: Callable[[bytes], bytes] | None = None
        self._is_done = is_never_a_page(content_type)

    @property
    def held(self) -> int:
        """About how many bytes it holds now."""
        return len(self._start) + self._decoder.held + (self._reader.held if self._reader else 0)

    def feed(self, chunk: bytes) -> bool:
        """Take the next bytes, still in their content encoding. True when no more are wanted."""
        if not self._is_done:
            self._is_done = any(map(self._take, self._decoder.decode(chunk))) or self._decoder.stopped
        return self._is_done

    def finish(self) -> Page:
        """The page, of as much as has come. What is not a page comes back with a state that says so."""
        if reader := self._finished():
            return reader.page()
        kind = media_type(self._content_type)
        reason = f"the content is {kind}" if kind and "html" not in kind else "the content is not a web page"
        return Page(Document(url=self._url), State.NOT_HTML, reason)

    def finish_document(self) -> Document:
        """The document of `finish`, for less work."""
        return reader.document() if (reader := self._finished()) else Document(url=self._url)

    def _finished(self) -> HtmlReader | _TextReader | None:
        if not self._reader:
            self._begin()
        return self._reader

    def _take(self, piece: bytes) -> bool:
        if self._reader:
            return self._reader.feed(self._transcode(piece) if self._transcode else piece)
        self._start += piece
        return len(self._start) >= SNIFFED_BYTES and self._begin()

    def _begin(self) -> bool:
        content_type, start = self._content_type, self._start[:SNIFFED_BYTES]
        media = media_of(start, content_type)
        if media is Media.OTHER:
            return True
        self._transcode = transcoder(start, content_type)
        read_as = UTF8 if self._transcode else content_type
        if media is Media.TEXT:
            self._reader = _TextReader(read_as, self._url)
        else:
            self._reader = HtmlReader(
                read_as, self._url, is_xhtml(start, content_type), self._wants_links, self._enough
            )
        body, self._start = self._start, b""
        return self._take(body)


def read_page(body: bytes, content_type: str = "", url: str = "", *, links: bool = False) -> Page:
    reader = PageReader(content_type, url, links=links)
    reader.feed(body)
    return reader.finish()


def read_document(body: bytes, content_type: str = "", url: str = "") -> Document:
    reader = PageReader(content_type, url)
    reader.feed(body)
    return reader.finish_document()


def text_page(document: Document) -> Page:
    """A page of which only the text is known."""
    return page_with_state(Page(document))
