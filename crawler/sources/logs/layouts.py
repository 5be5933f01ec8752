"""Tell a log from a list by its first lines, and choose how to read it. A whole file and a growing one share this."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import msgspec

from classifier.errors import UserError
from classifier.files.cells import DELIMITERS, heading, split
from classifier.files.header import SURE, Header, find_header
from classifier.files.tables import is_json
from classifier.files.text import Line
from crawler.sources.logs import fields
from crawler.sources.logs.fields import Record
from crawler.sources.logs.lines import LineLayout, is_log_line, is_query
from crawler.sources.logs.values import host_in
from crawler.sources.rules import trimmed
from crawler.sources.shapes import has_site
from crawler.sources.sheets import chosen_column

_DECLARATION = re.compile(r"#fields(?::\s*|\t)(.*)", re.I)  # Zeek's, and that of the W3C format
_HEADING = re.compile(r"[^\W\d][^/:@=]{0,60}|@\w+|#|")


class Layout(Protocol):
    is_known: bool  # whether a file with no request in it is merely quiet

    def host(self, line: str) -> str | None:
        """The host that a line asks for: empty if there is none, and None if it is no line of a log."""


def log_layout(head: Sequence[Line], name: str, column: str | None = None) -> Layout | None:
    """How to read a file that starts so, if it is a log."""
    texts = [line for _, line in head if line.strip()]
    listed = [text for line in texts if (text := trimmed(line))]
    if listed and is_json(listed[0]):
        sample = list(filter(None, map(_json_record, texts)))
        return _of_records(_json_record, sample, name, column)
    if any(map(_DECLARATION.match, texts)):
        row = _Delimited([], "\t")
        sample = list(filter(None, map(row, texts)))
        return _RecordLayout(row, sample, name, column) if not sample or fields.is_log(sample) else None
    if header := find_header(head, partial(_rate_header, head), DELIMITERS + " "):
        row = _Delimited(header.names, header.delimiter)
        sample = list(filter(None, (row(line) for number, line in head if number > header.number)))
        return _of_records(row, sample, name, column)
    logged = [line for line in texts if trimmed(line) and is_log_line(trimmed(line))]
    if not logged or len(logged) < sum(has_site(line) for line in texts if line not in logged):
        return None
    if column is None:
        return LineLayout(logged)
    delimiter = next((mark for mark in DELIMITERS if mark in logged[0]), " ")
    row = _Delimited([str(at + 1) for at in range(len(_cells(logged[0], delimiter)))], delimiter)
    return _RecordLayout(row, list(filter(None, map(row, logged))), name, column)


def _of_records(
    record_of: Callable[[str], Record | None], sample: Sequence[Record], name: str, column: str | None
) -> Layout | None:
    if _wraps_lines(sample):
        return _WrappedLayout(record_of)
    return _RecordLayout(record_of, sample, name, column) if fields.is_log(sample) else None


def _wraps_lines(sample: Sequence[Record]) -> bool:
    """Whether one field holds a known program's whole line, as in an export from a log viewer."""
    return sum(any(map(is_query, record.values())) for record in sample) * 10 > len(sample)


def _rate_header(head: Sequence[Line], header: Header) -> int:
    """Words alone, over a row of as many cells, with nothing but a title above."""
    names = header.names
    if sum(map(bool, names)) < 2 or any(not _HEADING.fullmatch(name) for name in names) or has_site(header.line):
        return 0
    if header.delimiter == " " and any(mark in header.line for mark in DELIMITERS):
        return 0
    if any(is_log_line(line) and re.search(r"\w\.\w", line) for number, line in head if number < header.number):
        return 0
    below = [line for number, line in head if number > header.number and line.strip()][:3]
    fits = [line for line in below if len(_cells(line, header.delimiter)) == len(names)]
    if header.delimiter == " " or not trimmed(header.line):  # a title or a comment may fit by chance
        return SURE * (bool(below) and fits == below and sum(map(bool, fields.host_fields(tuple(names)))) > 0)
    return SURE * any(re.search(r"\d|\w\.\w", line) for line in fits[:1])


def _cells(line: str, delimiter: str) -> list[str]:
    return split(" ".join(line.split()) if delimiter == " " else line, delimiter)


def _json_record(line: str) -> Record | None:
    if not trimmed(line[:20]):
        return {}
    try:
        return dict(fields.flattened(msgspec.json.decode(line.lstrip("\ufeff"), type=dict)))
    except (msgspec.DecodeError, RecursionError):
        return None


class _Delimited:
    """Rows as records. Empty for a line that is not data, and None for one that does not fit the header."""

    def __init__(self, names: list[str], delimiter: str) -> None:
        self.names, self.delimiter, self.is_declared = names, delimiter, False

    def __call__(self, line: str) -> Record | None:
        if declared := _DECLARATION.match(line):
            self.delimiter, self.is_declared = "\t" if "\t" in declared[1] else " ", True
            self.names = declared[1].lower().split()
        if line.startswith(("#", "sep=")) or not line.strip(self.delimiter + " "):
            return {}
        is_zeek = self.is_declared and self.delimiter == "\t"  # it quotes nothing
        cells = line.split("\t") if is_zeek else _cells(line, self.delimiter)
        if heading(cells[0]) in self.names[:1] and list(map(heading, cells)) == self.names:
            return {}
        return dict(zip(self.names, cells, strict=False)) if len(cells) >= len(self.names) - 1 else None


class _WrappedLayout(LineLayout):
    def __init__(self, record_of: Callable[[str], Record | None]) -> None:
        super().__init__()
        self._record_of = record_of

    def host(self, line: str) -> str | None:
        return super().host(next(filter(is_query, (self._record_of(line) or {}).values()), ""))


class _RecordLayout:
    def __init__(
        self, record_of: Callable[[str], Record | None], sample: Sequence[Record], name: str, column: str | None
    ) -> None:
        self._record_of = record_of
        self._field = _host_field(sample, name, column)
        names = tuple({key: None for record in sample for key in record})
        self.is_known = not sample or self._field is not None or any(fields.host_fields(names))

    def host(self, line: str) -> str | None:
        if not (record := self._record_of(line)):
            return "" if record is not None or not re.search(r"\w\.\w", line) else None
        return fields.host_in_record(record) if self._field is None else host_in(record.get(self._field, ""))


def _host_field(sample: Sequence[Record], name: str, column: str | None) -> str | None:
    """The one field to read, where its name does not tell."""
    names = list({key: None for record in sample for key in record})
    if column is not None and names:
        return names[chosen_column(column, list(map(heading, names)), len(names), name)]
    sure, unsure = fields.host_fields(tuple(names))
    found = fields.fields_with_sites(sample)
    has_urls = any("://" in record.get(key, "") for record in sample for key in found)
    if sure or (unsure and not has_urls):
        return None
    if len(found) > 1:
        raise UserError(f"{name} is a log with {len(found)} columns of hosts: choose one with --column.")
    return found[0] if found else None
