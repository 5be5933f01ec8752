"""The audit beside Scrapy, a bare script and fetching alone: the crawler on one core, and nginx on another."""

import os
import shutil
import statistics
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import BAYESCRAWL, DATA, SHARED, Command, Cost, cost, table, unpacked
from crawler.standing.run import Run

SITES = 10_000
ROUNDS = 3  # of the quick programs, whose ratios are those that noise matters to


def heavy_pages() -> Path:
    """The heaviest of the modern pages, as many as have twice the mean size of them all."""
    pages = sorted(unpacked("modern-pages").glob("*.html"), key=lambda page: -page.stat().st_size)
    totals = list(accumulate(page.stat().st_size for page in pages))
    folder = DATA / "heavy-pages"
    folder.mkdir(exist_ok=True)
    for count, (page, total) in enumerate(zip(pages, totals, strict=True), 1):
        if total / count >= 2 * totals[-1] / len(pages):
            shutil.copy(page, folder)
    return folder


def compare(pages: Path, domains: Path, scratch: Path) -> None:
    """Runs inside the test web."""
    python, peers, stand_in = sys.executable, SHARED / "peers", scratch / "model.pickle"
    hosts = len(domains.read_text().split())
    cost([python, peers / "scrapy_audit.py", "train", pages, stand_in])
    cost([*BAYESCRAWL, "audit", "site-0.test", "--run", scratch / "warm", "--allow-net", "127.64.0.0/10"])

    def audit(run: Path, cores: set[int], *options: str) -> Cost:
        spent = cost([*BAYESCRAWL, "audit", domains, "--run", run, "--allow-net", "127.64.0.0/10", *options], cores)
        with Run(run) as rows:
            assert sum(row.http_status == 200 and row.tls_valid is True for row in rows) == hosts
        return spent

    def peer(script: str, *more: Path) -> Cost:
        command: Command = [python, peers / script, domains, *more]
        return cost(command, {0})

    rounds = [
        (audit(scratch / f"run-{n}", {0}), audit(scratch / f"whole-{n}", {0}, "--whole"), peer("fetch_only.py"))
        for n in range(ROUNDS)
    ]
    ours, whole, fetching = (sorted(costs, key=lambda c: c.wall)[ROUNDS // 2] for costs in zip(*rounds, strict=True))
    costs = {
        "bayescrawl": ours,
        "bayescrawl --whole": whole,
        "fetching alone": fetching,
        "bare script": peer("script_audit.py", stand_in, scratch / "script.jsonl"),
        "Scrapy with scikit-learn": peer("scrapy_audit.py", stand_in, scratch / "scrapy.jsonl"),
        "bayescrawl on both cores, nginx included": audit(scratch / "both", {0, 1}),
    }
    size = statistics.mean(page.stat().st_size for page in pages.glob("*.html"))
    rows = [
        (name, f"{c.wall:.1f}", f"{c.cpu:.1f}", f"{hosts / c.wall:.0f}", f"{c.wall / ours.wall:.2f}")
        for name, c in costs.items()
    ]
    header = ["program", "s", "CPU s", "sites/s", "time ÷ ours"]
    table(f"{hosts:,} sites, mean page {size / 1000:.0f} KB", header, rows)


def _under_fastweb(pages: Path) -> None:
    os.sched_setaffinity(0, {1})
    web: Command = [sys.executable, SHARED / "testweb" / "fastweb", pages, "--sites", SITES, "--"]
    subprocess.run([*map(str, web), sys.executable, "-m", "benchmarks.peers", pages, "{list}", "{tmp}"], check=True)


def main() -> None:
    _under_fastweb(unpacked("modern-pages"))


def heavy() -> None:
    _under_fastweb(heavy_pages())


if __name__ == "__main__":
    compare(*map(Path, sys.argv[1:]))
