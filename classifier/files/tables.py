"""Tables with named columns: delimited text, workbooks, JSON Lines and Parquet."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, dropwhile, tee, zip_longest
from typing import Any, NamedTuple

from classifier.errors import UserError
from classifier.files.cells import MAX_RECORD, heading, rows
from classifier.files.converted import parquet_rows
from classifier.files.header import SURE, find_header, naming
from classifier.files.text import Line, blocks, numbered
from classifier.files.unpack import Part, Source, name_of, parts

Record = tuple[int, dict[str, str]]

_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:[{"]|$)|\{\s*$)')
_REMARKS = ("#", "//", "```")
_ADDRESSES = ("file", "url")  # these must stay as they are spelt


class Original(NamedTuple):
    """A row as its file has it: the columns' own names, and the values untouched."""

    values: dict[str, Any]
    schema: Any = None  # Arrow's, for a row of Parquet


TableRow = tuple[int, dict[str, str], Original | None]


class NoHeader(UserError):
    pass


def table(source: Source, columns: Collection[str]) -> Iterator[Record]:
    """The records of a table with their line numbers: lower-case keys, trimmed values, no empty rows.

    The header is the row that has some of `columns`, which may lie under a title.
    """
    return ((number, record) for number, record, _ in table_rows(source, columns, originals=False))


def table_rows(source: Source, columns: Collection[str], *, originals: bool) -> Iterator[TableRow]:
    """What `table` gives and, on request, each row as it was."""
    known = [heading(column) for column in columns]
    found, passed_over = False, False
    for part in parts(source):
        try:
            for number, record, original in _rows(part, known, originals):
                yield number, {key: _composed(key, value) for key, value in record.items()}, original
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


def json_originals(lines: Iterator[Line], part: Part) -> Iterator[Original]:
    """In step with `json_records`, which is what reports a bad line."""
    native = parquet_rows(part.parquet) if part.parquet else None
    for _, line in lines:
        if not _is_blank(line):
            yield Original(*next(native)) if native else Original(_json_values(line))


def _json_values(line: str) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(line.lstrip("\ufeff"), strict=False)
    if "\\ud" in line or "\\uD" in line:  # a lone surrogate cannot be written again
        values = json.loads(json.dumps(values, ensure_ascii=False).encode(errors="replace"))
    return values


def original_row(header: Sequence[str], cells: Sequence[str]) -> Original:
    """A column with no name, or with that of an earlier one, is named by its number."""
    values: dict[str, Any] = {}
    for number, (name, cell) in enumerate(zip_longest(map(str.strip, header), cells, fillvalue=""), 1):
        if name or cell or not header:
            values[name if name and name not in values else f"{name or 'column'}_{number}"] = cell
    return Original(values)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip() if value.isascii() else value.strip().encode(errors="replace").decode()  # lone surrogates
    return "" if value is None or value != value else json.dumps(value)


def _is_blank(line: str) -> bool:
    return not line or line.isspace() or line.startswith(_REMARKS)


def _rows(part: Part, known: list[str], originals: bool) -> Iterator[TableRow]:
    lines = numbered(blocks(part, MAX_RECORD, "strict"))
    first = next((line for line in lines if not _is_blank(line[1]) or _is_header(line, known)), None)
    if first is None:
        if part.is_sheet:
            raise _no_header(part.name, known)
    elif is_json(first[1]):
        lines, again = tee(chain([first], lines)) if originals else (chain([first], lines), iter(()))
        kept = json_originals(again, part)
        for number, record in json_records(lines, part.name):
            yield number, record, next(kept, None)
    elif is_json_document(first[1]):
        raise UserError(f"{part.name} is one JSON document: write it as JSON Lines, with one object on each line.")
    else:
        yield from _delimited(*_from_header(chain([first], lines), part.name, known), part.name, known, originals)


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


def _delimited(
    lines: Iterator[Line], delimiter: str, name: str, known: list[str], originals: bool
) -> Iterator[TableRow]:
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
        record = {key: value for key, value in zip(keys, values, strict=False) if key}
        yield number, record, original_row(header, cells) if originals else None
