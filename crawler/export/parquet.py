"""Rows as Parquet. Column types come from the row's class, never from the values."""

from collections.abc import Iterable, Iterator, Sequence
from types import UnionType
from typing import Any, BinaryIO, get_args, get_origin

from msgspec import Struct
from msgspec.structs import astuple, fields

from classifier.errors import require

_BATCH_ROWS = 10_000
_BATCH_CHARACTERS = 16 << 20


def _column_type(arrow: Any, kind: Any, labels: Sequence[str]) -> Any:
    if isinstance(kind, UnionType):
        return _column_type(arrow, get_args(kind)[0], labels)
    if get_origin(kind) is list:
        return arrow.list_(arrow.string())
    if get_origin(kind) is dict:
        return arrow.struct([(label, arrow.float64()) for label in labels])
    return {bool: arrow.bool_(), int: arrow.int64(), float: arrow.float64()}.get(kind, arrow.string())


def _batches(rows: Iterable[Struct]) -> Iterator[list[tuple[Any, ...]]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(astuple(row))
        characters += len(getattr(row, "text", None) or "")
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def write_parquet(
    rows: Iterable[Struct], stream: BinaryIO, kind: type[Struct], labels: Sequence[str], manifest: bytes
) -> int:
    """Write the rows, with the manifest in the file's metadata, and return their number."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    types = {field.name: _column_type(arrow, field.type, labels) for field in fields(kind)}
    times = {name: arrow.timestamp("ms", "UTC") for name in types if name == "fetched_at"}
    schema = arrow.schema(types | times, {"bayescrawl.manifest": manifest} if manifest else None)
    count = 0
    with parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in _batches(rows):
            columns = dict(zip(types, zip(*batch, strict=True), strict=True))
            columns["scores"] = tuple(scores or None for scores in columns["scores"])
            writer.write_table(arrow.table(columns, arrow.schema(types)).cast(schema))
            count += len(batch)
    return count
