"""A corpus table's records as examples."""

from collections.abc import Iterator
from pathlib import Path

from classifier.corpus.given import DROPPED, ONE, ORIGINAL, SEVERAL, column_name, given_labels, has_own_label, labels_in
from classifier.document import Document, Example, Markup, content_of
from classifier.errors import UserError
from classifier.files.tables import Original, table_rows

Record = dict[str, str]

_COLUMNS = ("label", "text", "file", "url", ONE, SEVERAL, ORIGINAL, "usable", "split", "site")
_VERDICT_COLUMNS = {"state", "confidence", "evidence", "model"}
# A spreadsheet saves a boolean in its own language. A row that was added by hand may have none.
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", ""}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar"}


class TableExample(Example, frozen=True):
    original: Original | None = None  # its whole row


def table_examples(source: Path | str, name: str, folder: Path, labelled: bool) -> Iterator[Example]:
    """One example for each record. Files are relative to `folder`; `name` is the table's, for people.

    Without `labelled`, each is a `TableExample` with its row, since what scores a table gives its columns back.
    """
    has_content = False  # once a record has shown the column, JSON Lines may leave an empty value out
    for number, found, original in table_rows(source, _COLUMNS, originals=not labelled):
        place, record = f"{name}, line {number}", {column_name(key): value for key, value in found.items()}
        if not (has_content := has_content or "text" in record or "file" in record):
            raise UserError(f"{place} has no 'text' or 'file' column, only {_columns(record)}.")
        is_export = ONE in record or SEVERAL in record
        if labelled and is_export and not _is_usable(record, place):
            continue
        labels = _labels(record, place) if labelled else []
        if is_export and DROPPED in labels:
            continue
        content = _content(record, folder, place, labelled)
        source_name = str(content) if isinstance(content, Path) else f"{name}:{number}"
        if labelled:
            split, site = (record.get(column, "") * is_export for column in ("split", "site"))
            yield Example(content, tuple(labels), record.get("url", ""), source_name, split.lower(), site)
        else:
            yield TableExample(content, (), record.get("url", ""), source_name, original=original)


def _columns(record: Record) -> str:
    return ", ".join(list(record)[:12])


def _is_usable(record: Record, place: str) -> bool:
    value = record.get("usable", "").lower()
    if value not in _TRUE | _FALSE:
        raise UserError(f"{place}: 'usable' is '{value[:40]}', and must be true or false.")
    return value in _TRUE


def _content(record: Record, folder: Path, place: str, labelled: bool) -> Document | Markup | Path:
    text, file = record.get("text", ""), record.get("file", "")
    if text or not file:
        return Document(text) if "usable" in record else content_of(text)  # a harvest's text is already extracted
    path = folder / file
    if "\\" in file and not path.exists():  # a table made on Windows
        path = folder / file.replace("\\", "/")
    if labelled and not path.is_file():
        raise UserError(f"{place}: there is no file {path}.")
    return path


def _labels(record: Record, place: str) -> list[str]:
    """Beside a given label, or a verdict's other columns, `label` is a model's guess, which is never learnt."""
    has_given = ONE in record or SEVERAL in record
    if has_own_label(record):
        labels = labels_in(record["label"])
    elif has_given:
        labels = given_labels(record, place)
    elif record.keys() >= _VERDICT_COLUMNS or {"label", "confidence", "usable"} <= record.keys():
        raise UserError(f"{place}: 'label' is a model's verdict; to train on it anyway, rename it '{ONE}'.")
    elif "label" in record:
        labels = labels_in(record["label"])
    else:
        raise UserError(f"{place} has no 'label' column, only {_columns(record)}.")
    if not labels:
        which = f": it is read from '{ONE}', since 'label' is a model's verdict" * (has_given and "label" in record)
        raise UserError(f"{place}: the label is empty{which}.")
    return labels
