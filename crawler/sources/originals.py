"""A user's own table, row by row and unchanged, with the site that `audit` takes from each row."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import tee
from typing import NamedTuple

from classifier.errors import UserError
from classifier.files import Part, Source
from classifier.files.cells import split
from classifier.files.tables import Original, json_originals, original_row
from crawler.sites import Entry, site_of
from crawler.sources import sheets
from crawler.sources.lists import parts_of
from crawler.sources.logs.layouts import log_layout
from crawler.sources.opening import Opening
from crawler.sources.rules import entries_in, trimmed


class SiteRow(NamedTuple):
    original: Original
    entry: Entry | None  # the row's first, if it has any

    @property
    def site(self) -> str | None:
        """As a run names it. None if the row has no valid site."""
        with suppress(ValueError):
            return site_of(self.entry).name if self.entry else None
        return None


def read_originals(source: Source, column: str | None = None) -> Iterator[SiteRow]:
    """Every row in order, repeated and invalid ones too. Titles, blank lines and lines of comment are no rows."""
    for part in parts_of(source):
        opening = Opening(part, errors="strict")
        if opening.is_cover:
            continue
        if log_layout(opening.head, part.name, column):
            raise UserError(f"{part.name} is a log, which is not joined: export the run by itself.")
        if opening.is_json:
            yield from _json_rows(part, opening, column)
        elif table := opening.table(column):
            shape = opening.shape(column)
            names = split(shape.header_line, shape.delimiter) if shape.header else []
            for row, entry in _with_entries(table, part.name):
                if len(row) > 1 or (entry and row[0].strip()):
                    yield SiteRow(original_row(names, row), entry)
        else:
            yield from _single_column(part, opening, column)


def _with_entries(table: sheets.SiteRows, name: str) -> Iterator[tuple[list[str], Entry | None]]:
    for number, cells in table.rows:
        found = sheets.read_rows(table._replace(rows=iter([(number, cells.copy())])), name)
        yield cells, next((entry for entry, _ in found), None)


def _json_rows(part: Part, opening: Opening, column: str | None) -> Iterator[SiteRow]:
    opening.lines, lines = tee(opening.lines)
    if table := opening.table(column):
        for (_, entry), original in zip(_with_entries(table, part.name), json_originals(lines, part), strict=True):
            yield SiteRow(original, entry)


def _single_column(part: Part, opening: Opening, column: str | None) -> Iterator[SiteRow]:
    name = trimmed(opening.shape(column).header_line) or "input"
    for number, line in opening.entry_lines(column):
        if text := trimmed(line):
            entries = entries_in(line, f"{part.name}, line {number}")
            yield SiteRow(Original({name: text}), entries[0] if entries else None)
