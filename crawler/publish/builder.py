"""Decide what goes on a list, from block files, runs and included lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from classifier.state import State
from crawler.publish.draft import Draft
from crawler.sites import CANARY
from crawler.sources.blocked import Blocked, read_blocked
from crawler.standing.entries import named, sites_named
from crawler.standing.evidence import Cause
from crawler.standing.names import lineage, name_of, protection
from crawler.standing.overrides import Overrides
from crawler.standing.policy import SELF_LABEL
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.publications import Policy
from crawler.store.reader import Reader
from crawler.terminal import plural

SHOWN = 5  # of each kind of complaint


class ListBuilder:
    """Fills a draft, and can say afterwards why a name is not on it."""

    def __init__(self, draft: Draft, runs: Sequence[Reader], policy: Policy, include: Sequence[Path]) -> None:
        self.draft = draft
        self.policy = policy
        self.overrides = Overrides(runs, policy)
        self.standings = [Standings(run, policy, self.overrides) for run in runs]
        self.problems = list(self.overrides.problems)  # for somebody to act on
        self.notes = list(self._missing_labels(runs))  # what is so by design
        self.latest: Counter[str] = Counter()  # the state of the last visit to each site that its history lists
        self._complaints: Counter[str] = Counter()
        draft.add(self._blocked())
        for standings in self.standings:
            draft.add(self._judged(standings))
        exceptions: dict[str, dict[int, str]] = {}  # for each name, the place in each included list that excepts it
        for number, source in enumerate(include, 1):
            blocked = read_blocked(source, policy.labels)
            draft.add(self._included(source, blocked), number)
            for name, _, place in named(blocked.exceptions, self.notes.append):
                exceptions.setdefault(name, {})[number] = place
        allowed = ((o.name, o.place) for o in self.overrides if self.overrides.allowing(o.name, policy.labels) is o)
        self.notes += draft.allow(allowed)
        for warning in draft.allow(self._honoured(exceptions)):
            self._complain("parents of exceptions", warning)
        draft.settle()
        self._sum_up()

    def why_not(self, name: str, label: str = "") -> str:
        """`label` is the one that it used to be listed for, if that is known."""
        if reason := self.draft.why_left_out(name):
            return reason
        if label and label not in self.policy.labels:
            return f"it was listed as {label}, which this list no longer takes"
        lost = f", so it is no longer listed as {label}" if label else ""
        if allow := self.overrides.allowing(name, self.policy.labels):
            return f"it is allowed by {allow.place}{lost}"
        for standings in self.standings:
            for site in sites_named(standings.store, name):
                found = standings.of(site)
                if label and found.standing.cause is not Cause.CLEARED:
                    found = standings.of(site, label)
                if found.standing.cause is Cause.SUSPECT:
                    return f"it is only a suspect: {found.standing.reason}"
                if not found.standing.listed:
                    return found.standing.reason + lost * (found.standing.visit is None)
        return f"no run, block file or included list has it{lost}"

    def _missing_labels(self, runs: Sequence[Reader]) -> Iterator[str]:
        for run in runs:
            for label in (label for label in self.policy.labels if label not in run.card.labels):
                if label == SELF_LABEL:
                    yield f"The model of {run.folder} has no label '{label}', so only self-labels count."
                elif any(label in other.card.labels for other in runs):
                    yield f"The model of {run.folder} has no label '{label}', so it adds nothing for that label."

    def _blocked(self) -> Iterator[tuple[str, str, str]]:
        blocks = [override for override in self.overrides if not override.allows]
        sites = chain((block.site for block in blocks), self._sites_under({block.name for block in blocks}))
        for site in map(self.standings[0].of, sites):
            if self._admits(site):
                block = self.overrides.ruling(site.name, site.label)
                yield site.name, site.standing.reason, "" if block and not block.labels else site.label

    def _sites_under(self, blocked: set[str]) -> Iterator[str]:
        """A block covers subdomains. Where an entry does not, each that the runs know of needs its own."""
        for standings in self.standings if blocked and not self.draft.format.covers else ():
            for host in standings.store.subdomains():
                if not blocked.isdisjoint(lineage(name_of(host))[1:]):
                    yield host

    def _judged(self, standings: Standings) -> Iterator[tuple[str, str, str]]:
        for site in chain(standings.ever_labelled(), standings.suspects() if self.policy.suspects else ()):
            if self._admits(site):
                self.latest[site.history[-1].state] += 1
                yield site.name, site.standing.reason, site.label

    def _admits(self, site: SiteStanding) -> bool:
        if site.standing.cause is Cause.PROTECTED:
            self._withhold(site.name, site.standing.reason)
        elif site.standing.listed and any(visit.site == f"www.{site.name}" for visit in site.history):
            self.draft.add_www(site.name)
        return site.standing.listed

    def _included(self, file: Path, blocked: Blocked) -> Iterator[tuple[str, str, str]]:
        reason = f"it is in the included list {file}"
        empty = True
        for name, site, _ in named(blocked, lambda problem: self._complain("bad lines", problem)):
            if name == CANARY:
                continue
            empty = False
            if what := protection(name):
                self._withhold(name, f"it is {what}, although {reason}")
            elif not self.overrides.allowing(name, self.policy.labels):
                if site == f"www.{name}":
                    self.draft.add_www(name)
                yield name, reason, ""
        if empty:
            self.problems.append(f"The included list {file} has no entries.")
        if blocked.skipped:
            self.notes.append(f"Left out {plural(blocked.skipped, 'rule')} of {file} for not blocking a whole name.")

    def _honoured(self, exceptions: dict[str, dict[int, str]]) -> Iterator[tuple[str, str]]:
        """A list's exception lifts that list's own blocks, and nobody else's."""
        for name, places in exceptions.items():
            excepting = {number for each in lineage(name) for number in exceptions.get(each, ())}
            blocking = {number for each in lineage(name) for number in self.draft.sources_of(each)}
            if blocking and blocking <= excepting:
                yield name, next(iter(places.values()))

    def _withhold(self, name: str, reason: str) -> None:
        if not self.draft.why_left_out(name):
            self.draft.leave_out(name, reason)
            self._complain("protected names", f"{name} was left out: {reason}.")

    def _complain(self, kind: str, sentence: str) -> None:
        self._complaints[kind] += 1
        if self._complaints[kind] <= SHOWN:
            self.notes.append(sentence)

    def _sum_up(self) -> None:
        for kind, count in self._complaints.items():
            if count > SHOWN:
                self.notes.append(f"In all, {count:,} {kind} were left out.")
        self.notes += [f"Left out {plural(n, 'site')} for being {kind}." for kind, n in self.draft.unfit.items()]
        listed, gone = self.latest.total(), self.latest[State.NXDOMAIN]
        if gone > listed / 2:
            self.problems.append(
                f"{gone:,} of {plural(listed, 'listed site')} did not resolve. They stay listed, since your own filter "
                "may be answering: crawl with --dns set to a resolver that does not filter."
            )
