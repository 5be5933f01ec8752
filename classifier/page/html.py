"""An HTML page, read piece by piece."""

from collections.abc import Callable

from msgspec.structs import replace

from classifier.document import Document
from classifier.page import tags
from classifier.page.cut import NEVER, Cutter
from classifier.page.embedded import Embedded
from classifier.page.frames import frameset_frames, main_iframe
from classifier.page.head import is_adult_rating, refresh_target
from classifier.page.hidden import site_of
from classifier.page.limits import FIRST_CHECKPOINT, MAX_DESCRIPTION, MAX_PHRASE
from classifier.page.outline import Outline
from classifier.page.page import Links, Page
from classifier.page.source import Source
from classifier.page.states import page_with_state
from classifier.page.tree import values_of
from classifier.page.words import ALWAYS_ENOUGH, enough_text, has_words, one_line
from classifier.state import State

_SURELY_NOT_THIN = 2000  # bytes of text


class HtmlReader:
    def __init__(
        self, content_type: str, url: str, is_xml: bool, links: bool, enough: Callable[[Page], bool] | None
    ) -> None:
        self._content_type, self._url, self._wants_links, self._enough = content_type, url, links, enough
        site = site_of(url)
        checkpoint = FIRST_CHECKPOINT if enough else NEVER
        self._cutter = Cutter(tags.TEXT, site=site, is_xml=is_xml, links=True, checkpoint=checkpoint)
        self._source: Source | None = Source(site)
        self._settled: Page | None = None

    @property
    def held(self) -> int:
        return self._cutter.held + (self._source.held if self._source else 0)

    def feed(self, piece: bytes, is_last: bool = False) -> bool:
        """True when no more is wanted."""
        for _ in self._cutter.feed(piece, is_last):
            if self._is_settled():
                return True
        if self._cutter.own_bytes >= _SURELY_NOT_THIN:
            self._source = None
        elif self._source:
            self._source.add(piece)
        return self._cutter.is_full

    def _is_settled(self) -> bool:
        # What hides links to other sites may yet come, so a start that is full of them is not judged.
        if not self._enough or self._cutter.own_bytes < _SURELY_NOT_THIN:
            return False
        self._source = None
        page = replace(self._page(is_whole=False), stopped_early=True)
        if page.state is State.SCORED and len(page.document.body) >= _SURELY_NOT_THIN // 2 and self._enough(page):
            self._settled = page
        return self._settled is not None

    def page(self) -> Page:
        if not self._settled:
            self.feed(b"", is_last=True)
        return self._settled or self._page()

    def document(self) -> Document:
        """The document of `page`, for less work."""
        self.feed(b"", is_last=True)
        document = self._outline().document
        return document if enough_text(document) else self._page().document

    def _outline(self, is_whole: bool = True) -> Outline:
        return Outline(self._cutter, self._content_type, self._url, self._cutter.copied, is_whole)

    def _page(self, is_whole: bool = True) -> Page:
        page = self._page_of(self._outline(is_whole))
        return page if self._wants_links else replace(page, raw_links=Links())  # the state needed them

    def _page_of(self, outline: Outline) -> Page:
        tree, metas, document = outline.tree, outline.metas, outline.document
        has_text = has_words(document.body, ALWAYS_ENOUGH)
        page = Page(
            document,
            declared_language=(values_of(tree, "html", "lang") or metas["content-language"] or [""])[0][:MAX_PHRASE],
            self_label="adult" if any(map(is_adult_rating, metas["rating"])) else None,
            refresh=next(filter(None, (refresh_target(content, has_text) for content in metas["refresh"])), None),
            frames=[] if has_text else frameset_frames(tree),
            base=next(iter(values_of(tree, "base", "href")), None),
            raw_links=Links(outline.links, outline.encoding),
            description=one_line(metas["description"][0], MAX_DESCRIPTION) if metas["description"] else None,
        )
        if has_text:
            return page_with_state(page, is_short=False)
        page = page_with_state(page, self._source.start() if self._source else b"")
        if self._source:
            page = self._completed(page, self._source)
        return page if page.frames or page.state is State.SCORED else replace(page, frames=main_iframe(tree))

    def _completed(self, page: Page, source: Source) -> Page:
        """A short page, with what it has outside its body."""
        if page.state not in (State.SCORED, State.THIN, State.UNAVAILABLE) or page.is_third_party:
            return page
        if page.state is State.SCORED and b"location" not in source.start():
            return page
        embedded = Embedded(source, self._content_type, self._url, self._cutter.copied)
        page = replace(page, refresh=page.refresh or embedded.redirect())
        if page.state is State.SCORED:
            return page
        page = replace(page, document=embedded.described(page.document))
        if page.state is State.UNAVAILABLE:
            return page
        return page_with_state(replace(page, document=embedded.filled(page.document)))
