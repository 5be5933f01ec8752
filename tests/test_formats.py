"""What each release stored still opens, whole. The fixtures are never made again.

`audit` and `corpus` are the demo's runs. `nights` is two crawls with overrides and publications, under the built-in
model of its day, whose file is left out.
"""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import crawler
from crawler.store.connections import claimed
from crawler.store.layout import FORMAT
from tests.support import BAYESCRAWL, ROOT, bayescrawl, exported, without_root_powers
from tests.web import CASINO, page

FIXTURES = ROOT / "tests" / "fixtures"
PUBLISH = ["--label", "gambling", "--label", "adult", "--format", "unbound"]


@pytest.fixture(params=sorted(FIXTURES.glob("format-*/audit")), ids=lambda folder: folder.parent.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param.parent, tmp_path / "stored")


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURES / "format-1", tmp_path / "stored")


def assert_rows_kept(stored, name, rows=None):
    rows = rows or exported(stored / name)
    for before in map(json.loads, (stored / f"{name}.jsonl").read_text().splitlines()):
        assert rows[before["site"]].items() >= before.items()


def assert_list_kept(stored, printed):
    assert [line for line in printed.splitlines() if line[0] != "#"] == (
        stored / "nights.list"
    ).read_text().splitlines()


def ask(run, sql):
    with closing(sqlite3.connect(run / "run.sqlite")) as db:
        return db.execute(sql).fetchall()


def test_an_audit_keeps_its_rows_and_publications_and_goes_on(stored, web):
    assert_rows_kept(stored, "audit")
    assert "bingo-barn.test has been on the gambling" in bayescrawl("why", stored / "audit", "bingo-barn.test").stdout
    assert web.audit([web.add("new.test")], stored / "audit")["new.test"]["label"] == "gardening"
    assert_rows_kept(stored, "audit")


def test_a_harvest_keeps_its_corpus_and_can_be_trained_on_and_rescored(stored, tmp_path):
    assert_rows_kept(stored, "corpus")
    bayescrawl("train", stored / "corpus", "--method", "joachims", "-o", tmp_path / "new.bcm")
    assert crawler.rescore(stored / "corpus", tmp_path / "new.bcm") == 44
    assert all(row["label"] == row["given_label"] for row in exported(stored / "corpus").values() if row["usable"])


def test_nights_with_overrides_and_publications_give_the_same_rows_and_list(stored):
    assert_rows_kept(stored, "nights")
    done = bayescrawl("blocklist", stored / "nights", *PUBLISH)
    assert_list_kept(stored, done.stdout)
    assert "0 added, 0 removed" in done.stderr


@pytest.mark.slow
def test_a_run_moves_to_the_present_built_in_model_at_its_next_crawl(old, web):
    rows = web.audit([web.add("new.test", page(CASINO))], old / "nights")
    assert "an earlier built-in model" in web.said
    assert rows["casino0.test"]["label"] == rows["new.test"]["label"] == "gambling"
    assert rows["casino0.test"]["model"] == rows["new.test"]["model"] != "builtin-a76390f4559f"
    web.audit(["new.test"], old / "nights")
    assert "model" not in web.said


def test_a_migrated_run_has_the_tables_of_a_new_one_and_one_copy_of_each_text(old, web):
    ((before,),) = ask(old / "nights", "SELECT count(DISTINCT documents) FROM texts")
    crawler.Run(old / "nights").close()
    web.audit(["dead.test"])
    columns = """SELECT m.name, c.name, c.type, c."notnull", c.dflt_value FROM sqlite_master m
        LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2"""
    assert ask(old / "nights", columns) == ask(web.folder / "run", columns)
    assert ask(old / "nights", "SELECT count(*) FROM texts") == [(before,)]


KILLED = """
import os, sqlite3, sys
from crawler.store.migrations import migrate
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the disk
db.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), 9))
migrate(db)
"""


@pytest.mark.parametrize("statement", ["RENAME TO old_texts", "DROP TABLE old_texts", "COMMIT"])
def test_a_migration_survives_a_kill(old, statement):
    killed = subprocess.run([sys.executable, "-c", KILLED, old / "nights" / "run.sqlite", statement], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert ask(old / "nights", "PRAGMA user_version") == [(1,)]
    assert_rows_kept(old, "nights")
    assert ask(old / "nights", "PRAGMA user_version") == [(FORMAT,)]


def test_an_old_run_is_read_and_left_alone_while_an_old_release_crawls_it(old):
    with claimed(old / "nights"):
        assert_rows_kept(old, "nights")
    assert ask(old / "nights", "PRAGMA user_version") == [(1,)]


def test_an_old_run_in_a_read_only_folder_is_read_and_left_alone(old):
    run = old / "nights"
    subprocess.run(["chmod", "-R", "a-w", run], check=True)
    before = {file.name: file.read_bytes() for file in run.iterdir()}

    def printed(*arguments):
        command = [*without_root_powers(), *BAYESCRAWL, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert_rows_kept(old, "nights", {row["site"]: row for row in map(json.loads, printed("export", run).splitlines())})
    assert_list_kept(old, printed("blocklist", run, *PUBLISH, "--dry-run"))
    assert "casino0.test has been on" in printed("why", run, "casino0.test")
    assert {file.name: file.read_bytes() for file in run.iterdir()} == before
