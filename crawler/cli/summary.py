"""What a crawl says when it ends: counts, warnings, and the next command."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from crawler.store import corpus
from crawler.store.layout import unpack_scores
from crawler.store.run import SHOWN_STATE, VERDICT, Run
from crawler.terminal import plural

DISAGREEMENTS_SHOWN = 20
SURE = 0.9
_LISTED = "FROM targets t CROSS JOIN visits v ON v.id = t.visit"
_TODAY = "t.kind = 0 AND (t.listed_in = :crawl OR t.done_in = :crawl)"


def audit_summary(run: Run, seconds: float) -> Iterator[str]:
    labels = _labels(run)
    yield from _common(run, seconds)
    if labels:
        yield f"Labels: {_counts(labels.most_common())}"
    folder = shlex.quote(str(run.folder))
    yield "Next:"
    yield f"  bayescrawl export {folder} --format csv -o sites.csv"
    if label := next((name for name in ("gambling", "adult", *labels) if labels[name] and name != "unsure"), None):
        yield f"  bayescrawl blocklist {folder} --label {shlex.quote(label)} --format hosts -o blocked.hosts"
    yield f"  bayescrawl report {folder}"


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
    states: Counter[str] = Counter()
    fresh: Counter[str] = Counter()
    behind_list = 0
    sql = f"""SELECT {SHOWN_STATE}, t.done_in = :crawl, v.ip IS NULL, count(*),
        sum(v.reason LIKE '%bayescrawl blocklist%') {_LISTED} {VERDICT} WHERE {_TODAY} GROUP BY 1, 2, 3"""
    for state, is_fresh, unresolved, count, hinted in run.query(sql, crawl=run.meta["crawl"]):
        states[state] += count
        if is_fresh:
            fresh["unresolved" if unresolved and state in ("nxdomain", "unreachable") else state] += count
            behind_list += hinted or 0
    total, reused = states.total(), states.total() - fresh.total()
    yield f"{plural(total, 'site')} in {run.folder}: {fresh.total():,} visited in {seconds:.1f} s, {reused:,} reused."
    if not total:
        yield "The input lists no site."
    if (others := len(run) - total) > 0:
        yield f"The run also keeps {plural(others, 'site')} from earlier inputs."
    if states:
        yield f"States: {_counts(states.most_common())}"
    yield from _warnings(fresh, total - states["invalid"] - states["excluded"], behind_list)


def _warnings(fresh: Counter[str], tried: int, behind_list: int) -> Iterator[str]:
    again = "The same command tries these sites again."
    if fresh["unresolved"] >= max(1, 0.9 * tried):
        yield f"Nearly nothing resolved. The network or the resolver is the likely cause, not the sites. {again}"
    elif fresh["unresolved"] + fresh["unreachable"] >= max(3, 0.9 * tried):
        yield f"Nearly nothing answered. The network, a firewall or the proxy is the likely cause. {again}"
    if fresh["filtered"] or behind_list:
        count = plural(fresh["filtered"], "site")
        yield f"Your own filter is answering ({count} filtered). Crawl past it with --dns or --proxy."
    if fresh["refused_address"] >= max(1, 0.5 * tried):
        yield "Most sites are at non-public addresses. If those are yours to crawl, add --allow-net."


def _labels(run: Run) -> Counter[str]:
    sql = f"SELECT d.scores {_LISTED} {VERDICT} WHERE {_TODAY} AND v.state = 'scored' AND d.readable"
    decided = (run.card.decide(unpack_scores(scores)) for (scores,) in run.query(sql, crawl=run.meta["crawl"]))
    return Counter(label for labels in decided for label in labels or ["unsure"])


def _yield_by_label(run: Run) -> Iterator[str]:
    listed = dict(run.query("SELECT label, count(DISTINCT target) FROM listings GROUP BY label"))
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    sql = f"""WITH {corpus.members(run.manifest)} SELECT l.label, coalesce(m.left_out, 'kept'), count(DISTINCT m.id)
        FROM members m JOIN listings l ON l.target = m.id GROUP BY 1, 2"""
    for label, fate, count in run.query(sql):
        fates[label][fate if label else "unlabelled"] += count
    width = max(map(len, [*listed, "(no label)"]))
    yield f"{'label':<{width}}  {'listed':>9}  {'kept':>9}  lost to"
    for label, count in listed.items():
        kept = fates[label].pop("kept", 0)
        yield f"{label or '(no label)':<{width}}  {count:>9,}  {kept:>9,}  {_counts(fates[label].most_common())}"


def _disagreements(run: Run) -> Iterator[str]:
    """Sites whose label the model knows, and is sure is wrong."""
    known = "label IN (SELECT value FROM json_each(:labels))"
    sql = f"""SELECT t.site, (SELECT group_concat(DISTINCT label) FROM listings WHERE target = t.id), d.best,
            d.confidence, count(*) OVER ()
        {_LISTED} {VERDICT} WHERE t.kind = 0 AND v.state = 'scored' AND d.readable AND d.confidence >= {SURE}
            AND EXISTS (SELECT 1 FROM listings WHERE target = t.id AND {known})
            AND NOT EXISTS (SELECT 1 FROM listings WHERE target = t.id AND label = d.best)
        ORDER BY d.confidence DESC, t.site LIMIT {DISAGREEMENTS_SHOWN}"""
    found = run.query(sql, labels=json.dumps(run.card.labels)).fetchall()
    if found:
        total = found[0][-1]
        rest = f" (the surest {len(found)}; `export` has them all)" if total > len(found) else ""
        yield f"The model confidently disagrees with the directory on {plural(total, 'site')}{rest}:"
    for site, given, best, confidence, _ in found:
        yield f"  {site}: listed as {given}, reads as {best} ({confidence:.2f})"
