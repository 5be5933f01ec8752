"""Curlie's dump: `rdf-<Part>-c.tsv` lists sites by category number, and `rdf-<Part>-s.tsv` gives each number's path."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache

from classifier.errors import UserError
from classifier.files import Part
from classifier.files.text import blocks, numbered
from crawler.sites import Entry
from crawler.sources.categories import spelt

_PART = re.compile(r"(?:^|/|: )rdf-[^/]*-([cs])\.tsv(?:\.\w+)?$", re.I)


def is_part(name: str) -> bool:
    return bool(_PART.search(name))


def read_curlie(parts: Callable[[], Iterable[Part]], name: str) -> Iterator[Entry]:
    """The listings of a dump. `parts` is called twice, since a category may come after its sites."""
    # The paths alone would take over 100 MB. A database with no name is on disk, and goes when it is closed.
    with closing(sqlite3.connect("", check_same_thread=False)) as paths:
        paths.execute("CREATE TABLE paths (id TEXT PRIMARY KEY, path TEXT) WITHOUT ROWID")
        try:
            added = paths.executemany("REPLACE INTO paths VALUES (?, ?)", _paths(_of_kind("s", parts()))).rowcount
        except sqlite3.OperationalError as error:
            raise UserError(f"The categories of {name} do not fit in the temporary folder: {error}.") from error
        if added < 1:
            raise UserError(f"{name} lacks Curlie's categories (rdf-<Part>-s.tsv): give the whole archive or folder.")

        @lru_cache(4096)
        def category(number: str) -> str:
            found = paths.execute("SELECT path FROM paths WHERE id = ?", (number.strip(),)).fetchone()
            return spelt(found[0].split("/")) if found else ""

        for part in _of_kind("c", parts()):
            yield from _listings(part, category)


def _of_kind(kind: str, parts: Iterable[Part]) -> Iterator[Part]:
    return (part for part in parts if (match := _PART.search(part.name)) and match[1].lower() == kind)


def _paths(parts: Iterable[Part]) -> Iterator[tuple[str, str]]:
    for part in parts:
        for _, line in numbered(blocks(part)):
            fields = line.split("\t", 2)
            if len(fields) > 1:
                yield fields[0].strip(), fields[1]


def _listings(part: Part, category: Callable[[str], str]) -> Iterator[Entry]:
    name = part.name
    for number, line in numbered(blocks(part)):
        fields = line.split("\t")
        if len(fields) != 4:
            fields = line.rstrip().split("\t")
            if len(fields) < 4:
                if fields[0]:
                    yield Entry(fields[0], "", f"{name}, line {number}", problem="its line has fewer than 4 fields")
                continue
            fields[2:-1] = [" ".join(fields[2:-1])]  # a tab in the description
        url, title, description, within = fields
        yield Entry(url, "", f"{name}, line {number}", None, None, "", category(within), "", title, description)
