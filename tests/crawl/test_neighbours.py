"""One bad host, or one link farm, must not cost the rest."""

import time
from collections import Counter

import pytest

import crawler
from crawler.engine.hosts import FIRST_COPIES, HostTurns
from crawler.engine.leads import choose
from crawler.engine.messages import Job, Outcome, Paused
from crawler.store.leads import Candidate, Followed
from tests.crawl.test_runs import linking
from tests.support import bayescrawl, exported
from tests.web import CASINO, page, redirect, reply, silence


@pytest.mark.slow
@pytest.mark.timeout(150)  # in turn, they would take over an hour
@pytest.mark.parametrize(
    ("hub", "state"),
    [(page(CASINO), "scored"), (silence, "unreachable"), (reply(status=429), "http_error")],
    ids=["answers", "hangs", "busy"],
)
def test_sites_that_redirect_to_one_host_share_what_it_does(web, hub, state):
    web.add("hub.test", hub)
    sites = [web.add(f"site-{n}.test", redirect("http://hub.test/")) for n in range(1000)]
    rows = list(crawler.audit(sites, **web.settings | {"timeout": 4}))
    assert Counter(row.state for row in rows) == {state: len(sites)}
    assert len(web.paths("hub.test")) <= 12


def rounds(is_enough, count=5000):
    """Serve a host's queue. Returns how many rounds and how many copies it took."""
    hosts, number, copies = HostTurns({}), 0, 0

    def equipped(targets, has_turn):
        jobs = [Job(n, "", "hub.test", has_turn=has_turn) for n in targets]
        for job in jobs:
            hosts.equip(job)
        return jobs

    jobs = equipped([n for n in range(count) if hosts.claim("hub.test", n)], True)
    while jobs:
        assert sum(job.has_turn for job in jobs) <= 1
        for job in jobs:
            if job.has_turn or is_enough(job.id):
                hosts.release(job, Outcome(job.id, None, None, b"memory", answers_others=is_enough(job.id)))
            else:
                hosts.release(job, Outcome(job.id, None, Paused("hub.test", 0, None)))
                assert not hosts.claim("hub.test", job.id)
        jobs = equipped(hosts.next_copies(), False)
        number, copies = number + 1, copies + len(jobs)
        jobs += equipped(hosts.next_turns(), True)
    assert hosts.waiting == 0
    return number, copies


def test_a_queue_is_served_at_once_where_copies_do_and_few_are_wasted_where_not():
    assert rounds(lambda n: True)[0] < 10
    assert rounds(lambda n: n == 0) == (5000, FIRST_COPIES)


@pytest.mark.slow
def test_a_retry_after_outlasts_the_command(web, tmp_path):
    web.add("busy.test", reply("", "Retry-After: 3600", status=429))
    list(crawler.audit(["busy.test"], tmp_path / "run", **web.settings))
    before = len(web.requests)
    rows = list(crawler.audit(["busy.test", "www.busy.test"], tmp_path / "run", **web.settings))
    assert [row.state for row in rows] == ["http_error"] * 2
    assert len(web.requests) == before


@pytest.mark.slow
def test_a_deadline_ends_a_crawl_cleanly_and_says_what_is_left(web):
    sites = web.list_file([web.add(f"hangs-{n}.test", silence) for n in range(3)])
    options = ["--run", web.folder / "run", *web.options, "--timeout", "500", "--quiet"]
    said = bayescrawl("audit", sites, *options, "--deadline", "3s", timeout=100).stderr
    assert said == "Stopped at the deadline with 3 sites left. The same command carries on.\n"
    for n in range(3):
        web.add(f"hangs-{n}.test")
    assert bayescrawl("audit", sites, *options, "--deadline", "1h").stderr == ""
    assert len(exported(web.folder / "run")) == 3


def test_a_deadline_does_not_wait_for_a_source(web, caplog):
    def source():
        time.sleep(200)
        yield "late.test"

    assert list(crawler.audit(source(), deadline=0.5, **web.settings)) == []
    assert "the rest of the input" in caplog.text


FARMS = {
    "subdomains": lambda n: f"s{n}.farm.test",
    "one address": lambda n: f"hosted-{n}.test",
    "a ring": lambda n: f"ring-{n}.test",
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", FARMS)
def test_a_link_farm_does_not_take_most_of_the_budget(web, kind, tmp_path):
    farm = [FARMS[kind](n) for n in range(300)]
    for n, site in enumerate(farm):
        web.add(site, linking(CASINO, *((other, "casino slots poker") for other in (farm * 2)[n + 1 : n + 100])))
        if kind == "one address":
            web.names[site] = "127.64.0.9"
    others = [web.add(f"other-{n}.test", page(CASINO)) for n in range(90)]
    seeds = [
        web.add(f"seed-{n}.test", linking(CASINO, *((site, "partner") for site in others[n::3]))) for n in range(3)
    ]
    options = {"follow": "gambling", "follow_budget": 100, "follow_depth": 5}
    followed = {row.site for row in crawler.audit([farm[0], *seeds], **options, **web.settings) if row.found_on}
    assert len(followed) == 100
    assert len(followed & set(farm)) < 45


def test_a_farm_does_not_get_what_is_left_of_the_budget_either():
    subdomains = [Candidate(n, f"s{n}.farm.test", 0, 2) for n in range(1, 900)]
    assert len(choose(subdomains, [], 1000, 1000)) == 100
    hosted = [Followed(n, f"hosted-{n}.test", 0, "192.0.2.1") for n in range(1, 251)]
    assert choose([Candidate(999, "more.test", 1, 2), Candidate(998, "other.test", 0, 1)], hosted, 9, 1000) == [998]
