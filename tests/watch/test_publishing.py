"""Republishing and reloading, on scripted runs."""

import time

import psutil
import pytest

from crawler.publish import reloading, republishing
from crawler.publish.blocklist import publish
from crawler.publish.reloading import Reload, Reloader
from crawler.publish.republishing import ListOptions, Republisher
from tests.publish.runs import casinos, entries
from tests.watch.support import until


class Keeper:
    """The part of a watch that keeps the list."""

    def __init__(self, run, command=None, timeout=60, gap=0, **options):
        self.list, self.reloads, self.said = run.folder.parent / "list", run.folder.parent / "reloads", []
        self.reloads.touch()
        reload = Reload(f"echo >> {self.reloads}; {command or 'true'}", timeout, gap)
        self.reloader = Reloader(reload, run.folder, self.said.append, lambda message: None)
        listing = ListOptions(["gambling"], self.list, **options)
        self.publisher = Republisher(run.folder, listing, self.reloader, self.said.append, lambda publication: None)
        self.publisher.start()
        self.is_owed = (run.folder / "reload-due").exists

    def tend_until(self, condition):
        until(lambda: self.publisher.tend() or self.reloader.tend() or condition(), 30)

    def tend_for(self, seconds):
        end = time.monotonic() + seconds
        self.tend_until(lambda: time.monotonic() > end)

    def lists(self, count):
        self.tend_until(lambda: self.list.exists() and len(entries(self.list)) == count and not self.is_owed())

    @property
    def reloaded(self):
        return len(self.reloads.read_text())


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(republishing, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(republishing, "RETRY_SECONDS", 0.01)


@pytest.mark.slow
def test_every_file_that_has_a_say_is_watched(run, tmp_path):
    run.crawl(casinos(2))
    category = tmp_path / "ut1/gambling/domains"
    category.parent.mkdir(parents=True)
    category.write_text("ut1.test\n")
    keeper = Keeper(run, include=[tmp_path / "ut1"])
    keeper.lists(3)
    (run.folder / "block.txt").write_text("by-hand.test\n")
    keeper.lists(4)
    category.write_text("ut1.test\nmore.test\n")
    keeper.lists(5)
    (run.folder / "allow.txt").write_text("ut1.test\n")
    keeper.lists(4)
    assert keeper.reloaded == 4

    before = keeper.list.stat().st_mtime_ns
    (run.folder / "allow.txt").write_text("ut1.test\n# a note\n")
    keeper.publisher.note_visits(1)
    keeper.tend_for(0.3)
    assert (keeper.list.stat().st_mtime_ns, keeper.reloaded, keeper.said) == (before, 4, [])
    keeper.list.unlink()
    keeper.lists(4)


def test_any_visit_is_taken_in_before_long(run, monkeypatch):
    monkeypatch.setattr(republishing, "CHECK_SECONDS", 0)
    (run.folder / "block.txt").write_text("by-hand.test\n")
    keeper = Keeper(run.crawl({"news.test": "news"}), format="hosts")
    run.crawl({"sub.by-hand.test": "news"})
    keeper.publisher.note_visits(0)
    keeper.tend_until(lambda: "sub.by-hand.test" in keeper.list.read_text())


def test_a_missing_include_is_reported_once_and_costs_nothing(run, tmp_path):
    (other := tmp_path / "other.txt").write_text("other.test\n")
    keeper = Keeper(run.crawl(casinos(2)), include=[other])
    other.unlink()
    keeper.tend_until(lambda: keeper.said)
    keeper.tend_for(0.3)
    assert len(keeper.said) == 1
    assert len(entries(keeper.list)) == 3
    other.write_text("other.test\nmore.test\n")
    keeper.lists(4)


def test_a_refusal_is_reported_once_and_stands_until_a_person_forces_it(run, monkeypatch):
    monkeypatch.setattr(republishing, "GROWTH_HELD_SECONDS", 0)
    (run.folder.parent / "list").write_text("".join(f"old-{n}.test\n" for n in range(40)))
    keeper = Keeper(run.crawl(casinos(2)))
    keeper.publisher.note_visits(1)
    keeper.tend_for(0.3)
    assert (len(entries(keeper.list)), keeper.reloaded, len(keeper.said)) == (40, 0, 1)
    assert "--force" in keeper.said[0]
    publish(run.folder, "gambling", output=keeper.list, force=True)
    keeper.tend_until(lambda: keeper.reloaded == 1)


def test_a_leap_is_held_back_only_for_a_while(run, tmp_path, monkeypatch):
    (other := tmp_path / "other.txt").write_text("other.test\n")
    keeper = Keeper(run.crawl(casinos(10)), include=[other])
    other.write_text("".join(f"other-{n}.test\n" for n in range(100)))
    keeper.tend_until(lambda: keeper.said)
    assert len(entries(keeper.list)) == 11
    monkeypatch.setattr(republishing, "GROWTH_HELD_SECONDS", 0)
    keeper.lists(110)


def test_a_failed_reload_is_reported_once_and_retried_also_after_a_restart(run, tmp_path):
    command = f"test -e {tmp_path}/mended || {{ echo no socket; exit 3; }}"
    keeper = Keeper(run.crawl(casinos(1)), command)
    keeper.tend_until(lambda: keeper.reloaded >= 3)
    keeper.reloader.close()
    assert len(keeper.said) == 1
    assert "status 3 (no socket)" in keeper.said[0]
    (tmp_path / "mended").touch()
    before, keeper = keeper.reloaded, Keeper(run, command)
    keeper.lists(1)
    assert keeper.reloaded == before + 1


def test_a_reload_that_hangs_is_ended_with_its_children_and_holds_up_no_list(run, tmp_path):
    keeper = Keeper(run.crawl(casinos(1)), f"sleep 500 & echo $! > {tmp_path}/pid; wait", timeout=500)
    keeper.tend_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    child = psutil.Process(int((tmp_path / "pid").read_text()))
    (run.folder / "block.txt").write_text("by-hand.test\n")
    keeper.tend_until(lambda: len(entries(keeper.list)) == 2)
    keeper.reloader._reload = Reload("true", 0.1)
    keeper.tend_until(lambda: keeper.said)
    assert "was stopped" in keeper.said[0]
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
    assert keeper.is_owed()


def test_reloads_come_at_once_and_then_further_apart(tmp_path, monkeypatch):
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(reloading, "time", clock := Clock())
    times = []
    reloader = Reloader(Reload("true", 60), tmp_path, pytest.fail, lambda message: times.append(clock.now))
    for clock.now in [*range(200), *range(200, 900, 50), 1000, 1001, 1005]:
        reloader.after_publishing(clock.now < 190 or clock.now in (1000, 1001))
        reloader.tend()
        while reloader._running:
            reloader.tend()
    assert times == [0, 5, 15, 35, 75, 135, 195, 1000, 1005]
