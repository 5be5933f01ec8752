"""People's decisions: plain lists of sites to allow and to block, which outrank the model.

A line applies to every list, unless its comment has `label=NAME,...`.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import quote, unquote

import webencodings
from msgspec import Struct

from classifier.files import lines
from classifier.files.output import replacing
from crawler.sources.lists import read_list
from crawler.sources.rules import entries_in
from crawler.standing.entries import named
from crawler.standing.names import Protection, lineage, protection
from crawler.standing.policy import SELF_LABEL
from crawler.store.access import locked
from crawler.store.layout import ALLOW, BLOCK
from crawler.store.publications import Policy
from crawler.store.reader import Reader

_LABELS = re.compile(r"#(?:.*\s)?labels?\s*=\s*([^\s,]+(?:\s*,\s*[^\s,]+)*)", re.I)


class Override(Struct, frozen=True, gc=False):
    name: str
    site: str
    allows: bool
    labels: tuple[str, ...]  # folded; none means all
    place: str

    def concerns(self, label: str) -> bool:
        return not self.labels or label.casefold() in self.labels


class Overrides:
    """The decisions in some runs' own files and in a policy's. `problems` has a sentence for each bad line."""

    def __init__(self, runs: Sequence[Reader], policy: Policy) -> None:
        self.problems: list[str] = []
        self._known = {SELF_LABEL, *(label.casefold() for run in runs for label in run.card.labels)}
        self._by_name: dict[str, list[Override]] = {}
        for allows, own, given in ((True, ALLOW, policy.allow), (False, BLOCK, policy.block)):
            paths = chain((run.folder / own for run in runs), map(Path, given))
            for path in {path.resolve(): path for path in paths if path.exists()}.values():
                for override in self._read(path, allows):
                    self._add(override)

    def __iter__(self) -> Iterator[Override]:
        return chain.from_iterable(self._by_name.values())

    def on(self, name: str) -> list[Override]:
        return self._by_name.get(name, [])

    def ruling(self, name: str, label: str) -> Override | None:
        """The decision on the name itself or else on its nearest parent. Between equals, an allow wins."""
        if self._by_name:
            for covering in lineage(name):
                for override in self.on(covering):
                    if override.concerns(label) and (covering == name or _reaches_below(override)):
                        return override
        return None

    def allowing(self, name: str, labels: Sequence[str]) -> Override | None:
        """The decision that allows a name under any of these labels."""
        rulings = (self.ruling(name, label) for label in labels)
        return next((ruling for ruling in rulings if ruling and ruling.allows), None)

    def _read(self, path: Path, allows: bool) -> Iterator[Override]:
        # The list reader drops comments, and adblock exceptions, which are one way to write an allow.
        marked = {n: line for n, line in lines(path) if "#" in line or "@@" in line} if path.is_file() else {}
        exceptions = (
            entry
            for number, line in marked.items()
            if allows and line.lstrip().startswith("@@")
            for entry in entries_in(line.lstrip().removeprefix("@@"), f"{path}, line {number}")
        )
        for name, site, place in named(chain(read_list(path), exceptions), self.problems.append):
            number = re.search(r"line (\d+)$", place)
            scope = _LABELS.search(marked.get(int(number[1]), "")) if number else None
            labels = tuple(unquote(word.strip()).casefold() for word in scope[1].split(",")) if scope else ()
            yield Override(name, site, allows, labels, place)

    def _add(self, override: Override) -> None:
        equals = self._by_name.setdefault(override.name, [])
        for label in sorted(set(override.labels) - self._known):
            self.problems.append(f"{override.place}: the model has no label '{label}'.")
        if override.allows and (what := protection(override.name)):
            self.problems.append(f"{override.place}: {override.name} is {what}, so this allows no site under it.")
        for other in equals:
            overlap = not other.labels or not override.labels or set(other.labels) & set(override.labels)
            if other.allows and not override.allows and overlap:
                self.problems.append(f"{override.place}: {override.name} is also in {other.place}, which wins.")
        equals.append(override)


def _reaches_below(override: Override) -> bool:
    """Allowing a shared host vouches for none of its tenants, and a public suffix cannot be decided on."""
    what = protection(override.name)
    return not what or (what is Protection.SHARED_HOST and not override.allows)


def record(folder: Path, site: str, allows: bool, labels: Iterable[str]) -> Path:
    """Add a decision to the run's allow or block file, and return that file."""
    path = folder / (ALLOW if allows else BLOCK)
    scope = ",".join(quote(label, safe="") for label in labels)
    line = f"{site}  # reviewed {time.strftime('%Y-%m-%d', time.gmtime())}" + (f" label={scope}" if scope else "")
    with locked([folder]):
        before = path.read_bytes() if path.exists() else b""
        text, encoding = webencodings.decode(before, "utf-8")  # an editor may have saved it as UTF-16
        unended = text and not text.endswith(("\n", "\r"))
        with replacing(path) as stream:
            stream.write(before + webencodings.encode(f"\n{line}\n" if unended else f"{line}\n", encoding))
    return path
