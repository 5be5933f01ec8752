"""Publishing again and again, and the record that is kept of it."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from crawler.publish.blocklist import Refused, publish
from crawler.publish.formats import FORMATS
from crawler.store.publications import KEPT_PUBLICATIONS, Publications
from tests.publish.runs import casinos
from tests.support import ROOT


def age(run, days):
    with closing(sqlite3.connect(run.folder / "published.sqlite")) as db, db:
        db.execute("UPDATE publications SET time = time - ?", [days * 86_400])


def count(run, table):
    with closing(sqlite3.connect(run.folder / "published.sqlite")) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def last_changes(run):
    with Publications(run.folder) as history:
        return [each.change[:2] for each in history.changes_since(history.lists()[0], float("inf"))]


@pytest.mark.parametrize("format", FORMATS)
def test_an_unchanged_list_can_be_left_alone(run, tmp_path, format):
    def again():
        run.listed(format=format, only_if_changed=True)
        path = tmp_path / f"list.{format}"
        return run.last.changed, run.last.written, (path / "domains" if path.is_dir() else path).stat().st_ino

    run.crawl(casinos(2))
    assert (first := again())[:2] == (True, True)
    assert again() == (False, False, first[2])
    assert count(run, "publications") == 1
    run.crawl(casinos(3))
    assert again()[:2] == (True, True)
    run.listed(format=format)
    assert (run.last.changed, run.last.written) == (False, True)


def test_a_new_exception_is_a_change(run):
    run.crawl(casinos(1)).listed(format="unbound")
    run.write("allow.txt", "help.casino0.test\n")
    run.listed(format="unbound", only_if_changed=True)
    assert (run.last.added, run.last.removed, run.last.changed) == (0, 0, True)


def test_a_lost_history_is_made_good_without_touching_the_file(run):
    run.crawl(casinos(2)).listed()
    (run.folder / "published.sqlite").unlink()
    run.listed(only_if_changed=True)
    assert (run.last.written, count(run, "entries"), last_changes(run)) == (False, 2, [])


def test_growth_can_be_overlooked_and_is_told_from_loss(run):
    run.crawl(casinos(10)).listed()
    with pytest.raises(Refused) as refusal:
        run.crawl(casinos(70)).listed(may_grow_by=10, tally=False)
    assert refusal.value.grew
    assert len(run.listed(may_grow_by=11)) == 70
    with pytest.raises(Refused) as refusal:
        run.listed("adult")
    assert not refusal.value.grew


def test_changes_are_recorded_against_the_file_that_was_replaced(run, tmp_path):
    run.crawl(casinos(3)).listed()
    (tmp_path / "list.domains").write_text("casino0.test\ncasino3.test\ntheirs.test\n")
    run.crawl(casinos(4)).listed()
    assert last_changes(run) == [("theirs.test", False), ("casino1.test", True), ("casino2.test", True)]
    run.listed()
    assert (run.last.added, run.last.removed, last_changes(run)) == (0, 0, [])


def test_the_history_stays_in_proportion_to_the_lists(run, tmp_path):
    run.crawl(casinos(2))
    publish(run, "gambling", output=tmp_path / "trial")
    (tmp_path / "trial").unlink()
    run.write("block.txt", "passing.test\n")
    run.listed()
    run.write("block.txt", "")
    for _ in range(KEPT_PUBLICATIONS + 5):
        run.listed()
    assert (count(run, "lists"), count(run, "entries")) == (2, 5)
    age(run, 91)
    run.listed()
    assert [count(run, table) for table in ("lists", "entries", "publications")] == [1, 2, KEPT_PUBLICATIONS + 1]


def test_a_history_of_format_1_is_read_as_it_is_and_upgraded_when_written(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-1/audit", tmp_path / "run")

    def recorded():
        with Publications(folder) as history:
            (old,) = (each for each in history._published("p.id = l.latest") if each.list == 1)
            return [history.last_change(old, name) for name in history.names(old)]

    before = recorded()
    with closing(sqlite3.connect(folder / "published.sqlite")) as db, db:
        db.execute("UPDATE publications SET time = strftime('%s')")
    publish(folder, "gambling", output=tmp_path / "list")
    assert before
    assert [each.change for each in recorded()] == [each.change for each in before]


@pytest.mark.parametrize("lost", ["adult", "gambling"])
@pytest.mark.parametrize("how", ["cleared", "allowed", "threshold", "label dropped", "rescored"])
def test_a_removal_names_the_label_that_was_lost(run, tmp_path, lost, how):
    labels, options, other = ["adult", "gambling"], {}, ({"adult", "gambling"} - {lost}).pop()
    run.crawl({"a.test": lost, "paper.test": "news"}).listed(labels)
    if how == "cleared":
        run.twice({"a.test": "news"})
    elif how == "allowed":
        run.write("allow.txt", "a.test\n")
    elif how == "threshold":
        options = {"threshold": 0.999, "force": True}
    elif how == "label dropped":
        labels = [other]
    else:
        with closing(sqlite3.connect(run.folder / "run.sqlite")) as db, db:
            db.execute("UPDATE verdicts SET (best, scores) = (SELECT best, scores FROM verdicts WHERE best = 'news')")
    run.listed(labels, **options)
    (change,) = run.last.changes
    reason = change.reason.replace(str(tmp_path), "")
    assert (lost in reason, other in reason) == (True, False)
