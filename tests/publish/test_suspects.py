import pytest

from crawler import Run

BOT_CHECK = {"outcome": "challenge"}
SHELL = {"outcome": "unsure", "state": "thin", "words": 5, "digest": 7}
TO_CASINO = BOT_CHECK | {"offsite": 2, "redirects": "https://a.test/", "url": "https://www.casino.test/"}


def suspects(run):
    with Run(run) as opened:
        return {row.site: row.suspect for row in opened if row.suspect}


@pytest.mark.parametrize(
    ("site", "visit", "is_suspect"),
    [
        ("a.test", BOT_CHECK, False),
        ("a.test", BOT_CHECK | {"name_label": "gambling"}, True),
        ("a.test", {"outcome": "nxdomain", "name_label": "gambling"}, False),
        ("a.test", {"outcome": "news", "name_label": "gambling"}, False),
        ("a.test", {"outcome": "unsure", "name_label": "gambling"}, True),
        ("a.test", {"outcome": "likely gambling", "state": "thin", "words": 4}, True),
        ("a.test", TO_CASINO, True),
        ("a.test", SHELL, True),
        ("www.linked.test", BOT_CHECK, True),
        ("linked.test", "news", False),
        ("gambleaware.org", BOT_CHECK, False),
        ("tumblr.com", BOT_CHECK | {"name_label": "gambling"}, False),
    ],
)
def test_a_name_a_mirror_a_redirect_or_a_link_makes_a_suspect_and_lists_nothing(run, site, visit, is_suspect):
    run.crawl({"casino.test": {"outcome": "gambling", "links": ["linked.test", "gambleaware.org"]}})
    run.crawl({"casino.test": SHELL, site: visit})
    assert suspects(run) == ({site: "gambling"} if is_suspect else {})
    assert run.listed(format="squid") == [".casino.test"]
    assert (f".{site.removeprefix('www.')}" in run.listed(format="squid", suspects=True)) == is_suspect


def test_suspicion_is_not_passed_on_and_yields_to_a_person(run):
    named = BOT_CHECK | {"name_label": "gambling"}
    run.write("allow.txt", "allowed.test\n")
    run.crawl({"casino.test": named | {"links": ["b.test"]}, "b.test": BOT_CHECK, "allowed.test": named})
    assert suspects(run) == {"casino.test": "gambling"}


def test_a_stock_page_that_one_casino_shares_with_many_makes_no_suspects(run):
    run.crawl({"casino.test": "gambling"}).crawl({"casino.test": SHELL} | {f"app{n}.test": SHELL for n in range(9)})
    assert suspects(run) == {}
