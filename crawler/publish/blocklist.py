"""Publish a list: gather it, compare it with the one in use, write it, and record what changed."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from textwrap import wrap

from msgspec.structs import replace

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite
from classifier.state import State
from crawler.publish import guard
from crawler.publish.builder import ListBuilder
from crawler.publish.draft import Draft
from crawler.publish.formats import format_named
from crawler.publish.history import Comparison
from crawler.publish.output import Output
from crawler.sources import ut1
from crawler.sources.blocked import categories_of
from crawler.standing.evidence import JUDGED, timestamp
from crawler.standing.overrides import Overrides
from crawler.standing.policy import known_labels
from crawler.store.access import locked
from crawler.store.layout import ALLOW, BLOCK, files_of
from crawler.store.publications import Change, ListSummary, Policy, Publications
from crawler.store.reader import Reader
from crawler.terminal import plural

AnyPath = str | PathLike[str]
SAMPLE = 100


@dataclass
class Publication:
    """What a publication did, or in a dry run would do."""

    count: int = 0
    added: int = 0
    removed: int = 0
    changed: bool = False  # the file's lines differ, its header aside: an exception counts, as an entry does
    written: bool = False
    changes: list[Change] = field(default_factory=list)  # the first SAMPLE of each kind
    judged: int = 0
    unjudged: dict[str, int] = field(default_factory=dict)  # sites by state, or "unsure", at their latest visit
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the warnings that somebody should act on


class Refused(UserError):
    """The list in use was kept. `publication` is what would have replaced it."""

    def __init__(self, message: str, publication: Publication, grew: bool = False) -> None:
        super().__init__(message)
        self.publication = publication
        self.grew = grew  # and nothing else was wrong


def publish(
    runs: AnyPath | Iterable[AnyPath],
    labels: str | Iterable[str],
    format: str = "domains",
    output: AnyPath | None = None,
    *,
    threshold: float | None = None,
    include: Iterable[AnyPath] = (),
    allow: Iterable[AnyPath] = (),
    block: Iterable[AnyPath] = (),
    suspects: bool = False,
    force: bool = False,
    dry_run: bool = False,
    only_if_changed: bool = False,
    verify: bool = True,
    tally: bool = True,
    may_grow_by: int = 0,
) -> Publication:
    """Write the sites that have any of the labels in any of the runs, to standard output unless `output` is given.

    The last four are for a caller that publishes often. `only_if_changed` leaves a file that has these lines alone.
    Without `verify` the runs are not read whole for damage, and without `tally` their unjudged sites are not counted.
    The guard overlooks `may_grow_by` new entries.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"The threshold must be between 0 and 1, not {threshold}.")
    folders = {Path(run).resolve(): Path(run) for run in ([runs] if isinstance(runs, str | PathLike) else runs)}
    for folder in folders.values():
        Reader(folder).close()  # says so if there is no such run
    with ExitStack() as stack:
        # Opened under the lock, so that a publication that had to wait does not undo a newer one.
        stack.enter_context(locked(() if dry_run else folders))
        opened = [stack.enter_context(closing(Reader(folder))) for folder in folders.values()]
        for run in opened if verify else ():
            run.verify()
        histories = [stack.enter_context(Publications(run.folder)) for run in opened]
        sources = [Path(source) for source in include]
        policy = Policy((), threshold, _files(allow, ALLOW, opened), _files(block, BLOCK, opened), suspects)
        policy = replace(policy, labels=_labels(labels, opened, histories, policy, sources))
        target = Output(None if output is None or str(output) == "-" else Path(output), format_named(format))
        inputs: list[str | Path] = [
            *(own for run in opened for own in files_of(run.folder)),
            *policy.allow,
            *policy.block,
        ]
        for file in target.files:
            refuse_overwrite(file, [*inputs, *(part for source in sources for part in _lists_in(source, policy))])
        draft = stack.enter_context(Draft(target.format))
        builder = ListBuilder(draft, opened, policy, sources)
        comparison = Comparison(builder, target, histories, force)
        publication = _compared(builder, comparison)
        publication.changed = not target.holds(draft) if target.is_kept else bool(publication.changes)
        if tally:
            _tally(publication, builder)
        if target.present and not force:
            _guard(publication, target, _is_blind(builder, comparison, publication), may_grow_by)
        if not target.path or (not dry_run and (publication.changed or not (only_if_changed and target.is_kept))):
            target.write(draft, _header(opened, policy, sources, draft.count))
            publication.written = True
        counts, is_mixed = (draft.count, publication.added, publication.removed), bool(sources) or len(opened) > 1
        unscored = tuple(label for label in policy.labels if all(label not in run.card.labels for run in opened))
        summary = ListSummary(format, policy, *counts, is_mixed, target.digest(), unscored)
        if not dry_run and (publication.written or not comparison.is_recorded(summary)):
            comparison.record(summary)
            publication.warnings += [
                f"{each.path} cannot be written, so `why` and `report` will not know of this publication."
                for each in histories
                if target.is_kept and not each.is_writable
            ]
        return publication


