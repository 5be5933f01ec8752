"""Where a table's header is. Each kind of table says what a header looks like; the search is the same for all."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from classifier.files.cells import DELIMITERS, heading, split
from classifier.files.text import Line

MAX_TITLE_LINES = 50
SURE = 2  # the rating that ends the search
_SECOND_THOUGHTS = 3  # lines to look on for a better header, after one that may be a title


class Header(NamedTuple):
    number: int  # of its line
    line: str
    delimiter: str
    names: list[str]  # in lower case


def find_header(lines: Iterable[Line], rate: Callable[[Header], int], delimiters: str = DELIMITERS) -> Header | None:
    """The line and the delimiter that are rated best, and above 0. It takes no more lines than it must."""
    best, best_rating, patience = None, 0, MAX_TITLE_LINES
    for number, line in lines:
        if not line.strip():
            continue
        patience -= 1
        for delimiter in delimiters:
            header = Header(number, line, delimiter, [heading(cell) for cell in split(line[:100_000], delimiter)])
            if (rating := rate(header)) > best_rating:
                best, best_rating, patience = header, rating, _SECOND_THOUGHTS
        if best_rating >= SURE or not patience:
            break
    return best


def naming(known: Collection[str]) -> Callable[[Header], int]:
    """Rates a header by how many known names it has. One alone may be a title, unless no other is known."""
    weight = SURE if len(known) == 1 else 1
    return lambda header: weight * len({*header.names}.intersection(known))
