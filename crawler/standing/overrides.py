"""People's decisions: plain lists of sites to allow and to block, which outrank the model.

A line applies to every list, unless its comment has `label=NAME,...`.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from classifier.files import lines
from crawler.sources.lists import read_list
from crawler.standing.entries import named
from crawler.standing.names import Protection, lineage, protection
from crawler.standing.policy import SELF_LABEL, published_labels
from crawler.store.layout import ALLOW, BLOCK
from crawler.store.publications import Policy
from crawler.store.reader import Reader

_LABELS = re.compile(r"#(?:.*\s)?labels?\s*=\s*([^\s,]+(?:\s*,\s*[^\s,]+)*)", re.I)
_MISSPELT = 0.87  # `gambeling` is, and `gaming` is not


class Override(Struct, frozen=True, gc=False):
    name: str
    site: str
    allows: bool
    labels: tuple[str, ...]  # folded; none means all
    place: str

    @property
    def line(self) -> int:
        return _line_of(self.place)

    def concerns(self, label: str) -> bool:
        return not self.labels or label.casefold() in self.labels


class Overrides:
    """The decisions in some runs' own files and in a policy's."""

    def __init__(self, runs: Sequence[Reader], policy: Policy) -> None:
        self._runs = runs
        self._policy = policy
        self._bad_lines: list[str] = []
        self._by_name: dict[str, list[Override]] = {}
        for allows, own, given in ((True, ALLOW, policy.allow), (False, BLOCK, policy.block)):
            paths = chain((run.folder / own for run in runs), map(Path, given))
            for path in {path.resolve(): path for path in paths if path.exists()}.values():
                for override in read_overrides(path, allows, self._bad_lines.append):
                    self._by_name.setdefault(override.name, []).append(override)

    def __iter__(self) -> Iterator[Override]:
        return chain.from_iterable(self._by_name.values())

    def on(self, name: str) -> list[Override]:
        return self._by_name.get(name, [])

    def ruling(self, name: str, label: str) -> Override | None:
        """The decision on the name itself or else on its nearest parent. Between equals, an allow wins."""
        for covering in lineage(name) if self._by_name else ():
            for override in self.on(covering):
                if not override.concerns(label):
                    continue
                what = covering != name and protection(covering)
                if what is Protection.SHARED_HOST and override.allows:
                    return None  # that lifts a block from above, and vouches for none of its tenants
                if what is not Protection.PUBLIC_SUFFIX:
                    return override
        return None

    def allowing(self, name: str, labels: Sequence[str]) -> Override | None:
        """The decision that allows a name under any of these labels."""
        rulings = (self.ruling(name, label) for label in labels)
        return next((ruling for ruling in rulings if ruling and ruling.allows), None)

    def is_blocked_from_above(self, name: str) -> bool:
        return any(not override.allows for covering in lineage(name)[1:] for override in self.on(covering))

    @cached_property
    def blocked_labels(self) -> set[str]:
        """A list can be made of these with no model behind it."""
        return {label for override in self if not override.allows for label in override.labels}

    @cached_property
    def problems(self) -> list[str]:
        """A sentence for each line that does not do what it seems to."""
        return [*self._bad_lines, *(f"{each.place}: {problem}." for each in self for problem in self._doubts(each))]

    def _doubts(self, override: Override) -> Iterator[str]:
        name = override.name
        for label in (label for label in override.labels if label not in self._labels_in_use):
            if meant := misspelling_of(label, self._labels_in_use):
                yield f"there is no label '{label}', but there is '{meant}'"
            elif label not in self.blocked_labels:
                yield f"there is no label '{label}'"
        if override.allows and (what := protection(name)) and not self.is_blocked_from_above(name):
            yield f"{name} is {what}, so this allows no site under it"
        for other in () if override.allows else self.on(name):
            if other.allows and (not override.labels or any(map(other.concerns, override.labels))):
                yield f"{name} is also in {other.place}, which wins"

    @cached_property
    def _labels_in_use(self) -> set[str]:
        found = (label for run in self._runs for label in (*run.card.labels, *published_labels(run.folder)))
        return {label.casefold() for label in (SELF_LABEL, *self._policy.labels, *found)}


def misspelling_of(label: str, known: Collection[str]) -> str | None:
    return None if label in known else next(iter(get_close_matches(label, known, 1, _MISSPELT)), None)


def read_overrides(path: Path, allows: bool, complain: Callable[[str], None]) -> Iterator[Override]:
    # The list reader drops comments.
    comments = {number: line for number, line in lines(path) if "#" in line} if path.is_file() else {}
    for name, site, place in named(read_list(path, exceptions=allows), complain):
        scope = _LABELS.search(comments.get(_line_of(place), ""))
        labels = tuple(unquote(word.strip()).casefold() for word in scope[1].split(",")) if scope else ()
        yield Override(name, site, allows, labels, place)


def _line_of(place: str) -> int:
    number = place.rpartition(", line ")[2]
    return int(number) if number.isdecimal() else 0
