"""What a crawl says when it ends: counts, warnings, and the next command."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from classifier.state import State
from crawler.standing.evidence import UNSURE, labels_of, outcome
from crawler.standing.run import Run
from crawler.store.reader import StateCount
from crawler.terminal import plural

DISAGREEMENTS_SHOWN = 20
SURE = 0.9


def audit_summary(run: Run, seconds: float) -> Iterator[str]:
    labels = _labels(run)
    yield from _common(run, seconds)
    if labels:
        yield f"Labels: {_counts(labels.most_common())}"
    folder = shlex.quote(str(run.folder))
    yield "Next:"
    yield f"  bayescrawl export {folder} --format csv -o sites.csv"
    if found := " ".join(f"--label {shlex.quote(label)}" for label in run.card.listable if labels[label]):
        yield f"  bayescrawl blocklist {folder} {found} --format hosts -o blocked.hosts"
    yield f"  bayescrawl report {folder}"


def problems(run: Run) -> Iterator[str]:
    """All that a quiet crawl says."""
    return _warnings(run, run.store.count_this_crawl())


def harvest_summary(run: Run, seconds: float) -> Iterator[str]:
    yield from _common(run, seconds)
    yield from _yield_by_label(run)
    yield from _disagreements(run)
    folder = shlex.quote(str(run.folder))
    yield "Next:"
    yield f"  bayescrawl train {folder} -o model.bcm"
    yield f"  bayescrawl export {folder} --format jsonl -o corpus.jsonl"


def _counts(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts)


def _common(run: Run, seconds: float) -> Iterator[str]:
    counts = run.store.count_this_crawl()
    states: Counter[str] = Counter()
    for count in counts:
        states[count.state] += count.sites
    total, visited = states.total(), sum(count.sites for count in counts if count.is_fresh)
    reused = total - visited
    yield f"{plural(total, 'site')} in {run.folder}: {visited:,} visited in {seconds:.1f} s, {reused:,} reused."
    if (others := len(run) - total) > 0:
        yield f"The run also keeps {plural(others, 'site')} from earlier inputs."
    if states:
        yield f"States: {_counts(states.most_common())}"
    yield from _warnings(run, counts)


def _warnings(run: Run, counts: list[StateCount]) -> Iterator[str]:
    if not counts and run.store.meta.get("met_deadline") != run.store.meta["crawl"]:
        yield "The input lists no site."
    tried = sum(count.sites for count in counts if count.state not in (State.INVALID, State.EXCLUDED))
    behind_list = any(count.behind_list and count.is_fresh for count in counts)
    fresh: Counter[str] = Counter()
    for count in counts:
        is_unresolved = not count.has_address and count.state in (State.NXDOMAIN, State.UNREACHABLE)
        fresh["unresolved" if is_unresolved else count.state] += count.sites * bool(count.is_fresh)
    again = "The same command tries these sites again."
    if fresh["unresolved"] >= max(1, 0.9 * tried):
        yield f"Nearly nothing resolved. The network or the resolver is the likely cause, not the sites. {again}"
    elif fresh["unresolved"] + fresh["unreachable"] >= max(3, 0.9 * tried):
        yield f"Nearly nothing answered. The network, a firewall or the proxy is the likely cause. {again}"
    if fresh["filtered"] or behind_list:
        sites = plural(fresh["filtered"], "site")
        yield f"Your own filter is answering ({sites} filtered). Crawl past it with --dns or --proxy."
    if fresh["refused_address"] >= max(1, 0.5 * tried):
        yield "Most sites are at non-public addresses. If those are yours to crawl, add --allow-net."


def _labels(run: Run) -> Counter[str]:
    counts: Counter[str] = Counter()
    for visit in run.store.latest_scored(this_crawl=True):
        counts.update(labels_of(visit, run.card) or [UNSURE] * (outcome(visit, run.card) == UNSURE))
    return counts


def _yield_by_label(run: Run) -> Iterator[str]:
    listed = run.store.count_listed()
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    for label, left_out, count in run.store.count_left_out():
        fates[label][(left_out or "kept") if label else "unlabelled"] += count
    width = max(map(len, [*listed, "(no label)"]))
    yield f"{'label':<{width}}  {'listed':>9}  {'kept':>9}  lost to"
    for label, count in listed.items():
        kept = fates[label].pop("kept", 0)
        yield f"{label or '(no label)':<{width}}  {count:>9,}  {kept:>9,}  {_counts(fates[label].most_common())}"


def _disagreements(run: Run) -> Iterator[str]:
    """Sites whose label the model knows, and is sure is wrong."""
    found = run.store.disagreements(SURE, DISAGREEMENTS_SHOWN)
    if found:
        total = found[0].total
        rest = f" (the surest {len(found)}; `export` has them all)" if total > len(found) else ""
        yield f"The model confidently disagrees with the directory on {plural(total, 'site')}{rest}:"
    for site, given, best, confidence, _ in found:
        yield f"  {site}: listed as {given}, reads as {best} ({confidence:.2f})"
