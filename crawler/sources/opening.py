"""A list's first lines, which settle how the rest is read."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from classifier.errors import UserError
from classifier.files import Part
from classifier.files.cells import MAX_RECORD
from classifier.files.tables import is_json, is_json_document, json_records
from classifier.files.text import MAX_LINE, Block, Line, blocks, numbered
from crawler.sources import shapes, sheets
from crawler.sources.logs.lines import is_log_line
from crawler.sources.rules import trimmed

_SAMPLE = 200  # lines that settle a file's format
_MAX_PREAMBLE = 20_000
_MARKUP = re.compile(r"\s*<(?:!doctype|html|head|\?xml|RDF)\b", re.I)
_WRAPPED_ROWS = re.compile(r'\s*\{\s*"(?:data|queries|entries|results|rows|items)"\s*:\s*\[')


class Opening:
    """`head` is a part's first lines, and `lines` all of them, to be read once."""

    def __init__(self, part: Part, errors: str = "replace") -> None:
        self._part = part
        self.head, self.lines = _first_lines(blocks(part, MAX_RECORD if part.parquet else MAX_LINE, errors))
        first = next((line for _, line in self.head if trimmed(line)), "")
        if _MARKUP.match(first):
            raise UserError(f"{part.name} is a web page or XML, not a list of sites.")
        if is_json_document(first) or (_WRAPPED_ROWS.match(first) and not part.parquet):
            self.head, self.lines = _first_lines(iter([(1, _document_as_lines(self.lines, part.name))]))
            first = "".join(line for _, line in self.head[:1])
        self.is_json = is_json(first)

    @property
    def is_cover(self) -> bool:
        """Whether this is a sheet of notes, or an empty one, in a workbook."""
        return self._part.is_sheet and not any(shapes.has_site(line) for _, line in self.head)

    def shape(self, column: str | None) -> shapes.Shape:
        return shapes.shape_of(self.head, column)

    def table(self, column: str | None) -> sheets.SiteRows | None:
        """The part as a table, unless it has one entry on each line."""
        name = self._part.name
        if self.is_json:
            header = list(dict.fromkeys(key for _, record in json_records(iter(self.head), name) for key in record))
            sample, rows = list(_json_rows(self.head, header, name)), _json_rows(self.lines, header, name)
            return sheets.site_rows(header, sample, rows, column, name, has_comments=False)
        shape = self.shape(column)
        if not shape.delimiter:
            return None
        sample, rows = list(shapes.data_rows(self.head, shape, name)), shapes.data_rows(self.lines, shape, name)
        return sheets.site_rows(shape.header, sample, rows, column, name)

    def entry_lines(self, column: str | None) -> Iterator[Line]:
        """The lines of a part that is no table, less its title and header."""
        shape = self.shape(column)
        return shapes.without_titles(self.lines, shape) if shape.titles else self.lines


def _first_lines(runs: Iterator[Block]) -> tuple[list[Line], Iterator[Line]]:
    """Once a site has come, this waits for no more than has arrived."""
    read: list[Line] = []
    head: list[Line] = []
    filled, settled = 0, False
    for first, texts in runs:
        read.extend(enumerate(texts, first))
        for line in islice(read, len(head), _MAX_PREAMBLE):
            head.append(line)
            filled += bool(trimmed(line[1]))
            settled = settled or is_json(line[1]) or shapes.has_site(line[1]) or is_log_line(trimmed(line[1]))
            if filled == _SAMPLE:
                break
        if settled or filled == _SAMPLE or len(head) == _MAX_PREAMBLE:
            break
    return head, chain(read, numbered(runs))


def _document_as_lines(lines: Iterable[Line], name: str) -> list[str]:
    """A JSON array, or the longest one in an object, with each item as a line."""
    text = bytearray()
    for _, line in lines:
        text += line.encode()
        if len(text) > MAX_RECORD:
            raise UserError(f"{name} is one JSON document of over {MAX_RECORD:,} bytes: write it as JSON Lines.")
    try:
        whole: Any = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise UserError(f"{name} is neither one JSON document nor JSON Lines, with one object on each line.") from None
    if isinstance(whole, dict):
        whole = max((value for value in whole.values() if isinstance(value, list)), key=len, default=[whole])
    return [item if isinstance(item, str) else msgspec.json.encode(item).decode() for item in whole]


def _json_rows(lines: Iterable[Line], header: list[str], name: str) -> Iterator[shapes.Row]:
    for number, record in json_records(iter(lines), name):
        yield number, [record.get(key, "") for key in header] or [""]
