"""Folders, tables, single files and archives as examples, and an example as a page."""

import gzip
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import cast

from msgspec.structs import replace

from classifier.corpus.records import table_examples
from classifier.corpus.warc import Response, archived
from classifier.document import Document, Example, Markup
from classifier.errors import UserError
from classifier.files import Source, name_of, parts
from classifier.files.unpack import ARCHIVE_NAME
from classifier.page import MAX_RESPONSE_BYTES, Page, read_page, text_page
from classifier.page.media import Media, media_of
from classifier.page.read import read_document
from classifier.state import State

STDIN = "-"
_PACKED = r"(?:\.(?:gz|bz2|xz|zip|zst))?$"
_TABLE_NAME = re.compile(rf"\.(?:csv|tsv|tab|jsonl|ndjson|xlsx|parquet){_PACKED}", re.IGNORECASE)
_PAGE_NAME = re.compile(r"\.x?html?$", re.IGNORECASE)
_TABLE_START = re.compile(rb'\s*\{\s*"|(?:[\w "]*[,;\t])* *"?(?:text|file)"? *(?:[,;\t][\w "]*)*[\r\n]', re.IGNORECASE)
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r"}
# Any other suffix may be the end of a domain or of a script's name, as in `example.org`, so the bytes decide.
_TYPES = {".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".css": "text/css", ".js": "text/javascript"}
_HEAD_BYTES = 4096


def read_corpus(path: str | os.PathLike[str], *, labelled: bool = True) -> Iterator[Example]:
    """The examples of a folder, a table, a WARC, one file or "-", in order. Files are not yet opened or parsed.

    With `labelled`, every example has a label; without it, labels are ignored.
    """
    name = os.fspath(path)
    try:
        if name == STDIN:
            yield from _stream(cast(BufferedReader, sys.stdin.buffer), name_of(STDIN), labelled)
        elif Path(name).is_dir():
            yield from _labelled_folder(Path(name)) if labelled else _folder(Path(name), ())
        elif Path(name).is_file():
            yield from _file(Path(name), labelled)
        else:
            with Path(name).open("rb") as pipe:
                yield from _stream(pipe, name, labelled)
    except OSError as error:
        raise UserError(f"{error.filename or name} cannot be read: {error.strerror or error}.") from error


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Whether a path is a WARC or WET file, by its name or its first bytes. Nothing is taken from a pipe."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a long URL
        return False
    return bool(ARCHIVE_NAME.search(Path(path).name)) or _head(Path(path)).startswith(b"WARC/")


def page_of(example: Example) -> Page:
    """Parse an example. Text that came as text is used however short. An unreadable file raises `UserError`."""
    content = _loaded(example)
    if isinstance(content, Document):
        page = text_page(content)
    else:
        page = read_page(content.body, content.content_type, example.url)
    if isinstance(content, Response):
        return content.judged(page)
    if page.state is State.THIN and _is_text(content) and any(map(str.isalnum, page.document.text)):
        return replace(page, state=State.SCORED, reason=None)
    return page


def document_of(example: Example) -> Document:
    """The document of `page_of`, for less work."""
    content = _loaded(example)
    return content if isinstance(content, Document) else read_document(content.body, content.content_type, example.url)


def _loaded(example: Example) -> Document | Markup:
    content = example.content
    if isinstance(content, Document) and not content.url:
        return replace(content, url=example.url)
    return _markup(content) if isinstance(content, Path) else content


def _is_text(content: Document | Markup) -> bool:
    return isinstance(content, Document) or media_of(content.body, content.content_type) is Media.TEXT


def _markup(path: Path) -> Markup:
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise OSError("it is not a file")
        packed = path.suffix.lower() == ".gz"
        with gzip.open(path) if packed else path.open("rb") as stream:
            # Whatever is asked for is allocated first.
            body = stream.read(MAX_RESPONSE_BYTES if packed else min(status.st_size, MAX_RESPONSE_BYTES))
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    return Markup(body, _TYPES.get((Path(path.stem) if packed else path).suffix.lower(), ""))


def _head(path: Path) -> bytes:
    """The first bytes, unpacked. What is wrong with the file is for its reader to say."""
    with suppress(UserError):
        for part in parts(path):
            return b'{"' if part.parquet else next(part.chunks, b"")[:_HEAD_BYTES]  # as JSON Lines
    return b""


def _is_table(head: bytes) -> bool:
    """Whether the first line is a JSON object or a header. The bytes removed are those of a BOM and of UTF-16."""
    return bool(_TABLE_START.match(head.translate(None, b"\0\xef\xbb\xbf\xfe\xff")))


def _file(path: Path, labelled: bool, name: str = "") -> Iterator[Example]:
    """Go by the suffix, or else by the first bytes. A `name` is that of the pipe which the file is a copy of."""
    is_page = _PAGE_NAME.search(path.name)
    head = b"" if is_page else _head(path)
    archive = not is_page and is_archive(path)
    if labelled and (is_page or archive):
        raise UserError(f"{name or path} has no labels: give a table, or a folder with one subfolder for each label.")
    if archive:
        yield from _archive(path, ())
    elif labelled or _TABLE_NAME.search(path.name) or _is_table(head):
        yield from table_examples(path, name or str(path), Path() if name else path.parent, labelled)
    else:
        yield Example(_markup(path) if name else path, source=name or str(path))


def _stream(stream: BufferedReader, name: str, labelled: bool) -> Iterator[Example]:
    """Read a pipe as it flows where its first bytes show what it is, and otherwise from a copy."""
    head = stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]
    if stream is sys.stdin.buffer and head.startswith(b"WARC/") and not labelled:
        yield from _archive(STDIN, ())
    elif stream is sys.stdin.buffer and (labelled or _is_table(head)):
        yield from table_examples(STDIN, name, Path(), labelled)
    else:
        with NamedTemporaryFile(suffix=".gz" * head.startswith(b"\x1f\x8b")) as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield from _file(Path(copy.name), labelled, name)


def _archive(source: Source, labels: tuple[str, ...]) -> Iterator[Example]:
    for url, content in archived(source):
        yield Example(content, labels, url, url or name_of(source))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """In order, less what file managers leave behind, and the `_files` folder that a browser saves beside a page."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    assets = {_PAGE_NAME.sub("_files", entry.name) for entry in entries if _PAGE_NAME.search(entry.name)}
    return [
        entry
        for entry in entries
        if not entry.name.startswith((".", "~$")) and entry.name.lower() not in _CLUTTER and entry.name not in assets
    ]


def _folder(folder: Path, labels: tuple[str, ...], above: tuple[Path, ...] = ()) -> Iterator[Example]:
    if (real := folder.resolve()) in above:  # a link back up the tree
        return
    for entry in _entries(folder):
        path = folder / entry.name
        if entry.is_dir():
            yield from _folder(path, labels, (*above, real))
        elif ARCHIVE_NAME.search(entry.name) and entry.is_file():
            yield from _archive(path, labels)
        else:
            yield Example(path, labels, source=str(path))


def _labelled_folder(folder: Path) -> Iterator[Example]:
    labels = [entry.name for entry in _entries(folder) if entry.is_dir()]
    if not labels:
        raise UserError(f"{folder} has no subfolders: a corpus has one for each label.")
    for label in labels:
        examples = _folder(folder / label, (label,), (folder.resolve(),))
        if (first := next(examples, None)) is None:
            raise UserError(f"The label '{label}' is empty: {folder / label} has no files.")
        yield first
        yield from examples
