import asyncio
import itertools
import sqlite3
import subprocess
import sys

import pytest

import crawler
from tests.web import CASINO, page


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


def test_an_early_break_from_an_endless_source_leaves_a_run_that_goes_on(web, sites, tmp_path):
    web.zone = lambda name: "127.64.0.1" if name in sites else 3
    for _ in crawler.audit(itertools.cycle(sites), tmp_path / "run", **web.settings):
        break
    again = [row.site for row in crawler.audit(sites, tmp_path / "run", **web.settings)]
    assert sorted(again) == sites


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


def test_a_script_needs_no_main_guard_and_may_leave_a_crawl_unfinished(web, sites, tmp_path):
    (tmp_path / "script.py").write_text(f"""import crawler
print("started")
print(len(list(crawler.audit({sites}, workers=2, **{web.settings}))))
rows = iter(crawler.audit({sites}, **{web.settings}))
next(rows)
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, done.returncode) == ("started\n5\n", "", 0)


def test_an_error_in_the_source_reaches_the_caller(web, sites):
    def source():
        yield from sites
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        list(crawler.audit(source(), **web.settings))
