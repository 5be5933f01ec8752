"""How a list is laid out: one entry on a line, or a table, and which lines are its title and header."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

from classifier.files.cells import DELIMITERS, heading, rows, split
from classifier.files.header import MAX_TITLE_LINES, SURE, Header, find_header
from classifier.files.text import Line
from crawler.sources.names import looks_like_site
from crawler.sources.rules import is_rule, trimmed

Row = tuple[int, list[str]]

SITE_HEADING = re.compile(
    r"(?:(?:web|root|site|page|full|registered|blocked)[ _-]?)?"
    r"(?:domain|domaine|host|site|website|webseite|homepage|url|uri|fqdn|link|origin|address)(?:[ _-]?name)?(?:e?s)?"
)
_TITLE_WORD = re.compile(r"\b(?:(?:web)?sites|domains|hosts|urls|\w*list|export|report)\b|:$|^names?$", re.I)
# A row whose first cell only looks like a comment, or has one in it: `#1 Bakery`, `!!! Sale`, `Shop #2`.
_MARKED_ROW = re.compile(r"\s*+(?:#\d+ +\w|!{2,} *\w|[^#!/\t,;|]+ [#!])[^\t,;|]*+[\t,;|]")


@dataclass(frozen=True)
class Shape:
    """How a file is laid out."""

    delimiter: str  # empty where each line is one entry
    header: list[str]  # empty where there is none
    titles: frozenset[int]  # the numbers of the lines that are not data: the header and what is above it
    header_line: str = ""  # as it was written


def has_site(line: str) -> bool:
    text = trimmed(line)
    if is_rule(text) or looks_like_site(text.strip(' "')) or _has_site_cell(text):
        return True
    return bool((first_cell := _MARKED_ROW.match(line)) and _has_site_cell(trimmed(line[first_cell.end() :])))


def _has_site_cell(text: str) -> bool:
    return any(looks_like_site(cell.strip(' "')) for cell in re.split(r"[\t,;|]", text))


def shape_of(head: list[Line], column: str | None) -> Shape:
    """Work out a file's layout from its first lines."""
    filled = [(number, line) for number, line in head if line.strip()]
    if header := find_header(filled, partial(_rate_header, filled, column)):
        return _under_header(filled, header, column)
    listed = [(number, line) for number, line in filled if trimmed(line) or has_site(line)]
    data = [line for _, line in listed if has_site(line)]
    above = listed[: next((index for index, (_, line) in enumerate(listed) if has_site(line)), 0)]
    if delimiter := _delimiter(data, column):
        return _unnamed_header(above, data, delimiter)
    blank = {number for number, line in head if not line.strip(" \t,;")}
    return Shape("", [], frozenset(number for number, line in above if _is_title(line, number + 1 in blank)))


def _rate_header(lines: list[Line], column: str | None, header: Header) -> int:
    """A row that names a column of sites. One name alone may be a title, and a comment needs a row that fits it."""
    site = _named_column(header.names, column)
    if site is None or any(looks_like_site(name) or name.isdigit() for name in header.names):
        return 0
    if sum(map(bool, header.names)) > 1:
        below = next((text for number, text in lines if number > header.number), "")
        return SURE * bool(trimmed(header.line) or _fits(below, header, site))
    return bool(trimmed(header.line)) and not any(has_site(text) for number, text in lines if number < header.number)


def _under_header(lines: list[Line], header: Header, column: str | None) -> Shape:
    """Rows above a header are a title, unless they list a site like the rest."""
    above = [line for line in lines if line[0] < header.number]
    if sum(map(bool, header.names)) == 1:
        return _under_one_name(lines[:MAX_TITLE_LINES], len(above))
    site = _named_column(header.names, column) or 0
    titles = [number for number, text in above if not _fits(text, header, site)]
    return Shape(header.delimiter, header.names, frozenset([*titles, header.number]), header.line)


def _under_one_name(lines: list[Line], index: int) -> Shape:
    """A name alone on a line heads a single column, or is the title of a wider table."""
    titles, below = frozenset(number for number, _ in lines[: index + 1]), lines[index + 1 :]
    data = [text for _, text in below if has_site(text)]
    if delimiter := _delimiter(data, None):
        wider = _unnamed_header(list(takewhile(lambda line: not has_site(line[1]), below)), data, delimiter)
        return Shape(delimiter, wider.header, titles | wider.titles, wider.header_line)
    return Shape("", [], titles, lines[index][1])


def _named_column(names: list[str], column: str | None) -> int | None:
    chosen = None if column is None else heading(column)
    return next((at for at, name in enumerate(names) if name == chosen or SITE_HEADING.fullmatch(name)), None)


def _fits(line: str, header: Header, site: int) -> bool:
    cells = split(line, header.delimiter)
    return len(cells) == len(header.names) and looks_like_site(cells[site]) and has_site(line)


def _unnamed_header(above: list[Line], data: list[str], delimiter: str) -> Shape:
    """Rows above the first site are a title and a header, down to one with a rank, or with a value that recurs."""
    values = {cell for line in data for cell in enumerate(split(line, delimiter)) if cell[1]}
    header: list[str] = []
    titles, written = set(), ""
    for number, line in above:
        cells = split(line, delimiter)
        if len(cells) > 1 and (cells[0].isdigit() or not values.isdisjoint(enumerate(cells))):
            break
        titles.add(number)
        header, written = ([heading(cell) for cell in cells], line) if sum(map(bool, cells)) > 1 else ([], "")
    return Shape(delimiter, header, frozenset(titles), written)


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
    text = re.sub(r"(?<! ) +(?:#|// ).*", "", line)
    return text if has_site(text) else line


def data_rows(lines: Iterable[Line], shape: Shape, name: str) -> Iterator[Row]:
    """The rows below the header."""
    lines = iter(lines)
    last_title = max(shape.titles, default=0)
    return rows(without_titles(lines, shape) if last_title else lines, shape.delimiter, name, forgiving=True)


def without_titles(lines: Iterator[Line], shape: Shape) -> Iterator[Line]:
    yield from (line for line in islice(lines, max(shape.titles, default=0)) if line[0] not in shape.titles)
    yield from lines
