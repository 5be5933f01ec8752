"""Tables in binary formats as text, so that one reader serves all: a workbook as CSV, and Parquet as JSON Lines."""

import csv
import io
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import msgspec

from classifier.errors import require

_CHUNK = 1 << 16
_BATCH_ROWS = 1000


def worksheets(workbook: IO[bytes]) -> list[Any]:
    from openpyxl import load_workbook

    return list(load_workbook(workbook, read_only=True, data_only=True, keep_links=False).worksheets)


def sheet_as_csv(sheet: Any) -> Iterator[bytes]:
    sheet.reset_dimensions()  # many programs write the wrong ones
    text = io.StringIO()
    writer = csv.writer(text)
    for row in sheet.values:
        writer.writerow(row if any(cell is not None for cell in row) else ())
        if text.tell() >= _CHUNK:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


def _parquet_batches(file: Path) -> Iterator[Any]:
    with require("pyarrow.parquet", "parquet").ParquetFile(file) as opened:
        yield from opened.iter_batches(_BATCH_ROWS)


def parquet_rows(file: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each row's values, and the file's schema."""
    for batch in _parquet_batches(file):
        yield from zip(batch.to_pylist(), repeat(batch.schema))


def parquet_as_json_lines(file: Path) -> Iterator[bytes]:
    """Line N is row N."""
    encoder = msgspec.json.Encoder(enc_hook=str)
    for batch in _parquet_batches(file):
        yield encoder.encode_lines(batch.to_pylist())
