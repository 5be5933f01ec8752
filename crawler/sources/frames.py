"""A pandas, Polars or Arrow table or column as a list of sites. None of those libraries is imported."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from classifier.files import Part
from crawler.sites import MAX_URL, Entry
from crawler.sources.lists import ListReader

_NAME = "the table"
_BATCH = 1000


def entries_of(frame: object, column: str | None = None, *, allow_internal: bool = False) -> Iterator[Entry] | None:
    """Its entries, as if it were a file, in which line N is row N. None for an object of any other kind."""
    if (found := _rows_of(frame)) is None:
        return None
    names, rows = found
    column = "1" if len(names) == 1 else column
    return ListReader(_NAME, column, allow_internal).entries([Part(_NAME, "", _as_json_lines(names, rows))])


def _rows_of(frame: Any) -> tuple[list[str], Iterable[Iterable[object]]] | None:
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    if "pandas" in libraries and hasattr(frame, "isna"):
        if not hasattr(frame, "columns"):
            return ["site"], ([None if absent else value] for value, absent in zip(frame, frame.isna(), strict=True))
        if any(frame.index.names) or frame.index.inferred_type == "string":  # the sites may be its index
            frame = frame.reset_index(drop=any(name in frame.columns for name in frame.index.names))
        return list(map(str, frame.columns)), frame.astype(object).where(frame.notna(), None).itertuples(False, None)
    if "polars" in libraries:
        frame = frame.collect() if hasattr(frame, "collect") else frame
        frame = frame.to_frame("site") if hasattr(frame, "to_frame") else frame
        return frame.columns, frame.iter_rows()
    if "pyarrow" in libraries and hasattr(frame, "to_pylist"):
        names, columns = (frame.column_names, frame.columns) if hasattr(frame, "columns") else (["site"], [frame])
        return names, zip(*((value.as_py() for value in values) for values in columns), strict=True)
    return None


def _as_json_lines(names: list[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """A long cell is cut, but left too long for a URL."""
    cells = (("" if value is None else str(value)[: MAX_URL + 1] for value in row) for row in rows)
    records = (dict(zip(names, row, strict=True)) for row in cells)
    while batch := list(islice(records, _BATCH)):
        yield "".join(json.dumps(record) + "\n" for record in batch).encode()
