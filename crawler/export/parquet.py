"""Rows as Parquet. Our columns' types come from the row's class, never from the values."""

from collections.abc import Iterable, Iterator, Sequence
from types import UnionType
from typing import Any, BinaryIO, get_args, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, fields

from classifier.errors import require
from classifier.files.tables import Original

_BATCH_ROWS = 10_000
_BATCH_CHARACTERS = 16 << 20


class ColumnTypes:
    """The types of a user's columns: those of their Parquet file, or else what fits every value."""

    def __init__(self) -> None:
        self.names: dict[str, set[Any]] = {}  # each with the Arrow or Python types that were seen in it
        self._schema = None

    def note(self, row: Original) -> None:
        if row.schema is None:
            for name, value in row.values.items():
                self.names.setdefault(name, set()).add(_python_type(value))
        elif row.schema is not self._schema:
            self._schema = row.schema
            for name in row.values:
                self.names.setdefault(name, set()).add(row.schema.field(name).type)

    def for_arrow(self, arrow: Any) -> list[Any]:
        types = []
        for seen in self.names.values():
            found = {_column_type(arrow, kind, ()) if kind in _PYTHON_TYPES else kind for kind in seen - {None}}
            found = {arrow.float64()} if found == {arrow.int64(), arrow.float64()} else found
            types.append(found.pop() if len(found) == 1 else arrow.string())
        return types


_PYTHON_TYPES = {bool, int, float, str, list[str]}


def _python_type(value: object) -> Any:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return list[str]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str
    return None if value is None else type(value) if type(value) in _PYTHON_TYPES else str


def _column_type(arrow: Any, kind: Any, labels: Sequence[str]) -> Any:
    if isinstance(kind, UnionType):
        return _column_type(arrow, get_args(kind)[0], labels)
    if get_origin(kind) is list:
        return arrow.list_(arrow.string())
    if get_origin(kind) is dict:
        return arrow.struct([(label, arrow.float64()) for label in labels])
    return {bool: arrow.bool_(), int: arrow.int64(), float: arrow.float64()}.get(kind, arrow.string())


def _batches(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += sum([len(value) for value in row if type(value) is str])
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def as_text(value: object) -> str:
    """A value of any type, in a column of text."""
    if isinstance(value, str):
        return value
    plain = msgspec.to_builtins(value, enc_hook=str, str_keys=True)
    return plain if isinstance(plain, str) else msgspec.json.encode(plain).decode()


def write_parquet(
    rows: Iterable[Struct], stream: BinaryIO, kind: type[Struct], labels: Sequence[str], manifest: bytes
) -> int:
    """Write the rows, with the manifest in the file's metadata, and return their number."""
    values = map(astuple, rows)
    return write_parquet_values(values, stream, kind, labels, manifest, ColumnTypes(), kind.__struct_fields__)


def write_parquet_values(
    rows: Iterable[tuple[Any, ...]],
    stream: BinaryIO,
    kind: type[Struct],
    labels: Sequence[str],
    manifest: bytes,
    theirs: ColumnTypes,
    header: Sequence[str],
) -> int:
    """Each row has a value for each of their columns, and then for each field of `kind`."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    types = [*theirs.for_arrow(arrow), *(_column_type(arrow, field.type, labels) for field in fields(kind))]
    ours = [*[""] * len(theirs.names), *kind.__struct_fields__]
    stored = [arrow.timestamp("ms", "UTC") if name == "fetched_at" else x for name, x in zip(ours, types, strict=True)]
    schema = arrow.schema(zip(header, stored, strict=True), {"bayescrawl.manifest": manifest} if manifest else None)

    def column(values: Sequence[Any], type: Any, field: str) -> Any:
        if field == "scores":
            values = [scores or None for scores in values]
        elif not field and type == arrow.string():
            values = [None if value is None else as_text(value) for value in values]
        elif not field and type == arrow.float64():
            values = [None if value is None else float(value) for value in values]
        return arrow.array(values, type)

    count = 0
    with parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in _batches(rows):
            columns = list(map(column, zip(*batch, strict=True), types, ours))
            writer.write_table(arrow.table(columns, list(header)).cast(schema))
            count += len(batch)
    return count
