"""What somebody else's blocklist blocks outright. A rule for some requests only is never widened to a whole name."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from classifier.errors import UserError
from classifier.files import Part, Source, name_of, parts
from crawler.sites import Effect, Entry, site_of
from crawler.sources import ut1
from crawler.sources.lists import ListReader, parts_of
from crawler.sources.rules import adblock_options

_BATCH = 10_000


class Blocked:
    """Iterate once for the entries that block, bad lines among them. They wait on disk: a list may have millions."""

    def __init__(self, source: Source, labels: Collection[str] | None) -> None:
        self.categories: frozenset[str] = frozenset()  # all that the source has, in lower case
        self.taken: frozenset[str] = frozenset()  # those that were read
        self.exceptions: list[Entry] = []  # names that stay open although a parent may be blocked
        self.skipped = 0  # rules that apply to some requests only, and mappings
        self._cancelled: set[tuple[str, frozenset[str]]] = set()
        self._important: list[Entry] = []
        self._lifted: dict[str, bool] = {}
        self._waiting = TemporaryFile()  # noqa: SIM115
        try:
            self._sort(ListReader(source).entries(self._parts(source, labels)))
            if labels is not None and self.categories and not self.taken:
                has = ", ".join(sorted(self.categories))
                raise UserError(f"{name_of(source)} has no category named {' or '.join(labels)}, only {has}.")
        except BaseException:
            self._waiting.close()
            raise

    def __iter__(self) -> Iterator[Entry]:
        entries = self._uncancelled()
        return (entry for entry in entries if not _is_lifted(entry, self._lifted)) if self._lifted else entries

    def _uncancelled(self) -> Iterator[Entry]:
        entries = chain.from_iterable(self._batches())
        return (entry for entry in entries if _key(entry) not in self._cancelled) if self._cancelled else entries

    def _batches(self) -> Iterator[list[Entry]]:
        with self._waiting as waiting:
            waiting.seek(0)
            while size := int.from_bytes(waiting.read(8)):
                yield msgspec.msgpack.decode(waiting.read(size), type=list[Entry])

    def _parts(self, source: Source, labels: Collection[str] | None) -> Iterator[Part]:
        """A tree's lists for the labels. Anything else, such as one category's folder, is read whole."""
        wanted = {label.lower() for label in labels or ()}
        if Path(source).is_dir():
            folders = _category_folders(Path(source))
            self.categories = frozenset(folders)
            self.taken = self.categories if labels is None else self.categories & wanted
            chosen = {folders[category].resolve(): folders[category] for category in sorted(self.taken)}
            for folder in chosen.values() if folders else [Path(source)]:
                yield from parts_of(folder)
            return
        for part in parts(source):
            category = ut1.category_of(part.path).lower()
            self.categories |= {category} - {""}
            if category and (labels is None or category in wanted):
                self.taken |= {category}
                yield part
            elif not category and not (self.categories and "/" in part.path):  # not the notes in a tree's folders
                yield part

    def _sort(self, entries: Iterator[Entry]) -> None:
        while batch := list(islice(entries, _BATCH)):
            if batch[-1].logged:  # logs come last
                raise UserError(f"{batch[-1].place} is from a log, which says what was asked for, not what to block.")
            blocks = [entry for entry in batch if entry.effect is Effect.BLOCKS]
            if len(blocks) < len(batch):
                self._note(batch, {entry.target for entry in blocks})
            self._important += [entry for entry in blocks if "important" in entry.input]
            packed = msgspec.msgpack.encode(blocks)
            self._waiting.write(len(packed).to_bytes(8) + packed)
        self._settle_exceptions()

    def _settle_exceptions(self) -> None:
        """Drop those that are cancelled, or that an `$important` block on the same name or a parent outranks."""
        firm = {
            _name(entry) for entry in self._important if _is_important(entry) and _key(entry) not in self._cancelled
        }
        self.exceptions = [
            entry
            for entry in self.exceptions
            if _key(entry) not in self._cancelled and (_is_important(entry) or firm.isdisjoint(_covering(entry)))
        ]
        for entry in sorted(self.exceptions, key=_is_important):
            if entry.input.startswith("@@"):  # in a resolver's own syntax, the longest name wins instead
                self._lifted[_name(entry)] = _is_important(entry)

    def _note(self, batch: Iterable[Entry], blocked: set[str]) -> None:
        for entry in batch:
            if entry.effect is Effect.EXCEPTS and _name(entry):
                self.exceptions.append(entry)
            elif entry.effect is Effect.CANCELS:
                self._cancelled.add(_key(entry))
            elif entry.effect is Effect.NEITHER:
                self.skipped += entry.target not in blocked  # a zone has a wildcard beside each name


def read_blocked(source: Source, labels: Collection[str] | None = None) -> Blocked:
    """Read a list of any kind. Of a UT1 tree or its archive, only the categories named like `labels` are read."""
    return Blocked(source, labels)


def categories_of(source: Source) -> frozenset[str]:
    """The categories of a UT1 tree or its archive, in lower case. Any other list has none."""
    if Path(source).is_dir():
        return frozenset(_category_folders(Path(source)))
    return frozenset(ut1.category_of(part.path).lower() for part in parts(source)) - {""}


def _category_folders(tree: Path) -> dict[str, Path]:
    """By name, with the other names that UT1 links to them. A folder that has lists of its own is no tree."""
    folders = {file.parent for file in ut1.lists_in(tree)}
    if tree in folders:
        return {}
    real = {folder.resolve() for folder in folders}
    beside = (other for parent in {folder.parent for folder in folders} for other in parent.iterdir())
    return {folder.name.lower(): folder for folder in sorted(beside) if folder.resolve() in real}


def _name(entry: Entry) -> str:
    try:
        return site_of(entry).name
    except ValueError:
        return ""


def _key(entry: Entry) -> tuple[str, frozenset[str]]:
    """What a `$badfilter` rule shares with the rule that it cancels."""
    kind = "@@" if entry.input.startswith("@@") else ""
    return kind + entry.target.lower(), frozenset(adblock_options(entry).keys() - {"badfilter", ""})


def _is_important(entry: Entry) -> bool:
    return "important" in adblock_options(entry)


def _covering(entry: Entry) -> list[str]:
    """The entry's name, its host and that host's parents."""
    if not (name := _name(entry)):
        return []
    levels = site_of(entry).host.split(".")
    return [name, *(".".join(levels[at:]) for at in range(len(levels)))]


def _is_lifted(entry: Entry, exceptions: dict[str, bool]) -> bool:
    """`exceptions` says of each name whether its exception is important, which an important block needs."""
    found = [exceptions[name] for name in _covering(entry) if name in exceptions]
    return any(found) or (bool(found) and not _is_important(entry))
