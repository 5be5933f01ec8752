import shlex
import sqlite3
from contextlib import closing

import pytest

from classifier.state import State
from crawler.publish.why import explain
from crawler.standing.run import Run
from tests.publish.runs import Scripted
from tests.support import bayescrawl


def opening(run, site):
    with Run(run) as opened:
        lines = explain(opened, site)
    return " ".join(lines[: lines.index("")])


@pytest.fixture
def published(run, tmp_path):
    run.crawl(dict.fromkeys(["casino.test", "gone.test", "tumblr.com", "https://host.test/bets/"], "gambling"))
    run.write("allow.txt", "help.casino.test\n")
    run.write("block.txt", "\ntyped.test\n")
    (tmp_path / "theirs").write_text("included.test\n")
    run.listed(format="unbound")
    hop = {"redirects": "https://hop.test/", "url": "https://far.test/", "offsite": 1, "title": "A\x1b[2J\nB"}
    run.twice({"casino.test": "challenge", "gone.test": "news", "hop.test": {"outcome": "gambling"} | hop})
    run.listed(format="unbound", include=[tmp_path / "theirs"])
    return run.crawl({"late.test": "gambling", "paper.test": "news", "blank.test": "thin"})


@pytest.mark.parametrize(
    ("site", "phrases"),
    [
        ("HTTPS://www.Casino.test/a?b#c", ["casino.test has been on", "98% for gambling", "only a check for robots"]),
        ("poker.casino.test", ["blocked by the entry casino.test", "own pages have not been checked"]),
        ("help.casino.test", ["is not on", "allow.txt, line 1"]),
        ("typed.test", ["has been on", "block.txt, line 2"]),
        ("included.test", ["has been on", "included list"]),
        ("hop.test", ["after a redirect to far.test"]),
        ("gone.test", ["is not on", "98% for news"]),
        ("tumblr.com", ["is not on", "a protected host"]),
        ("http://host.test/bets/today", ["host.test/bets/ belongs on", "only squidguard"]),
        ("late.test", ["belongs on", "on no published list"]),
        ("blank.test", ["too little text", "does not show that the site is harmless"]),
    ],
)
def test_the_opening_paragraph(published, site, phrases):
    paragraph = opening(published, site)
    assert [phrase for phrase in phrases if phrase not in paragraph] == []


def test_the_facts_name_the_file_the_entry_and_the_history(published):
    shown = bayescrawl("why", published, "hop.test").stdout
    assert "https://hop.test/ -> https://far.test/ (another site)" in shown
    assert "list.unbound (published" in shown
    assert 'local-zone: "hop.test." always_nxdomain' in shown
    assert "gambling 98% (needs 70%)" in shown
    assert "Title      A [2J B" in shown
    history = bayescrawl("why", published, "casino.test").stdout.partition("History\n")[2].splitlines()
    assert [line.split()[1] for line in history[:2]] == ["scored:", "challenge"]


def test_a_change_that_is_not_yet_published_is_told_as_such(published):
    published.write("allow.txt", "casino.test\n")
    assert "will be unblocked when the list is next published" in opening(published, "casino.test")


def test_before_any_publication_it_tells_of_a_listed_parent_and_of_a_near_miss(run):
    run.crawl({"casino.test": "gambling", "maybe.test": (0.0, 0.6, 0.4)})
    assert "belongs on the gambling blocklist" in opening(run, "casino.test")
    assert "casino.test belongs there" in opening(run, "poker.casino.test")
    assert "60% for gambling" in (paragraph := opening(run, "maybe.test"))
    assert "short of the 70% needed" in paragraph


def test_a_list_with_no_file_is_forgotten_when_others_go_on_without_it(run):
    run.crawl({"paper.test": "news"})
    bayescrawl("blocklist", run, "--label", "news")
    assert "has been on the news blocklist" in opening(run, "paper.test")
    with closing(sqlite3.connect(run.folder / "published.sqlite")) as db, db:
        db.execute("UPDATE publications SET time = time - 15 * 86400")
    run.listed()
    assert "is not on the gambling blocklist" in opening(run, "paper.test")


def test_a_page_is_found_under_its_squidguard_entry(published):
    published.listed(format="squidguard")
    assert "host.test/bets/ has been on" in opening(published, "https://host.test/bets/today")


def test_every_state_can_be_explained(run):
    run.crawl({f"{state}.test": state.value for state in State if state is not State.SCORED})
    paragraphs = {opening(run, f"{state}.test").partition("last check")[2] for state in State if state != "scored"}
    assert len(paragraphs) == len(State) - 1


@pytest.mark.parametrize(("site", "message"), [("never.test", "never checked"), ("a b", "not a site")])
def test_an_unknown_site_is_an_error(published, site, message):
    assert message in bayescrawl("why", published, site, status=2).stderr


def said(run, site):
    with Run(run) as opened:
        return "\n".join(explain(opened, site))


