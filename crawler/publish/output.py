"""A list's files: what is there now, and putting a draft in its place."""

import hashlib
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from classifier.errors import UserError
from classifier.files.output import replacing
from classifier.files.text import MAX_LINE
from crawler.publish.draft import Draft
from crawler.publish.formats import FORMATS, SERIAL, Format, next_serial, page_rule
from crawler.sites import CANARY
from crawler.sources.blocked import read_blocked
from crawler.standing.entries import named
from crawler.standing.names import is_page
from crawler.terminal import printable


class Output:
    """A file, a folder for squidGuard, or with no path, standard output."""

    def __init__(self, path: Path | None, format: Format) -> None:
        if format.is_folder and (path is None or path.is_file()):
            raise UserError(f"A {format.name} list is a folder: name one with -o.")
        if not format.is_folder and path and path.is_dir():
            raise UserError(f"{path} is a folder, and a {format.name} list is a file.")
        self.path = path
        self.format = format
        self.files = self.files_at(path, format.name) if path else []
        self.present = [file for file in self.files if file.is_file()]
        self.is_kept = bool(self.files) and all(file.is_file() or not file.exists() for file in self.files)  # no pipe

    @staticmethod
    def files_at(path: Path, format: str) -> list[Path]:
        return [path / "domains", path / "urls"] if FORMATS[format].is_folder else [path]

    def digest(self) -> str:
        """Of the files that are there now."""
        digest = hashlib.sha256()
        for file in filter(Path.is_file, self.files):
            with file.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        return digest.hexdigest()

    def names(self, exceptions: set[str] | None = None) -> Iterator[str]:
        """The entries of the files that are there now, in any format. Their exceptions are added to the set."""
        for blocked in map(read_blocked, self.present):
            if exceptions is not None:
                exceptions.update(name for name, _, _ in named(blocked.exceptions, _ignore))
            for name, _, _ in named(blocked, _ignore):
                if name != CANARY:
                    yield page_rule(name) if is_page(name) else name

    def holds(self, draft: Draft) -> bool:
        """Whether the files already have the draft's lines, whatever their header and serial."""
        if self.present != self.files:
            return False
        for file, part in zip(self.files, self._parts(draft, ()), strict=False):
            with file.open("rb") as stream:
                while (line := stream.readline(MAX_LINE)).startswith(f"{self.format.comment} ".encode()):
                    pass
                stream.seek(-len(line), os.SEEK_CUR)
                if any(stream.read(len(block)) != block for block in _blocks(part)) or stream.read(1):
                    return False
        return True

    def write(self, draft: Draft, header: Sequence[str]) -> None:
        comments = [f"{self.format.comment} {printable(line)}" for line in header] if self.format.comment else []
        parts = self._parts(draft, comments, is_new=True)
        with ExitStack() as stack:  # neither of a folder's files is replaced until both are written
            streams = [stack.enter_context(replacing(file)) for file in self.files] or [sys.stdout.buffer]
            for stream, part in zip(streams, parts, strict=False):
                stream.writelines(_blocks(part))
                stream.flush()

    def _parts(self, draft: Draft, comments: Sequence[str], is_new: bool = False) -> list[Iterator[str]]:
        preamble = self.format.preamble
        if "{serial}" in preamble:
            preamble = preamble.format(serial=next_serial(time.time(), self._serial()) if is_new else self._serial())
        return [chain(comments, preamble.splitlines(), draft.lines()), draft.lines(pages=True)]

    def _serial(self) -> int | None:
        for file in self.present:
            with file.open("rb") as stream:
                if found := SERIAL.search(stream.read(65_536).decode("latin-1")):
                    return int(found[1])
        return None


def _ignore(problem: str) -> None:
    """A bad line in the old file blocked nothing."""


def _blocks(text: Iterable[str]) -> Iterator[bytes]:
    text = iter(text)
    while block := list(islice(text, 4096)):
        yield "\n".join([*block, ""]).encode()
