"""Bytes to a parsed tree, in bounded time: cut, decode, parse."""

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from classifier.kernels import kernel
from classifier.page import tags
from classifier.page.cut import Cutter
from classifier.page.encoding import UTF8, decoded, transcoder
from classifier.page.limits import MAX_DEPTH, MAX_PAGE_BYTES, MAX_REPEATED_BYTES, MAX_TAGS, TooComplex
from classifier.page.media import SNIFFED_BYTES

_UNLIMITED = 1 << 30


def tree_of(markup: str) -> LexborHTMLParser:
    """Only for markup that has been cut: some shapes stall the parser."""
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def value_of(node: LexborNode, attribute: str) -> str:
    return (node.attributes.get(attribute) or "").strip()


def values_of(tree: LexborHTMLParser, tag: str, attribute: str) -> list[str]:
    return [value for node in tree.tags(tag) if (value := value_of(node, attribute))]


def parse(body: bytes, content_type: str = "") -> LexborHTMLParser:
    """A page's whole tree, less scripts, styles, drawings, comments and rare attributes. Raises `TooComplex`."""
    body = body[:MAX_PAGE_BYTES]
    if transcode := transcoder(body[:SNIFFED_BYTES], content_type):
        body, content_type = transcode(body), UTF8
    cutter = Cutter(tags.TREE, max_text=_UNLIMITED, max_tag=_UNLIMITED)
    cutter.feed_all(body, is_last=True)
    body = bytes(cutter.text)
    if body.count(b"<") > MAX_TAGS:
        raise TooComplex(f"more than {MAX_TAGS:,} tags to parse")
    stack = np.empty((MAX_DEPTH + 1, 2), dtype=np.int64)
    repeated = kernel("markup", "copied_formatting").bind(tags.TREE, stack, len(stack))(body, len(body))
    if repeated < 0:
        raise TooComplex(f"elements nested more than {MAX_DEPTH:,} deep")
    if repeated > MAX_REPEATED_BYTES:
        raise TooComplex("too many unclosed formatting tags")
    return tree_of(decoded(body, content_type))
