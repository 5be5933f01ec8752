"""Save a person's decision in a run's allow or block file, and take any contrary one out of the other."""

import codecs
import io
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import webencodings

from classifier.errors import UserError
from crawler.standing.evidence import day
from crawler.standing.names import name_of, protection
from crawler.standing.overrides import Override, Overrides, read_overrides
from crawler.standing.policy import published_labels
from crawler.store.access import can_replace, locked, replacing_like_run
from crawler.store.layout import ALLOW, BLOCK
from crawler.store.publications import Policy
from crawler.store.reader import Reader

Line = tuple[str, tuple[str, ...]]  # a site and its labels


class Saved(NamedTuple):
    file: Path
    added: set[str]  # the names that needed a line
    undone: list[Override]


def record(store: Reader, sites: Sequence[str], allows: bool, labels: Iterable[str] = ()) -> Saved:
    """Decide on sites in normal form, for some labels or with none for every list. All are saved, or none is."""
    folder, scope = store.folder, tuple(label.casefold() for label in labels)
    own, other = (folder / name for name in ((ALLOW, BLOCK) if allows else (BLOCK, ALLOW)))
    if not can_replace(own):
        raise UserError(f"The run {folder} is read-only, so the decision cannot be saved: run this as its owner.")
    by_name = {name_of(site): site for site in sites}
    with locked([folder]):
        overrides, same, contrary = Overrides([store], Policy(())), _read(own, allows), _read(other, not allows)
        undone = [each for each in contrary if each.name in by_name and (not scope or any(map(each.concerns, scope)))]
        settled = {each.name for each in same if _covers(each.labels, scope)}
        if allows:  # no verdict can list a protected host
            settled |= {name for name in by_name if protection(name) and not overrides.is_blocked_from_above(name)}
        added = {name: site for name, site in by_name.items() if name not in settled}
        every = sorted({label.casefold() for label in (*store.card.listable, *published_labels(folder))})
        narrowed = [(each.site, tuple(x for x in each.labels or every if x not in scope)) for each in undone if scope]
        # An allow wins while both are there, so in this order a crash leaves the old decision or the new one.
        edits = [
            (own, _edited(own, allows, same, (), [(site, scope) for site in added.values()])),
            (other, _edited(other, not allows, contrary, undone, [line for line in narrowed if line[1]])),
        ]
        for path, content in edits:
            if content is not None:
                with replacing_like_run(path, folder) as stream:
                    stream.write(content)
    return Saved(own, set(added), undone)


def _covers(labels: Collection[str], scope: Collection[str]) -> bool:
    return not labels or (bool(scope) and set(scope) <= set(labels))


def _read(path: Path, allows: bool) -> list[Override]:
    return list(read_overrides(path, allows, lambda problem: None)) if path.exists() else []


def _edited(
    path: Path, allows: bool, present: Sequence[Override], dropped: Collection[Override], new: Sequence[Line]
) -> bytes | None:
    """The file less some decisions and with others. Every other line stays as it was, in its own encoding."""
    if not (dropped or new):
        return None
    dropped, before = set(dropped), path.read_bytes() if path.exists() else b""
    numbers = {each.line for each in dropped}
    kept = [each for each in present if each not in dropped]
    new = [*((each.site, each.labels) for each in kept if each.line in numbers), *new]  # a line may have several
    encoding = webencodings.decode(before, "utf-8")[1].name
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b"" if encoding == "utf-8" else before[:2]
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    old = io.StringIO(before[len(mark) :].decode(encoding, errors), newline="")
    text = "".join(line for number, line in enumerate(old, 1) if number not in numbers)
    text += "\n" * bool(text and not text.endswith(("\n", "\r"))) + "".join(_written(*line) for line in new)
    after = mark + text.encode(encoding, errors)
    meant = {(each.name, each.labels) for each in kept} | {(name_of(site), labels) for site, labels in new}
    if _meaning(after, path.name, allows) != meant:
        raise UserError(
            f"{path} is not a plain list, so nothing was saved: edit it by hand, or put one site on a line."
        )
    return after


def _written(site: str, labels: Sequence[str]) -> str:
    scope = ",".join(quote(label, safe="") for label in labels)
    return f"{site}  # reviewed {day(time.time())}{f' label={scope}' if scope else ''}\n"


def _meaning(content: bytes, name: str, allows: bool) -> set[Line] | None:
    """These files may be tables or archives, in which a line more or less does not mean what it would in a list."""
    with TemporaryDirectory() as folder:
        (trial := Path(folder, name)).write_bytes(content)
        try:
            return {(each.name, each.labels) for each in _read(trial, allows)}
        except UserError:
            return None
