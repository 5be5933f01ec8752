"""How soon `watch` blocks a new site in a real resolver, and what it costs while nothing happens."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import table

QUIET_SECONDS = 12  # so that no reload has come just before
IDLE_SECONDS = 60
KNOWN_NAMES = 20_000

# The tests' web and resolvers, which have no type annotations.
webs, support = import_module("tests.web"), import_module("tests.watch.support")


@contextmanager
def _web() -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)  # the resolvers drop root
        with webs.Web(Path(name)) as web:
            yield web


def _delays(server: Any) -> dict[str, float]:
    with _web() as web:
        return dict(support.story(web.folder, web, server, lambda watch: time.sleep(QUIET_SECONDS)))


def _idle() -> tuple[str, int, int]:
    with _web() as web, support.Watch(web, web.folder) as watch:
        watch.ask(*(f"name-{n}.test" for n in range(KNOWN_NAMES)), web.add("garden.test"))
        watch.start("--reload", "true")
        watch.until(lambda: time.sleep(2) or (watch.is_ready() and len(watch.rows) > KNOWN_NAMES))  # type: ignore[func-returns-value]
        time.sleep(QUIET_SECONDS)
        family = [main := psutil.Process(watch.process.pid), *main.children(recursive=True)]
        before = sum(sum(member.cpu_times()[:4]) for member in family)
        time.sleep(IDLE_SECONDS)
        spent = sum(sum(member.cpu_times()[:4]) for member in family) - before
        return f"{spent / IDLE_SECONDS:.2%}", len(family), sum(member.memory_info().rss for member in family) >> 20


def main() -> None:
    first, second = _delays(support.dnsmasq), _delays(support.unbound)
    rows = [(step, f"{first[step]:.1f}", f"{second[step]:.1f}") for step in first]
    table("Watch: seconds from the first query, or the command", ["step", "dnsmasq", "Unbound"], rows)
    table(f"Watch: idle, after {KNOWN_NAMES:,} names", ["share of a core", "processes", "MB"], [_idle()])
