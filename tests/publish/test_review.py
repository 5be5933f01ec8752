import os
import subprocess

import pytest

from crawler.cli.review import NEEDS
from crawler.publish.review import Need, Review
from crawler.standing.feedback import feedback
from crawler.standing.run import Run
from crawler.store.publications import Publications
from tests.publish.test_history import age
from tests.support import BAYESCRAWL, bayescrawl


def asked(done):
    return [line.partition(":")[0] for line in done.stdout.splitlines() if line and not line.startswith(" ")]


def questions(run, *needs):
    with Run(run) as opened, Publications(run.folder) as publications:
        return [(each.site, each.need) for each in Review(opened, publications).questions(needs or Need)]


def test_the_command_offers_every_need():
    assert tuple(Need) == NEEDS


def test_what_matters_comes_first(run):
    run.crawl({"settled.test": "gambling", "turned.test": "gambling"}).listed()
    age(run, 8)
    run.listed()
    run.crawl(
        {
            "walled.test": {"outcome": "challenge", "hits": 5},
            "busy.test": {"outcome": "thin", "hits": 500},
            "doubtful.test": {"outcome": "barely news", "hits": 1},
            "turned.test": "news",
            "settled.test": "challenge",
            "named.test": {"outcome": "challenge", "name_label": "gambling"},
            "sure.test": {"outcome": "gambling", "hits": 900},
            "shaky.test": "likely gambling",
            "www.shaky.test": "likely gambling",
        }
    )
    assert questions(run) == [
        ("www.shaky.test", "new"),
        ("sure.test", "new"),
        ("named.test", "suspect"),
        ("turned.test", "changed"),
        ("doubtful.test", "unsure"),
        ("busy.test", "unjudged"),
        ("walled.test", "unjudged"),
    ]
    assert questions(run, Need.SUSPECT, Need.CHANGED) == [("named.test", "suspect"), ("turned.test", "changed")]


@pytest.mark.parametrize(
    ("site", "visit", "is_asked"),
    [
        ("a.test", "nxdomain", False),
        ("a.test", "not_html", False),
        ("a.test", "parked", False),
        ("a.test", {"outcome": "http_error", "http_status": 404}, False),
        ("a.test", {"outcome": "http_error", "http_status": 403}, True),
        ("www.a.test", "unreachable", True),
        ("eu-west.a.test", "unreachable", False),
        ("api.a.test", "thin", False),
        ("img3.eu.a.test", "robots_denied", False),
        ("app-telemetry.a.test", "challenge", False),
        ("0123456789abcdef0123.a.test", "thin", False),
        ("quickcdn.test", "thin", False),
        ("rapid.a.test", "thin", True),
        ("api.test", "thin", True),
        ("shop.paper.test", "challenge", False),
        ("shop.casino.test", {"outcome": "challenge", "name_label": "gambling"}, False),
        ("shop.paper.test", "unsure", True),
        ("someone.tumblr.com", "challenge", True),
        ("a.test", (0.45, 0.01, 0.54), False),
        ("a.test", (0.55, 0.01, 0.44), False),
    ],
)
def test_what_is_no_site_or_no_concern_is_left_out(run, site, visit, is_asked):
    run.crawl({"paper.test": "news", "tumblr.com": "news", "casino.test": "gambling", site: visit}).listed()
    assert (site in dict(questions(run))) == is_asked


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


def test_decisions_last(queue):
    queue.write("block.txt", "typed.test".encode("utf-16"))
    done = bayescrawl("review", queue, input="Allow\n\ns\nb\n")
    assert asked(done) == ["new.test", "old.test", "rare.test", "busy.test"]
    assert not {"\x1b", "\x07", "\u202e"} & set(done.stdout)
    assert asked(bayescrawl("review", queue, "--only", "unsure", input="t\ns\n")) == ["rare.test"]
    queue.crawl({"new.test": "gambling", "busy.test": "news"})
    assert queue.listed() == ["busy.test", "old.test", "typed.test"]
    assert list(dict(questions(queue))) == ["old.test", "rare.test"]


def test_a_wrong_piped_answer_stops_the_review_and_keeps_what_was_decided(queue):
    assert "'maybe' is not an answer" in bayescrawl("review", queue, input="a\nmaybe\na\n", status=2).stderr
    assert queue.listed() == ["old.test"]


def test_in_a_terminal_it_asks_again_and_saves_before_it_is_killed(queue):
    keyboard, terminal = os.openpty()
    command = [*BAYESCRAWL, "review", queue, "--only", "unjudged"]
    with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE, text=True) as review:
        os.write(keyboard, b"maybe\nb gamble\nb\n")
        said = [review.stderr.readline() for _ in range(3)]
        review.kill()
    os.close(keyboard)
    os.close(terminal)
    assert ["not an answer" in said[0], "nearest is" in said[1], "Saved" in said[2]] == [True] * 3
    assert "busy.test" in queue.listed()


def test_decisions_are_feedback(queue):
    bayescrawl("review", queue, input="a\ns\nb adult\nb\n")
    with (queue.folder / "block.txt").open("a") as file:
        file.write("www.paper.test\nunseen.test\n")
    with Run(queue) as run:
        examples = {example.source: (example.labels, example.content.body[:4]) for example in feedback(run)}
    assert examples == {
        "new.test": (("not:gambling",), "Spin"),
        "rare.test": (("adult",), "Some"),
        "paper.test": (("gambling",), "Some"),
    }
