"""Any list of sites that a user brings, recognised by what is in it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from operator import itemgetter
from pathlib import Path

from classifier.errors import UserError
from classifier.files import Part, Source, name_of, parts
from classifier.files.unpack import is_file, peek, spooled
from crawler.sites import Effect, Entry
from crawler.sources import sheets, ut1
from crawler.sources.logs import pihole
from crawler.sources.logs.hosts import HostFilter
from crawler.sources.logs.layouts import log_layout
from crawler.sources.logs.tally import Tally
from crawler.sources.names import is_ip, is_surely_site
from crawler.sources.opening import Opening
from crawler.sources.rules import read_rules
from crawler.terminal import say


def read_list(
    source: Source,
    column: str | None = None,
    *,
    allow_internal: bool = False,
    exceptions: bool = False,
    warn: Callable[[str], None] = say,
) -> Iterator[Entry]:
    """The entries of a file, a folder in UT1's layout, standard input ("-"), or a domain or URL given as a string.

    `column` names or numbers the column of sites where a table has several. Duplicates are left in, except in logs.
    `allow_internal` keeps a log's internal names, and `exceptions` the names that a filter's rules let through.
    """
    if str(source) == "-" or os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a long URL
        entries = ListReader(source, column, allow_internal, warn).entries(parts_of(source))
        left_out = (Effect.CANCELS,) if exceptions else (Effect.CANCELS, Effect.EXCEPTS)
        return (entry for entry in entries if entry.effect not in left_out)
    if isinstance(source, str) and _is_site(source.strip()):
        return iter([Entry(source.strip(), place="the command line")])
    hint = "" if "/" in str(source) else f" (for a site of that name, write https://{source})"
    raise UserError(f"{source}: no such file{hint}.")


def _is_site(argument: str) -> bool:
    """Whether an argument that names no file is a site, and not a slip of the keyboard."""
    if re.match(r"(?:[a-z][a-z0-9+.-]*|\*)://|localhost(?:[:/]|$)|\[[0-9a-f:]+\]", argument, re.I):
        return True
    if is_ip(argument) or is_ip(re.split(r"[:/]", argument)[0]):
        return True
    return is_surely_site(argument) and not argument.startswith((".", "*")) and not argument.lower().endswith(".zip")


def _files_of(source: Source) -> list[Source]:
    """The source itself, or the lists in it if it is a folder."""
    if str(source) == "-" or not Path(source).is_dir():
        return [source]
    if files := ut1.lists_in(Path(source)):
        return list(files)
    raise UserError(f"{source} is a folder with no file named 'domains' or 'urls' in it: name the lists themselves.")


def parts_of(source: Source) -> Iterator[Part]:
    return chain.from_iterable(map(parts, _files_of(source)))


class ListReader:
    """Reads the files of one source. Its logs are counted together, and come last."""

    def __init__(
        self, source: Source, column: str | None = None, allow_internal: bool = False, warn: Callable[[str], None] = say
    ) -> None:
        self._source, self._column, self._allow_internal, self._warn = source, column, allow_internal, warn
        self._tally = Tally()
        self._logs_known: list[bool] = []  # for each log, whether its layout is one that names hosts

    def entries(self, found: Iterable[Part]) -> Iterator[Entry]:
        """Every entry, whatever its effect."""
        return chain.from_iterable(self._batches(found))

    def _batches(self, found: Iterable[Part]) -> Iterator[Iterable[Entry]]:
        for part in found:
            if not ut1.is_companion(part.path):
                yield self._read(part)
        if self._logs_known:
            yield self._logged()

    def _read(self, part: Part) -> Iterable[Entry]:
        start, part = peek(part, len(pihole.SIGNATURE), or_line=True)
        if start.startswith(pihole.SIGNATURE):
            self._count_database(part)
            return ()
        opening = Opening(part)
        if opening.is_cover:
            return ()
        if layout := log_layout(opening.head, part.name, self._column):
            self._tally.count(opening.lines, layout, part.name)
            self._logs_known.append(layout.is_known)
            return ()
        if table := opening.table(self._column):
            return map(itemgetter(0), sheets.read_rows(table, part.name))
        return read_rules(opening.entry_lines(self._column), part.name)

    def _count_database(self, part: Part) -> None:
        """In place if it can be: the latest queries are in a journal beside it."""
        in_place = False
        if is_file(self._source):
            with Path(self._source).open("rb") as stream:
                in_place = stream.read(len(pihole.SIGNATURE)) == pihole.SIGNATURE
        with nullcontext(Path(self._source)) if in_place else spooled(part) as path:
            pihole.read_all(path, part.name, self._tally)
        self._logs_known.append(True)

    def _logged(self) -> list[Entry]:
        name, tally = name_of(self._source), self._tally
        entries = tally.entries(HostFilter(self._allow_internal))
        if not tally.hits and not any(self._logs_known):
            raise UserError(f"{name} is a log, but no host can be told in it: if it has one, name it with --column.")
        if not tally.hits:
            self._warn(f"{name} is a log with no query or request in it: is query logging on?")
        elif not entries:
            self._warn(f"{name} is a log with no site in it, only internal names and lookups, which are left out.")
        return [*tally.bad_lines, *entries]
