"""Undo a body's Content-Encoding as it arrives, in steps of bounded size.

Servers send junk after the stream, cut it short, or mislabel it. Whatever can be decoded is given out.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import brotli
import zstandard
from isal import igzip_lib

from classifier.page.limits import MAX_RESPONSE_BYTES

STEP = 1 << 16  # bytes given out at a time
_STATE_BYTES = 96 << 10  # of a decompressor that has only begun
_SMALL_STEP = 256
_MAX_CODINGS = 3
_MAX_MEMBERS = 4096
_MAX_HEADER = 4096
_ZSTD_WINDOW = 8 << 20  # RFC 9659
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_TRAILER = 8
_DAMAGE: tuple[type[Exception], ...] = (igzip_lib.IsalError, brotli.error, zstandard.ZstdError)  # type: ignore[assignment]


class _NotEncoded(Exception):
    """The body does not begin as its coding would."""


class _Codec:
    ended = False
    window = 0  # the most output that it remembers

    def decode(self, data: bytes) -> Iterator[bytes]:
        raise NotImplementedError


class _Deflate(_Codec):
    """Checksums are skipped, as browsers skip them: a wrong one would discard the last step's output."""

    window = _STATE_BYTES

    def __init__(self) -> None:
        self._stream: igzip_lib.IgzipDecompressor | None = None
        self._header = b""
        self._members = 0

    def _header_size(self, data: bytes) -> int | None:
        """Where the next member's compressed data starts: beyond `data` if more is needed, None if there is none."""
        if self._members:
            return None
        return 2 if len(data) < 2 or (data[0] & 0x8F == 8 and int.from_bytes(data[:2]) % 31 == 0) else 0

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data:
            if not self._stream:
                data, self._header = self._header + data, b""
                start = self._header_size(data)
                if start is None:
                    self._members = _MAX_MEMBERS
                    return
                if start >= len(data):
                    self._header = data
                    return
                self._stream, data = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_DEFLATE), data[start:]
                self._members, self.ended = self._members + 1, False
            while piece := self._stream.decompress(data, STEP):
                yield piece
                data = b""
                if self._stream.eof:
                    break
            if not self._stream.eof:
                return
            data, self._stream, self.ended = self._stream.unused_data, None, True


class _Gzip(_Deflate):
    def _header_size(self, data: bytes) -> int | None:
        start = _GZIP_TRAILER if self._members else 0
        if self._members >= _MAX_MEMBERS or not _GZIP_MAGIC.startswith(data[start : start + 2]):
            if self._members:
                return None
            raise _NotEncoded
        self.ended = self.ended and len(data) < start + 2
        if len(data) < start + 12:
            return start + 12
        flags, at = data[start + 3], start + 10
        if flags & 4:
            at += 2 + int.from_bytes(data[at : at + 2], "little")
        for has_text in (flags & 8, flags & 16):  # a file name, a comment
            at = (data.find(0, at) + 1 or max(at, len(data))) if has_text else at
        at += flags & 2
        return at if min(at, len(data)) < _MAX_HEADER else None


class _Brotli(_Codec):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def decode(self, data: bytes) -> Iterator[bytes]:
        if not self.window:  # RFC 7932, 9.1
            self.window = 1 << (17 + (data[0] >> 1 & 7) if data[0] & 1 else 16)
        while not self.ended and (piece := self._stream.process(data, output_buffer_limit=STEP)):
            self.ended, data = self._stream.is_finished(), b""
            yield piece
        self.ended = self._stream.is_finished()


class _Zstd(_Codec):
    window = _ZSTD_WINDOW

    def __init__(self) -> None:
        self._frames = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW)
        self._stream = self._frames.decompressobj()

    def decode(self, data: bytes) -> Iterator[bytes]:
        for rest in _steps(data, _SMALL_STEP):  # the library has no limit on output, so input goes in by little
            while rest:
                output, rest = self._stream.decompress(rest), b""
                self.ended = self._stream.eof
                if self.ended:
                    rest, self._stream = self._stream.unused_data, self._frames.decompressobj()
                yield from _steps(output, STEP)


