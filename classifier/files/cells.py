"""Lines as rows of cells, so that no stray quote can swallow the rows below it."""

import csv
from collections import deque
from collections.abc import Iterator

from classifier.errors import UserError
from classifier.files.text import Line

DELIMITERS = "\t,;|"
MAX_RECORD = 64_000_000
MAX_RECORD_LINES = 1_000_000
_MAX_FORGIVEN_LINES = 1000

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


def split(line: str, delimiter: str) -> list[str]:
    """The trimmed cells of one line."""
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(delimiter)]


def heading(cell: str) -> str:
    """A column's name, however it was typed."""
    return " ".join(cell.lower().split()).strip("#:*\ufeff ") or cell.strip()


def rows(
    lines: Iterator[Line], delimiter: str, name: str, *, forgiving: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, untrimmed, with the number of its first line.

    A quote that is never closed is an error. It is an ordinary character if `forgiving`, and between tabs, where many
    programs quote nothing.
    """
    most_lines = _MAX_FORGIVEN_LINES if forgiving else MAX_RECORD_LINES
    put_back: deque[Line] = deque()
    for first in lines:
        if '"' not in first[1]:
            yield first[0], first[1].split(delimiter)
            continue
        put_back.append(first)
        while put_back:
            taken: list[Line] = []
            cells = _quoted_row(_taking(put_back, lines, taken, most_lines), taken, delimiter)
            number, line = taken[0]
            if cells is None:
                if delimiter != "\t" and not forgiving:
                    raise UserError(
                        f"{name}, line {number} opens a quote that is not closed, or not within the limit of "
                        f"{MAX_RECORD:,} characters and {MAX_RECORD_LINES:,} lines."
                    )
                if len(taken) > 1:  # this file does not quote line ends, so stop looking ahead
                    put_back.extendleft(reversed(taken[1:]))
                    most_lines = 1
                cells = line.split(delimiter)
            yield number, cells


def _taking(put_back: deque[Line], lines: Iterator[Line], taken: list[Line], most_lines: int) -> Iterator[str]:
    size = 0
    while len(taken) < most_lines and size <= MAX_RECORD:
        line = put_back.popleft() if put_back else next(lines, None)
        if line is None:
            return
        taken.append(line)
        size += len(line[1])
        yield line[1] + "\n"


def _quoted_row(texts: Iterator[str], taken: list[Line], delimiter: str) -> list[str] | None:
    try:
        cells = next(csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        line = taken[0][1]
        closed = len(taken) == 1 and line.count('"') % 2 == 0  # but followed by more, as in `"a" ,b`
        return split(line, delimiter) if closed and delimiter != "\t" else None
    if delimiter == "\t" and len(taken) > 1:
        widths = {text.count("\t") for _, text in taken if text}
        if len(widths) == 1 and widths != {0}:  # whole rows, between two quotes that have nothing to do with each other
            return None
    return cells
