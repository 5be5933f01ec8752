"""A user's own columns and then ours, in any of the formats."""

import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

from msgspec import Struct
from msgspec.structs import astuple

from classifier.corpus.given import ONE, OUR_PREFIX
from classifier.files.tables import Original
from crawler.export.formats import CsvColumns, own_cell, write_cells, write_jsonl
from crawler.export.parquet import ColumnTypes, write_parquet_values

Pair = tuple[Original | None, Struct | None]  # either half of a row may be missing

_BATCH = 200


def write_joined(
    pairs: Iterable[Pair],
    stream: BinaryIO,
    form: str,
    kind: type[Struct],
    labels: Sequence[str],
    manifest: bytes = b"",
    *,
    renames_theirs: bool = False,
) -> int:
    """Write each pair as one row, and return their number.

    Where both have a column of one name, in any case, ours gets the prefix `bayescrawl_`. With `renames_theirs`, ours
    keeps its name: their `label` becomes `given_label` if it is a person's, and any other gets `input_`.
    """
    fields = kind.__struct_fields__
    blank = (None,) * len(fields)
    rows = ((theirs or Original({}), blank if ours is None else astuple(ours)) for theirs, ours in pairs)
    if form == "jsonl":
        return write_jsonl(_objects(rows, fields, renames_theirs), stream)
    with TemporaryFile() as waiting:  # a header needs every row's columns, and JSON Lines may add one at any time
        types = _spool(rows, waiting)
        names = list(types.names)
        cells = (([theirs.get(name) for name in names], ours) for theirs, ours in _spooled(waiting))
        if form == "parquet":
            header = _header(names, fields, renames_theirs)
            values = ((*theirs, *ours) for theirs, ours in cells)
            return write_parquet_values(values, stream, kind, labels, manifest, types, header)
        columns = CsvColumns(kind, labels)
        header = _header(names, columns.names, renames_theirs)
        return write_cells(header, ([*map(own_cell, theirs), *columns.cells(ours)] for theirs, ours in cells), stream)


def _header(theirs: Sequence[str], ours: Sequence[str], renames_theirs: bool) -> list[str]:
    taken = {name.lower() for name in (*theirs, *ours)}
    if renames_theirs:
        has_verdicts = not {*map(str.lower, theirs)}.isdisjoint((ONE, "confidence"))  # so its label is a guess too
        return [*_renamed(theirs, ours, taken, "input_{}".format if has_verdicts else _as_input), *ours]
    return [*theirs, *_renamed(ours, theirs, taken, OUR_PREFIX.__add__)]


def _as_input(name: str) -> str:
    return ONE if name.lower() == "label" else f"input_{name}"


def _renamed(names: Sequence[str], others: Collection[str], taken: set[str], rename: Callable[[str], str]) -> list[str]:
    clashing, renamed = {name.lower() for name in others}, []
    for name in names:
        if name.lower() in clashing:
            while name.lower() in taken:
                name = rename(name)
            taken.add(name.lower())
        renamed.append(name)
    return renamed


def _objects(
    rows: Iterable[tuple[Original, tuple[Any, ...]]], fields: Sequence[str], renames_theirs: bool
) -> Iterator[dict[str, Any]]:
    seen: dict[str, None] = {}
    header = list(fields)
    for theirs, ours in rows:
        if not theirs.values.keys() <= seen.keys():
            seen |= dict.fromkeys(theirs.values)
            header = _header(list(seen), fields, renames_theirs)
        given = {new: theirs.values[old] for old, new in zip(seen, header, strict=False) if old in theirs.values}
        yield given | dict(zip(header[len(seen) :], ours, strict=True))


def _spool(rows: Iterator[tuple[Original, tuple[Any, ...]]], file: IO[bytes]) -> ColumnTypes:
    types = ColumnTypes()
    while batch := list(islice(rows, _BATCH)):
        for theirs, _ in batch:
            types.note(theirs)
        pickle.dump([(theirs.values, ours) for theirs, ours in batch], file)
    pickle.dump([], file)
    file.seek(0)
    return types


def _spooled(file: IO[bytes]) -> Iterator[tuple[dict[str, Any], tuple[Any, ...]]]:
    return chain.from_iterable(iter(lambda: pickle.load(file), []))
