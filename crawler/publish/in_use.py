"""The lists that a run has published: what each file blocks now, and what the next publication will change in it."""

from collections.abc import Collection, Iterable
from enum import IntEnum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from classifier.errors import UserError
from crawler.publish.formats import FORMATS, page_rule
from crawler.publish.output import Output
from crawler.standing.entries import sites_named
from crawler.standing.evidence import Cause, day
from crawler.standing.names import host_of, is_page, lineage, parents
from crawler.standing.policy import policies_of
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.publications import LastChange, Publications, Published
from crawler.store.reader import Reader


class Status(IntEnum):
    """Of a site on one list. The first two are blocked by the file as it is."""

    LISTED = auto()
    TO_BE_REMOVED = auto()
    TO_BE_ADDED = auto()
    LEFT_OUT = auto()  # it belongs there, and the format cannot have it
    ABSENT = auto()


class Placement(NamedTuple):
    status: Status
    entry: str | None = None  # the nearest that covers it
    exception: str | None = None  # that lets it through that entry
    reason: str = ""  # for what is pending or left out

    @property
    def is_blocked(self) -> bool:
        return self.status <= Status.TO_BE_REMOVED


class ListInUse:
    """Before the first publication there is one, which is empty and whose `published` is None."""

    def __init__(
        self, standings: Standings, history: Publications, published: Published | None, about: Iterable[str] | None
    ) -> None:
        self.standings = standings
        self.history = history
        self.published = published
        self.format = FORMATS[published.summary.format if published else "squidguard"]
        self.count = published.summary.count if published else 0
        self.entries: set[str] = set()
        self.exceptions: set[str] = set()
        self.notice = ""  # if the file is not as it was published
        if published:
            wanted = (
                None if about is None else {each for name in about for each in (*self._covering(name), *lineage(name))}
            )
            self._load(published, wanted)

    @property
    def title(self) -> str:
        return self.published.title if self.published else f"the {self.standings.policy or 'next'} list"

    def last_change(self, name: str) -> LastChange | None:
        return self.history.last_change(self.published, name) if self.published else None

    def entry_for(self, name: str) -> str | None:
        if name in self.entries:
            return name
        return next(filter(self.entries.__contains__, self._covering(name)), None)

    def place(self, name: str, found: SiteStanding | None = None) -> Placement:
        """`found` is its standing. Without one, it is taken to be a name that the run has no visit to."""
        entry = self.entry_for(name)
        nearer = [] if entry in (None, name) else self._covering(name)
        exception = next((each for each in nearer if each in self.exceptions or each == entry), None)
        if entry and exception in (None, entry):
            reason = self._why_leaving(name, entry, found)
            return Placement(Status.TO_BE_REMOVED if reason else Status.LISTED, entry, None, reason)
        if not (found and found.standing.listed):
            return Placement(Status.ABSENT, entry, exception)
        unfit = self.published and self.format.cannot_hold(name)
        if reason := f"it is {unfit}" if unfit else self.spared.get(name, ""):
            return Placement(Status.LEFT_OUT, entry, exception, reason)
        return Placement(Status.TO_BE_ADDED, entry, exception, found.standing.reason)

    @cached_property
    def spared(self) -> dict[str, str]:
        """The names that cannot be entries, because a host under them is allowed, each with that reason."""
        overrides, labels = self.standings.overrides, self.standings.policy.labels
        allowed = (each for each in overrides if overrides.allowing(each.name, labels) is each)
        return {
            parent: self.format.why_spared(each.name, each.place)
            for each in allowed
            if self.published and self.format.costs_parents(each.name)
            if not self.standings.of(each.site).standing.listed
            for parent in parents(each.name)
        }

    def _why_leaving(self, name: str, entry: str, found: SiteStanding | None) -> str:
        assert self.published
        if name in self.spared:
            return self.spared[name]
        if found and found.standing.listed:
            return ""
        allow = self.standings.overrides.allowing(name, self.standings.policy.labels)
        if allow and (is_page(entry) or not is_page(name)) and not self._standing_of(name).standing.listed:
            return f"it is allowed by {allow.place}"
        if entry != name and not is_page(entry):
            return self._why_leaving(entry, entry, None)
        if self.published.summary.includes or (is_page(entry) and not (found and page_rule(name) == entry)):
            return ""  # something that this run cannot see may keep it there
        answer = (found if found and is_page(entry) else self._standing_of(name)).standing
        if answer.cause is Cause.UNJUDGED and not answer.visit:
            return "nothing in the run or its block file lists it now"
        return "" if answer.listed else answer.reason

    def _standing_of(self, name: str) -> SiteStanding:
        """Several sites may share a name, on different ports."""
        sites = sites_named(self.standings.store, name) or [name]
        return max(map(self.standings.of, sites), key=lambda each: each.standing.listed)

    def _covering(self, name: str) -> list[str]:
        """The entries that would block a name, nearest first."""
        host = host_of(name)
        hosts = lineage(host) if self.format.covers else [host]
        if not (is_page(name) and self.format.is_folder):
            return hosts
        rule = page_rule(f"{name}/")
        return [*hosts, *(rule[:end] for end in range(len(rule), len(host) + 1, -1))]

    def _load(self, published: Published, wanted: Collection[str] | None) -> None:
        since = f"since it was published on {day(published.time)}"
        try:
            output = Output(Path(published.path), self.format) if published.is_file else None
            if output and not output.present:
                self.notice = f"{published.path} has been moved or deleted {since}. This is what it had."
            elif output and output.digest() != published.summary.digest:
                names = set(output.names(self.exceptions))
                self.count, self.entries = len(names), names
                self.notice = f"{published.path} has been changed by something else {since}. This is what it has now."
                return
        except (OSError, UserError):
            self.notice = f"{published.path} cannot be read. This is what it had on {day(published.time)}."
        self.entries = set(self.history.names(published, wanted))
        self.exceptions = set(self.history.exceptions(published))


def lists_in_use(store: Reader, history: Publications, about: Collection[str] | None = None) -> list[ListInUse]:
    """Newest first. Given some names, they load only what bears on those."""
    standings = {policy: Standings(store, policy) for policy in policies_of(history, store.card)}
    found = [ListInUse(standings[each.summary.policy], history, each, about) for each in history.lists()]
    return found or [ListInUse(each, history, None, about) for each in standings.values()]
