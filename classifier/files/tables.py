"""Tables with named columns: delimited text, workbooks, JSON Lines and Parquet."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain, dropwhile, tee
from typing import Any

from classifier.errors import UserError
from classifier.files.cells import MAX_RECORD, heading, rows
from classifier.files.header import SURE, find_header, naming
from classifier.files.text import Line, blocks, numbered
from classifier.files.unpack import Part, Source, name_of, parts

Record = tuple[int, dict[str, str]]

_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:[{"]|$)|\{\s*$)')
_REMARKS = ("#", "//", "```")
_ADDRESSES = ("file", "url")  # these must stay as they are spelt


class NoHeader(UserError):
    pass


def table(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """The records of a table with their line numbers: lower-case keys, trimmed values, no empty rows.

    The header is the row that has some of `columns`, which may lie under a title.
    """
    known = [heading(column) for column in columns]
    found, passed_over = False, False
    for part in parts(source):
        try:
            for number, record in _records(part, known):
                yield number, {key: _composed(key, value) for key, value in record.items()}
            found = True
        except NoHeader:
            if not part.is_sheet:  # a workbook may have a cover or notes
                raise
            passed_over = True
    if passed_over and not found:
        raise _no_header(name_of(source), known)


def _composed(key: str, value: str) -> str:
    return value if key in _ADDRESSES else unicodedata.normalize("NFC", value)


def is_json(line: str) -> bool:
    return bool(_JSON_OBJECT.match(line))


def is_json_document(first_line: str) -> bool:
    return bool(_JSON_DOCUMENT.match(first_line))


def json_records(lines: Iterator[Line], name: str) -> Iterator[Record]:
    for number, line in lines:
        if _is_blank(line):
            continue
        try:
            record = json.loads(line.lstrip("\ufeff"), strict=False)
            yield number, {heading(key): _as_text(value) for key, value in record.items()}
        except (ValueError, AttributeError, RecursionError):
            raise UserError(f"{name}, line {number} is not a JSON object.") from None


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip() if value.isascii() else value.strip().encode(errors="replace").decode()  # lone surrogates
    return "" if value is None or value != value else json.dumps(value)


def _is_blank(line: str) -> bool:
    return not line or line.isspace() or line.startswith(_REMARKS)


def _records(part: Part, known: list[str]) -> Iterator[Record]:
    lines = numbered(blocks(part, MAX_RECORD, "strict"))
    first = next((line for line in lines if not _is_blank(line[1]) or _is_header(line, known)), None)
    if first is None:
        if part.is_sheet:
            raise _no_header(part.name, known)
    elif is_json(first[1]):
        yield from json_records(chain([first], lines), part.name)
    elif is_json_document(first[1]):
        raise UserError(f"{part.name} is one JSON document: write it as JSON Lines, with one object on each line.")
    else:
        yield from _delimited(*_from_header(chain([first], lines), part.name, known), part.name, known)


def _is_header(line: Line, known: list[str]) -> bool:
    header = find_header([line], naming(known))
    return header is not None and len({*header.names}.intersection(known)) >= SURE


def _from_header(lines: Iterator[Line], name: str, known: list[str]) -> tuple[Iterator[Line], str]:
    """The lines from the header on, and their delimiter."""
    searched, lines = tee(lines)
    if not (header := find_header(searched, naming(known))):
        raise _no_header(name, known)
    return dropwhile(lambda line: line[0] < header.number, lines), header.delimiter


def _no_header(name: str, known: list[str]) -> NoHeader:
    return NoHeader(f"{name} has no header row that names any of these columns: {', '.join(known)}.")


def _delimited(lines: Iterator[Line], delimiter: str, name: str, known: list[str]) -> Iterator[Record]:
    found = rows(lines, delimiter, name)
    _, header = next(found)
    keys = [heading(cell) for cell in header]
    for key in known:
        if keys.count(key) > 1:
            raise UserError(f"{name} has two columns named '{key}': rename or remove one.")
    width = len(keys)
    for number, cells in found:
        values = [cell.strip() for cell in cells]
        if not any(values) or cells == header or (len(cells) == 1 < width and _is_blank(values[0])):
            continue
        if any(values[width:]):
            raise UserError(
                f"{name}, line {number} has {len(values)} fields where the header has {width}: "
                "put quotes round a field that contains the separator."
            )
        values += [""] * (width - len(values))
        yield number, {key: value for key, value in zip(keys, values, strict=False) if key}