def _labels(
    typed: str | Iterable[str],
    runs: Sequence[Reader],
    histories: Sequence[Publications],
    policy: Policy,
    sources: Sequence[Path],
) -> tuple[str, ...]:
    """A label needs no model if a block or an included category has it, or if it needed none last time."""
    typed = [typed] if isinstance(typed, str) else list(typed)
    others = {label for history in histories for each in history.lists() for label in each.summary.unscored_labels}
    with suppress(UserError):  # the rest may mean reading a large archive twice
        return known_labels(typed, runs, others)
    for source in sources:
        others |= categories_of(source) or ({source.resolve().name.lower()} if source.is_dir() else set())
    return known_labels(typed, runs, others | Overrides(runs, policy).blocked_labels)


def _lists_in(source: Path, policy: Policy) -> list[Path]:
    """The files that including a source reads, or would read if they were there."""
    if not source.is_dir():
        return [source]
    folders = (source, *(source / label for label in policy.labels))
    read = [file for file in ut1.lists_in(source) if file.parent.name.lower() in map(str.lower, policy.labels)]
    return [*read, *(folder / name for folder in folders for name in ("domains", "urls"))]


def _files(given: Iterable[AnyPath], own: str, runs: Sequence[Reader]) -> tuple[str, ...]:
    """The override files that one run's `why` needs besides its own, to answer as this list did."""
    paths = [Path(path) for path in given]
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file {path}.")
    return tuple(str(path.absolute()) for path in [*paths, *(run.folder / own for run in runs if len(runs) > 1)])


def _compared(builder: ListBuilder, comparison: Comparison) -> Publication:
    result = Publication(builder.draft.count, warnings=builder.problems + builder.notes, problems=builder.problems)
    for name, entry in comparison.differences():
        result.added += entry is not None
        result.removed += entry is None
        if (result.added if entry else result.removed) <= SAMPLE:
            result.changes.append(entry._replace(listed=True) if entry else comparison.removal(name))
    return result


def _tally(publication: Publication, builder: ListBuilder) -> None:
    states = sum((standings.outcomes() for standings in builder.standings), Counter[str]())
    publication.judged = states.pop(JUDGED, 0)
    publication.unjudged = dict(states.most_common())
    if filtered := states[State.FILTERED]:
        problem = (
            f"Your own filter answered for {plural(filtered, 'site')}, which cannot be checked from behind it: "
            "crawl with --dns set to a resolver that does not filter."
        )
        publication.warnings.append(problem)
        publication.problems.append(problem)


def _is_blind(builder: ListBuilder, comparison: Comparison, publication: Publication) -> bool:
    """In the sense of `guard.against_loss`."""
    if not publication.removed or builder.latest or any(each.outcomes()[JUDGED] for each in builder.standings):
        return False
    removed = (name for name, entry in comparison.differences() if entry is None)
    return not all(builder.overrides.allowing(name, builder.policy.labels) for name in removed)


def _guard(publication: Publication, target: Output, blind: bool, may_grow_by: int) -> None:
    after, removed = publication.count, publication.removed
    before = after - publication.added + removed
    loss = guard.against_loss(before, after, removed, blind)
    if why := loss or guard.against_growth(before, after, may_grow_by):
        raise Refused(f"{target.path} was kept, because {why}: add --force if that is right.", publication, not loss)


def _header(runs: Sequence[Reader], policy: Policy, include: Sequence[Path], count: int) -> list[str]:
    cards = list(dict.fromkeys(run.card for run in runs))
    bars = (
        f"{card.threshold(label, policy.threshold):g} for {label}"
        for card in cards
        for label in policy.labels
        if label in card.labels
    )
    fields = {
        "Title": f"bayescrawl list of {policy} sites",
        "Time": timestamp(time.time()),
        "Model": ", ".join(card.id for card in cards),
        "Threshold": ", ".join(dict.fromkeys(bars)) or "none",
        "Includes": ", ".join(source.resolve().name for source in include),
        "Count": str(count),
    }
    # dnsmasq takes the rest of an overlong comment for a new line.
    return [line for name, value in fields.items() if value for line in wrap(f"{name}: {value}", 200)]
