"""Rows as JSON Lines and CSV, in UTF-8 whatever the locale."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from classifier.corpus.given import FORMULA_STARTS, LIST_SEPARATOR
from classifier.errors import UserError
from classifier.files.output import replacing
from crawler.export.parquet import as_text, write_parquet

_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet", ".warc": "warc"}
# A terminal obeys these. JSON escapes only the first 32 by itself, and many readers take the rest here for line ends.
_CONTROLS = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_UNSAFE_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]")
_NUMBER = re.compile(r"[+-][\d\s().,%-]*(?:[eE][+-]?\d+)?")


def chosen_format(asked: str | None, output: Path | None, formats: Sequence[str]) -> str:
    """The format that was asked for, or else the one that the file's name implies, or else JSON Lines."""
    name = output.name.lower().replace(".warc.gz", ".warc") if output else ""
    implied = _SUFFIXES.get(Path(name).suffix, "jsonl")
    if not asked and implied not in formats:
        raise UserError(f"This command cannot write {implied}: use --format {' or '.join(formats)}.")
    return asked or implied


def is_stdout(output: Path | None) -> bool:
    return output is None or str(output) in ("-", "/dev/stdout")


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    if output is None or is_stdout(output):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(output) as stream:
            yield stream


def write_rows(
    rows: Iterable[Struct],
    stream: BinaryIO,
    form: str,
    kind: type[Struct],
    labels: Sequence[str],
    manifest: bytes = b"",
) -> int:
    """Write rows of a `kind` as jsonl, csv or parquet, and return their number."""
    if form == "parquet":
        return write_parquet(rows, stream, kind, labels, manifest)
    return write_csv(rows, stream, kind, labels) if form == "csv" else write_jsonl(rows, stream)


def write_jsonl(rows: Iterable[object], stream: BinaryIO) -> int:
    """Write one object a line, and return their number."""
    encode, count = msgspec.json.Encoder(enc_hook=str).encode, 0
    for row in rows:
        line = encode(row)
        if not line.isascii() or b"\x7f" in line:
            line = _UNSAFE_IN_JSON.sub(lambda found: rb"\u%04x" % ord(found[0].decode()), line)
        stream.write(line + b"\n")
        count += 1
    return count


def _text_cell(text: str) -> str:
    if not text.isprintable():
        text = _CONTROLS.sub(" ", text.replace("\0", ""))
    return f"'{text}" if text[:1] in FORMULA_STARTS or text.lstrip()[:1] in FORMULA_STARTS else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _text_cell(value)
    if isinstance(value, list):
        return _text_cell(LIST_SEPARATOR.join(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    return value


def own_cell(value: object) -> object:
    """A value from a user's table. A signed number, or a telephone's, is no formula and stays as it is."""
    if value is None or isinstance(value, int | float):
        return _cell(value)
    text = as_text(value)
    return text if text.isprintable() and _NUMBER.fullmatch(text) else _text_cell(text)


class CsvColumns:
    """A kind of row as cells, with `scores` as one column for each label."""

    def __init__(self, kind: type[Struct], labels: Sequence[str]) -> None:
        fields = kind.__struct_fields__
        self._at, self._unscored = fields.index("scores"), [""] * len(labels)
        self.names = [*fields[: self._at], *(f"score_{label}" for label in labels), *fields[self._at + 1 :]]

    def cells(self, values: Sequence[Any]) -> list[Any]:
        cells, scores = [value if value is None else _cell(value) for value in values], values[self._at]
        cells[self._at : self._at + 1] = _numbers(scores) if scores else self._unscored
        return cells


def _numbers(scores: dict[str, float]) -> list[str]:
    """msgspec prints floats as exactly as `repr` does, and ten times as fast."""
    return msgspec.json.encode(list(scores.values()))[1:-1].decode().split(",")


def write_csv(rows: Iterable[Struct], stream: BinaryIO, kind: type[Struct], labels: Sequence[str]) -> int:
    columns = CsvColumns(kind, labels)
    return write_cells(columns.names, map(columns.cells, map(astuple, rows)), stream)


def write_cells(header: Sequence[str], rows: Iterator[list[Any]], stream: BinaryIO) -> int:
    """Write a CSV's header and rows, and return the number of rows."""
    first, count = list(islice(rows, 1)), 0  # if reading fails at once, not even a header is written
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(map(_text_cell, header))
        for cells in chain(first, rows):
            writer.writerow(cells)
            count += 1
    finally:
        text.detach()
    return count
