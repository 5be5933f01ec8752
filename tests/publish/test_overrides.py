import pytest

from tests.publish.runs import casinos
from tests.support import bayescrawl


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
