"""Nightly crawling and publishing, end to end, under the built-in model."""

import sqlite3
from contextlib import closing

import pytest

from tests.publish import filters
from tests.publish.runs import entries
from tests.publish.sensitive import PAGES
from tests.support import bayescrawl
from tests.web import CASINO, GARDEN, NXDOMAIN, SERVFAIL, page, redirect, reply

CASINOS = ["bets.test", "casino.test", "slots.test"]
CHALLENGE = reply("Just a moment...", "cf-mitigated: challenge", status=403)


class Nights:
    def __init__(self, web):
        self.web, self.run, self.list = web, web.folder / "run", web.folder / "list"
        self.sites = [*(web.add(site, page(CASINO)) for site in CASINOS), web.add("garden.test")]

    def crawl(self, *options, after=1):
        """Returns each site's state. What the run holds already is first moved some days into the past."""
        if self.run.exists():
            with closing(sqlite3.connect(self.run / "run.sqlite")) as db, db:
                db.execute("UPDATE visits SET time = time - ?", [after * 86_400])
        rows = self.web.audit(self.sites, self.run, "--refresh", "12h", "--workers", "1", *options)
        return {site: row["state"] for site, row in rows.items()}

    def publish(self, format="domains", status=0):
        options = ["--label", "gambling", "--label", "adult", "--format", format, "-o", self.list]
        self.said = bayescrawl("blocklist", self.run, *options, status=status).stderr
        return entries(self.list)


@pytest.fixture
def nights(web):
    return Nights(web)


@pytest.mark.slow
@pytest.mark.parametrize("answer", [SERVFAIL, NXDOMAIN])
def test_a_dns_outage_unblocks_nothing(nights, web, answer):
    nights.crawl()
    web.zone = lambda name: answer
    assert "scored" not in nights.crawl().values()
    assert nights.publish() == CASINOS
    assert "4 of 4 sites went unjudged" in nights.said


@pytest.mark.slow
def test_challenges_everywhere_unblock_nothing_in_an_old_run_or_a_new_one(nights, web):
    nights.crawl()
    for site in nights.sites:
        web.add(site, CHALLENGE)
    assert set(nights.crawl().values()) == {"challenge"}
    assert nights.publish() == CASINOS
    nights.run = web.folder / "new"
    nights.crawl()
    assert nights.publish(status=2) == CASINOS


@pytest.mark.slow
def test_a_bad_blog_page_or_short_link_does_not_list_its_shared_host(nights, web):
    web.add("host.test", {"/": page(), "/bets/": page(CASINO)})
    nights.sites = [
        web.add("bets.tumblr.com", page(CASINO)),
        web.add("roses.tumblr.com"),
        web.add("tumblr.com", page(CASINO)),
        web.add("bit.ly", redirect("http://casino.test/")),
        web.add("doorway.test", redirect("http://casino.test/")),
        "http://host.test/bets/",
    ]
    assert set(nights.crawl().values()) == {"scored"}
    assert nights.publish("squidguard") == ["bets.tumblr.com", "doorway.test", "host.test/bets/"]


@pytest.mark.slow
def test_overrides_and_self_labels_last_across_a_refresh(nights, web):
    nights.sites.append(web.add("gate.test", page("Enter", head='<meta name="rating" content="adult">')))
    nights.crawl()
    bayescrawl("review", nights.run, "--only", "new", input="a\n")
    (nights.run / "block.txt").write_text("garden.test\n")
    web.add("slots.test", page(f"{GARDEN} {GARDEN}"))
    nights.crawl()
    nights.crawl(after=3)
    assert nights.publish() == ["casino.test", "garden.test", "gate.test"]


@pytest.mark.slow
@pytest.mark.parametrize("canary", [True, False])
def test_three_nights_behind_the_published_list(nights, web, etc, canary):
    nights.crawl()
    listed = list(CASINOS)
    for night in range(3):
        nights.publish("dnsmasq" if canary else "domains")
        rules = f"conf-file={nights.list}" if canary else "\n".join(f"local=/{name}/" for name in entries(nights.list))
        nights.sites.append(web.add(f"tables{night}.test", page(CASINO)))
        with filters.dnsmasq(etc, web, rules) as port:
            states = nights.crawl("--dns", f"127.0.0.1:{port}", after=5)
        assert {states[site] for site in listed} == {"filtered" if canary else "nxdomain"}
        listed.append(nights.sites[-1])
    assert nights.publish() == listed
    assert "own filter" in nights.said


@pytest.mark.slow
def test_a_dead_name_expires_and_one_that_leads_to_a_dead_name_does_not(nights, web):
    nights.crawl()
    web.names["bets.test"] = NXDOMAIN
    web.add("slots.test", redirect("http://bets.test/"))
    for expected in (CASINOS, CASINOS, CASINOS[1:]):
        nights.crawl(after=4)
        assert nights.publish() == expected
    assert "- bets.test: its name did not exist in 3 checks" in nights.said


@pytest.mark.slow
@pytest.mark.parametrize("site", PAGES)
def test_health_and_support_pages_are_not_listed(nights, web, site):
    title, text = PAGES[site]
    nights.sites = [web.add(site, page(text, title=title)), "casino.test"]
    assert nights.crawl()[site] == "scored"
    assert nights.publish() == ["casino.test"], nights.said
