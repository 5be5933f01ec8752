"""Bytes to text, and what must happen to bytes before they can be cut."""

import codecs
import re
from collections.abc import Callable

from w3lib.encoding import html_to_unicode, http_content_type_encoding, read_bom

UTF8 = "text/html; charset=utf-8"
_LAST_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]*\Z")
_ESCAPE = 0x1B


def encoding_and_text(body: bytes, content_type: str, url: str = "") -> tuple[str, str]:
    return html_to_unicode(content_type, body + b"\n", url=url or None)  # it panics on a body that ends in "<meta"


def decoded(body: bytes, content_type: str, url: str = "") -> str:
    return encoding_and_text(body, content_type, url)[1]


def is_utf16(body: bytes, content_type: str) -> bool:
    return (read_bom(body)[0] or http_content_type_encoding(content_type) or "").startswith("utf-16")


def whole_characters(start: bytes) -> bytes:
    """Half a character at the end of a page's start would make undeclared UTF-8 look like something else."""
    return start[:-4] + _LAST_CHARACTER.sub(b"", start[-4:])


def transcoder(start: bytes, content_type: str) -> Callable[[bytes], bytes] | None:
    """In UTF-16 and ISO-2022-JP a "<" byte need not be a "<". For a page in those, what turns its pieces to UTF-8."""
    if not (is_utf16(start, content_type) or _ESCAPE in start or b"-2022-" in start or "2022" in content_type):
        return None
    encoding = encoding_and_text(start, content_type)[0]
    if not encoding.startswith(("utf-16", "iso2022")):
        return None
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")

    def transcode(piece: bytes) -> bytes:
        try:
            return decoder.decode(piece).encode()
        except UnicodeError:  # an escape sequence without end
            decoder.reset()
            return b""

    return transcode
