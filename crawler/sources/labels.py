"""Label maps: which label each branch of the directory stands for."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Self

from msgspec.structs import replace

import seeds
from classifier.corpus.given import DROPPED, label_name
from classifier.errors import UserError
from classifier.files import lines, table
from classifier.files.header import SURE, Header, find_header
from classifier.files.text import NOT_UTF8, Line
from crawler.sites import Entry
from crawler.sources.categories import typed

Rule = tuple[int, str, str]  # its line, its prefix and its label, as typed

SHIPPED = seeds.FOLDER / "labels"
_OWN_NAME = re.compile(r"\*(?:/\*)*")  # as a label: so many levels below Top
_DEFAULT = {"Top": "*", "Top/Regional": "", "Top/World": ""}
_PREFIX_HEADINGS = ("prefix", "category", "category prefix", "category_prefix", "path", "branch")
_LEFT_OUT = {"-", "–", "—", "null"}
# A comma before an underscore is part of a category's name.
_SEPARATOR = re.compile(r'\t|\s*(?:[-=]>|→|=|;|\|)|,(?!_)(?=(?:[^"]*"[^"]*")*[^"]*$)|"\s*:|:\s+(?=[^:]*$)')


class LabelMap:
    """The longest prefix of a category that has a rule gives its label. An empty label leaves it out."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self.rules = {typed(prefix): label for prefix, label in rules.items()}
        self._is_default = self.rules == _DEFAULT
        self._by_key = {_key(prefix): label for prefix, label in self.rules.items()}
        self._match = lru_cache(4096)(self._longest)

    @classmethod
    def load(cls, source: str | PathLike[str] | None = None) -> Self:
        """A map from a file, or a shipped one by name. By default each top level but World and Regional is a label."""
        if source is None:
            return cls(_DEFAULT)
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.tsv"))}
        path = Path(source)
        if path.is_dir() or not path.exists():
            if str(source).lower() not in shipped:
                raise UserError(f"{source}: no such file, and no such shipped label map ({', '.join(shipped)}).")
            path = shipped[str(source).lower()]
        return cls(_checked(_read_rules(path), str(source)))

    def label(self, category: str) -> str:
        """A category's label, or "" if it is left out."""
        return self._match(category) or ""

    def apply(self, entry: Entry) -> Entry:
        """The entry with its label. A label that it came with stays, unless the map has a rule for it."""
        if entry.label == DROPPED or (entry.label and self._is_default):
            return entry
        label = self._match(entry.category)
        if label is None and entry.label:
            label = self._match(entry.label)
            if label is None and not entry.category:
                return entry
        return replace(entry, label=label or "")

    def _longest(self, category: str) -> str | None:
        key = prefix = _key(category) if category else ""
        while prefix and prefix not in self._by_key:
            prefix = prefix.rpartition("/")[0]
        label = self._by_key.get(prefix)
        return _levels(key, label.count("*")) if label and _OWN_NAME.fullmatch(label) else label


def _levels(category: str, count: int) -> str:
    """Such as `arts/music`, since many branches have a `music`. A category that is not so deep has no label."""
    first, *below = [*category.split("/")[1:], ""]
    levels = [first, *(level for level in below if len(level) > 1 or not level.isascii())][:count]  # no A to Z index
    return "/".join(levels) if len(levels) == count else ""


def in_branches(category: str, branches: Iterable[str]) -> bool:
    """Whether a category lies in one of the branches, as they were typed. With none, every category does."""
    keys = _branch_keys(tuple(branches))
    return not keys or (bool(category) and f"{_key(category)}/".startswith(keys))


@lru_cache(16)
def _branch_keys(branches: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{_key(branch)}/" for branch in branches)


@lru_cache(4096)
def _key(category: str) -> str:
    return typed(category).lower()


def _checked(found: Iterable[Rule], name: str) -> dict[str, str]:
    rules: dict[str, Rule] = {}
    for number, prefix, text in found:
        label = "" if label_name(text) in _LEFT_OUT else label_name(text)
        if "\ufffd" in prefix + label:
            raise UserError(f"{name}, line {number} {NOT_UTF8}.")
        if not prefix:
            raise UserError(f"{name}, line {number} has a label but no category; for every category, write Top.")
        earlier, _, other = rules.setdefault(_key(prefix), (number, prefix, label))
        if other != label:
            raise UserError(f"{name}, lines {earlier} and {number} give {typed(prefix)} different labels: keep one.")
    if not any(label for _, _, label in rules.values()):
        raise UserError(f"{name} gives no label: write a category and its label on each line, such as Top/Arts,arts.")
    return {prefix: label for _, prefix, label in rules.values()}


def _read_rules(path: Path) -> Iterable[Rule]:
    found = [(number, line.strip()) for number, line in lines(path) if line.strip()]
    if not found:
        return []
    if found[0][1].startswith("{") and (whole := _json_object(found)):
        return [(number, prefix, str(label or "")) for number, (prefix, label) in enumerate(whole.items(), 1)]
    if header := find_header(found, _rate_header):
        return _table_rules(path, next(name for name in _PREFIX_HEADINGS if name in header.names))
    if found[0][1].startswith("{"):
        return _table_rules(path, "prefix")
    return _plain_rules([line for line in found if not line[1].startswith(("#", "//", "```", "sep="))], str(path))


def _rate_header(header: Header) -> int:
    return SURE * ("label" in header.names and any(name in header.names for name in _PREFIX_HEADINGS))


def _json_object(found: list[Line]) -> dict[str, object] | None:
    try:
        whole: dict[str, object] = json.loads("".join(line for _, line in found))
    except (ValueError, RecursionError):
        return None
    return None if "label" in whole else whole


def _table_rules(path: Path, column: str) -> Iterator[Rule]:
    for number, record in table(path, [column, "label"]):
        prefix = record.get(column) or record.get("category", "")
        if not prefix.startswith("#"):
            yield number, prefix, record.get("label", "").partition(" #")[0]


def _plain_rules(found: list[Line], name: str) -> Iterator[Rule]:
    rows = [(number, _cells(re.sub(r"\s#.*", "", line))) for number, line in found]
    has_separators = any(len(cells) > 1 for _, cells in rows)
    begun = False
    for number, cells in rows:
        if len(cells) == 1 and " " in cells[0]:
            if not has_separators or re.search(r"  \S+$| -$", cells[0]):
                cells = cells[0].rsplit(None, 1)
            elif begun or "/" in cells[0]:
                raise UserError(f"{name}, line {number} has no separator: put a tab or a comma before the label.")
            else:
                continue  # a title
        if len(cells) > 2:
            raise UserError(f"{name}, line {number} has more than a category and a label: add the header prefix,label.")
        if cells:
            prefix, label = [*cells, ""][:2]
            begun = True
            yield (number, label, prefix) if label.startswith("Top/") else (number, prefix.lstrip("!-"), label)


def _cells(line: str) -> list[str]:
    if "\t" in line:
        cells = line.split("\t")
    else:
        cells = _SEPARATOR.split(line)
        cells = [": ".join(cells[:2]), *cells[2:]] if len(cells) > 2 and ": " in line else cells
    return [text for cell in cells if (text := cell.strip("\"' "))]
