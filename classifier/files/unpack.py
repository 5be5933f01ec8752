"""The files that a path or standard input holds, unpacked by what they contain and not by their names."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from classifier.errors import UserError
from classifier.files.compression import ChunkStream, decompressed
from classifier.files.converted import parquet_as_json_lines, sheet_as_csv, worksheets

if TYPE_CHECKING:
    from zipfile import ZipFile

Source = str | Path

CHUNK = 1 << 16
MAX_NESTING = 4
MAX_EXPANSION = 300
FREE_EXPANSION = 32 << 20  # a small archive may expand to this whatever its ratio

ARCHIVE_NAME = re.compile(r"\.(?:warc|wet)(?:\.(?:gz|zst|xz|bz2))?$", re.IGNORECASE)  # a web archive's
_TAR_BLOCK = 512
_PACKING = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<xz>\xfd7zXZ\0)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<parquet>PAR1[\x00-\x08\x15])"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<tar>.{257}ustar(?:\x0000|  \0))",
    re.S,
)
_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|(?:readme|licen[cs]e|copying)[^/]*$)", re.I)


class Part(NamedTuple):
    """One file's bytes. They must be read before the next part is asked for."""

    name: str  # for messages: "sites.csv", or "lists.zip: sites.csv"
    path: str  # within its archive; empty outside one
    chunks: Iterator[bytes]
    is_sheet: bool = False  # one sheet of a workbook, as CSV
    parquet: Path | None = None  # the file, where the chunks are its rows as JSON Lines


def name_of(source: Source) -> str:
    return "standard input" if str(source) == "-" else str(source)


def parts(source: Source) -> Iterator[Part]:
    """The file itself, or each file in it if it is an archive, or each sheet if it is a workbook."""
    name = name_of(source)
    with opened(source) as stream:
        unpacker = _Unpacker(name, Path(source) if is_file(source) else None)
        yield from unpacker.unpack(Part(name, "", unpacker.taking(stream)), 0)


def is_file(source: Source) -> bool:
    """Whether a source can be read twice, and out of order."""
    return str(source) != "-" and Path(source).is_file()


@contextmanager
def spooled(part: Part) -> Iterator[Path]:
    """A part as a private file, for the formats that cannot be read as they flow."""
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile() as copy:
        copy.writelines(part.chunks)
        copy.flush()
        yield Path(copy.name)


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    try:
        stream = nullcontext(sys.stdin.buffer) if str(source) == "-" else Path(source).open("rb")  # noqa: SIM115
    except FileNotFoundError:
        raise UserError(f"{source}: no such file.") from None
    except OSError as error:
        raise UserError(f"{source} cannot be read: {str(error.strerror).lower()}.") from None
    with stream as entered:
        yield entered


def is_packed(start: bytes) -> bool:
    return bool(_PACKING.match(start))


def is_clutter(path: str) -> bool:
    """Whether a file in an archive or a folder is a hidden one, a read-me or a licence."""
    return bool(_CLUTTER.search(path))


def peek(part: Part, size: int, *, or_line: bool = False) -> tuple[bytes, Part]:
    """At least `size` bytes of a part, or only as far as a line's end if asked, and the part whole."""
    head = b""
    for chunk in part.chunks:
        head += chunk
        if len(head) >= size or (or_line and b"\n" in chunk):
            break
    return head, part._replace(chunks=chain([head] if head else [], part.chunks))


