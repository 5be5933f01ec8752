"""Bytes to a parsed tree, in bounded time: cut, decode, parse."""

import re

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode, http_content_type_encoding, read_bom

from classifier.kernels import kernel
from classifier.page import tags
from classifier.page.limits import MAX_COPIED_BYTES, MAX_DEPTH, MAX_PAGE_BYTES, MAX_TAGS, TooComplex

_LAST_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]*\Z")
_ESCAPE = 0x1B
_GROWTH = 5  # in the cut, "&" may become "&amp;", and nothing grows more


def capped(body: bytes, content_type: str) -> tuple[bytes, str]:
    """The part of a body that is read, in an encoding that extends ASCII, and its content type."""
    if len(body) >= MAX_PAGE_BYTES:  # half a character at the end would make undeclared UTF-8 look like something else
        body = body[: MAX_PAGE_BYTES - 4] + _LAST_CHARACTER.sub(b"", body[MAX_PAGE_BYTES - 4 : MAX_PAGE_BYTES])
    declared = read_bom(body)[0] or http_content_type_encoding(content_type) or ""
    if declared.startswith("utf-16") or _ESCAPE in body:  # in UTF-16 and ISO-2022-JP, a "<" byte need not be a "<"
        return decoded(body, content_type).encode(), content_type.partition(";")[0] + "; charset=utf-8"
    return body, content_type


def decoded(body: bytes, content_type: str, url: str = "") -> str:
    return html_to_unicode(content_type, body + b"\n", url=url or None)[1]  # it panics on a body that ends in "<meta"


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
