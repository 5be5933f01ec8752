import asyncio
import itertools
import os
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

import crawler
from crawler.engine import coordinator, feeder
from crawler.store.connections import claimed
from tests.support import exported
from tests.web import CASINO, SERVFAIL, page, silence


@pytest.fixture
def sites(web):
    return [web.add(f"site-{n}.test", page(CASINO)) for n in range(5)]


def test_rows_are_typed_and_the_run_opens_afterwards(web, sites, tmp_path):
    with sqlite3.connect(":memory:") as db:  # a cursor may be read only from the caller's own thread
        source = (site for (site,) in db.execute("SELECT value FROM json_each(json_array(?, ?, 'no good'))", sites[:2]))
        rows = {row.site: row for row in crawler.audit(source, tmp_path / "run", **web.settings)}
    assert [rows[site].label for site in sites[:2]] == ["gambling"] * 2
    assert rows["no good"].state is crawler.State.INVALID
    with crawler.Run(tmp_path / "run") as run:
        assert {row.site: row for row in run} == rows
        assert run["https://SITE-0.test/"] == rows["site-0.test"]
        assert sqlite3.connect(run.folder / "run.sqlite").execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.slow
def test_an_early_break_from_an_endless_source_leaves_a_run_that_goes_on(web, sites, tmp_path):
    web.zone = lambda name: "127.64.0.1" if name in sites else 3
    for _ in crawler.audit(itertools.cycle(sites), tmp_path / "run", **web.settings):
        break
    again = [row.site for row in crawler.audit(sites, tmp_path / "run", **web.settings)]
    assert sorted(again) == sites


@pytest.mark.slow
async def test_inside_a_running_loop(web, sites, tmp_path):
    async def source():
        for site in sites:
            yield site
            await asyncio.sleep(0.01)

    async for _ in crawler.audit(source(), tmp_path / "run", **web.settings):
        break
    assert sorted(row.site for row in crawler.audit(sites, tmp_path / "run", **web.settings)) == sites
    assert len([row async for row in crawler.audit(sites, **web.settings)]) == len(sites)
    with await crawler.audit(sites, tmp_path / "other", **web.settings) as run:
        assert len(run) == len(sites)


def run_script(folder, script, **popen):
    (folder / "script.py").write_text(f"import crawler, sys\n{script}")
    done = subprocess.run([sys.executable, folder / "script.py"], capture_output=True, text=True, timeout=100, **popen)
    assert (done.stderr, done.returncode) == ("", 0)
    return done.stdout


def test_a_script_needs_no_main_guard(web, sites, tmp_path):
    script = f"print('started'); print(len(list(crawler.audit({sites}, workers=2, **{web.settings}))))"
    assert run_script(tmp_path, script) == "started\n5\n"


@pytest.mark.slow
@pytest.mark.parametrize("names", ["[input(), input()]", "map(bytes.decode, sys.stdin.buffer)"], ids=["ended", "waits"])
def test_a_script_may_exit_while_a_site_hangs(web, sites, tmp_path, names):
    source, sink = os.pipe()
    os.write(sink, f"{sites[0]}\n{web.add('hangs.test', silence)}\n".encode())
    script = f"rows = iter(crawler.audit({names}, 'run', **{web.settings | {'timeout': 500}}))\n"
    assert run_script(tmp_path, f"{script}print(next(rows).site)", stdin=source, cwd=tmp_path) == f"{sites[0]}\n"
    os.close(source), os.close(sink)
    assert not (tmp_path / "run/run.sqlite-wal").exists()  # it was closed, and not merely abandoned
    with claimed(tmp_path / "run"), crawler.Run(tmp_path / "run") as run:
        assert len(run) == 1


def waiting_source(sites, has_row):
    for site in sites:
        yield site
        assert has_row.acquire(timeout=60)


@pytest.mark.slow
def test_a_row_comes_while_the_source_waits_for_it(web, sites):
    has_row, rows = threading.Semaphore(0), []
    web.names["silent.test"] = SERVFAIL
    for row in crawler.audit(waiting_source([*sites, "silent.test"], has_row), **web.settings):
        rows.append(row.site)
        has_row.release()
    assert rows == [*sites, "silent.test"]


@pytest.mark.slow
async def test_a_source_that_waits_does_not_stop_the_callers_loop(web, sites):
    has_row, rows = threading.Semaphore(0), []
    async for row in crawler.audit(waiting_source(sites, has_row), **web.settings):
        rows.append(row.site)
        has_row.release()
    assert rows == sites


def test_a_source_may_use_the_callers_sqlite_connection_late_or_open_its_own(web):
    class Names:
        db = None

        def __iter__(self):
            yield "first.test"
            yield from (name for (name,) in (self.db or sqlite3.connect("")).execute("SELECT 'second.test'"))

    for db in (None, sqlite3.connect("")):
        names = Names()
        names.db = db
        assert len(list(crawler.audit(names, **web.settings))) == 2


@pytest.mark.slow
def test_a_caller_that_takes_no_rows_holds_back_the_crawl_and_the_source(web, monkeypatch):
    monkeypatch.setattr(coordinator, "BACKLOG", 20)
    monkeypatch.setattr(coordinator, "LOOKAHEAD", 2000)
    monkeypatch.setattr(feeder, "INLET", 500)
    numbers = itertools.count()
    with crawler.audit((f"dead-{n}.test" for n in numbers), concurrency=8, workers=1, **web.settings) as crawl:
        rows, seen = iter(crawl), []
        next(rows)
        while len(seen) < 10 or seen[-1] != seen[-10] or len(crawl.progress.finished) <= 20:
            seen.append((crawl.progress.states.total(), crawl.progress.listed))
            assert seen[-1][0] < 1500
            assert seen[-1][1] < 50_000
            time.sleep(0.1)
        assert len(list(itertools.islice(rows, seen[-1][0] + 50))) == seen[-1][0] + 50


def test_another_command_may_read_a_run_whose_rows_are_being_streamed(web, sites, tmp_path):
    has_row, rows = threading.Semaphore(0), []
    for row in crawler.audit(waiting_source(sites[:3], has_row), tmp_path / "run", **web.settings):
        rows.append(row.site)
        assert list(exported(tmp_path / "run")) == rows
        has_row.release()
    assert rows == sites[:3]


def test_an_error_in_the_source_reaches_the_caller(web, sites):
    def source():
        yield from sites
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        list(crawler.audit(source(), **web.settings))
