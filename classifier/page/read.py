"""A response's bytes as a page."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from classifier.document import Document
from classifier.page import tags
from classifier.page.content import ContentDecoder
from classifier.page.encoding import capped, decoded
from classifier.page.head import Metas, is_adult_rating, metas_of, refresh_target
from classifier.page.language import language_of
from classifier.page.limits import MAX_PAGE_BYTES, MAX_PHRASE, MAX_TITLE, TooComplex
from classifier.page.media import Media, media_of, media_type
from classifier.page.states import state_of
from classifier.page.tree import outline
from classifier.page.words import ALWAYS_ENOUGH, MOST_COUNTED, count_words
from classifier.state import State

_INVISIBLE = "\xad\u2060\ufeff"  # they stand inside words, and would split them
_SURELY_ENOUGH = 600  # characters
_SMALLEST_PAGE = 400  # pixels; a smaller iframe is a widget


class Page(Struct, frozen=True):
    """Nothing here depends on a model. Addresses are as the page wrote them."""

    document: Document
    state: State = State.SCORED
    reason: str | None = None
    title: str | None = None
    declared_language: str = ""
    self_label: str | None = None
    refresh: str | None = None  # where a browser would go at once
    frames: list[str] = []  # of a frameset, or the iframe that is the whole page
    base: str | None = None
    links: list[tuple[str, str]] = []  # address and text, when asked for
    stopped_early: bool = False  # `enough` was content with the start of the page
    is_default: bool = False  # it is parked as a server's or a host's default page

    @property
    def own_words(self) -> int:
        """How many words the site itself says here, up to `MOST_COUNTED`. None, if someone else speaks in its place."""
        is_own = self.state in (State.SCORED, State.THIN, State.GATED)
        return count_words(self.document.text, MOST_COUNTED) if is_own else 0

    @property
    def language(self) -> str | None:
        """Worked out on request: training, and a site's further pages, never ask."""
        document = self.document
        return language_of(document.body if self.state is State.SCORED else document.text, self.declared_language)


class PageReader:
    """Reads a response's body as it arrives."""

    def __init__(
        self,
        content_type: str = "",
        url: str = "",
        *,
        content_encoding: str = "",
        links: bool = False,
        enough: Callable[[Page], bool] | None = None,
    ) -> None:
        self._content_type, self._url, self._links = content_type, url, links
        self._decoder = ContentDecoder(content_encoding, MAX_PAGE_BYTES)
        self._body = bytearray()

    def feed(self, chunk: bytes) -> bool:
        """Take the next bytes, still in their content encoding. True when no more are wanted."""
        for piece in self._decoder.decode(chunk):
            self._body += piece
        return self._decoder.stopped

    @property
    def held(self) -> int:
        return len(self._body) + self._decoder.held

    def finish(self) -> Page:
        return read_page(bytes(self._body), self._content_type, self._url, links=self._links)


def read_page(body: bytes, content_type: str = "", url: str = "", *, links: bool = False) -> Page:
    """Read any bytes at all: what is not a page comes back with a state that says so."""
    media = media_of(body, content_type)
    if media is Media.OTHER:
        kind = media_type(content_type)
        reason = f"the content is {kind}" if kind and "html" not in kind else "the content is not a web page"
        return Page(Document(url=url), State.NOT_HTML, reason)
    body, content_type = capped(body, content_type)
    if media is Media.TEXT:
        return text_page(Document(_visible(decoded(body, content_type, url)).strip(), url=url))
    try:
        page = _html_page(body, content_type, url)
        return replace(page, links=_links(outline(body, content_type, url, tags.LINKS))) if links else page
    except TooComplex as error:
        return Page(Document(url=url), State.TOO_COMPLEX, str(error))


def text_page(document: Document) -> Page:
    """A page of which only the text is known."""
    return Page(document, *state_of(document), _line(document.title, MAX_TITLE) or None)


def read_document(body: bytes, content_type: str = "", url: str = "") -> Document:
    """The document of `read_page`, for less work."""
    if media_of(body, content_type) is Media.HTML:
        with suppress(TooComplex):
            return _html_text(*capped(body, content_type), url)[0]
    return read_page(body, content_type, url).document


def _html_text(body: bytes, content_type: str, url: str) -> tuple[Document, LexborHTMLParser, Metas]:
    tree = outline(body, content_type, url, tags.TEXT)
    metas = metas_of(tree)
    document = _document(tree, metas, url)
    # Some forums and shops keep their whole text in <noscript>.
    if len(document.body) < _SURELY_ENOUGH and b"<noscript" in body and state_of(document, body)[0] is State.THIN:
        fallback = _document(outline(body, content_type, url, tags.TEXT_WITHOUT_SCRIPTS), metas, url)
        if count_words(fallback.body, ALWAYS_ENOUGH) >= ALWAYS_ENOUGH:
            document = fallback
    return document, tree, metas


def _html_page(body: bytes, content_type: str, url: str) -> Page:
    document, tree, metas = _html_text(body, content_type, url)
    state, reason = state_of(document, body)
    has_text = count_words(document.body, ALWAYS_ENOUGH) >= ALWAYS_ENOUGH
    declared = _values(tree, "html", "lang") or metas["content-language"] or [""]
    return Page(
        document,
        state,
        reason,
        title=document.title or None,
        declared_language=declared[0][:MAX_PHRASE],
        self_label="adult" if any(map(is_adult_rating, metas["rating"])) else None,
        refresh=next(filter(None, (refresh_target(content, has_text) for content in metas["refresh"])), None),
        frames=_values(tree, "frame", "src") or ([] if state is State.SCORED else _main_iframe(tree)),
        base=next(iter(_values(tree, "base", "href")), None),
    )


def _document(tree: LexborHTMLParser, metas: Metas, url: str) -> Document:
    titles = tree.tags("title")
    title = _line(titles[0].text(), MAX_TITLE) if titles else ""
    for node in titles:  # a misplaced title is still no part of the body
        node.decompose()
    return Document(
        body=_visible(tree.body.text()).strip() if tree.body else "",
        title=title,
        meta=_visible("\n".join(dict.fromkeys(metas["description"] + metas["keywords"]))).strip(),
        headings=_visible("\n".join([node.text()[:MAX_PHRASE].strip() for node in tree.tags("h1")])).strip(),
        url=url,
    )


def _visible(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


def _line(text: str, most: int) -> str:
    return " ".join(_visible(text[: 4 * most]).split())[:most]


def _values(tree: LexborHTMLParser, tag: str, attribute: str) -> list[str]:
    return [value for node in tree.tags(tag) if (value := _value(node, attribute))]


def _value(node: LexborNode, attribute: str) -> str:
    return (node.attributes.get(attribute) or "").strip()


def _main_iframe(tree: LexborHTMLParser) -> list[str]:
    sources = [_value(node, "src") for node in tree.tags("iframe") if not _is_small(node)]
    return [source for source in sources if source and not source.startswith(("about:", "javascript:", "data:"))][:1]


def _is_small(frame: LexborNode) -> bool:
    sizes = (_value(frame, side).removesuffix("px") for side in ("width", "height"))
    return any(size.isdecimal() and float(size) < _SMALLEST_PAGE for size in sizes)


def _links(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    anchors = tree.css("a[href], area[href]")
    return [(address, _line(node.text(), MAX_PHRASE)) for node in anchors if (address := _value(node, "href"))]
