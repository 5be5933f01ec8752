"""The labels that a person gave a row, after any tool has saved the table."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache

import msgspec

from classifier.document import plain_label
from classifier.errors import UserError

LIST_SEPARATOR = " | "  # between a list's items in a CSV cell
FORMULA_STARTS = frozenset("=+-@\t\r\n＝＋－＠")  # a CSV cell that starts so is written with an apostrophe before it
DROPPED = "-"  # as a label: leave the row out
ONE, SEVERAL, ORIGINAL = "given_label", "given_labels", "original_labels"
OUR_PREFIX = "bayescrawl_"  # before a column of ours whose name a joined table already has

_OUR_COLUMNS = {name.replace("_", ""): name for name in (ONE, SEVERAL, ORIGINAL)}
_ITEM = re.compile(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]+))\s*,?""")


@lru_cache(4096)
def label_name(text: str) -> str:
    """A label in one spelling, however it was typed."""
    printable = "".join(filter(str.isprintable, " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())))
    return plain_label(printable).strip("\"' ").rstrip(".")


def column_name(heading: str) -> str:
    """`Given Label` is `given_label` too. If it were missed, a model's guess would be learnt in its place."""
    return _OUR_COLUMNS.get(heading.replace(" ", "").replace("-", ""), heading)


def labels_in(cell: str, separator: str = LIST_SEPARATOR) -> list[str]:
    """One label, or a list as in our CSV, JSON, pandas (`['a', 'b']`), NumPy (`['a' 'b']`) or DuckDB (`[a, b]`)."""
    cell = cell.strip()
    if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS:
        cell = cell[1:]
    items = _list_items(cell) if cell.startswith("[") and cell.endswith("]") else cell.split(separator)
    labels = (DROPPED if label in ("–", "—") else label for label in map(label_name, items) if label)
    return list(dict.fromkeys(labels))


def _list_items(cell: str) -> list[str]:
    with suppress(msgspec.DecodeError):
        return list(map(str, msgspec.json.decode(cell, type=list[str | int])))
    if re.fullmatch(r"\[[\d\s]+\]", cell):
        return cell[1:-1].split()
    return [re.sub(r"\\(.)", r"\1", "".join(item)) for item in _ITEM.findall(cell[1:-1])]


def has_own_label(columns: Collection[str]) -> bool:
    """Whether `label` is still the user's, in a table that was joined to a run and not scored again since."""
    return "label" in columns and f"{OUR_PREFIX}label" in columns and "input_model" not in columns


def given_labels(record: Mapping[str, str], place: str) -> list[str]:
    """An export says the same in `given_label` and `given_labels`. Where they now differ, the edited one is meant."""
    one, several, original = (labels_in(record.get(column, "")) for column in (ONE, SEVERAL, ORIGINAL))
    if DROPPED in one + several:
        return [DROPPED]
    if ONE not in record or not several:
        return one or several
    if len(one) > 1 and ({*several} == {*original} or ORIGINAL not in record):  # an export puts only one there
        return one
    if one and {*one} <= {*several}:
        return several
    if ORIGINAL in record and {*several} == {*original}:
        return one
    if ORIGINAL in record and {*one} <= {*original}:
        return several
    raise UserError(
        f"{place}: '{ONE}' is {LIST_SEPARATOR.join(one) or 'empty'} and '{SEVERAL}' is {LIST_SEPARATOR.join(several)}: "
        "make them agree, or remove the column that you did not edit."
    )
