"""Every job ends in one outcome, whatever its visit does."""

import asyncio
import logging

import pytest

from crawler.engine import worker as worker_module
from crawler.engine.messages import Job, Order, Setup
from crawler.engine.worker import Worker
from crawler.engine.worker_log import LINES_AN_HOUR
from crawler.settings import configure


@pytest.fixture
async def results(web, monkeypatch):
    """Runs some jobs whose visits all do one thing, and gives their rows and the worker's log."""
    worker = Worker(Setup(configure(**web.settings, concurrency=2), b"builtin"))
    regulator = asyncio.create_task(worker.regulate())
    monkeypatch.setattr(logging.getLogger("bayescrawl"), "handlers", [worker.log])

    async def run(visit, count):
        monkeypatch.setattr(worker_module, "visit_site", visit)
        jobs, outcomes, log = [Job(n, f"site-{n}.test", f"site-{n}.test") for n in range(count)], [], []
        async with asyncio.timeout(30):
            while len(outcomes) < count:
                report, jobs = worker.exchange(Order(jobs, 1)), []
                outcomes += report.outcomes
                log += report.log
                await asyncio.sleep(0.01)
        assert sorted(outcome.id for outcome in outcomes + worker.exchange(Order([], 1)).outcomes) == list(range(count))
        return [outcome.findings.record.row for outcome in outcomes], log

    yield run
    regulator.cancel()


@pytest.mark.parametrize("kind", [ValueError, MemoryError, BaseException, SystemExit, asyncio.CancelledError])
async def test_whatever_a_visit_raises_is_a_row_and_a_line_in_the_log(results, kind):
    async def visit(*_):
        raise kind("\x1b[2J\nfrom a page" + "x" * 10_000)

    rows, log = await results(visit, 50)
    assert {(row.state, row.transient) for row in rows} == {("too_complex", True)}
    assert len(log) == LINES_AN_HOUR + 1
    assert all(part in log[0] for part in ("site-0.test", kind.__name__, "test_worker.py"))
    assert all(line.isprintable() and len(line) < 600 for line in [*log, rows[0].reason])


@pytest.mark.slow
async def test_a_visit_that_never_ends_is_given_up_even_if_it_resists(results, monkeypatch):
    async def visit(*_):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(100)

    monkeypatch.setattr(worker_module, "job_seconds", lambda settings: 0.1)
    rows, log = await results(visit, 2)
    assert {(row.state, row.transient) for row in rows} == {("unreachable", True)}
    assert "given up" in log[0]