_CODECS: dict[str, type[_Codec]] = {"gzip": _Gzip, "x-gzip": _Gzip, "deflate": _Deflate, "br": _Brotli, "zstd": _Zstd}


def _steps(data: bytes, size: int) -> Iterator[bytes]:
    return (data[at : at + size] for at in range(0, len(data), size))


class _Layer:
    """One coding. It keeps its input until that has given output, in case the label was wrong."""

    def __init__(self, codec: type[_Codec], limit: int) -> None:
        self.codec: _Codec | None = codec()  # None: the bytes were not encoded after all
        self.stopped = False
        self.given = 0
        self.unproven = b""
        self._limit = limit

    def decode(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for data in pieces:
            for piece in self._decoded(self.codec, data) if self.codec else (data,):
                self.given += len(piece)
                self.unproven = b""
                yield piece
                if self.given > self._limit:
                    self.stopped = True
                    return
            if self.stopped:
                return

    def _decoded(self, codec: _Codec, data: bytes) -> Iterator[bytes]:
        if not self.given and len(self.unproven) < _MAX_HEADER:
            self.unproven += data
        try:
            yield from codec.decode(data)
        except _NotEncoded:
            self.codec = None
            yield self.unproven
        except _DAMAGE:
            # An error discards the output of its own call, so go again by the byte and keep what came before it.
            body, self.codec = self.unproven, type(codec)() if self.unproven else codec
            with suppress(*_DAMAGE):
                for byte in _steps(body, 1):
                    yield from self.codec.decode(byte)
            self.stopped = bool(self.given) or isinstance(codec, _Gzip)
            if not self.stopped:
                self.codec = None
                yield body


class ContentDecoder:
    """Turns a body's chunks into at most `limit` decoded bytes."""

    def __init__(self, content_encoding: str = "", limit: int = MAX_RESPONSE_BYTES) -> None:
        names = map(str.strip, reversed(content_encoding.lower().split(",")))
        codecs = list(islice(filter(None, map(_CODECS.get, names)), _MAX_CODINGS))
        if codecs == [_Gzip]:
            codecs *= 2  # an application and its server may both compress, and say so once
        self._layers = [_Layer(codec, max(limit, MAX_RESPONSE_BYTES)) for codec in codecs]
        self._room = limit
        self._received = 0
        self.over_limit = False

    def decode(self, chunk: bytes) -> Iterator[bytes]:
        """The next pieces, each decoded only when it is asked for. Whoever stops asking must not call again."""
        if self.stopped:
            return
        self._received += len(chunk)
        pieces = _steps(chunk, STEP)
        for layer in self._layers:
            pieces = layer.decode(pieces)
        for piece in pieces:
            if len(piece) > self._room:
                self.over_limit = True
                yield piece[: self._room]
                return
            self._room -= len(piece)
            yield piece
        self.over_limit = self._received > 2 * MAX_RESPONSE_BYTES  # input without end, that decodes to nothing

    @property
    def stopped(self) -> bool:
        """Whether the limit or damage has been reached, so that further chunks would give nothing."""
        return self.over_limit or any(layer.stopped for layer in self._layers)

    @property
    def complete(self) -> bool:
        """Whether every compressed stream has reached its end. Only the transport knows that of a plain body."""
        begun = (layer.codec for layer in self._layers if layer.codec and (layer.given or layer.unproven))
        return not self.over_limit and all(codec.ended for codec in begun)

    @property
    def held(self) -> int:
        """About how many bytes the decompressors hold."""
        return sum(min(layer.codec.window, layer.given + _STATE_BYTES) for layer in self._layers if layer.codec)


def unpacked(body: bytes, content_encoding: str, limit: int) -> bytes:
    """A body that is all here, decoded."""
    return b"".join(ContentDecoder(content_encoding, limit).decode(body))
