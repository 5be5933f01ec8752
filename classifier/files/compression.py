"""Compressed bytes as a stream of plain ones."""

import io
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"  # the skippable frame that opens a .warc.zst
_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"
_MAX_DICTIONARY = 32 << 20
_STEP = 1024  # zstandard puts no bound on what one call returns, and these bytes can hold 32 MB


class ChunkStream(io.RawIOBase):
    """Chunks as a file, for the libraries that want one."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks = filter(None, chunks)
        self.rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


def decompressed(packing: str, chunks: Iterator[bytes]) -> io.BufferedIOBase:
    """`packing` is gzip, zstd, xz or bzip2. Reading raises if the data is damaged or cut short."""
    if packing == "gzip":
        from isal.igzip import IGzipFile

        return IGzipFile(fileobj=ChunkStream(chunks), mode="rb")
    stream = io.BufferedReader(ChunkStream(chunks))
    if packing == "zstd":
        return io.BufferedReader(ChunkStream(_zstd_frames(stream)))
    import bz2
    import lzma

    return lzma.LZMAFile(stream) if packing == "xz" else bz2.BZ2File(stream)


def zstd_decompressor(stream: IO[bytes]) -> tuple[Any, bytes]:
    """One for a stream's frames, with the dictionary that the stream opens with, and the bytes read past that."""
    import zstandard

    data, dictionary = stream.read(len(ZSTD_DICTIONARY)), None
    if data == ZSTD_DICTIONARY:
        data, dictionary = b"", zstandard.ZstdCompressionDict(_dictionary(stream))
    return zstandard.ZstdDecompressor(dictionary, max_window_size=1 << 31), data


def _zstd_frames(stream: "io.BufferedReader[ChunkStream]") -> Iterator[bytes]:
    """Frame by frame, because the library's own reader takes a cut frame for the end."""
    decompressor, data = zstd_decompressor(stream)
    more = iter(partial(stream.read1, _STEP), b"")
    while data := data or next(more, b""):
        frame = decompressor.decompressobj()
        yield frame.decompress(data)
        while not frame.eof:
            if not (data := next(more, b"")):
                raise EOFError("it ends in the middle of a frame")
            yield frame.decompress(data)
        data = frame.unused_data


def _dictionary(stream: IO[bytes]) -> bytes:
    import zstandard

    size = int.from_bytes(stream.read(4), "little")
    data = stream.read(min(size, _MAX_DICTIONARY))
    if len(data) != size:
        raise EOFError("its dictionary is not whole")
    if data.startswith(_ZSTD_FRAME):
        return zstandard.ZstdDecompressor().stream_reader(data).read(_MAX_DICTIONARY)
    return data