PLAINLY_ADULT = (0.991, 0.004, 0.005)
ELSEWHERE = {"offsite": 2, "redirects": "https://a.test/", "url": "https://far.test/"}


@pytest.mark.parametrize(
    ("visits", "phrases"),
    [
        ([{"outcome": PLAINLY_ADULT, "state": "gated", "words": 20}], ["belongs on the adult", "in so few words"]),
        ([{"outcome": (0.9, 0.05, 0.05), "state": "thin", "words": 3}], ["a suspect", "that so few words need"]),
        ([{"outcome": (0.0, 0.6, 0.4), "name_label": "gambling"}], ["belongs on", "its name points the same way"]),
        ([{"outcome": "challenge", "name_label": "adult"}], ["is not on", "a suspect", "until a person decides"]),
        (["gambling", "unavailable"], ["belongs on", "only a notice", "That changes nothing"]),
        (["unavailable"], ["is not on", "only a notice", "does not show that the site is harmless"]),
        (["gambling", "news"], ["belongs on", "a full page that reads as news", "first of the two checks"]),
        (["gambling", {"outcome": "news", "words": 60}], ["a short page", "only when it shows a full page"]),
        (["gambling", {"outcome": "news"} | ELSEWHERE], ["redirected to far.test", "page of its own"]),
        ([{"outcome": "gambling"} | ELSEWHERE], ["judged by the page that it leads to, on far.test"]),
        ([{"outcome": "challenge"} | ELSEWHERE], ["it redirected to far.test, where it showed only a check"]),
        ([{"outcome": "gambling", "archived": 1}], ["in an archive of", "rests on an archived copy"]),
        ([{"outcome": "gambling", "archived": 1}, "news"], ["is not on", "only an archive of"]),
    ],
)
def test_each_kind_of_decision_has_its_sentence(run, visits, phrases):
    for visit in visits:
        run.crawl({"a.test": visit})
    paragraph = opening(run, "a.test")
    assert [phrase for phrase in phrases if phrase not in paragraph] == [], paragraph


@pytest.mark.parametrize("labels", ["adult", "gambling", "news"])
@pytest.mark.parametrize("words", [0, 1, 20])
@pytest.mark.parametrize("state", ["gated", "thin", "parked", "filtered"])
def test_a_high_score_is_never_shown_under_a_claim_that_there_is_none(run, labels, words, state):
    run.crawl({"a.test": {"outcome": PLAINLY_ADULT, "state": state, "words": words}}).listed(labels)
    assert "no check has given a confident verdict" not in (shown := said(run, "a.test"))
    assert ("Scores" in shown) == (state != "filtered")


def test_the_bar_that_is_shown_is_the_one_that_few_words_need(run):
    run.crawl({"a.test": {"outcome": (0.9, 0.05, 0.05), "state": "thin", "words": 3}})
    assert "adult 90% (needs 96.2%)" in said(run, "a.test")


@pytest.mark.parametrize(
    ("origin", "phrase"),
    [
        ("api.a.test", "its subdomain api.a.test was in a log"),
        ("b.test", "b.test was in a log and redirects to it"),
        ("https://b.test/links", "https://b.test/links links to it"),
    ],
)
def test_it_says_what_led_to_a_site_that_no_input_had(run, origin, phrase):
    with closing(sqlite3.connect(run.crawl({"a.test": "gambling"}).folder / "run.sqlite")) as db, db:
        db.execute("UPDATE targets SET origin = ?", [origin])
    assert phrase in opening(run, "a.test")


def test_a_suspect_on_a_list_that_takes_suspects_and_on_one_that_does_not(run):
    run.crawl({"a.test": {"outcome": "challenge", "name_label": "gambling"}, "paper.test": "news"})
    run.listed(suspects=True)
    assert "has been on the gambling blocklist" in (paragraph := opening(run, "a.test"))
    assert "this list takes suspects too" in paragraph
    run.listed()
    assert "only a suspect" in run.last.changes[0].reason
    assert "is not on the gambling blocklist, but it is a suspect" in opening(run, "a.test")


def test_the_command_that_it_suggests_works(tmp_path):
    run = Scripted(tmp_path / "my run")
    run.crawl({"casino.test": "gambling", "paper.test": "news"}).listed()
    for site in ("https://www.casino.test/x", "paper.test"):
        bayescrawl(*shlex.split(said(run, site).rpartition("it: bayescrawl ")[2]))
    assert run.listed() == ["paper.test"]


def test_it_tells_of_the_file_as_it_is_now(run, tmp_path):
    run.crawl({"casino.test": "gambling", "paper.test": "news"}).listed()
    (tmp_path / "list.domains").write_text("paper.test\n")
    assert "on no published list at present" in opening(run, "casino.test")
    assert "somebody put it in the file. It will be unblocked" in opening(run, "paper.test")
