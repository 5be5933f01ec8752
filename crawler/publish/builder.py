"""Decide what goes on a list, from block files, runs and included lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from classifier.errors import UserError
from classifier.state import State
from crawler.publish.draft import Draft
from crawler.sources import ut1
from crawler.sources.lists import read_list
from crawler.standing.entries import named, sites_named
from crawler.standing.evidence import Cause
from crawler.standing.names import protection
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
        self.problems = [*self.overrides.problems, *self._missing_labels(runs)]  # for somebody to act on
        self.notes: list[str] = []  # what was left out as it should be
        self.latest: Counter[str] = Counter()  # the state of the last visit to each site that its history lists
        self._complaints: Counter[str] = Counter()
        draft.add(self._blocked())
        for standings in self.standings:
            draft.add(self._judged(standings))
        for source in include:
            for part in _parts_of(source, policy.labels):
                draft.add(self._included(part))
        allowed = (o for o in self.overrides if self.overrides.allowing(o.name, policy.labels) is o)
        self.notes += draft.allow(allowed)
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
            for label in sorted({*self.policy.labels} - {*run.card.labels}):
                effect = "only self-labels count" if label == SELF_LABEL else "it adds nothing for that label"
                yield f"The model of {run.folder} has no label '{label}', so {effect}."

    def _blocked(self) -> Iterator[tuple[str, str, str]]:
        for override in self.overrides:
            if not override.allows:
                site = self.standings[0].of(override.site)
                if self._admits(site):
                    yield site.name, site.standing.reason, site.label if override.labels else ""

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

    def _included(self, file: Path) -> Iterator[tuple[str, str, str]]:
        reason = f"it is in the included list {file}"
        empty = True
        for name, site, _ in named(read_list(file), lambda problem: self._complain("bad line", problem)):
            empty = False
            if what := protection(name):
                self._withhold(name, f"it is {what}, although {reason}")
            elif not self.overrides.allowing(name, self.policy.labels):
                if site == f"www.{name}":
                    self.draft.add_www(name)
                yield name, reason, ""
        if empty:
            self.problems.append(f"The included list {file} has no entries.")

    def _withhold(self, name: str, reason: str) -> None:
        if not self.draft.why_left_out(name):
            self.draft.leave_out(name, reason)
            self._complain("protected name", f"{name} was left out: {reason}.")

    def _complain(self, kind: str, sentence: str) -> None:
        self._complaints[kind] += 1
        if self._complaints[kind] <= SHOWN:
            self.notes.append(sentence)

    def _sum_up(self) -> None:
        for kind, count in self._complaints.items():
            if count > SHOWN:
                self.notes.append(f"In all, {plural(count, kind)} were left out.")
        self.notes += [f"Left out {plural(n, 'site')} for being {kind}." for kind, n in self.draft.unfit.items()]
        listed, gone = self.latest.total(), self.latest[State.NXDOMAIN]
        if gone > listed / 2:
            self.problems.append(
                f"{gone:,} of {plural(listed, 'listed site')} did not resolve. They stay listed, since your own filter "
                "may be answering: crawl with --dns set to a resolver that does not filter."
            )


def _parts_of(source: Path, labels: Sequence[str]) -> list[Path]:
    """A list, a UT1 category, or of a whole UT1 tree, only the categories named like the labels."""
    if not source.is_dir() or any(ut1.is_list(file.name) for file in source.iterdir()):
        return [source]
    if categories := [source / label for label in labels if (source / label).is_dir()]:
        return categories
    raise UserError(f"{source} has no file named domains or urls, and no folder named {' or '.join(labels)}.")
