import gzip
import json
import os
import shutil
from contextlib import closing

import pytest

from classifier.errors import UserError
from crawler.sources.logs import pihole, tail
from crawler.sources.logs.follow import LogFollower
from tests.sources.logs import LOGS, PiHole
from tests.sources.packing import saved


def ask(path, *names):
    with path.open("a") as log:
        log.writelines(f"Jan  2 10:00:00 dnsmasq[7]: query[A] {name}.test from 10.0.0.2\n" for name in names)


class Watcher:
    """A follower that can be killed and started again from what it last stored."""

    def __init__(self, path, **options):
        self.path, self.options, self.warnings = path, options, []
        self.follower = LogFollower([path], warn=self.warnings.append, **options)

    def news(self):
        names = []
        while True:
            names += [entry.target.removesuffix(".test") for entry in self.follower.poll() for _ in range(entry.hits)]
            if not self.follower.behind:
                return sorted(names)

    def restart(self):
        positions = json.loads(json.dumps(self.follower.positions))
        self.follower.close()
        self.follower = LogFollower([self.path], positions, warn=self.warnings.append, **self.options)


@pytest.fixture
def watch():
    started = []
    yield lambda path, **options: started.append(Watcher(path, **options)) or started[-1]
    for watcher in started:
        watcher.follower.close()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "query.log"


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("restarts", [False, True])
def test_every_layout_is_followed_in_pieces(log, watch, kind, restarts):
    watcher, data, names = watch(log, allow_internal=True), LOGS[kind].encode(), []
    for at in range(0, len(data), 37):
        with log.open("ab") as stream:
            stream.write(data[at : at + 37])
        names += watcher.news()
        if restarts:
            watcher.restart()
    assert names == ["b.example", "a.example", "a.example"]


def renamed(log):
    log.rename(f"{log}.1")


def dated(log):
    log.rename(log.with_name("query.2027-01-02.log"))


def copied(log):
    shutil.copy(log, f"{log}-20270102")
    log.write_text("")


def compressed(log):
    log.with_name("query.log.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


@pytest.mark.parametrize("rotate", [renamed, dated, copied, compressed])
@pytest.mark.parametrize("while_down", [False, True])
def test_no_query_is_lost_or_repeated_in_a_rotation(log, watch, rotate, while_down):
    ask(log.with_name("other.log.1"), "other")
    ask(log.with_name("query.log.9"), "ancient")
    os.utime(log.with_name("query.log.9"), (1, 1))
    ask(log, "a", "a")
    watcher = watch(log)
    assert watcher.news() == ["a", "a"]
    ask(log, "b")
    rotate(log)
    ask(log, "c", "d", "e", "f")  # longer than it was, so its size does not give it away
    if while_down:
        watcher.restart()
    assert watcher.news() == list("bcdef")
    watcher.restart()
    ask(log, "g")
    assert (watcher.news(), watcher.news(), watcher.warnings) == (["g"], [], [])


def test_two_rotations_while_down(log, watch):
    ask(log, "a")
    os.utime(log, (1000, 1000))
    watcher = watch(log)
    watcher.news()
    for name, generation in (("b", 2), ("c", 1)):
        ask(log, name)
        log.rename(f"{log}.{generation}")
    watcher.restart()
    assert watcher.news() == ["b", "c"]


def test_a_writer_may_stay_with_the_old_file_and_old_files_are_let_go(log, watch, monkeypatch):
    ask(log, "a")
    watcher = watch(log)
    watcher.news()
    renamed(log)
    ask(log, "b")
    assert watcher.news() == ["b"]
    ask(log.with_name("query.log.1"), "late")
    assert watcher.news() == ["late"]
    monkeypatch.setattr(tail, "LINGER", -1)
    watcher.news()
    assert len(watcher.follower.positions["logs"][str(log)]) == 1


def test_a_log_that_is_missing_empty_and_made_again(log, watch):
    watcher = watch(log, from_start=False)
    assert watcher.news() == watcher.news() == []
    assert watcher.warnings == [f"{log} is not there: waiting for it."]
    for name in "ab":
        log.touch()
        assert watcher.news() == []
        ask(log, name)
        assert watcher.news() == [name]
        log.unlink()
        assert watcher.news() == []


def test_truncation_under_a_writer_that_does_not_append(log, watch):
    ask(log, "a")
    watcher = watch(log)
    watcher.news()
    log.write_bytes(bytes(tail.STEP * 3))
    ask(log, "b")
    assert watcher.news() == ["b"]


def test_history_can_be_skipped_but_not_its_header(log, watch):
    log.write_text(LOGS["nextdns"] + "2027-01-02T10:00:00Z,ne")
    watcher = watch(log, from_start=False)
    assert watcher.news() == []
    with log.open("a") as stream:
        stream.write("w.test,A,false,UDP,,,,US,root.test,,,,,,\n")
    assert watcher.news() == ["new"]


def test_a_folder_with_a_file_for_each_day(tmp_path, watch):
    watcher = watch(tmp_path)
    for day in range(1, 4):
        ask(tmp_path / f"2027-01-0{day}.log", "a")
        assert watcher.news() == ["a"]
        ask(tmp_path / f"2027-01-0{day}.log", "b")
        watcher.restart()
        assert watcher.news() == ["b"]


def test_one_poll_does_bounded_work_and_an_idle_one_reads_nothing(log, watch, monkeypatch):
    ask(log, *["a"] * 20_000)
    watcher = watch(log)
    (entry,) = watcher.follower.poll()
    assert watcher.follower.behind and entry.logged and entry.hits < 5000
    assert len(watcher.news()) == 20_000 - entry.hits
    monkeypatch.delattr(os, "pread")
    monkeypatch.delattr(tail, "_lines")
    assert watcher.news() == []


def test_a_file_with_no_queries_is_reported_once(log, watch):
    log.write_text("Jan  2 10:00:00 dnsmasq[7]: started\n" * 20_000)
    watcher = watch(log)
    assert watcher.news() == []
    assert len(watcher.warnings) == 1 and "is query logging on" in watcher.warnings[0]


def test_a_search_domain_is_remembered(log, watch):
    ask(log, "wpad.school")
    watcher = watch(log)
    watcher.news()
    watcher.restart()
    ask(log, "toms-ipad.school", "a")
    assert watcher.news() == ["a"]


def test_what_cannot_grow_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in ((tmp_path / "pipe", "is a pipe"), (saved(tmp_path, gzip.compress(b"a")), "is compressed")):
        with pytest.raises(UserError, match=message):
            LogFollower([path])


@pytest.mark.parametrize("version", [5, 6])
def test_pi_holes_database(tmp_path, watch, monkeypatch, version):
    monkeypatch.setattr(pihole, "STEP", 2)
    path = tmp_path / "pihole-FTL.db"
    watcher = watch(path)
    assert watcher.news() == []
    with closing(PiHole(path, version)) as server:
        server.ask("a.test", "a.test", "b.test")
        assert (watcher.news(), watcher.news()) == (["a", "a", "b"], [])
        late = watch(path, from_start=False)
        assert late.news() == []
        server.db.execute("BEGIN EXCLUSIVE")
        server.ask("c.test")
        assert watcher.news() == []
        server.db.execute("COMMIT")
        watcher.restart()
        assert watcher.news() == late.news() == ["c"]
    path.unlink()
    with closing(PiHole(path, version)) as server:
        server.ask(*["d.test"] * 5, at=1798890000)
        assert watcher.news() == ["d"] * 5
    assert len(watcher.warnings) == 1
