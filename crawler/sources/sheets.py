"""Lists that are tables: where the header is, and which column holds the sites."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from msgspec.structs import replace

from classifier.errors import UserError
from classifier.files.cells import DELIMITERS, heading, rows, split
from classifier.files.tables import MAX_TITLE_LINES
from classifier.files.text import Line
from crawler.sites import CANARY, Entry
from crawler.sources.names import is_surely_site, looks_like_site
from crawler.sources.rules import entries_in, is_rule, trimmed

Row = tuple[int, list[str]]

_SITE_HEADING = re.compile(
    r"(?:(?:web|root|site|page|full|registered|blocked)[ _-]?)?"
    r"(?:domain|domaine|host|site|website|webseite|homepage|url|uri|fqdn|link|origin|address)(?:[ _-]?name)?(?:e?s)?"
)
_TITLE_WORD = re.compile(r"\b(?:(?:web)?sites|domains|hosts|urls|\w*list|export|report)\b|:$|^names?$", re.I)
_RANK_HEADINGS = ("rank", "globalrank", "global rank", "global_rank", "ranking", "position")
_HITS_HEADINGS = ("hits", "count", "requests", "queries")
_KNOWN_TABLES = {("globalrank", "idn_domain"): "domain", ("input", "state"): "site"}  # Majestic's, and our export
_SHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_PLAIN_CELL = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]*\.[a-zA-Z0-9_.-]*[a-zA-Z]|https?://[!-~]*[a-zA-Z0-9/]")


@dataclass(frozen=True)
class Shape:
    """How a file is laid out."""

    delimiter: str  # empty where each line is one entry
    header: list[str]  # empty where there is none
    titles: frozenset[int]  # the numbers of the lines that are not data: the header and what is above it


@dataclass(frozen=True)
class Columns:
    site: int
    rank: int | None = None
    hits: int | None = None
    comment: str = "#"  # what starts a row that is a comment


def has_site(line: str) -> bool:
    text = trimmed(line)
    return is_rule(text) or any(looks_like_site(cell.strip(' "')) for cell in [text, *re.split(r"[\t,;|]", text)])


def shape_of(head: list[Line], column: str | None) -> Shape:
    """Work out a file's layout from its first lines."""
    filled = [(number, line) for number, line in head if line.strip()]
    if named := _named_header(filled[:MAX_TITLE_LINES], column):
        return named
    listed = [(number, line) for number, line in filled if trimmed(line)]
    data = [line for _, line in listed if has_site(line)]
    above = listed[: next((index for index, (_, line) in enumerate(listed) if has_site(line)), 0)]
    if delimiter := _delimiter(data, column):
        return _unnamed_header(above, data, delimiter)
    blank = {number for number, line in head if not line.strip(" \t,;")}
    return Shape("", [], frozenset(number for number, line in above if _is_title(line, number + 1 in blank)))


def _named_header(lines: list[Line], column: str | None) -> Shape | None:
    """The first row that names a column of sites. Rows above it are a title, unless they list a site like the rest."""
    for index, (number, line) in enumerate(lines):
        above, below = lines[:index], lines[index + 1 :]
        for delimiter in DELIMITERS:
            header = [heading(cell) for cell in split(line, delimiter)]
            site = next((at for at, name in enumerate(header) if _names_sites(name, column)), None)
            if site is None or any(looks_like_site(name) or name.isdigit() for name in header):
                continue
            if sum(map(bool, header)) > 1:
                # A comment is the header only if a row that fits it comes next.
                if trimmed(line) or any(_fits(text, header, site, delimiter) for _, text in below[:1]):
                    titles = [at for at, text in above if not _fits(text, header, site, delimiter)]
                    return Shape(delimiter, header, frozenset([*titles, number]))
            elif trimmed(line) and not any(has_site(text) for _, text in above):
                return _under_one_name(lines, index)
    return None


def _under_one_name(lines: list[Line], index: int) -> Shape:
    """A name alone on a line heads a single column, or is the title of a wider table."""
    titles, below = frozenset(number for number, _ in lines[: index + 1]), lines[index + 1 :]
    data = [text for _, text in below if has_site(text)]
    if delimiter := _delimiter(data, None):
        wider = _unnamed_header(list(takewhile(lambda line: not has_site(line[1]), below)), data, delimiter)
        return Shape(delimiter, wider.header, titles | wider.titles)
    return Shape("", [], titles)


def _names_sites(name: str, column: str | None) -> bool:
    return bool(_SITE_HEADING.fullmatch(name)) or (column is not None and name == heading(column))


def _fits(line: str, header: list[str], site: int, delimiter: str) -> bool:
    cells = split(line, delimiter)
    return len(cells) == len(header) and looks_like_site(cells[site]) and bool(trimmed(line))


