"""Lists that are tables: which column holds the sites, and each row's entry."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from classifier.errors import UserError
from classifier.files.cells import heading
from crawler.sites import CANARY, Entry
from crawler.sources.names import is_surely_site, looks_like_site
from crawler.sources.rules import entries_in
from crawler.sources.shapes import SITE_HEADING, Row

_RANK_HEADINGS = ("rank", "globalrank", "global rank", "global_rank", "ranking", "position")
_HITS_HEADINGS = ("hits", "count", "requests", "queries")
# Majestic's, and our export, whole or in part.
_KNOWN_TABLES = {("globalrank", "idn_domain"): "domain", ("input", "state"): "site", ("given_label",): "site"}
_MARKS = ("#", "//", "!", "```")
_SHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_MARKED_NAME = re.compile(r"#\d+ +\w")
_PLAIN_CELL = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]*\.[a-zA-Z0-9_.-]*[a-zA-Z]|https?://[!-~]*[a-zA-Z0-9/]")


class SiteRows(NamedTuple):
    """The rows below a header, and the columns that matter in them."""

    header: list[str]  # empty where there is none
    sample: list[Row]
    rows: Iterator[Row]
    site: int
    rank: int | None
    hits: int | None
    is_comment: Callable[[list[str]], bool]


def site_rows(
    header: list[str], sample: list[Row], rows: Iterator[Row], column: str | None, name: str, has_comments: bool = True
) -> SiteRows:
    firsts = [row[0].strip() for _, row in sample if any(row)]
    is_comment = partial(_is_comment, any(map(str.isdecimal, firsts))) if has_comments else _never
    cells = [[cell.strip() for cell in row] for _, row in sample if not is_comment(row)]
    width = max(len(header), *map(len, cells), 1)
    values = [[row[at] for row in cells if at < len(row) and row[at]] for at in range(width)]
    site = _site_column(header, values, name) if column is None else chosen_column(column, header, width, name)
    rank, hits = column_named(header, _RANK_HEADINGS), column_named(header, _HITS_HEADINGS)
    if not header:
        numeric = [at for at in range(width) if sum(_whole(x) is not None for x in values[at]) * 2 > len(values[at])]
        rank = numeric[0] if numeric[:1] == [0] or (numeric and width == 2) else None
    return SiteRows(header, sample, rows, site, rank, hits, is_comment)


def column_named(header: list[str], names: Iterable[str]) -> int | None:
    return next((header.index(name) for name in names if name in header), None)


def chosen_column(column: str, header: list[str], width: int, name: str) -> int:
    if header.count(heading(column)) == 1:
        return header.index(heading(column))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    choices = f"one of {', '.join(filter(None, header))}, or " if header else ""
    raise UserError(f"{name} has no single column '{column}': --column takes {choices}a number from 1 to {width}.")


def _site_column(header: list[str], values: list[list[str]], name: str) -> int:
    for marks, known in _KNOWN_TABLES.items():
        if {known, *marks} <= {*header}:
            return header.index(known)
    if {"source", "state", "url"} <= {*header}:  # rows of `classify`, whose source is the site if they are a run's
        sources = values[header.index("source")]
        return header.index("source" if all(map(is_surely_site, sources)) else "url")
    named = [at for at, title in enumerate(header) if SITE_HEADING.fullmatch(title)]
    found = _mostly(looks_like_site, values)
    if len(found) > 1:
        found = _mostly(is_surely_site, values) or [at for at in found if at in named] or found
    if len(named) == 1 and named[0] not in found and any(map(looks_like_site, values[named[0]])):
        return named[0]
    found = found or [at for at in named if values[at]] or named[:1]
    if len(found) == 1:
        return found[0]
    if not found:
        raise UserError(f"{name} has no column of domains or URLs: choose one with --column.")
    titles = [f"'{header[at]}'" if at < len(header) and header.count(header[at]) == 1 else at + 1 for at in found[:9]]
    raise UserError(
        f"{name} has {len(found)} columns of domains or URLs ({', '.join(map(str, titles))}): "
        "choose one with --column, by name or by number."
    )


def _mostly(test: Callable[[str], bool], values: list[list[str]]) -> list[int]:
    """The columns in which the test holds more than half as often as in the best."""
    counts = [sum(map(test, cells)) for cells in values]
    best = max(counts)
    return [at for at, count in enumerate(counts) if count * 2 > best]


def read_rows(table: SiteRows, name: str) -> Iterator[tuple[Entry, list[str]]]:
    """Each entry of a table, with the cells of its row."""
    header, _, found, site, rank_at, hits_at, is_comment = table
    width = max(site, rank_at or 0, hits_at or 0) + 1
    plain, title = _PLAIN_CELL.fullmatch, "".join(header[site : site + 1])
    for number, cells in found:
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        cell, place = cells[site], f"{name}, line {number}"
        rank = None if rank_at is None else _whole(cells[rank_at])
        hits = None if hits_at is None else _whole(cells[hits_at])
        if plain(cell) and cell != CANARY and not cells[0].startswith(_MARKS):
            yield Entry(cell, "", place, rank, hits), cells
        elif not is_comment(cells):
            for entry in _odd_row(cells, site, title, place):
                yield replace(entry, rank=rank, hits=hits), cells


def _is_comment(is_numbered: bool, cells: list[str]) -> bool:
    """A remark, or a row that was commented out. A name may start with a mark too: `#1 Bakery`, `!!! Sale`."""
    first = cells[0].strip()
    if not first.startswith(_MARKS) or _SHEET_ERROR.fullmatch(first):
        return False
    if first.startswith(("# ", "//", "```")) or looks_like_site(first.lstrip("#! ")):
        return True
    if re.fullmatch(r"#\d+", first):
        return is_numbered  # or else all its ranks are written so
    return not _MARKED_NAME.match(first) and not any(looks_like_site(cell.strip()) for cell in cells[1:])


def _never(_: list[str]) -> bool:
    return False


def _odd_row(cells: list[str], site: int, title: str, place: str) -> list[Entry]:
    filled = [cell.strip() for cell in cells if cell.strip()]
    if not filled or filled == ["sep="] or (title and heading(cells[site]) == title):
        return []
    if not cells[site].strip():
        if len(filled) == 1 and looks_like_site(filled[0]):  # added at the end with no rank
            return entries_in(filled[0], place)
        return [Entry(", ".join(filled), "", place, problem="its cell for the site is empty")]
    if cells[site].lstrip().startswith("#"):
        return [Entry(cells[site].strip(), "", place, problem="it is not a host name or a URL")]
    return [entry for line in cells[site].split("\n") for entry in entries_in(line, place)]


def _whole(cell: str) -> int | None:
    """A whole number, also as a spreadsheet writes it: 1,200 or 12.0 or 1.2E+03."""
    if cell.isdecimal() and len(cell) < 16:
        return int(cell)
    text = cell.strip().removeprefix("#")
    try:
        value = float(re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}(?:[,.'\s]\d{3})+", text) else text)
    except ValueError:
        return None
    return int(value) if value.is_integer() and 0 <= value < 1e15 else None
