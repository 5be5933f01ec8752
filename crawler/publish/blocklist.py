"""Publish a list: gather it, compare it with the one in use, write it, and record what changed."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from textwrap import wrap

from classifier.errors import UserError
from classifier.files.output import refuse_overwrite
from crawler.publish import guard
from crawler.publish.builder import ListBuilder
from crawler.publish.draft import Draft
from crawler.publish.formats import format_named
from crawler.publish.output import Output
from crawler.standing.evidence import JUDGED, timestamp
from crawler.standing.policy import SELF_LABEL, known_labels
from crawler.store.layout import ALLOW, BLOCK, files_of
from crawler.store.publications import Change, Facts, Policy, Publications, add_publication, locked
from crawler.store.reader import Reader

AnyPath = str | PathLike[str]
SAMPLE = 100


@dataclass
class Publication:
    """What a publication did, or in a dry run would do."""

    count: int = 0
    added: int = 0
    removed: int = 0
    changes: list[Change] = field(default_factory=list)  # the first SAMPLE of each kind
    judged: int = 0
    unjudged: dict[str, int] = field(default_factory=dict)  # sites by state, or "unsure", at their latest visit
    warnings: list[str] = field(default_factory=list)


class Refused(UserError):
    """The list in use was kept. `publication` is what would have replaced it."""

    def __init__(self, message: str, publication: Publication) -> None:
        super().__init__(message)
        self.publication = publication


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
) -> Publication:
    """Write the sites that have any of the labels in any of the runs, to standard output unless `output` is given."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"The threshold must be between 0 and 1, not {threshold}.")
    folders = {Path(run).resolve(): Path(run) for run in ([runs] if isinstance(runs, str | PathLike) else runs)}
    for folder in folders.values():
        Reader(folder).close()  # so that no lock file is left in a folder that is not a run
    with ExitStack() as stack:
        # Opened under the lock, so that a publication that had to wait does not undo a newer one.
        stack.enter_context(locked(() if dry_run else folders))
        opened = [stack.enter_context(closing(Reader(folder))) for folder in folders.values()]
        for run in opened:
            run.verify()
        histories = [stack.enter_context(Publications(run.folder)) for run in opened]
        known = known_labels([labels] if isinstance(labels, str) else labels, opened)
        policy = Policy(known, threshold, _files(allow, ALLOW, opened), _files(block, BLOCK, opened), suspects)
        target = Output(None if output in (None, "-") else Path(output or ""), format_named(format))
        for file in target.files:
            refuse_overwrite(
                file, [*(own for run in opened for own in files_of(run.folder)), *policy.allow, *policy.block]
            )
        draft = stack.enter_context(Draft(target.format))
        sources = [Path(source) for source in include]
        builder = ListBuilder(draft, opened, policy, sources)
        key = str(target.path.resolve()) if target.path else f"-{format} {policy}"
        publication, blind = _compare(builder, _names_in_use(target, key, histories[0], draft, force))
        before = publication.count - publication.added + publication.removed
        if target.present and not force and (why := guard.objection(before, draft.count, publication.removed, blind)):
            raise Refused(f"{target.path} was kept, because {why}: add --force if that is right.", publication)
        if not dry_run or not target.path:
            target.write(draft, _header(opened, policy, sources, draft.count))
        if not dry_run:
            counts = draft.count, publication.added, publication.removed
            for history in histories:
                _record(history, key, Facts(format, policy, *counts, bool(sources), target.digest()), builder)
        return publication


def _files(given: Iterable[AnyPath], own: str, runs: Sequence[Reader]) -> tuple[str, ...]:
    """The override files that one run's `why` needs besides its own, to answer as this list did."""
    paths = [Path(path) for path in given]
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file {path}.")
    return tuple(str(path.absolute()) for path in [*paths, *(run.folder / own for run in runs if len(runs) > 1)])


def _names_in_use(target: Output, key: str, history: Publications, draft: Draft, force: bool) -> Iterable[str]:
    """The sorted entries of the file that is there, or with no file, of the last publication."""
    last = history.last(key)
    if target.present and not (last and last.facts.digest == target.digest()):
        try:
            return draft.sorted(target.names())
        except UserError as error:
            if not force:
                raise UserError(f"{str(error).rstrip('.')}; it was kept, and --force would replace it.") from error
    return history.names(last) if last else ()


def _differences(draft: Draft, old: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    """Each added name with its reason, and each removed one with None."""
    old = iter(old)
    waiting = next(old, None)
    for name, reason in draft.entries():
        while waiting is not None and waiting < name:
            yield waiting, None
            waiting = next(old, None)
        if waiting == name:
            waiting = next(old, None)
        else:
            yield name, reason
    while waiting is not None:
        yield waiting, None
        waiting = next(old, None)


def _compare(builder: ListBuilder, old: Iterable[str]) -> tuple[Publication, bool]:
    """The publication, and whether it is blind in the sense of `guard.objection`."""
    policy = builder.policy
    result = Publication(builder.draft.count, warnings=builder.warnings)
    states: Counter[str] = Counter()
    for standings in builder.standings:
        run = standings.store
        states.update(standings.outcomes())
        for label in sorted({*policy.labels} - {*run.card.labels}):
            effect = "only self-labels count" if label == SELF_LABEL else "it adds nothing for that label"
            result.warnings.append(f"The model of {run.folder} has no label '{label}', so {effect}.")
    result.judged = states.pop(JUDGED, 0)
    result.unjudged = dict(states.most_common())
    no_verdicts, blind = not result.judged and not builder.latest, False
    for name, reason in _differences(builder.draft, old):
        if reason is None:
            result.removed += 1
            blind = blind or (no_verdicts and not builder.overrides.allowing(name, policy.labels))
        else:
            result.added += 1
        if (result.removed if reason is None else result.added) <= SAMPLE:
            result.changes.append(Change(name, reason is not None, reason or builder.why_not(name)))
    return result, blind


def _record(history: Publications, key: str, facts: Facts, builder: ListBuilder) -> None:
    last = history.last(key)
    changes = _differences(builder.draft, history.names(last) if last else ())
    rows = ((name, reason is not None, reason or builder.why_not(name)) for name, reason in changes)
    add_publication(history.path.parent, key, facts, rows, builder.draft.exceptions())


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