def _unnamed_header(above: list[Line], data: list[str], delimiter: str) -> Shape:
    """Rows above the first site are a title and a header, down to one with a rank, or with a value that recurs."""
    values = {cell for line in data for cell in enumerate(split(line, delimiter)) if cell[1]}
    header: list[str] = []
    titles = set()
    for number, line in above:
        cells = split(line, delimiter)
        if len(cells) > 1 and (cells[0].isdigit() or not values.isdisjoint(enumerate(cells))):
            break
        titles.add(number)
        header = [heading(cell) for cell in cells] if sum(map(bool, cells)) > 1 else []
    return Shape(delimiter, header, frozenset(titles))


def _is_title(line: str, stands_apart: bool) -> bool:
    text = trimmed(line)
    return bool(_TITLE_WORD.search(text)) or (stands_apart and " " in text and "://" not in text)


def _delimiter(data: list[str], column: str | None) -> str:
    """The mark that divides most of these lines into cells, if any does."""
    for delimiter in DELIMITERS:
        divided = [line for line in data if sum(map(bool, split(_uncommented(line), delimiter))) > 1]
        divided = [line for line in divided if column or not is_rule(trimmed(line))]
        if len(divided) * 2 > len(data) and (column or not _are_whole_urls(divided, data, delimiter)):
            return delimiter
    return ""


def _are_whole_urls(divided: list[str], data: list[str], delimiter: str) -> bool:
    """A URL may hold a comma. It parts two cells only if every line has one, and what follows is no part of a URL."""
    if not all(looks_like_site(line.strip()) for line in divided):
        return False
    halves = [line.split(delimiter, 1) for line in divided]
    is_lone = len(data) == 1 and not halves[0][0].endswith("/") and halves[0][0].count("/") > 2
    return is_lone or len(divided) < len(data) or any(re.search(r"[.=&]|^[\d-]+/", tail) for _, tail in halves)


def _uncommented(line: str) -> str:
    return re.sub(r" +(?:#|// ).*", "", line)


def data_rows(lines: Iterable[Line], shape: Shape, name: str) -> Iterator[Row]:
    """The rows below the header."""
    lines = iter(lines)
    last_title = max(shape.titles, default=0)
    return rows(without_titles(lines, shape) if last_title else lines, shape.delimiter, name, forgiving=True)


def without_titles(lines: Iterator[Line], shape: Shape) -> Iterator[Line]:
    yield from (line for line in islice(lines, max(shape.titles, default=0)) if line[0] not in shape.titles)
    yield from lines


def columns_of(header: list[str], sample: list[Row], column: str | None, name: str) -> Columns:
    comment = "# " if all(re.match(r"#\d", row[0]) for _, row in sample if any(row)) else "#"  # ranks such as #1
    cells = [[cell.strip() for cell in row] for _, row in sample if not _is_comment(row[0], comment)]
    width = max(len(header), *map(len, cells), 1)
    values = [[row[at] for row in cells if at < len(row) and row[at]] for at in range(width)]
    site = _site_column(header, values, name) if column is None else _chosen(column, header, width, name)
    if header:
        return Columns(site, column_named(header, _RANK_HEADINGS), column_named(header, _HITS_HEADINGS), comment)
    numeric = [at for at in range(width) if sum(_whole(cell) is not None for cell in values[at]) * 2 > len(values[at])]
    return Columns(site, numeric[0] if numeric[:1] == [0] or (numeric and width == 2) else None, None, comment)


def column_named(header: list[str], names: Iterable[str]) -> int | None:
    return next((header.index(name) for name in names if name in header), None)


def _chosen(column: str, header: list[str], width: int, name: str) -> int:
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
    named = [at for at, title in enumerate(header) if _SITE_HEADING.fullmatch(title)]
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


def read_rows(
    found: Iterable[Row], header: list[str], columns: Columns, name: str
) -> Iterator[tuple[Entry, list[str]]]:
    """Each entry of a table, with the cells of its row."""
    site, rank_at, hits_at = columns.site, columns.rank, columns.hits
    width = max(site, rank_at or 0, hits_at or 0) + 1
    plain, title = _PLAIN_CELL.fullmatch, "".join(header[site : site + 1])
    comments = (columns.comment, "//", "!")
    for number, cells in found:
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        cell, place = cells[site], f"{name}, line {number}"
        rank = None if rank_at is None else _whole(cells[rank_at])
        hits = None if hits_at is None else _whole(cells[hits_at])
        if plain(cell) and cell != CANARY and not cells[0].startswith(comments):
            yield Entry(cell, "", place, rank, hits), cells
        elif not _is_comment(cells[0], columns.comment):
            for entry in _odd_row(cells, site, title, place):
                yield replace(entry, rank=rank, hits=hits), cells


def _is_comment(cell: str, mark: str) -> bool:
    return cell.lstrip().startswith((mark, "//", "!", "```")) and not _SHEET_ERROR.fullmatch(cell)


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
