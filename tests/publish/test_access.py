"""Owners, modes, read-only runs and damaged ones."""

import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from classifier.errors import UserError
from crawler.publish.report import write_report
from tests.publish.runs import casinos, entries
from tests.support import BAYESCRAWL, bayescrawl, lacking, program

SERVICE, RESOLVER = 61001, 61002


@pytest.fixture
def root():
    if os.geteuid():
        lacking("root")


def access(path):
    found = path.stat()
    return found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)


@pytest.mark.parametrize("format", ["unbound", "squidguard"])
def test_a_list_keeps_its_owner_group_and_mode(run, tmp_path, root, format):
    run.crawl(casinos(1)).listed(format=format)
    path = tmp_path / f"list.{format}"
    files = list(path.iterdir()) if path.is_dir() else [path]
    for file in files:
        os.chown(file, SERVICE, RESOLVER)
        file.chmod(0o640)
    bayescrawl("blocklist", run.crawl(casinos(2)), "--label", "gambling", "--format", format, "-o", path)
    assert "casino1.test" in "".join(entries(path))
    assert {access(file) for file in files} == {(SERVICE, RESOLVER, 0o640)}


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_what_root_leaves_in_a_run_is_its_owners_and_as_private_as_it_is(run, tmp_path, root, mode):
    run.crawl(casinos(2)).write("block.txt", "typed.test\n")
    for path in (run.folder, *set(run.folder.iterdir()) - {run.folder / "block.txt"}):
        os.chown(path, SERVICE, SERVICE)
    (run.folder / "run.sqlite").chmod(mode)
    before = set(run.folder.iterdir())
    run.listed()
    bayescrawl("allow", run, "typed.test", umask=0o022)
    bayescrawl("report", run, umask=0o022)
    made = {path.name: access(path)[::2] for path in {*run.folder.iterdir()} - before | {run.folder / "block.txt"}}
    assert made == dict.fromkeys(["allow.txt", "block.txt", "published.sqlite", "report.html"], (SERVICE, mode))
    assert access(tmp_path / "list.domains")[2] & stat.S_IROTH


def test_root_gives_away_nothing_that_a_link_in_the_run_leads_to(run, tmp_path, root):
    os.chown(run.folder / "run.sqlite", SERVICE, SERVICE)
    (tmp_path / "shared.txt").write_text("a.test\n")
    (run.folder / "allow.txt").symlink_to(tmp_path / "shared.txt")
    bayescrawl("allow", run, "b.test")
    assert ("b.test" in (tmp_path / "shared.txt").read_text(), access(tmp_path / "shared.txt")[0]) == (True, 0)


def test_a_report_of_a_private_run_is_private_wherever_it_goes(run, tmp_path):
    old = write_report(run.crawl(casinos(1)), tmp_path / "old.html")
    old.chmod(0o644)
    (run.folder / "run.sqlite").chmod(0o600)
    assert [access(write_report(run, path))[2] for path in (None, old, tmp_path / "new.html")] == [0o600] * 3


@pytest.mark.parametrize("name", ["run/allow.txt", "run/published.sqlite", "list.domains"])
def test_a_report_replaces_no_part_of_the_run_and_no_list(run, tmp_path, name):
    run.crawl(casinos(1)).listed()
    with pytest.raises(UserError, match="a part of the run"):
        write_report(run, tmp_path / name)


@pytest.mark.slow
def test_a_read_only_run_can_be_explained_reviewed_reported_and_published(run, tmp_path):
    def as_reader(*arguments, status=0):
        drop = [program("setpriv"), "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
        done = subprocess.run([*drop, *BAYESCRAWL, *arguments], capture_output=True, text=True, input="s\n")
        assert (done.returncode, "delete" in done.stderr) == (status, False), done.stderr
        return done.stdout + done.stderr

    run.crawl(casinos(2)).listed()
    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    for path in (*before, run.folder):
        path.chmod(0o555)
    assert "has been on the gambling blocklist" in as_reader("why", run, "casino0.test")
    assert "casino1.test: newly listed" in as_reader("review", run)
    assert "casino1.test\n" in as_reader("blocklist", run, "--label", "gambling")
    assert "will not know of" in as_reader("blocklist", run, "--label", "gambling", "-o", tmp_path / "other")
    assert entries(tmp_path / "other") == list(casinos(2))
    as_reader("report", run, "-o", tmp_path / "report.html")
    assert "name a file elsewhere" in as_reader("report", run, status=2)
    assert "is read-only" in as_reader("allow", run, "casino0.test", status=2)
    assert {path: path.read_bytes() for path in run.folder.iterdir()} == before


def _sql(statement):
    def damage(file):
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(statement)

    return damage


def _blank_page_of(name):
    def damage(file):
        with closing(sqlite3.connect(file)) as db:
            sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
            page, size = db.execute(sql, [name]).fetchone()
        with file.open("r+b") as stream:
            stream.seek((page - 1) * size + 3)
            stream.write(b"\0\0")  # the page's count of cells

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: os.truncate(file, file.stat().st_size // 2),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"x" * 100 + file.read_bytes()[100:]),
        *map(_blank_page_of, ["history", "visits", "verdicts", "sqlite_autoindex_targets_1"]),
        _sql("DELETE FROM verdicts WHERE text = 1"),
        _sql("DELETE FROM visits WHERE id = 1"),
        _sql("DELETE FROM targets WHERE id = 1"),
        _sql("UPDATE verdicts SET scores = x'00' WHERE text = 1"),
    ],
)
def test_a_damaged_run_never_publishes(run, tmp_path, damage):
    run.crawl(casinos(5)).listed()
    before = (tmp_path / "list.domains").read_bytes()
    damage(run.folder / "run.sqlite")
    with pytest.raises(UserError, match=r"damaged|cannot be read|not a bayescrawl run"):
        run.listed(force=True)
    assert (tmp_path / "list.domains").read_bytes() == before


def test_a_damaged_history_is_named_and_can_be_deleted(run):
    run.crawl(casinos(2)).listed()
    os.truncate(run.folder / "published.sqlite", 5000)
    with pytest.raises(UserError, match="delete it"):
        run.listed()
    (run.folder / "published.sqlite").unlink()
    assert run.listed() == list(casinos(2))
