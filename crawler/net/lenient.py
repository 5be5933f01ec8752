"""Read the replies that browsers accept and aiohttp's C parser does not. It is slower, so it is the second try."""

import re
from typing import Any

import aiohttp
from aiohttp.http_parser import HttpResponseParserPy

from crawler.net.connector import Handler

HEADER_LIMITS: dict[str, Any] = {"max_line_size": 65536, "max_field_size": 65536, "max_headers": 512}
_MAX_HEAD = 1 << 20
_HEAD_END = re.compile(rb"\r?\n\r?\n")
_FIELD = re.compile(rb"([!-'*+.0-9A-Z^-z|~-]+)[ \t]*:([^\x00-\x08\x0a-\x1f\x7f]*)")


def tidied(head: bytes) -> bytes:
    """A reply's head without the lines that are not fields, and with at most one way to find the body's end."""
    status, *lines = re.split(rb"\r?\n", head.lstrip())
    fields = [(found[1].lower(), found[2].strip()) for found in map(_FIELD.fullmatch, lines) if found]
    lengths = {value for name, value in fields if name == b"content-length"}
    kept = [field for field in fields if field[0] not in (b"content-length", b"transfer-encoding")]
    if any(name == b"transfer-encoding" and b"chunked" in value.lower() for name, value in fields):
        kept.append((b"transfer-encoding", b"chunked"))
    elif len(lengths) == 1 and (length := lengths.pop()).isdigit():
        kept.append((b"content-length", length))
    return b"\r\n".join([status, *map(b": ".join, kept[-HEADER_LIMITS["max_headers"] + 2 :]), b"", b""])


class LenientHandler(Handler):
    _head: bytes | None = None

    def set_response_params(self, **options: Any) -> None:
        super().set_response_params(**options)
        self._head = b""
        self._parser = HttpResponseParserPy(
            self,
            self._loop,
            self._read_bufsize,
            payload_exception=aiohttp.ClientPayloadError,
            read_until_eof=True,
            auto_decompress=False,
            **HEADER_LIMITS,
        )

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            self._head += data
            head, *body = _HEAD_END.split(self._head, 1)
            if not body and len(head) < _MAX_HEAD:
                return
            # The head goes in alone, so that damage to the body cannot take it along.
            self._head, data = None, b"".join(body)
            super().data_received(tidied(head))
        super().data_received(data)
