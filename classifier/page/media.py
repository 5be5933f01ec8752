"""Whether a body is a page, plain text or neither."""

import re
from enum import Enum, auto

from classifier.page.encoding import decoded, is_utf16

_TELLING_BYTES = 1024
SNIFFED_BYTES = 8192  # templates leave long runs of empty lines before the first tag
_MEDIA_TYPE = re.compile(r'[\s"]*([\w.+-]{1,50}/[\w.+-]{1,100})', re.ASCII)
_HTML_TYPES = {"text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml"}
_XML_TYPES = {"text/xml", "application/xml"}
_UNTOLD_TYPES = {"", "unknown/unknown", "application/unknown", "application/octet-stream"}
_PAGE_TYPES = {"text/plain", *_HTML_TYPES, *_XML_TYPES, *_UNTOLD_TYPES}
_SIGNATURE = re.compile(rb"%PDF-|%!PS|\{\\rtf|GIF8[79]a|\x89PNG|\xff\xd8\xff|PK\x03\x04|\x1f\x8b|\xd0\xcf\x11\xe0")
_CONTROLS = bytes([*range(1, 9), *range(14, 26), *range(28, 32)])
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|frameset)[\s>]", re.IGNORECASE)
_ANY_TAG = re.compile(
    rb"<(?:!--|(?:a|b|br|center|div|font|h\d|iframe|img|meta|p|script|style|table)[\s/>])", re.IGNORECASE
)
_HTML_ROOT = re.compile(rb"<(?:!doctype html|html|meta )", re.IGNORECASE)
_DATA_START = re.compile(rb'<\?xml|<(?:svg|rss|feed)\b|\{\s*"|\[\s*[{"]')


class Media(Enum):
    HTML = auto()
    TEXT = auto()
    OTHER = auto()


def media_type(content_type: str) -> str:
    found = _MEDIA_TYPE.match(content_type)
    return found[1].lower() if found else ""


def is_never_a_page(content_type: str) -> bool:
    return media_type(content_type) not in _PAGE_TYPES


def is_xhtml(start: bytes, content_type: str) -> bool:
    """Whether a browser would read the page as XML, where any tag may close itself."""
    kind = media_type(content_type)
    return kind.endswith("xml") or (kind in _UNTOLD_TYPES and start.startswith(b"<?xml"))


def _is_binary(start: bytes) -> bool:
    if _SIGNATURE.match(start):
        return True
    controls = len(start) - len(start.translate(None, _CONTROLS))
    return (controls + start.count(0)) * 25 > len(start) and not _HTML_START.search(start)


def media_of(body: bytes, content_type: str) -> Media:
    """Go by the content type where it is specific, and otherwise by the first bytes."""
    kind, start = media_type(content_type), body[:SNIFFED_BYTES]
    if is_utf16(start, content_type):
        start = decoded(start, content_type).encode()
    start = start.removeprefix(b"\xef\xbb\xbf").lstrip()[:_TELLING_BYTES]
    if _is_binary(start):
        return Media.OTHER
    if kind in _HTML_TYPES:
        return Media.HTML
    if kind == "text/plain":
        return Media.HTML if _HTML_START.match(start) else Media.TEXT
    if kind in _XML_TYPES:
        return Media.HTML if _HTML_ROOT.search(start) else Media.OTHER
    if kind not in _UNTOLD_TYPES:
        return Media.OTHER
    if _DATA_START.match(start):
        return Media.HTML if _HTML_ROOT.search(start) else Media.OTHER
    return Media.HTML if start.startswith(b"<") or _HTML_START.search(start) or _ANY_TAG.search(start) else Media.TEXT
