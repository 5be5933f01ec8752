"""Tables of labels that may correct a harvest's other sources."""

from collections.abc import Iterator
from pathlib import Path

from classifier.errors import UserError
from classifier.files import parts
from crawler.sources import directory
from crawler.sources.labelled import LabelledRow, labelled_rows

SAMPLE = 2000


class LabelTable:
    """Read through once at the start, so that a fault in it is reported before anything is fetched or changed."""

    def __init__(self, path: Path, column: str | None) -> None:
        self.path, self._column = path, column
        self.size = 0
        self.sample: list[LabelledRow] = []
        for row in self.rows():
            self.size += 1
            if row.labels and len(self.sample) < SAMPLE:
                self.sample.append(row)

    def rows(self) -> Iterator[LabelledRow]:
        for part in parts(self.path):
            yield from labelled_rows(part, self._column)


def is_named_corrections(path: Path) -> bool:
    return "correction" in path.name.lower()


def label_table(path: Path, column: str | None) -> LabelTable | None:
    """None if the source is of another kind."""
    if not directory.is_table(path):
        return None
    try:
        table = LabelTable(path, column)
    except UserError:
        if column is None:
            raise
        table = LabelTable(path, None)  # --column was meant for another source
    return table if table.sample or is_named_corrections(path) else None
