"""Lists that come with labels: a table of URL and label or category, and UT1's `<label>/domains`."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from classifier.corpus.given import (
    ONE,
    ORIGINAL,
    SEVERAL,
    column_name,
    given_labels,
    has_own_label,
    label_name,
    labels_in,
)
from classifier.errors import UserError
from classifier.files import Part
from classifier.files.text import NOT_UTF8, blocks, numbered
from crawler.sites import Effect, Entry
from crawler.sources import sheets, ut1
from crawler.sources.categories import typed
from crawler.sources.logs.layouts import log_layout
from crawler.sources.opening import Opening
from crawler.sources.rules import read_rules

_LABEL = (SEVERAL, ONE, "label", "labels", "class", "tag")
_CATEGORY = ("category", "categories", "topic", "main_category", "category_path", "path")
_TITLE = ("listed_title", "title")
_DESCRIPTION = ("listed_description", "description")


class LabelledRow(NamedTuple):
    entry: Entry  # without a label
    labels: list[str]
    is_edited: bool | None  # False for an export's row that is as it was written; None where that cannot be told

    def entries(self) -> list[Entry]:
        return [replace(self.entry, label=label) for label in self.labels or [""]]


def read_ut1(part: Part, path: str) -> Iterator[Entry]:
    """One `domains` or `urls` file, labelled by the folder that it lies in."""
    label = label_name(ut1.category_of(path))
    if not label:
        raise UserError(f"{part.name} lies in no folder, so its sites have no label: use <label>/domains.")
    entries = read_rules(numbered(blocks(part)), part.name)
    return (replace(entry, label=label) for entry in entries if entry.effect in (Effect.BLOCKS, Effect.NEITHER))


def read_table(part: Part, column: str | None) -> Iterator[Entry]:
    return (entry for row in labelled_rows(part, column) for entry in row.entries())


def labelled_rows(part: Part, column: str | None) -> Iterator[LabelledRow]:
    opening = Opening(part)
    if opening.is_cover or not any(line.strip() for _, line in opening.head):
        return
    if log_layout(opening.head, part.name, column):
        raise UserError(f"{part.name} is a log, whose URLs are never fetched: to score its hosts, use audit.")
    if not (table := opening.table(column)):
        raise _no_labels(part.name)
    table = table._replace(header=list(map(column_name, table.header)))
    wanted = [*_label_columns(table, part.name)]
    wanted += [sheets.column_named(table.header, names) for names in (_TITLE, _DESCRIPTION)]
    given = {name: table.header.index(name) for name in (ONE, SEVERAL, ORIGINAL) if name in table.header}
    if has_own_label(table.header):
        given, wanted[0] = {}, sheets.column_named(table.header, ["label"])
    for entry, cells in sheets.read_rows(table, part.name):
        labels, category, title, description = ["" if at is None or at >= len(cells) else cells[at] for at in wanted]
        if "\ufffd" in labels + category:
            raise UserError(f"{entry.place} {NOT_UTF8}.")
        if labels.lstrip().startswith("Top/") and not category:
            labels, category = "", labels
        category = typed(category) if category.strip() else ""
        record = {name: "".join(cells[at : at + 1]) for name, at in given.items()}
        found = given_labels(record, entry.place) if given else labels_in(labels, "|")
        is_edited = {*found} != {*labels_in(record[ORIGINAL])} if ORIGINAL in record else None if given else True
        entry = replace(entry, category=category, title=title.strip(), description=description.strip())
        yield LabelledRow(entry, found, is_edited)


def _label_columns(table: sheets.SiteRows, name: str) -> tuple[int | None, int | None]:
    """The columns of labels and of categories. With no telling header, the one column of words holds the labels."""
    named = sheets.column_named(table.header, _LABEL), sheets.column_named(table.header, _CATEGORY)
    if named != (None, None):
        return named
    cells = [(at, cell.strip()) for _, row in table.sample for at, cell in enumerate(row) if at != table.site]
    paths = {at for at, cell in cells if cell.startswith("Top/")}
    filled = {at for at, cell in cells if cell and "".join(table.header[at : at + 1]) not in _TITLE + _DESCRIPTION}
    words = filled - paths - {at for at, cell in cells if cell.isdigit()}
    if len(paths) == 1:
        return None, paths.pop()
    if len(words) == 1:
        return words.pop(), None
    raise _no_labels(name)


def _no_labels(name: str) -> UserError:
    return UserError(
        f"{name} has no column that is clearly the label: a harvest needs a header such as 'url,label' or "
        "'url,category'; to score a list that has no labels, use audit."
    )
