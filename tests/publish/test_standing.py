import pytest

from classifier.model.card import Card
from classifier.state import State
from tests.publish.runs import Scripted, casinos

SITE = "casino.test"
NO_VERDICT = [state.value for state in State if state not in (State.SCORED, State.UNSUPPORTED_LANGUAGE)]


@pytest.mark.parametrize("later", [*NO_VERDICT, "unsure", "barely news", "unreadable"])
def test_a_visit_with_no_confident_verdict_changes_nothing(run, later):
    run.crawl({SITE: "gambling", "paper.test": "news"}).twice({SITE: later, "paper.test": later, "new.test": later})
    assert run.listed() == [SITE]


@pytest.mark.parametrize(
    ("history", "threshold", "listed"),
    [
        (["gambling", "news"], None, True),
        (["gambling", "news", "news"], None, False),
        (["gambling", "news", "unavailable", "news", "unreachable"], None, False),
        (["gambling", "news", "gambling", "news"], None, True),
        (["news", "gambling"], None, True),
        (["gambling", "news", "gambling", "thin"], None, True),
        (["likely gambling"], None, True),
        (["likely gambling"], 0.9, False),
        (["gambling", "likely gambling"], 0.9, True),
        (["gambling", "news", "news"], 0.975, False),
        (["gambling", (0.32, 0.05, 0.45), (0.32, 0.05, 0.45)], 0.3, True),
        ([(0.3, 0.4, 0.3)], 0.35, True),
    ],
)
def test_one_confident_verdict_lists_and_two_clear(run, history, threshold, listed):
    for outcome in history:
        run.crawl({SITE: outcome}, after=3)
    assert run.listed(threshold=threshold) == [SITE] * listed


@pytest.mark.parametrize(
    ("later", "listed"), [((0.99, 0.95, 0.0), True), ((0.99, 0.5, 0.0), True), ((0.0, 0.01, 0.0), False)]
)
def test_with_several_labels_to_a_page_only_the_labels_own_score_counts(tmp_path, later, listed):
    run = Scripted(tmp_path / "run", Card("many", ("adult", "gambling", "news"), (0.9,) * 3, multi_label=True))
    run.crawl({SITE: (0.99, 0.95, 0.0)}).twice({SITE: later})
    assert run.listed() == [SITE] * listed


def test_a_site_that_moves_between_the_lists_labels_stays(run):
    run.crawl({SITE: "gambling"}).twice({SITE: "adult"})
    assert run.listed(["adult", "gambling"]) == [SITE]
    assert run.listed("gambling") == []


@pytest.mark.parametrize("outcome", ["gated", "thin", "news", "http_error"])
def test_a_self_label_lists_a_site_as_adult_in_any_state(run, outcome):
    run.crawl({SITE: {"outcome": outcome, "self_label": "adult"}}).crawl({SITE: "challenge"})
    assert run.listed("gambling") == []
    assert run.listed("adult") == [SITE]
    assert run.twice({SITE: "news"}).listed("adult") == []


def test_self_labels_need_no_adult_label_in_the_model(tmp_path):
    run = Scripted(tmp_path / "run", Card("two", ("gambling", "other"), (0.5, 0.5)))
    assert run.crawl({SITE: {"outcome": "gated", "self_label": "adult"}}).listed("adult") == [SITE]


@pytest.mark.parametrize(
    ("crawls", "expected"),
    [
        ([{"www.casino.test": "gambling"}], [SITE]),
        ([{SITE: "gambling", "www.casino.test": "gambling"}], [SITE]),
        ([{SITE: "gambling", "www.casino.test": "news"}], [SITE]),
        ([{SITE: "news", "www.casino.test": "gambling"}], [SITE]),
        ([{"www.casino.test": "gambling"}, {SITE: "news"}, {}, {}, {SITE: "news"}], []),
        ([{"www.casino.test": "gambling", SITE: "news"}, {}, {}, {SITE: "news"}], [SITE]),
        ([{SITE: "gambling"}, {"blog.casino.test": "news"}], [SITE]),
        ([{"bets.paper.test": "gambling", "paper.test": "news"}], ["bets.paper.test"]),
        ([{"http://casino.test:8080/": "gambling"}], [SITE]),
        ([{"https://paper.test/bets": "gambling", "https://paper.test/?p=1": "gambling"}], []),
        ([{SITE: {"outcome": "gambling", "offsite": 1, "url": "https://elsewhere.test/"}}], [SITE]),
        ([{"bit.ly": {"outcome": "gambling", "offsite": 1, "url": "https://elsewhere.test/"}}], []),
        ([{"bets.tumblr.com": "gambling", "www.tumblr.com": "gambling"}], ["bets.tumblr.com"]),
        ([{"www.co.uk": "gambling"}], ["www.co.uk"]),
        ([{"co.uk": "gambling", "www.blogspot.com": "gambling", "sites.google.com": "gambling"}], []),
        ([{"192.0.2.1": "gambling", "[2001:db8::1]": "gambling"}], []),
        ([{"Bücher.test": "gambling"}], ["xn--bcher-kva.test"]),
    ],
)
def test_which_name_is_listed(run, crawls, expected):
    for sites in crawls:
        run.crawl(sites)
    assert run.listed(format="squid") == [f".{name}" for name in expected]


