"""What a thin page says outside its body."""

from msgspec.structs import replace

from classifier.document import Document
from classifier.page import tags
from classifier.page.cut import Cutter
from classifier.page.encoding import UTF8
from classifier.page.limits import MAX_TITLE
from classifier.page.outline import Outline
from classifier.page.redirects import script_redirect
from classifier.page.scripts import prose_in
from classifier.page.source import Source
from classifier.page.tree import value_of, values_of
from classifier.page.words import ALWAYS_ENOUGH, has_words, one_line, visible

_TITLES = ("og:title", "twitter:title", "og:site_name")
_DESCRIPTIONS = ("og:description", "twitter:description")
_MAX_INLINE_FRAMES = 4


class Embedded:
    def __init__(self, source: Source, content_type: str, url: str, sheets: bytearray) -> None:
        cutter = source.cut()
        self._outline = outline = Outline(cutter, content_type, url, sheets)
        # An encoding that was guessed from next to no text says nothing of the scripts.
        is_utf8 = cutter.text.isascii() and cutter.copied.decode(errors="replace").count("\ufffd") < 8
        self._scripts = cutter.copied.decode("utf-8" if is_utf8 else outline.encoding, "replace").split("\0")

    def redirect(self) -> str | None:
        return script_redirect([*self._scripts, *values_of(self._outline.tree, "body", "onload")])

    def described(self, document: Document) -> Document:
        """The document with its Open Graph and Twitter tags."""
        contents = {
            (value_of(node, "property") or value_of(node, "name")).lower(): visible(value_of(node, "content"))
            for node in reversed(self._outline.tree.tags("meta"))
        }
        title = document.title or one_line(next(filter(None, map(contents.get, _TITLES)), ""), MAX_TITLE)
        more = (contents.get(name, "") for name in (*_TITLES, *_DESCRIPTIONS))
        return replace(document, title=title, meta=_extended(document.meta, *more, known=title))

    def filled(self, document: Document) -> Document:
        """The document with the text of its `noscript`, its inline frames and its data."""
        tree, without_scripts = self._outline.tree, self._outline.document
        if has_words(without_scripts.body, ALWAYS_ENOUGH):  # some forums and shops keep their whole text there
            return replace(document, body=without_scripts.body, headings=without_scripts.headings)
        frames = map(_text_of, values_of(tree, "iframe", "srcdoc")[:_MAX_INLINE_FRAMES])
        data = visible(prose_in([*self._scripts, *values_of(tree, "div", "data-page")])).split("\n")
        return replace(document, body=_extended(document.body, *frames, *data, known=document.title + document.meta))


def _extended(text: str, *more: str, known: str) -> str:
    """A document holds each sentence once, and these places repeat one another."""
    for line in more:
        if line not in text and line not in known:
            text = f"{text}\n{line}" if text else line
    return text


def _text_of(markup: str) -> str:
    cutter = Cutter(tags.TEXT)
    cutter.feed_all(markup.encode(), is_last=True)
    return Outline(cutter, UTF8, "", cutter.copied).document.body
