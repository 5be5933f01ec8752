"""Tell WARC and WET files from lists, among the paths, folders and globs that a user gives."""

import glob
import os
import re
import select
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import cast

from classifier.errors import UserError
from classifier.files.unpack import ARCHIVE_NAME, is_clutter

STDIN = "-"
_PATIENCE = 1  # second


def archives_among(sources: Iterable[str], is_patient: bool = True) -> list[str]:
    """Every archive that the sources name, or none if they are all lists. A mixture is refused.

    Standard input is looked at without taking from it. Unless `is_patient`, one that stays silent is a list.
    """
    archives: dict[str, str] = {}
    others: list[str] = []
    for source in (match for given in sources for match in _expanded(given)):
        if found := list(_archives_at(source, None if is_patient else _PATIENCE)):
            archives.update((os.path.realpath(path), path) for path in found)
        else:
            others.append(source)
    if archives and others:
        what = "is not one" if os.path.lexists(others[0]) or others[0] == STDIN else "is no file"
        raise UserError(
            f"{next(iter(archives.values()))} is a web archive, and {others[0]} {what}: "
            "audit archives and lists in separate commands, with the same --run."
        )
    return list(archives.values())


def is_archive_path(text: object) -> bool:
    """By its spelling alone."""
    return isinstance(text, str) and bool(ARCHIVE_NAME.search(text[-9:])) and "://" not in text


def _expanded(source: str) -> list[str]:
    if os.path.lexists(source) or "://" in source:
        return [source]
    if matches := sorted(glob.glob(source, recursive=True)) if re.search(r"[*?[]", source) else []:  # noqa: PTH207
        return matches
    if is_archive_path(source):
        raise UserError(f"{source}: no such file.")
    return [source]


def _archives_at(source: str, patience: float | None) -> Iterator[str]:
    if source == STDIN:
        yield from [STDIN] * _stdin_is_archive(patience)
    elif os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on a long URL
        for folder, subfolders, names in os.walk(source):
            subfolders[:] = sorted(name for name in subfolders if not is_clutter(f"{name}/"))
            paths = (str(Path(folder, name)) for name in sorted(names) if not name.startswith("."))
            yield from filter(_is_archive, paths)
    elif _is_archive(source):
        yield source


def _is_archive(path: str) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    if ARCHIVE_NAME.search(path):
        return True
    from classifier.corpus.read import is_archive  # slow to import

    return is_archive(path)


def _stdin_is_archive(patience: float | None) -> bool:
    """Any other packing shows too late, and is refused by the reader of lists."""
    if not sys.stdin or sys.stdin.isatty() or not select.select([sys.stdin], [], [], patience)[0]:
        return False
    head = cast(BufferedReader, sys.stdin.buffer).peek()
    with suppress(zlib.error):
        head = zlib.decompressobj(31).decompress(head, 16)
    return head.startswith(b"WARC/")
