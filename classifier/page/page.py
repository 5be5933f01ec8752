"""What reading a response gives."""

from msgspec import Struct

from classifier.document import Document
from classifier.page.language import language_of
from classifier.page.limits import MAX_PHRASE
from classifier.page.tree import tree_of, value_of
from classifier.page.words import count_words, one_line
from classifier.state import FULL_PAGE, State

_OWN_STATES = frozenset({State.SCORED, State.THIN, State.GATED, State.UNAVAILABLE})


class Links(Struct, frozen=True, array_like=True, gc=False):
    """A page's visible links as the cut copied them. Few are ever asked for, so they are decoded only then."""

    markup: bytes = b""
    encoding: str = "utf-8"

    def decoded(self) -> list[tuple[str, str]]:
        anchors = tree_of(self.markup.decode(self.encoding, "replace")).tags("a") if self.markup else []
        return [(address, one_line(node.text(), MAX_PHRASE)) for node in anchors if (address := value_of(node, "href"))]


class Page(Struct, frozen=True):
    """Nothing here depends on a model. Addresses are as the page wrote them."""

    document: Document
    state: State = State.SCORED
    reason: str | None = None
    title: str | None = None
    declared_language: str = ""
    self_label: str | None = None
    refresh: str | None = None  # where a browser would go at once, by a meta tag or a script
    frames: list[str] = []  # the visible ones of a frameset, or the iframe that is the whole page
    base: str | None = None
    raw_links: Links = Links()
    stopped_early: bool = False  # `enough` was content with the start of the page
    is_default: bool = False  # it is parked as a server's or a host's default page
    is_third_party: bool = False  # it is a notice from a court, a provider or the like, and not from the site
    description: str | None = None  # its meta tag

    @property
    def links(self) -> list[tuple[str, str]]:
        """The address and text of each visible link, if the reader was asked for them. Each use decodes them."""
        return self.raw_links.decoded()

    @property
    def own_words(self) -> int:
        """How many words the site itself says here, up to `FULL_PAGE`. None, if someone else speaks in its place."""
        if self.state not in _OWN_STATES or self.is_third_party:
            return 0
        document, count = self.document, 0
        for text in (document.body, document.title, document.meta):
            count += count_words(text, FULL_PAGE) if count < FULL_PAGE else 0
        return min(count, FULL_PAGE)

    @property
    def language(self) -> str | None:
        """Worked out on request: training, and a site's further pages, never ask."""
        document = self.document
        return language_of(document.body if self.state is State.SCORED else document.text, self.declared_language)
