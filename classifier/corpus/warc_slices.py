"""Read a part of an archive by its offsets, so that many processes can share one file.

Reading can start at a record of a plain file, or at a gzip member or Zstandard frame that begins with one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

import zstandard
from isal import igzip_lib

from classifier.corpus.warc_records import MAGIC, NotWarc, Record, RecordReader
from classifier.files.compression import zstd_decompressor

MAX_HELD_BYTES = 24 << 20  # of the records in one member: a file with more was compressed as a whole
_READ, _INFLATED, _SCANNED = 1 << 14, 1 << 18, 1 << 17
_ZSTD_READ = 1 << 10  # zstandard puts no bound on what one call returns
_STARTS = {
    "plain": re.compile(rb"WARC/\d\.\d\d?\r?\n[A-Za-z-]{4}"),
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd"),
}
_LONGEST_START = 16
_DAMAGE: tuple[type[Exception], ...] = (NotWarc, EOFError, igzip_lib.IsalError, zstandard.ZstdError)  # type: ignore[assignment]


class Unsliceable(Exception):
    """The file must be read from its start, by one reader."""


class Slices:
    """`at` is how far the records given out so far reach, and `damage` the first fault that was stepped over."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, file.seek(0, 2)
        file.seek(0)
        head = file.read(_LONGEST_START)
        self._packing = "gzip" if _STARTS["gzip"].match(head) else "plain"
        self.at, self.damage, self._first, self._taken = 0, "", 0, 0
        if _STARTS["zstd"].match(head) or head[1:4] == b"\x2a\x4d\x18":
            file.seek(0)
            try:
                self._zstd, unused = zstd_decompressor(file)
            except _DAMAGE:
                raise Unsliceable from None
            self._packing, self._first = "zstd", file.tell() - len(unused)
        with suppress(*_DAMAGE):  # which `read` will step over
            if not next(self._chunks(self._first), MAGIC).startswith(MAGIC):
                raise Unsliceable

    def find_start(self, start: int, stop: int) -> int | None:
        """The first place in a range that looks like a start. A WARC inside a record looks so too."""
        for block in range(start, min(stop, self._size), _SCANNED):
            self._file.seek(block)
            for found in _STARTS[self._packing].finditer(self._file.read(_SCANNED + _LONGEST_START)):
                if block + found.start() < stop and self._starts_record(block + found.start()):
                    return block + found.start()
        return None

    def read(self, start: int, stop: int) -> Iterator[list[Record]]:
        """The records from one start to the next, again and again until one at or past `stop`."""
        self.at = max(start, self._first)
        while self.at < min(stop, self._size):
            held: list[Record] = []
            size = 0
            reader = RecordReader(self._chunks(self.at), at_marks=self._packing != "plain")
            try:
                for record in reader:
                    if record:
                        held.append(record)
                        if (size := size + len(record.block) + _LONGEST_START) > MAX_HELD_BYTES:
                            raise Unsliceable
                        continue
                    self.at = self._taken - reader.unread
                    yield held
                    held, size = [], 0
                    if self.at >= stop:
                        return
                self.at = self._size
            except _DAMAGE as error:
                cause = str(error) if isinstance(error, NotWarc | EOFError) else "its compression is broken"
                self.damage = self.damage or f"{cause}, after byte {self.at:,}"
                if not isinstance(error, EOFError):
                    del held[-1:]  # its checksum may be what failed
                self.at = self.find_start(self.at + 1, self._size) or self._size
            yield held

    def _starts_record(self, offset: int) -> bool:
        with suppress(*_DAMAGE):
            return next(self._chunks(offset), b"").startswith(MAGIC)
        return False

    def _chunks(self, offset: int) -> Iterator[bytes]:
        """Plain bytes, with an empty chunk after each member."""
        self._taken = self._file.seek(offset)
        size = {"plain": _INFLATED, "gzip": _READ, "zstd": _ZSTD_READ}[self._packing]
        packed = iter(partial(self._file.read, size), b"")
        if self._packing == "plain":
            for chunk in packed:
                self._taken += len(chunk)
                yield chunk
            return
        data = b""
        while data := data or next(packed, b""):
            if data := data.lstrip(b"\0"):  # padding, as on a tape
                data = yield from self._member(data, packed)
            self._taken = self._file.tell() - len(data)
            yield b""

    def _member(self, data: bytes, packed: Iterator[bytes]) -> Any:
        """Returns the bytes that were read past its end."""
        is_gzip = self._packing == "gzip"
        member: Any = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP) if is_gzip else self._zstd.decompressobj()
        while True:
            if chunk := member.decompress(data, _INFLATED) if is_gzip else member.decompress(data):
                yield chunk
            if member.eof:
                return member.unused_data
            if len(chunk) == _INFLATED and is_gzip:
                data = b""
            elif not (data := next(packed, b"")):
                raise EOFError("it is cut short")
