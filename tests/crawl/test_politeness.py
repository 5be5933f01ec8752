"""The gaps that servers see. Each test asserts that the crawler waited long enough, never that it was quick."""

import time
from collections import Counter
from itertools import pairwise

import pytest

import crawler
from crawler.net.pacing import ADDRESS_RATE, PROBATION
from tests.web import REFUSED, page, redirect, reply, robots


def gaps(times):
    return [later - earlier for earlier, later in pairwise(sorted(times))]


def states(web, sites, **options):
    return [row.state for row in crawler.audit(sites, **{**web.settings, "workers": 2, **options})]


def test_requests_to_a_host_are_a_second_apart_and_robots_is_read_once(web):
    web.add("one.test", {f"/{n}": page() for n in range(4)})
    assert states(web, [f"http://one.test/{n}" for n in range(4)]) == ["scored"] * 4
    assert min(gaps(web.times("one.test"))) >= 1
    assert web.paths("one.test").count("/robots.txt") == 1


@pytest.mark.slow
def test_a_host_that_many_redirect_to_keeps_its_crawl_delay_across_workers(web):
    own = {f"/?from={n}": page() for n in range(5)}
    web.add("hub.test", {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.4"), "/": page()} | own)
    spokes = [web.add(f"spoke-{n}.test", redirect(f"http://hub.test{path}")) for n, path in enumerate(own)]
    assert states(web, ["hub.test", *spokes], delay=0.1) == ["scored"] * 6
    assert len(web.times("hub.test")) == 6
    assert min(gaps(web.times("hub.test"))) >= 0.4
    assert all(web.paths(spoke) == ["/robots.txt", "/"] for spoke in spokes)


@pytest.mark.slow
def test_a_page_that_many_redirect_to_is_fetched_once(web):
    web.add("hub.test")
    spokes = [web.add(f"spoke-{n}.test", redirect("http://hub.test/")) for n in range(30)]
    assert states(web, spokes) == ["scored"] * 30
    assert web.paths("hub.test") == ["/robots.txt", "/"]


@pytest.mark.slow
def test_a_crowded_host_and_a_crowded_address_hold_up_nothing_behind_them(web):
    web.add("one.test", {f"/{n}": page() for n in range(2000)})
    crowd = [web.add(f"tenant-{n}.test") for n in range(1000)]
    web.names |= dict.fromkeys(crowd, "127.64.0.9")
    rest = {web.add(f"other-{n}.test") for n in range(30)}
    seen = 0
    for row in crawler.audit(
        [*(f"http://one.test/{n}" for n in range(2000)), *crowd, *rest], workers=2, **web.settings
    ):
        rest.discard(row.site)
        seen += 1
        if not rest and seen > 50:
            break
    assert seen < 500
    times = [request.time for request in web.requests if request.host.startswith("tenant")][: PROBATION // 2]
    assert len(times) <= ADDRESS_RATE * (max(times) - min(times)) + 10


@pytest.mark.slow
def test_every_host_on_a_crowded_address_gets_its_turn(web):
    crowd = [web.add(f"tenant-{n}.test") for n in range(30)]
    web.names |= dict.fromkeys(crowd, "127.64.0.9")
    assert states(web, [f"http://{site}/" for site in crowd]) == ["scored"] * 30
    assert len(web.requests) == 60


@pytest.mark.slow
def test_the_rate_holds_for_all_workers_together(web):
    """Measured from the first lookup, which precedes every request, so that a late request gives no slack."""

    def zone(name):
        lookups.append(time.monotonic())
        return web.default_zone(name)

    urls, lookups, web.zone = [web.direct(f"site-{n}.test") for n in range(20)], [], zone
    assert states(web, urls, rate=10, proxy=None) == ["scored"] * 20
    times = sorted(request.time for request in web.requests)
    assert all(sent <= 2 + 10 * (at - lookups[0]) for sent, at in enumerate(times, 1))  # each worker's first is free


@pytest.mark.slow
def test_a_dropped_connection_is_retried_after_the_delay(web):
    replies = [page(), b""]
    url = web.direct("flaky.test", lambda request, stream: replies.pop())
    assert states(web, [url], proxy=None) == ["scored"]
    assert gaps(web.times("flaky.test"))[0] >= 1


@pytest.mark.slow
def test_retry_after_is_honoured(web):
    replies = [page(), reply("", "Retry-After: 3", status=429)]
    web.add("busy.test", lambda request, stream: replies.pop())
    assert states(web, ["busy.test"]) == ["scored"]
    assert gaps(web.times("busy.test"))[0] >= 3


@pytest.mark.slow
def test_a_resolver_that_limits_its_rate_costs_no_site(web):
    asked = Counter()

    def limited(name):
        window = time.monotonic() // 3
        asked[window] += 1
        return REFUSED if asked[window] > 40 else web.default_zone(name)

    web.zone = limited
    assert states(web, [web.add(f"site-{n}.test") for n in range(100)]) == ["scored"] * 100
    assert max(asked.values()) > 40


@pytest.mark.slow
def test_a_resolver_with_a_token_bucket_costs_no_site(web):
    def limited(name):
        nonlocal full_at
        now = time.monotonic()
        if full_at - now > 0.25:
            refused.append(name)
            return REFUSED
        full_at = max(full_at, now) + 1 / 40
        return web.default_zone(name)

    full_at, refused, web.zone = 0, [], limited
    assert states(web, [web.add(f"site-{n}.test") for n in range(150)]) == ["scored"] * 150
    assert refused


@pytest.mark.slow
def test_a_name_that_alone_is_refused_is_unreachable(web):
    web.names["odd.test"] = REFUSED
    assert sorted(states(web, ["odd.test", web.add("fine.test")])) == ["scored", "unreachable"]
