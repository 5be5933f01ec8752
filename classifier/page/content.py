"""Undo a body's content encoding, up to a cap on the result."""

from contextlib import suppress

import brotli
import zstandard
from isal import isal_zlib

_STEP = 1024
_DAMAGE: type[Exception] = isal_zlib.error  # type: ignore[assignment]


def unpacked(body: bytes, encoding: str, cap: int) -> bytes:
    """As much of the body as can be decoded. Servers send junk after the stream, cut it short, or mislabel it."""
    for _ in range(2):
        if body.startswith(b"\x1f\x8b") and "gzip" in encoding.lower():
            body = _inflated(body, 31, cap)
    match encoding.strip().lower():
        case "deflate":
            body = _inflated(body, 15, cap) or _inflated(body, -15, cap) or body
        case "br":
            with suppress(brotli.error):
                body = brotli.Decompressor().process(body, output_buffer_limit=cap)
        case "zstd":
            with suppress(zstandard.ZstdError):
                body = zstandard.ZstdDecompressor().stream_reader(body).read(cap)
    return body[:cap]


def _inflated(body: bytes, window: int, cap: int) -> bytes:
    with suppress(_DAMAGE):
        return isal_zlib.decompressobj(window).decompress(body, cap)
    # An error discards the output of its own call, so go again in steps and keep what came before the damage.
    stream, salvaged = isal_zlib.decompressobj(window), bytearray()
    with suppress(_DAMAGE):
        for at in range(0, len(body), _STEP):
            if len(salvaged) < cap:
                salvaged += stream.decompress(body[at : at + _STEP], cap - len(salvaged))
    return bytes(salvaged)
