"""After each fault, the same command ends with exactly one right row for each site."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

import crawler
from tests.support import BAYESCRAWL, ROOT, bayescrawl, exported, program
from tests.web import CASINO, SERVFAIL, page, redirect, silence

SITES = 80


@pytest.fixture
def sites(web):
    return [web.add(f"site-{n}.test", page(f"{CASINO} {os.urandom(3000).hex()}")) for n in range(SITES)]


def start(web, sites, *options, **popen):
    source = "-" if sites is None else web.list_file(sites)
    command = [*BAYESCRAWL, "audit", source, "--run", web.folder / "run", *web.options, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **popen)


def homes(web):
    return Counter(request.host for request in web.requests if request.path == "/")


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def saved(web):
    try:
        with crawler.Run(web.folder / "run") as run:
            return [row.site for row in run]
    except crawler.UserError:
        return []


def finish(crawl, status=0):
    said = crawl.communicate(timeout=200)[1]
    assert "Traceback" not in said
    assert crawl.returncode == status, said
    return said


def assert_all_right(web, sites):
    assert {site: row["label"] for site, row in web.audit(sites).items()} == dict.fromkeys(sites, "gambling")
    assert sorted(saved(web)) == sorted(sites)


def kill_workers(crawl, how=signal.SIGKILL):
    for worker in psutil.Process(crawl.pid).children():
        with suppress(psutil.NoSuchProcess):
            worker.send_signal(how)


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_crawl_carries_on(web, sites, how):
    crawl = start(web, sites, "--rate", "40")
    wait_until(lambda: len(saved(web)) >= 20)
    os.killpg(crawl.pid, how)
    if how is signal.SIGKILL:
        finish(crawl, -how)
    else:
        assert "the same command carries on" in finish(crawl, 130)
    kept = saved(web)
    assert len(kept) < SITES
    assert_all_right(web, sites)
    assert {homes(web)[site] for site in kept} == {1}
    assert homes(web).total() - SITES <= 15  # a second's work at that rate


@pytest.mark.slow
def test_kill_9_at_any_moment(web, sites):
    for moment in (0.1, 0.25, 0.4, 0.6, 1, 1.5):
        crawl = start(web, sites, "--rate", "40")
        time.sleep(moment)
        crawl.kill()
        finish(crawl, -signal.SIGKILL)  # returns only when the workers, which share its standard error, have ended too
    assert_all_right(web, sites)


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced(web, sites):
    crawl = start(web, sites, "--rate", "60", "--workers", "2")
    wait_until(lambda: len(homes(web)) >= 10)
    kill_workers(crawl)
    assert "A worker died" in finish(crawl)
    assert len(saved(web)) == SITES
    assert_all_right(web, sites)


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_page_that_kills_or_stalls_its_worker_every_time_costs_only_itself(web, sites, how):
    web.add("poison.test", lambda request, stream: kill_workers(crawl, how))
    crawl = start(web, ["poison.test", *sites[:12]], "--workers", "1")
    finish(crawl)
    rows = exported(web.folder / "run")
    assert Counter(row["state"] for row in rows.values()) == {"scored": 12, "too_complex": 1}
    assert rows["poison.test"]["state"] == "too_complex"
    # It may as well have been the machine that was short of memory.
    assert_all_right(web, [web.add("poison.test", page(CASINO)), *sites[:12]])


@pytest.mark.slow
@pytest.mark.parametrize("kills", [1, 2])
def test_good_sites_finish_after_a_worker_is_killed_with_many_hanging(web, kills):
    hung = [web.add(f"hangs-{n}.test", {"/robots.txt": silence}) for n in range(400)]
    crawl = start(web, None, "--timeout", "500", "--workers", "1", stdin=subprocess.PIPE)
    try:
        print(*hung, sep="\n", file=crawl.stdin, flush=True)
        for round_ in range(1, kills + 1):
            wait_until(lambda round_=round_: len(web.requests) >= round_ * len(hung))
            kill_workers(crawl)
        good = [web.add(f"good-{n}.test") for n in range(50)]
        print(*good, sep="\n", file=crawl.stdin)
        crawl.stdin.close()
        wait_until(lambda: sorted(saved(web)) == sorted(good))
        wait_until(lambda: len(web.requests) >= (kills + 1) * len(hung) + 2 * len(good))  # and none is dropped
    finally:
        crawl.kill()
        crawl.wait()


def stepped_clock(file):
    """An environment in which the date, and not the monotonic clock, is off by what a file says."""
    library = subprocess.check_output([program("faketime"), "-m", "now", "printenv", "LD_PRELOAD"], text=True).strip()
    faked = {"FAKETIME_TIMESTAMP_FILE": str(file), "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    return os.environ | faked | {"LD_PRELOAD": library}


@pytest.mark.slow
@pytest.mark.parametrize("step", ["-1h", "+400d"])
def test_a_stepped_clock_freezes_nothing(web, step):
    def step_now(request, stream):
        (web.folder / "new").write_text(step)
        (web.folder / "new").rename(web.folder / "clock")
        return page(CASINO)

    (web.folder / "clock").write_text("+0")
    # On one address, most are put off until later. Each then pauses again, for the host that it redirects to.
    sites = [web.add(f"site-{n}.test", redirect(f"http://moved-{n}.test/")) for n in range(60)]
    for n, site in enumerate(sites):
        web.names[site] = "127.64.0.9"
        web.add(f"moved-{n}.test", step_now)
    assert "scored 60" in finish(start(web, sites, env=stepped_clock(web.folder / "clock")))
    years = {row["fetched_at"][:4] for row in exported(web.folder / "run").values()}
    assert step == "-1h" or max(years) > time.strftime("%Y")

    before = homes(web)
    web.audit(sites[-3:], None, "--refresh", "7d")  # a visit dated in the future is stale
    assert (homes(web) != before) == (step == "+400d")


@pytest.mark.slow
def test_a_suspended_worker_blames_no_site_for_the_timeouts(web, sites):
    crawl = start(web, sites, "--rate", "100", "--timeout", "2", "--workers", "1")
    wait_until(lambda: len(homes(web)) >= 10)
    kill_workers(crawl, signal.SIGSTOP)
    time.sleep(3)
    kill_workers(crawl, signal.SIGCONT)
    assert f"scored {SITES}" in finish(crawl)


@pytest.mark.slow
def test_a_low_limit_on_open_files_costs_no_site(web, sites):
    crawl = start(web, sites, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert f"scored {SITES}" in finish(crawl)


@pytest.mark.slow
def test_a_full_disk(web, sites):
    web.audit(sites[:1])  # compiles the kernels, whose cache is larger than the limit
    crawl = start(
        web, sites, "--rate", "60", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2)
    )
    said = finish(crawl, 1)
    assert "could not be written" in said
    assert len(saved(web)) < SITES
    assert_all_right(web, sites)


@pytest.mark.slow
@pytest.mark.parametrize("answer", [None, SERVFAIL])
def test_sites_in_a_passing_outage_are_tried_again_in_the_same_crawl(web, sites, answer):
    def zone(name):
        if len(web.lookups) == 10:
            threading.Timer(5, over.set).start()
        return web.default_zone(name) if len(web.lookups) < 10 or over.is_set() else answer

    over, web.zone = threading.Event(), zone
    sites += [web.add(f"more-{n}.test", page(CASINO)) for n in range(400)]
    assert f"scored {len(sites)}" in finish(start(web, sites, "--concurrency", "40", "--workers", "1"))


@pytest.mark.slow
def test_sites_in_a_lasting_outage_are_tried_again_by_the_next_command(web, sites):
    web.zone = lambda name: web.default_zone(name) if len(web.lookups) < 20 else None
    assert Counter(row["state"] for row in web.audit(sites).values()).keys() == {"scored", "unreachable"}
    web.zone = web.default_zone
    assert_all_right(web, sites)


@pytest.mark.slow
def test_a_run_in_use_refuses_a_writer_and_serves_readers(web, sites, tmp_path):
    crawl, run = start(web, sites, "--rate", "3"), web.folder / "run"
    wait_until(lambda: saved(web))
    assert "in use" in bayescrawl("audit", sites[0], "--run", run, *web.options, status=2).stderr
    assert "in use" in bayescrawl("rescore", run, "--model", "builtin", status=2).stderr
    assert saved(web)[0] in bayescrawl("export", run).stdout
    assert "gambling" in bayescrawl("why", run, saved(web)[0]).stdout
    bayescrawl("report", run, "-o", tmp_path / "report.html")
    crawl.terminate()
    finish(crawl, 130)
    assert_all_right(web, sites)


@pytest.mark.slow
def test_a_block_page_unblocks_nothing_while_its_crawl_goes_on(web, sites):
    web.audit(sites[:6])
    for site in sites[:6]:
        web.add(site, page())
        web.names[site] = "127.64.0.9"
    crawl, run = start(web, [web.add("slow.test", silence)], "--refresh", "0s", "--timeout", "100"), web.folder / "run"
    wait_until(lambda: all(row["label"] != "gambling" for row in exported(run).values()))
    listed = bayescrawl("blocklist", run, "--label", "gambling").stdout
    crawl.kill()
    finish(crawl, -signal.SIGKILL)
    assert all(site in listed for site in sites[:6])


def test_a_damaged_copy_of_the_model_is_a_clear_error(web, tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/format-1/audit", tmp_path / "run")
    (model,) = run.glob("*.bcm")
    model.write_bytes(model.read_bytes()[:-1])
    assert "damaged" in bayescrawl("audit", web.add("new.test"), "--run", run, *web.options, status=2).stderr


@pytest.mark.slow
def test_a_run_of_a_newer_format_is_refused_by_name(web):
    web.audit(["dead.test"])
    with sqlite3.connect(web.folder / "run" / "run.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    for command in (["export", web.folder / "run"], ["audit", "dead.test", "--run", web.folder / "run", *web.options]):
        assert "format 99" in bayescrawl(*command, status=2).stderr
