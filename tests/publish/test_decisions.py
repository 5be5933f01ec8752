"""`allow` and `block`."""

import gzip
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from click.testing import CliRunner

from classifier.errors import UserError
from crawler.cli import allow, cli
from crawler.store.connections import claimed
from tests.publish.runs import casinos
from tests.support import bayescrawl


def command(*arguments):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.fixture
def run(run):
    run.crawl(casinos(2) | {"paper.test": "news"}).listed()
    return run


@pytest.mark.parametrize(
    "typed", ["casino0.test", " Casino0.TEST. ", "https://www.casino0.test:8443/a?b=1#c", "*.casino0.test"]
)
def test_allow_takes_a_name_or_a_url_and_says_what_will_change(run, typed):
    assert "casino0.test will be taken off" in command("allow", run, typed)
    assert run.listed() == ["casino1.test"]
    assert "was already allowed" in command("allow", run, typed)
    assert len((run.folder / "allow.txt").read_text().splitlines()) == 1


def test_they_work_while_a_crawl_writes(run):
    with claimed(run.folder), closing(sqlite3.connect(run.folder / "run.sqlite")) as crawl:
        crawl.execute("UPDATE targets SET visit = NULL")
        said = bayescrawl("block", run, "paper.test", "https://bücher.test/x").stdout
    assert "paper.test will be added to" in said
    assert run.listed() == [*casinos(2), "paper.test", "xn--bcher-kva.test"]


def test_decisions_made_at_once_are_all_kept(run):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: allow.save(run.folder, (f"s{n}.test",), (), allows=False), range(8)))
    assert len(run.listed()) == 10


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line", ["casino0.test", "https://www.casino0.test/  # für Anna", "@@||casino0.test^"])
def test_a_contrary_decision_is_undone_and_the_rest_of_its_file_kept(run, line, encoding):
    run.write("allow.txt", f"{line}\r\n# Büro\r\ncasino1.test\r\n".encode(encoding))
    assert "undoes the decision in" in command("block", run, "casino0.test")
    assert (run.folder / "allow.txt").read_bytes() == "# Büro\r\ncasino1.test\r\n".encode(encoding)
    assert (run.listed(), run.last.warnings) == (["casino0.test"], [])
    command("allow", run, "casino0.test")
    assert (run.listed(), run.last.warnings) == ([], [])


def test_the_other_names_on_an_undone_line_stay(run):
    run.write("block.txt", "0.0.0.0 a.test b.test\n")
    command("allow", run, "a.test")
    assert run.listed() == ["b.test", *casinos(2)]


def test_a_decision_for_one_label_undoes_no_more_than_that(run):
    run.crawl({"both.test": {"outcome": "gambling", "self_label": "adult"}}).write("allow.txt", "both.test\n")
    command("block", run, "both.test", "--label", "Gambling")
    assert ("both.test" in run.listed(), run.last.warnings) == (True, [])
    assert run.listed("adult") == []


def test_a_file_that_cannot_be_edited_line_by_line_is_left_alone(run):
    run.write("allow.txt", packed := gzip.compress(b"casino0.test\ncasino1.test\n"))
    with pytest.raises(UserError, match="edit it by hand"):
        command("block", run, "casino0.test")
    assert ((run.folder / "allow.txt").read_bytes(), (run.folder / "block.txt").exists()) == (packed, False)


def test_a_decision_that_another_file_outranks_says_so(run, tmp_path):
    (tmp_path / "theirs").write_text("paper.test\n")
    run.listed(allow=[tmp_path / "theirs"])
    assert f"because it is allowed by {tmp_path / 'theirs'}" in command("block", run, "paper.test")


def test_allowing_a_subdomain_says_what_it_costs_in_a_format_with_no_exceptions(run):
    assert "casino0.test will be left off" in command("allow", run, "help.casino0.test")
    assert run.listed() == ["casino1.test"]


def test_a_person_may_block_a_protected_host_with_its_subdomains(run):
    run.crawl({"v16.tiktok.com": "not_html", "ads.tiktok.com": "thin"})
    assert "No list has the label social" in command("block", run, "https://www.tiktok.com/@a/1", "--label", "social")
    assert run.listed("social", "squid") == [".tiktok.com"]
    assert run.last.warnings == []
    command("allow", run, "ads.tiktok.com")
    assert {"0.0.0.0 tiktok.com", "0.0.0.0 v16.tiktok.com"} < set(hosts := run.listed("social", "hosts"))
    assert ("0.0.0.0 ads.tiktok.com" in hosts, run.last.warnings) == (False, [])
    assert run.listed() == list(casinos(2))
    (run.folder / "allow.txt").unlink()
    command("allow", run, "tiktok.com")
    assert (run.listed("social", "squid"), run.last.warnings) == ([], [])


def test_a_url_on_a_shared_host_means_the_page_that_the_run_has(run):
    run.crawl({"https://sites.google.com/view/bets/": "gambling"})
    command("allow", run, "https://sites.google.com/view/bets/today")
    assert run.listed(format="squidguard") == list(casinos(2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["block", "co.uk"], "a public suffix"),
        (["block", "https://github.io/"], "a public suffix"),
        (["block", "casino"], "not a whole domain name"),
        (["block", "a b.test"], "not a site"),
        (["block", "--label", "gambeling"], "the nearest is 'gambling'"),
        (["allow", "--label", "social"], "There is no label 'social'"),
    ],
)
def test_a_bad_argument_saves_nothing(run, arguments, message):
    with pytest.raises(UserError, match=message):
        command(arguments[0], run, "good.test", *arguments[1:])
    assert list(run.folder.glob("*.txt")) == []