@pytest.mark.parametrize(
    ("checks", "expires"),
    [
        ([(1, "nxdomain"), (3, "nxdomain"), (4, "nxdomain")], True),
        ([(1, "nxdomain"), (3, "nxdomain"), (4, "nxdomain"), (1, "parked")], True),
        ([(1, "nxdomain"), (3, "nxdomain"), (4, "nxdomain"), (1, "gambling")], False),
        ([(1, "nxdomain")] * 6, False),
        ([(1, "nxdomain"), (30, "nxdomain")], False),
        ([(1, "nxdomain"), (5, "nxdomain"), (1, "http_error"), (5, "nxdomain")], False),
        ([(5, "filtered")] * 4, False),
        ([(5, "unreachable")] * 4, False),
    ],
)
def test_a_dead_name_expires_after_three_checks_over_a_week(run, checks, expires):
    run.crawl({SITE: "gambling", "alive.test": "gambling"}).listed()
    for days, outcome in checks:
        run.crawl({SITE: outcome, "alive.test": "gambling"}, after=days)
    assert run.listed() == ["alive.test"] + [SITE] * (not expires)
    assert ["did not exist in 3 checks" in change.reason for change in run.last.changes] == [True] * expires


def test_a_dead_www_does_not_expire_a_living_site(run):
    run.crawl({SITE: "gambling", "alive.test": "gambling"})
    for _ in range(4):
        run.crawl({"www.casino.test": "nxdomain", "alive.test": "gambling"}, after=5)
    assert SITE in run.listed()


@pytest.mark.parametrize(
    ("count", "bystander"),
    [
        (1, {"paper.test": "news"}),
        (2, {"https://host.test/page": "gambling", "tumblr.com": "gambling", "allowed.test": "gambling"}),
        (2, {"whole-names.test": {"outcome": "gambling", "url": "https://www.whole-names.test/"}}),
        (5, {"allowed-in-the-filter.test": "gambling"}),
    ],
)
def test_names_do_not_expire_behind_a_filter_with_no_canary(run, count, bystander):
    run.write("allow.txt", "allowed.test\n")
    run.crawl(casinos(count) | bystander)
    for night in range(12):
        run.crawl(casinos(count, "nxdomain") | bystander | {f"new{night}.test": "gambling"})
    assert set(run.listed()) >= set(casinos(count))


SHORT, ELSEWHERE = {"outcome": "news", "words": 60}, {"outcome": "news", "offsite": 2, "url": "https://paper.test/"}


@pytest.mark.parametrize(
    ("later", "days"), [([SHORT] * 4, 8), ([ELSEWHERE] * 4, 8), (["news"] * 3, 1), (["news", SHORT, ELSEWHERE], 8)]
)
def test_short_pages_redirects_and_visits_close_together_never_clear(run, later, days):
    run.crawl({SITE: "gambling"})
    for outcome in later:
        run.crawl({SITE: outcome}, after=days)
    assert run.listed() == [SITE]


def test_a_removal_names_the_label_that_was_lost(run):
    run.crawl({SITE: "gambling"}).listed(["adult", "gambling"])
    assert run.twice({SITE: "news"}).listed(["adult", "gambling"]) == []
    assert "1% for gambling" in run.last.changes[0].reason


@pytest.mark.parametrize(
    ("visit", "listed"),
    [
        ({"outcome": "gambling", "state": "thin", "words": 12}, True),
        ({"outcome": "gambling", "state": "gated", "words": 20}, True),
        ({"outcome": "gambling", "state": "http_error", "words": 25}, True),
        ({"outcome": "likely gambling", "state": "thin", "words": 12}, False),
        ({"outcome": "likely gambling", "state": "thin", "words": 12, "name_label": "gambling"}, True),
        ({"outcome": "gambling", "state": "parked", "words": 0, "name_label": "gambling"}, False),
        ({"outcome": "challenge", "name_label": "gambling"}, False),
    ],
)
def test_little_text_lists_a_site_only_if_it_is_its_own_and_plain_enough(run, visit, listed):
    assert run.crawl({SITE: visit}).listed() == [SITE] * listed


def test_a_model_that_spells_adult_with_a_capital_keeps_the_self_labels(tmp_path):
    run = Scripted(tmp_path / "run", Card("two", ("Adult", "other"), (0.5, 0.5)))
    assert run.crawl({SITE: {"outcome": "gated", "self_label": "adult"}}).listed("adult") == [SITE]


@pytest.mark.parametrize(("crawled", "listed"), [("news", False), ("parked", False), ("challenge", True)])
def test_an_old_archive_never_outranks_a_newer_page(run, crawled, listed):
    run.crawl({SITE: crawled}).crawl({SITE: {"outcome": "gambling", "archived": 1, "time": 1.5e9}})
    assert run.listed() == [SITE] * listed


def test_old_archives_do_not_clear_what_a_newer_crawl_listed(run):
    run.crawl({SITE: "gambling"})
    for year in range(2):
        run.crawl({SITE: {"outcome": "news", "archived": 1, "time": 1.5e9 + year * 3e7}})
    assert run.listed() == [SITE]
