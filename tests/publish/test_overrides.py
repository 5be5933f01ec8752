import os
import subprocess

import pytest

from crawler.standing.feedback import feedback
from crawler.standing.run import Run
from tests.publish.runs import casinos
from tests.support import BAYESCRAWL, bayescrawl


@pytest.mark.parametrize(
    "typed",
    [
        "casino0.test",
        "# mine\r\n\r\n  Casino0.TEST.  \r\n",
        "https://www.casino0.test/\r",
        "casino0.test # asked for by the office, room 4\n",
        "casino0.test  # reviewed 2027-01-02 label=adult,gambling\nother.test  # label=adult,gambling\n",
        "*.casino0.test\n",
        "0.0.0.0 casino0.test\n",
        "@@||casino0.test^\n",
        "Site;Note\ncasino0.test;a charity\n",
        "casino0.test\n".encode("utf-16"),
        "casino0.test\n".encode("utf-8-sig"),
    ],
)
def test_an_allow_file_as_people_type_it(run, typed):
    run.crawl(casinos(2)).write("allow.txt", typed)
    assert run.listed() == ["casino1.test"]
    assert run.last.warnings == []


@pytest.mark.parametrize(
    "bad", ["not a site", "casino", "ftp://x.test", "x.test gambling", "x.test # label=gamblin", "co.uk", ".edu"]
)
@pytest.mark.parametrize("number", [1, 2])
def test_a_bad_line_is_reported_with_its_number_and_the_rest_applies(run, bad, number):
    run.crawl({"paper.test": "news"}).write("block.txt", f"{bad}\na.test" if number == 1 else f"a.test\n{bad}")
    assert run.listed() == ["a.test"]
    assert [f"block.txt, line {number}" in warning for warning in run.last.warnings] == [True]


@pytest.mark.parametrize(
    ("allow", "block", "expected"),
    [
        ("", "paper.test\nunseen.test", ["a.casino.test", "bets.tumblr.com", "paper.test", "unseen.test"]),
        ("casino.test", "", ["bets.tumblr.com"]),
        ("casino.test", "a.casino.test", ["a.casino.test", "bets.tumblr.com"]),
        ("a.casino.test", "a.casino.test", ["bets.tumblr.com"]),
        ("tumblr.com", "", ["a.casino.test", "bets.tumblr.com"]),
        ("a.casino.test # label=adult", "paper.test # label=adult", ["a.casino.test", "bets.tumblr.com"]),
    ],
)
def test_the_nearest_decision_outranks_the_model(run, allow, block, expected):
    run.crawl({"a.casino.test": "gambling", "bets.tumblr.com": "gambling", "paper.test": "news"})
    run.write("allow.txt", allow)
    run.write("block.txt", block)
    assert run.listed() == expected


@pytest.mark.parametrize(
    ("format", "expected", "warns"),
    [
        ("adblock", ["||casino.test^", "@@||help.casino.test^"], False),
        ("squid", [".poker.casino.test"], True),
        ("squidguard", ["poker.casino.test"], True),
        ("domains", ["poker.casino.test"], True),
        ("hosts", [f"0.0.0.0 {www}{sub}casino.test" for sub in ("", "poker.") for www in ("", "www.")], False),
    ],
)
def test_an_allowed_host_under_a_listed_parent(run, tmp_path, format, expected, warns):
    run.crawl({"www.casino.test": "gambling", "poker.casino.test": "gambling"})
    (tmp_path / "mine").write_text("help.casino.test\n")
    assert run.listed(format=format, allow=[tmp_path / "mine"]) == expected
    assert ["casino.test was left out" in warning for warning in run.last.warnings] == [True] * warns


def test_a_missing_override_file_is_an_error(run):
    assert "nowhere.txt" in bayescrawl("blocklist", run, "--label", "adult", "--allow", "nowhere.txt", status=2).stderr


def asked(done):
    return [line.partition(":")[0] for line in done.stdout.splitlines() if line and not line.startswith(" ")]


@pytest.fixture
def queue(run):
    run.crawl({"old.test": "gambling"}).listed()
    return run.crawl(
        {
            "rare.test": {"outcome": "unsure", "hits": 1},
            "paper.test": {"outcome": "news", "hits": 900},
            "busy.test": {"outcome": "challenge", "hits": 500, "title": "\x1b]0;x\x07\x1b[2J\nhello"},
            "tumblr.com": {"outcome": "unsure", "hits": 400},
            "new.test": {"outcome": "gambling", "hits": 20, "body": "Spin \x1b[31m\u202ethe wheel"},
        }
    )


def test_review_asks_the_most_requested_first_and_its_decisions_last(queue):
    queue.write("block.txt", "typed.test".encode("utf-16"))
    done = bayescrawl("review", queue, input="b\nAllow\n\n")
    assert asked(done) == ["busy.test", "new.test", "rare.test", "old.test"]
    assert not {"\x1b", "\x07", "\u202e"} & set(done.stdout)
    assert asked(bayescrawl("review", queue, "--only", "unsure", input="t\ns\n")) == ["rare.test"]
    queue.crawl({"new.test": "gambling", "busy.test": "news"})
    assert queue.listed() == ["busy.test", "old.test", "typed.test"]
    assert asked(bayescrawl("review", queue, input="s\ns\n")) == ["rare.test", "old.test"]


def test_a_wrong_piped_answer_stops_the_review_and_keeps_what_was_decided(queue):
    assert "'maybe' is not an answer" in bayescrawl("review", queue, input="b\nmaybe\na\n", status=2).stderr
    assert queue.listed() == ["busy.test", "new.test", "old.test"]


def test_review_in_a_terminal_asks_again_and_saves_before_it_is_killed(queue):
    keyboard, terminal = os.openpty()
    with subprocess.Popen([*BAYESCRAWL, "review", queue], stdin=terminal, stderr=subprocess.PIPE, text=True) as review:
        os.write(keyboard, b"maybe\nb gamble\nb\n")
        said = [review.stderr.readline() for _ in range(3)]
        review.kill()
    os.close(keyboard)
    os.close(terminal)
    assert ["not an answer" in said[0], "nearest is" in said[1], "Saved" in said[2]] == [True] * 3
    assert "busy.test" in queue.listed()


def test_decisions_are_feedback(queue):
    bayescrawl("review", queue, input="b\na\nb adult\n")
    with (queue.folder / "block.txt").open("a") as file:
        file.write("www.paper.test\nunseen.test\n")
    with Run(queue) as run:
        examples = {example.source: (example.labels, example.content.body[:4]) for example in feedback(run)}
    assert examples == {
        "new.test": (("not:gambling",), "Spin"),
        "rare.test": (("adult",), "Some"),
        "paper.test": (("gambling",), "Some"),
    }
