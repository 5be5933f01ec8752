"""Bytes to a parsed tree, in bounded time: cut, decode, parse."""

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from classifier.kernels import kernel
from classifier.page import tags
from classifier.page.encoding import capped, decoded
from classifier.page.limits import MAX_COPIED_BYTES, MAX_DEPTH, MAX_TAGS, TooComplex

_GROWTH = 5  # in the cut, "&" may become "&amp;", and nothing grows more


def _cut(body: bytes, table: tags.Table) -> bytes:
    out = np.empty(len(body) * _GROWTH + 16, dtype=np.uint8)
    size = kernel("markup", "cut").bind(table)(body, len(body), out.ctypes.data, len(out), MAX_TAGS)
    if size < 0:
        raise TooComplex(f"more than {MAX_TAGS:,} tags to parse")
    return out[:size].tobytes()


def _parsed(body: bytes, content_type: str, url: str = "") -> LexborHTMLParser:
    return LexborHTMLParser(decoded(body, content_type, url), options=LexborDocumentOptions.WO_EVENTS)


def outline(body: bytes, content_type: str, url: str, table: tags.Table) -> LexborHTMLParser:
    """A capped body's text, and the few elements that the table keeps. They do not nest, so any shape is quick."""
    return _parsed(_cut(body, table), content_type, url)


def parse(body: bytes, content_type: str = "") -> LexborHTMLParser:
    """A page's whole tree, less scripts, styles, drawings, comments and rare attributes. Raises `TooComplex`."""
    body, content_type = capped(body, content_type)
    body = _cut(body, tags.TREE)
    stack = np.empty((MAX_DEPTH + 1, 2), dtype=np.int64)
    copied = kernel("markup", "copied_formatting").bind(tags.TREE, stack, len(stack))(body, len(body))
    if copied < 0:
        raise TooComplex(f"elements nested more than {MAX_DEPTH:,} deep")
    if copied > MAX_COPIED_BYTES:
        raise TooComplex("too many unclosed formatting tags")
    return _parsed(body, content_type)
