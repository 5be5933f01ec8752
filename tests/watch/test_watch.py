"""The command, as a process."""

import os
import stat

import pytest

import crawler
from tests.support import bayescrawl
from tests.watch.support import dnsmasq, hanging, story, unbound
from tests.web import CASINO, page, silence


def casino(web, name="casino.test"):
    return web.add(name, page(CASINO))


@pytest.mark.slow
@pytest.mark.parametrize("server", [dnsmasq, unbound])
def test_a_real_resolver_blocks_a_casino_after_its_first_query(web, etc, server):
    assert len(list(story(etc, web, server))) == 4


@pytest.mark.slow
def test_it_publishes_and_reloads_only_when_the_list_changes(web, watch):
    reloads = web.folder / "reloads"
    options = ["--reload", f"cat {watch.list} >> {reloads}; echo '#end' >> {reloads}", "--reload-gap", "0"]
    watch.ask(casino(web, "www.casino.test"), casino(web))
    watch.start(*options)
    watch.until(lambda: reloads.exists() and reloads.read_text().endswith("casino.test\n#end\n"))
    assert stat.S_IMODE(watch.run.stat().st_mode) == 0o700
    assert "in use" in bayescrawl("forget", watch.run, "casino.test", status=2).stderr
    watch.until(lambda: len(watch.rows) == 2)
    watch.stop()
    assert "+ casino.test" in watch.said

    before = watch.list.stat().st_mtime_ns, reloads.read_text(), len(web.requests)
    watch.start(*options, "--quiet")
    watch.ask("casino.test", web.add("garden.test"))
    watch.until(lambda: "garden.test" in watch.rows)
    watch.stop()
    assert (watch.list.stat().st_mtime_ns, reloads.read_text(), len(web.requests) - 2) == before
    assert watch.said == ""
    assert watch.rows["casino.test"].rank == 1  # the first lines were not read again


@pytest.mark.slow
@pytest.mark.parametrize("is_backlog", [True, False])
def test_a_new_name_waits_for_no_hanging_host_in_a_full_worker(web, watch, is_backlog):
    watch.log.touch()
    if is_backlog:
        watch.ask(*hanging(web, 3000))
    watch.start("--concurrency", "8", "--workers", "1")
    if not is_backlog:
        watch.until(watch.is_ready)
        watch.ask(*hanging(web, 3000))
    watch.until(lambda: len(web.requests) >= 8)
    watch.ask(casino(web))
    watch.until(lambda: "casino.test" in watch.listed)
    assert [request.host for request in web.requests].index("casino.test") < 500


@pytest.mark.slow
def test_a_visit_that_gave_way_goes_on_from_where_it_was(web, watch):
    web.add("slow.test", lambda *given: page(CASINO) if web.paths("casino.test") else silence(*given))
    watch.ask("slow.test")
    watch.start("--concurrency", "1", "--workers", "1")
    watch.until(lambda: "/" in web.paths("slow.test"))
    watch.ask(casino(web))
    watch.until(lambda: watch.listed == {"casino.test", "slow.test"})
    assert web.paths("slow.test") == ["/robots.txt", "/", "/"]


@pytest.mark.slow
def test_many_casinos_at_once_are_no_leap(web, watch):
    watch.list.write_text("".join(f"old-{n}.test\n" for n in range(10)))
    (web.folder / "own.txt").write_text(watch.list.read_text())
    watch.ask(*(casino(web, f"casino-{n}.test") for n in range(150)))
    watch.start("--include", web.folder / "own.txt")
    watch.until(lambda: len(watch.listed) == 160)
    assert "was kept" not in watch.said


@pytest.mark.slow
def test_known_sites_are_refreshed_unasked_and_old_names_forgotten(web, watch):
    watch.ask(web.add("turncoat.test"), casino(web), "dead.test")
    watch.start("--refresh", "2s", "--delay", "0")
    watch.until(lambda: watch.is_ready() and len(watch.rows) == 3)
    casino(web, "turncoat.test")
    watch.until(lambda: "turncoat.test" in watch.listed)
    watch.stop()
    watch.start("--forget", "1s")
    watch.until(lambda: set(watch.rows) == {"turncoat.test", "casino.test"})
    watch.ask(casino(web, "later.test"))
    watch.until(lambda: len(watch.listed) == 3)
    watch.stop()
    with crawler.Run(watch.run) as run:
        run.store.verify()


def test_a_list_inside_the_run_stays_readable(web, watch):
    watch.list = watch.run / "list"
    watch.start(umask=0o022)
    watch.until(watch.is_ready)
    assert all(path.stat().st_mode & stat.S_IROTH for path in (watch.run, watch.list))
    assert not any(path.stat().st_mode & 0o077 for path in watch.run.glob("*.sqlite*"))
    watch.until(lambda: "is not there: waiting for it" in watch.said)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("- -o list", "pipe"),
        ("queries.log -o -", "-o"),
        ("queries.log -o queries.log", "queries.log"),
        ("queries.log -o run/allow.txt", "allow.txt"),
        ("queries.log -o list --label gamblin", "gambling"),
        ("queries.log -o list --include missing.txt", "missing.txt"),
        ("queries.log -o list --forget 0", "--forget"),
    ],
)
def test_a_wrong_call_ends_at_once(web, tmp_path, arguments, cause):
    (tmp_path / "queries.log").touch()
    common = ["--run", "run", "--label", "adult", *web.options]
    assert cause in bayescrawl("watch", *arguments.split(), *common, status=2, cwd=tmp_path, timeout=100).stderr
    assert not os.path.lexists(tmp_path / "list")
