"""A page's text by zone: what is scored, stored and trained on."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

from msgspec import Struct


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


class Example(Struct, frozen=True):
    """One input to train on or to classify. Files and markup are parsed by whichever core takes them."""

    content: Document | Markup | Path
    labels: tuple[str, ...] = ()
    url: str = ""
    source: str = ""  # where it came from, for output and messages