class _Unpacker:
    """Unpacks one source, and weighs all that comes out of it against what went in."""

    def __init__(self, name: str, file: Path | None) -> None:
        self.name, self.file = name, file
        self.taken = 0
        self.produced = [0] * (MAX_NESTING + 1)  # at each depth

    def taking(self, stream: IO[bytes]) -> Iterator[bytes]:
        for chunk in _chunks(stream, self.name):
            self.taken += len(chunk)
            yield chunk

    def producing(self, stream: Any, name: str, depth: int) -> Iterator[bytes]:
        for chunk in _chunks(stream, name):
            self.produced[depth] += len(chunk)
            self.check_size(self.produced[depth])
            yield chunk

    def check_size(self, size: int) -> None:
        if size > max(FREE_EXPANSION, MAX_EXPANSION * self.taken):
            raise UserError(
                f"{self.name} expands to more than {MAX_EXPANSION} times its size, the limit for an archive: "
                "if you trust it, unpack it first."
            )

    def unpack(self, part: Part, depth: int) -> Iterator[Part]:
        head, part = peek(part, _TAR_BLOCK, or_line=True)  # a pipe may have no more yet
        packing = _PACKING.match(head)
        if not packing:
            yield part
            return
        if packing.lastgroup == "parquet":
            with nullcontext(self.file) if self.file and not depth else spooled(part) as file:
                yield part._replace(chunks=_guarded(parquet_as_json_lines(file), part.name), parquet=file)
            return
        if depth == MAX_NESTING:
            raise UserError(f"{self.name} has archives nested more than {MAX_NESTING} deep, which is the limit.")
        with _reading(part.name):
            for inner in self.contents(part, str(packing.lastgroup), depth):
                yield from self.unpack(inner, depth + 1)

    def contents(self, part: Part, packing: str, depth: int) -> Iterable[Part]:
        if packing == "zip":
            return self.zipped(part, depth)
        if packing == "tar":
            return self.tarred(part, depth)
        return [part._replace(chunks=self.producing(decompressed(packing, part.chunks), part.name, depth))]

    def member(self, archive: Part, path: str, stream: Any, depth: int) -> Part:
        name = f"{archive.name}: {path}"
        return Part(name, path, self.producing(stream, name, depth))

    def tarred(self, part: Part, depth: int) -> Iterator[Part]:
        import tarfile

        with tarfile.open(fileobj=ChunkStream(part.chunks), mode="r|", bufsize=CHUNK) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isfile() and not is_clutter(member.name):
                    yield self.member(part, member.name, archive.extractfile(member), depth)
            # tarfile takes a damaged header for the end, which is really marked by two empty blocks.
            if archive.fileobj.read(_TAR_BLOCK) != bytes(_TAR_BLOCK):
                raise EOFError("it has no end mark")
        for _ in part.chunks:  # a compressor checks its sum at the very end
            pass

    def zipped(self, part: Part, depth: int) -> Iterator[Part]:
        import tempfile
        import zipfile

        with tempfile.SpooledTemporaryFile(8 << 20) as spool:  # the index is at the end, and a pipe cannot seek
            for chunk in part.chunks:
                spool.write(chunk)
            archive = zipfile.ZipFile(spool)
            self.check_zip(archive, part.name)
            if "xl/workbook.xml" in archive.namelist():
                yield from _sheets(spool, part)
                return
            for member in archive.infolist():
                if not member.is_dir() and not is_clutter(member.filename):
                    yield self.member(part, member.filename, archive.open(member), depth)

    def check_zip(self, archive: "ZipFile", name: str) -> None:
        from zipfile import ZIP_DEFLATED, ZIP_STORED

        members = archive.infolist()
        self.check_size(sum(member.file_size for member in members))
        if {"mimetype", "[Content_Types].xml"} & {*archive.namelist()} and "xl/workbook.xml" not in archive.namelist():
            raise UserError(f"{name} is an office document that cannot be read: save it as CSV or .xlsx.")
        # zipfile puts no bound on what one read of the other methods expands to.
        if any(member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise UserError(f"{name} is encrypted, or zipped by a method other than deflate: unpack it first.")


def _sheets(workbook: IO[bytes], part: Part) -> Iterator[Part]:
    sheets = worksheets(workbook)
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            name = part.name if len(sheets) == 1 else f"{part.name}: {sheet.title}"
            yield Part(name, part.path, _guarded(sheet_as_csv(sheet), name), is_sheet=True)


def _chunks(stream: Any, name: str) -> Iterator[bytes]:
    return _guarded(iter(partial(stream.read1, CHUNK), b""), name)


def _guarded(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    with _reading(name):
        yield from chunks


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # each unpacking library has errors of its own, and lets others through
        if isinstance(error, OSError) and error.strerror:
            raise UserError(f"{name} cannot be read: {error.strerror.lower()}.") from error
        raise UserError(f"{name} is damaged or cut short ({error}).") from error
