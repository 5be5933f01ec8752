"""The rows of `classify`, each after the columns of the table that it came from."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO

from msgspec.structs import replace

from classifier.classify import Classified, Parsed
from classifier.corpus.records import TableExample
from classifier.document import Example
from classifier.files.tables import Original
from crawler.export.formats import write_rows
from crawler.export.joined import Pair, write_joined

Score = Callable[[Iterable[Example | Parsed]], Iterator[Classified]]


def write_classified(
    items: Iterator[Example | Parsed],
    score: Score,
    stream: BinaryIO,
    form: str,
    labels: Sequence[str],
    *,
    is_one_input: bool,
) -> int:
    first = list(islice(items, 1))
    items = chain(first, items)
    if is_one_input and not any(isinstance(item, TableExample) for item in first):  # so no row need wait for a header
        return write_rows(score(items), stream, form, Classified, labels)
    return write_joined(_paired(items, score), stream, form, Classified, labels, renames_theirs=True)


def _paired(items: Iterable[Example | Parsed], score: Score) -> Iterator[Pair]:
    """A table's rows wait here, and do not travel to the cores that score. Its `url` is ours too."""
    waiting: deque[tuple[Original | None, str]] = deque()

    def without_row(item: Example | Parsed) -> Example | Parsed:
        if not isinstance(item, TableExample) or not item.original:
            waiting.append((None, ""))
            return item
        item.original.values.pop("url", None)
        waiting.append((item.original, item.url))
        return replace(item, original=None)

    for row in score(map(without_row, items)):
        original, url = waiting.popleft()
        yield original, replace(row, url=url) if url and not row.url else row
