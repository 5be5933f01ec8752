"""Rows as JSON Lines and CSV, in UTF-8 whatever the locale."""

import csv
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from classifier.corpus.records import FORMULA_STARTS, LIST_SEPARATOR
from classifier.errors import UserError
from classifier.files.output import replacing
from crawler.export.parquet import write_parquet

_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".parquet": "parquet", ".warc": "warc"}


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


def write_jsonl(rows: Iterable[Struct], stream: BinaryIO) -> int:
    """Write one object a line, and return their number."""
    encode, count = msgspec.json.Encoder().encode, 0
    for row in rows:
        line = encode(row)
        if not line.isascii():  # legal in JSON, but many readers take these for line ends
            line = line.replace(b"\xe2\x80\xa8", rb"\u2028").replace(b"\xe2\x80\xa9", rb"\u2029")
            line = line.replace(b"\xc2\x85", rb"\u0085")
        stream.write(line + b"\n")
        count += 1
    return count


def _text_cell(text: str) -> str:
    text = text.replace("\0", "")
    return f"'{text}" if text[:1] in FORMULA_STARTS or text.lstrip()[:1] in FORMULA_STARTS else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _text_cell(value)
    if isinstance(value, list):
        return _text_cell(LIST_SEPARATOR.join(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    return value


def _numbers(scores: dict[str, float]) -> list[str]:
    """msgspec prints floats as exactly as `repr` does, and ten times as fast."""
    return msgspec.json.encode(list(scores.values()))[1:-1].decode().split(",")


def write_csv(rows: Iterable[Struct], stream: BinaryIO, kind: type[Struct], labels: Sequence[str]) -> int:
    """Write a header and the rows, with `scores` as one column for each label, and return the number of rows."""
    names, count = kind.__struct_fields__, 0
    at, unscored = names.index("scores"), [""] * len(labels)
    rows = iter(rows)
    first = list(islice(rows, 1))  # if reading fails at once, not even a header is written
    text = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow([*names[:at], *(f"score_{label}" for label in labels), *names[at + 1 :]])
        for row in chain(first, rows):
            cells: list = [value if value is None else _cell(value) for value in astuple(row)]  # type: ignore[type-arg]
            cells[at : at + 1] = _numbers(cells[at]) if cells[at] else unscored
            writer.writerow(cells)
            count += 1
    finally:
        text.detach()
    return count
