"""A page's text by zone: what is scored, stored and trained on."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import IntEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import force_setattr

# Stricter than for bytes from a server: prose that only names a tag, as in "use <script> here", stays text.
_HTML = re.compile(
    r"\A[\s\ufeff]*<(?:[!?]|[a-z][a-z0-9-]*(?:/?>|\s[^<>]*=))"
    r"|</(?:a|body|div|h\d|html|li|p|script|span|td|title)>|<br ?/?>",
    re.IGNORECASE,
)


class Zone(IntEnum):
    BODY = 0
    TITLE = 1
    META = 2
    HEADINGS = 3
    URL = 4


class Document(Struct, frozen=True, array_like=True, gc=False):
    """`title`, `meta` and `body` hold each word of the page once; `headings` repeats a part of `body`.

    Runs store documents in this field order, so a new field goes last and has a default.
    """

    body: str = ""  # the visible text and the images' alt text
    title: str = ""
    meta: str = ""  # keywords and description
    headings: str = ""
    url: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.title, self.meta, self.body)))

    @property
    def has_text(self) -> bool:
        return bool(self.body or self.title or self.meta)

    def zones(self) -> tuple[tuple[str, Zone], ...]:
        return (
            (self.body, Zone.BODY),
            (self.title, Zone.TITLE),
            (self.meta, Zone.META),
            (self.headings, Zone.HEADINGS),
            (self.url, Zone.URL),
        )


def joined(pages: Sequence[Document]) -> Document:
    """The pages of one site as one document."""
    if len(pages) == 1:
        return pages[0]
    zones = zip(*(page.zones() for page in pages), strict=True)
    return Document(*("\n".join(text for text, _ in zone if text) for zone in zones))


class Markup(Struct, frozen=True):
    """A page as a server sent it, not yet parsed."""

    body: bytes
    content_type: str = ""


def content_of(page: str | bytes) -> Document | Markup:
    """What a program passed as a page: bytes as a server sent them, HTML that is already decoded, or plain text."""
    if isinstance(page, bytes):
        return Markup(page)
    is_html = "<" in page and _HTML.search(page)
    return Markup(page.encode(errors="replace"), "text/html; charset=utf-8") if is_html else Document(page)


def plain_label(label: str) -> str:
    """The one spelling under which a label is learnt."""
    return " ".join(unicodedata.normalize("NFKC", label).split()).lower()


class Example(Struct, frozen=True):
    """One input to train on or to classify. Files and markup are parsed by whichever core takes them.

    `content` may also be given as `str` or `bytes`, and `labels` as one label or any collection.
    """

    content: Document | Markup | Path
    labels: tuple[str, ...] = ()
    url: str = ""
    source: str = ""  # where it came from, for output and messages
    split: str = ""  # in a harvest: train, dev or test
    site: str = ""  # in a harvest: the name by which a correction finds it, which a redirect does not change

    def __post_init__(self) -> None:
        content: object = self.content
        labels: object = self.labels
        if isinstance(content, str | bytes):
            force_setattr(self, "content", content_of(content))
        if not isinstance(labels, tuple):
            is_several = isinstance(labels, Iterable) and not isinstance(labels, str | bytes)
            force_setattr(self, "labels", tuple(self.labels) if is_several else (labels,))
