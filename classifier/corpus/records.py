"""A corpus table's records as examples."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from classifier.document import Document, Example, Markup, content_of
from classifier.errors import UserError
from classifier.files import table

Record = dict[str, str]

_COLUMNS = ("label", "text", "file", "url", "given_label", "given_labels", "usable", "split", "site")
_VERDICT_COLUMNS = {"state", "confidence", "evidence", "model"}
LIST_SEPARATOR = " | "  # between a list's items in a CSV cell
FORMULA_STARTS = frozenset("=+-@\t\r\n＝＋－＠")  # a CSV cell that starts so is written with an apostrophe before it


def table_examples(source: Path | str, name: str, folder: Path, labelled: bool) -> Iterator[Example]:
    """One example for each record. Files are relative to `folder`; `name` is the table's, for people."""
    spellings: dict[str, str] = {}  # labels that differ only in case are one label, spelt as it first was
    has_content = False  # once a record has shown the column, JSON Lines may leave an empty value out
    for number, record in table(source, _COLUMNS):
        place = f"{name}, line {number}"
        if not (has_content := has_content or "text" in record or "file" in record):
            raise UserError(f"{place} has no 'text' or 'file' column, only {_columns(record)}.")
        if labelled and _is_export(record) and record["usable"].lower() != "true":
            continue
        content = _content(record, folder, place, labelled)
        labels = _labels(record, place) if labelled else []
        yield Example(
            content,
            tuple(dict.fromkeys(spellings.setdefault(label.casefold(), label) for label in labels)),
            record.get("url", ""),
            str(content) if isinstance(content, Path) else f"{name}:{number}",
            *(record.get(column, "") for column in ("split", "site") if _is_export(record)),
        )


def _columns(record: Record) -> str:
    return ", ".join(list(record)[:12])


def _is_export(record: Record) -> bool:
    """Whether this is a row of an exported harvest, where `label` is a verdict and `given_label` the truth."""
    return "usable" in record and "given_label" in record


def _content(record: Record, folder: Path, place: str, labelled: bool) -> Document | Markup | Path:
    text, file = record.get("text", ""), record.get("file", "")
    if text or not file:
        return Document(text) if _is_export(record) else content_of(text)
    path = folder / file
    if "\\" in file and not path.exists():  # a table made on Windows
        path = folder / file.replace("\\", "/")
    if labelled and not path.is_file():
        raise UserError(f"{place}: there is no file {path}.")
    return path


def _labels(record: Record, place: str) -> list[str]:
    if _is_export(record):
        labels = _items(_unquoted(record.get("given_labels") or record["given_label"]))
    elif record.keys() >= _VERDICT_COLUMNS:
        raise UserError(f"{place}: 'label' is a model's verdict; to train on it anyway, remove the 'model' column.")
    elif "label" in record:
        labels = _items(record["label"])
    else:
        raise UserError(f"{place} has no 'label' column, only {_columns(record)}.")
    if not labels or not all(labels):
        raise UserError(f"{place}: the label is empty.")
    return labels


def _unquoted(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell


def _items(cell: str) -> list[str]:
    """One label, or several as a JSON list or as an exported CSV has them."""
    try:
        items = msgspec.json.decode(cell, type=list[str | int]) if cell.startswith("[") else None
    except msgspec.DecodeError:
        items = None
    return [str(item).strip() for item in (cell.split(LIST_SEPARATOR) if items is None else items)]
