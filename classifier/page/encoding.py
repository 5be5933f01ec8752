"""Bytes to text, and what must happen to bytes before they can be cut."""

import re

from w3lib.encoding import html_to_unicode, http_content_type_encoding, read_bom

from classifier.page.limits import MAX_PAGE_BYTES

_LAST_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]*\Z")
_ESCAPE = 0x1B


def decoded(body: bytes, content_type: str, url: str = "") -> str:
    return html_to_unicode(content_type, body + b"\n", url=url or None)[1]  # it panics on a body that ends in "<meta"


def is_utf16(body: bytes, content_type: str) -> bool:
    return (read_bom(body)[0] or http_content_type_encoding(content_type) or "").startswith("utf-16")


def capped(body: bytes, content_type: str) -> tuple[bytes, str]:
    """The part of a body that is read, in an encoding that extends ASCII, and its content type."""
    if len(body) >= MAX_PAGE_BYTES:  # half a character at the end would make undeclared UTF-8 look like something else
        body = body[: MAX_PAGE_BYTES - 4] + _LAST_CHARACTER.sub(b"", body[MAX_PAGE_BYTES - 4 : MAX_PAGE_BYTES])
    if is_utf16(body, content_type) or _ESCAPE in body:  # there and in ISO-2022-JP, a "<" byte need not be a "<"
        return decoded(body, content_type)[:-1].encode(), "text/html; charset=utf-8"
    return body, content_type
