import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.synthetic_run import synthetic_run
from classifier.errors import UserError
from classifier.model.card import Card
from crawler.cli.options import FORMATS as CHOICES
from crawler.publish.blocklist import Refused, publish
from crawler.publish.draft import Draft
from crawler.publish.formats import FORMATS, SERIAL
from crawler.standing.names import lineage
from tests.publish.runs import Scripted, casinos, entries
from tests.support import BAYESCRAWL, bayescrawl, shared

FAMILY = dict.fromkeys(["casino.test", "poker.casino.test", "https://host.test/Bets/", "192.0.2.1"], "gambling")


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("domains", ["casino.test", "poker.casino.test"]),
        ("hosts", [f"0.0.0.0 {www}{sub}casino.test" for sub in ("", "poker.") for www in ("", "www.")]),
        ("adblock", ["||casino.test^"]),
        ("dnsmasq", ["address=/canary.bayescrawl.test/0.0.0.0", "local=/casino.test/"]),
        ("squid", [".casino.test"]),
        ("squidguard", ["192.0.2.1", "casino.test", "host.test/bets/"]),
    ],
)
def test_formats(run, format, expected):
    assert run.crawl(FAMILY).listed(format=format) == expected
    left_out = "Left out 1 site for being one page of a host, which only squidguard can list."
    assert (left_out in run.last.warnings) == (format != "squidguard")


def test_the_command_offers_every_format():
    assert tuple(FORMATS) == CHOICES


@pytest.mark.parametrize("format", FORMATS)
def test_a_list_edited_by_hand_is_compared_as_it_stands(run, tmp_path, format):
    run.crawl({"a.test": "gambling", "www.b.test": "gambling"}).listed(format=format)
    path = tmp_path / f"list.{format}"
    with (path / "domains" if path.is_dir() else path).open("a") as file:
        file.write(FORMATS[format].entry("by-hand.test") + "\n")
    run.listed(format=format)
    assert [(change.name, change.listed) for change in run.last.changes] == [("by-hand.test", False)]


def test_a_name_asked_for_with_www_is_written_both_ways_for_readers_of_whole_names(run):
    assert run.crawl({"www.casino.test": "gambling"}).listed() == ["casino.test", "www.casino.test"]
    assert run.last.count == 1


def test_the_command_prints_its_header_changes_and_doubts(run):
    run.crawl({"a.test": "gambling", "b.test": "gambling", "c.test": "gambling"})
    bayescrawl("blocklist", run, "--label", "gambling")
    run.twice({"a.test": "news", "b.test": "filtered", "d.test": "gambling", "e.test": "unsure"})
    done = bayescrawl("blocklist", run, "--label", "Gambling")
    assert re.fullmatch(
        r"# Title: .*\n# Time: \d{4}-.*Z\n# Model: test-1\n# Threshold: 0.7 for gambling\n# Count: 3\n"
        r"b.test\nc.test\nd.test\n",
        done.stdout,
    )
    assert "+ d.test: it scored 98% for gambling" in done.stderr
    assert "- a.test: it scored 98% for news and 1% for gambling" in done.stderr
    assert "Your own filter answered for 1 site" in done.stderr
    assert "2 of 5 sites went unjudged" in done.stderr


def test_a_misspelt_label_is_refused_with_the_nearest(run, tmp_path):
    run.crawl(casinos(2)).listed()
    done = bayescrawl("blocklist", run, "--label", "gambeling", "-o", tmp_path / "list.domains", "--force", status=2)
    assert "the nearest is 'gambling'" in done.stderr
    assert entries(tmp_path / "list.domains") == list(casinos(2))


@pytest.mark.parametrize(
    ("before", "after", "refused"),
    [
        (0, 500, False),
        (3, 0, False),
        (3, 200, False),
        (40, 25, False),
        (10, 40, False),
        (10, 0, True),
        (40, 15, True),
        (40, 100, True),
    ],
)
def test_a_sharp_change_to_a_sizeable_list_needs_force(run, tmp_path, before, after, refused):
    path = tmp_path / "list.domains"
    path.write_text(old := "".join(f"0.0.0.0 {name}\n0.0.0.0 www.{name}\n" for name in casinos(before)))
    run.crawl(casinos(after) | {"paper.test": "news"})
    if refused:
        with pytest.raises(Refused, match="--force"):
            run.listed()
        assert path.read_text() == old
    assert len(run.listed(force=refused)) == after


def test_a_list_is_not_swapped_for_that_of_another_label(run):
    run.crawl(casinos(20) | {f"paper{n}.test": "news" for n in range(20)}).listed()
    with pytest.raises(Refused):
        run.listed("news")


def test_a_run_with_no_verdicts_does_not_wipe_even_a_small_list(run, tmp_path):
    path = tmp_path / "list.domains"
    run.crawl(casinos(3, "challenge"))
    assert run.listed() == []
    path.write_text("casino0.test\n")
    assert "no site could be judged" in bayescrawl("blocklist", run, "--label", "gambling", "-o", path, status=2).stderr
    assert path.read_text() == "casino0.test\n"
    run.write("allow.txt", "casino0.test")
    assert run.listed() == []


def test_a_dry_run_changes_nothing(run, tmp_path):
    run.crawl(casinos(1))
    before = sorted(tmp_path.rglob("*"))
    done = bayescrawl("blocklist", run, "--label", "gambling", "-o", tmp_path / "list", "--dry-run")
    assert "+ casino0.test" in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["run.sqlite", "allow.txt", "published.sqlite"])
