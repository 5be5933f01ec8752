"""Any list of sites that a user brings, recognised by what is in it."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from classifier.errors import UserError
from classifier.files import Part, Source, parts
from classifier.files.tables import is_json, json_records
from classifier.files.text import Line, blocks, numbered
from crawler.sites import Entry
from crawler.sources import sheets, ut1
from crawler.sources.logs import Tally, is_log_line
from crawler.sources.names import is_ip, is_surely_site
from crawler.sources.rules import read_rules, trimmed

_SAMPLE = 200  # lines that settle a file's format
_MAX_PREAMBLE = 20_000
_MARKUP = re.compile(r"\s*<(?:!doctype|html|head|\?xml|RDF)\b", re.I)


class Table(NamedTuple):
    header: list[str]
    sample: list[sheets.Row]
    rows: Iterator[sheets.Row]


def read_list(source: Source, column: str | None = None) -> Iterator[Entry]:
    """The entries of a file, a folder in UT1's layout, standard input ("-"), or a domain or URL given as a string.

    `column` names or numbers the column of sites where a table has several. Duplicates are left in, except in logs.
    """
    if str(source) == "-" or os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a long URL
        files = _files_of(source)
        return chain.from_iterable(_read_parts(chain.from_iterable(map(parts, files)), column))
    if isinstance(source, str) and _is_site(source.strip()):
        return iter([Entry(source.strip(), place="the command line")])
    hint = "" if "/" in str(source) else f" (for a site of that name, write https://{source})"
    raise UserError(f"{source}: no such file{hint}.")


def _is_site(argument: str) -> bool:
    """Whether an argument that names no file is a site, and not a slip of the keyboard."""
    if re.match(r"[a-z][a-z0-9+.-]*://|localhost(?:[:/]|$)|\[[0-9a-f:]+\]", argument, re.I):
        return True
    if is_ip(argument) or is_ip(re.split(r"[:/]", argument)[0]):
        return True
    return is_surely_site(argument) and not argument.startswith((".", "*")) and not argument.lower().endswith(".zip")


def _files_of(source: Source) -> Iterable[Source]:
    if str(source) == "-" or not Path(source).is_dir():
        return [source]
    if files := ut1.lists_in(Path(source)):
        return files
    raise UserError(f"{source} is a folder with no file named 'domains' or 'urls' in it: name the lists themselves.")


def _read_parts(found: Iterable[Part], column: str | None) -> Iterator[Iterable[Entry]]:
    tally = Tally()
    for part in found:
        if ut1.is_companion(part.path):
            continue
        head, lines = opening(part)
        if not is_cover(part, head):
            yield _read_part(part, head, lines, column, tally)
    yield tally.entries()


def opening(part: Part) -> tuple[list[Line], Iterator[Line]]:
    """A part's first lines, and all its lines. Once a site has come, it waits for no more than has arrived."""
    runs = blocks(part)
    read: list[Line] = []
    head: list[Line] = []
    filled, settled = 0, False
    for first, texts in runs:
        read.extend(enumerate(texts, first))
        for line in islice(read, len(head), _MAX_PREAMBLE):
            head.append(line)
            filled += bool(trimmed(line[1]))
            settled = settled or sheets.has_site(line[1]) or is_log_line(line[1]) or is_json(line[1])
            if filled == _SAMPLE:
                break
        if settled or filled == _SAMPLE or len(head) == _MAX_PREAMBLE:
            break
    return head, chain(read, numbered(runs))


def is_cover(part: Part, head: list[Line]) -> bool:
    """Whether this is a sheet of notes, or an empty one, in a workbook."""
    return part.is_sheet and not any(sheets.has_site(line) for _, line in head)


def _read_part(
    part: Part, head: list[Line], lines: Iterator[Line], column: str | None, tally: Tally
) -> Iterable[Entry]:
    filled = [line for _, line in head if trimmed(line)]
    if filled and _MARKUP.match(filled[0]):
        raise UserError(f"{part.name} is a web page or XML, not a list of sites.")
    if _is_log(filled):
        return tally.count(lines, part.name)
    shape = sheets.shape_of(head, column)
    if table := table_in(part, head, lines, shape):
        columns = sheets.columns_of(table.header, table.sample, column, part.name)
        return map(itemgetter(0), sheets.read_rows(table.rows, table.header, columns, part.name))
    return read_rules(sheets.without_titles(lines, shape) if shape.titles else lines, part.name)


def _is_log(lines: list[str]) -> bool:
    listing = [line for line in lines if not is_log_line(line)]
    logged = len(lines) - len(listing)
    return logged > 0 and logged >= sum(map(sheets.has_site, listing))


def table_in(part: Part, head: list[Line], lines: Iterator[Line], shape: sheets.Shape) -> Table | None:
    """A part as a table, unless it has one entry on each line."""
    if is_json(next((line for _, line in head if trimmed(line)), "")):
        header = list(dict.fromkeys(key for _, record in json_records(iter(head), part.name) for key in record))
        return Table(header, list(_json_rows(head, header, part.name)), _json_rows(lines, header, part.name))
    if not shape.delimiter:
        return None
    sample = list(sheets.data_rows(head, shape, part.name))
    return Table(shape.header, sample, sheets.data_rows(lines, shape, part.name))


def _json_rows(lines: Iterable[Line], header: list[str], name: str) -> Iterator[sheets.Row]:
    for number, record in json_records(iter(lines), name):
        yield number, [record.get(key, "") for key in header] or [""]