def test_a_list_cannot_replace_what_it_is_made_from(run, name):
    with pytest.raises(UserError, match="a part of the run"):
        publish(run.crawl(casinos(1)), "gambling", output=run.folder / name, force=True)


def test_runs_and_included_lists_join_and_each_runs_overrides_apply(run, tmp_path):
    other = Scripted(tmp_path / "other", Card("two", ("gambling", "other"), (0.5, 0.5)))
    other.crawl({"b.test": (0.9, 0.1), "a.test": (0.0, 1.0)}).write("allow.txt", "c.test\nf.test\n")
    run.crawl({"a.test": "gambling", "c.test": "gambling", "d.test": "adult", "e.test": "news"})
    for label, names in {"gambling": "E.test\nf.test\ngithub.io\ncom\n8.0.0.0.10.rpz-ip\n", "shop": "g.test\n"}.items():
        (tmp_path / "ut1" / label).mkdir(parents=True)
        (tmp_path / "ut1" / label / "domains").write_text(names)
    done = publish([run, other], ["gambling", "adult"], output=tmp_path / "list", include=[tmp_path / "ut1"])
    assert entries(tmp_path / "list") == ["a.test", "b.test", "d.test", "e.test"]
    assert any("github.io was left out" in warning for warning in done.warnings)
    assert any("line 4" in warning for warning in done.warnings)
    assert "allowed by" in bayescrawl("why", run, "c.test").stdout


def test_the_ut1_list_can_be_included(run):
    source = shared("data/lists/ut1-gambling-domains")
    listed = set(run.listed(format="squid", include=[source]))
    assert len(listed) > 0.9 * len(source.read_text().split())
    assert not any(f".{parent}" in listed for name in listed for parent in lineage(name[1:])[1:])


def test_the_rpz_serial_always_grows(run, tmp_path):
    path = tmp_path / "list.rpz"
    path.write_text("@ IN SOA ns. admin. (\n 4000000000 1 1 1 1 )\n")
    run.crawl(casinos(1))
    serials = [run.listed(format="rpz") and int(SERIAL.search(path.read_text())[1]) for _ in range(2)]
    assert serials == [4000000001, 4000000002]


NAMES = st.lists(st.sampled_from(["a", "b", "a-b", "ab"]), min_size=1, max_size=4).map(lambda x: ".".join([*x, "test"]))


@given(st.dictionaries(NAMES, st.booleans()))
def test_pruning_keeps_the_meaning_and_drops_all_that_is_redundant(wanted):
    def blocks(rules, name):
        return next((rules[each] for each in lineage(name) if each in rules), False)

    with Draft(FORMATS["adblock"]) as draft:
        draft.add((name, "", "") for name, listed in wanted.items() if listed)
        draft.allow((name, "") for name, listed in wanted.items() if not listed)
        draft.settle()
        written = {line.strip("@|^"): not line.startswith("@") for line in draft.lines()}
    assert all(blocks(written, name) == listed for name, listed in wanted.items())
    assert all(blocks(written, name.partition(".")[2]) != listed for name, listed in written.items())


def test_publications_at_once_and_during_a_crawl_all_count(run, tmp_path):
    run.crawl(casinos(300))
    with closing(sqlite3.connect(run.folder / "run.sqlite")) as crawl:
        crawl.execute("UPDATE targets SET visit = NULL")
        command = [*BAYESCRAWL, "blocklist", run, "--label", "gambling", "-o", tmp_path / "list"]
        started = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(3)]
        endings = sorted(process.communicate()[1].rsplit(": ", 1)[1] for process in started)
        assert "has been on" in bayescrawl("why", run, "casino1.test").stdout
        bayescrawl("report", run)
    assert endings == ["0 added, 0 removed.\n"] * 2 + ["300 added, 0 removed.\n"]
    assert len(entries(tmp_path / "list")) == 300


def test_a_newer_history_is_refused_by_name(run):
    run.crawl(casinos(1)).listed()
    with closing(sqlite3.connect(run.folder / "published.sqlite")) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(UserError, match=r"published\.sqlite has format 3"):
        run.listed()


@pytest.mark.slow
def test_memory_stays_flat_and_nothing_heavy_is_imported(tmp_path):
    script = """import sys, tracemalloc
from crawler.publish import blocklist, report, review, why
tracemalloc.start()
count = blocklist.publish(sys.argv[1], "gambling", "rpz", sys.argv[1] + ".rpz").count
assert not {"numpy", "numba", "aiohttp"} & set(sys.modules)
print(count, tracemalloc.get_traced_memory()[1])"""
    peaks = []
    for rows in (5_000, 25_000):
        folder = synthetic_run(tmp_path / str(rows), rows, gambling=1)
        count, peak = map(int, subprocess.check_output([sys.executable, "-c", script, folder]).split())
        assert count == rows
        peaks.append(peak)
    assert peaks[1] < peaks[0] + 500_000


def test_quiet_prints_only_changes_and_problems(run, tmp_path):
    def printed():
        done = bayescrawl("blocklist", run, "--label", "gambling", "-o", tmp_path / "list", "--quiet")
        return (done.stdout + done.stderr).splitlines()

    run.crawl(FAMILY | {"tumblr.com": "gambling", "down.test": "unreachable"})
    assert [line.split()[0] for line in printed()] == ["+", "+", "Wrote"]
    assert printed() == []
    run.write("allow.txt", "not a site\n")
    assert ["allow.txt, line 1" in line for line in printed()] == [True]
