"""What a visit may cost, and what it leaves for the next visit to its host."""

import asyncio
import errno
import time
from email.utils import formatdate

import pytest

from crawler.net import pacing
from crawler.net.reply import Cause, Pause, Reply
from crawler.visit import fetcher, host
from crawler.visit.host import HostMemory
from tests.web import page, redirect, reply, robots, silence


def passed_on(memory, age=0):
    return HostMemory.unpack(memory.pack(), age)


def cookie_wall(request, stream):
    return page() if "cookie" in request.headers else redirect("/", f"Set-Cookie: id={time.time_ns()}")


@pytest.mark.slow
@pytest.mark.parametrize("answer", [page(), cookie_wall, silence, reply("", "Retry-After: 0", status=429)])
async def test_visits_that_are_sent_to_one_host_share_what_the_first_got(web, go, connect, answer):
    url, network, memory = web.direct("hub.test", answer), connect(timeout=1, delay=0.2), HostMemory.unpack(None)
    first = await go(url, network, memory=memory, guest=True)
    assert not memory.answers_others
    requests = len(web.requests)
    for has_turn in (True, False):
        memory = passed_on(memory)
        assert await go(url, network, memory=memory, guest=True, has_turn=has_turn) == first
        assert (len(web.requests), memory.rest, memory.answers_others) == (requests, 0, True)


async def test_a_copy_of_the_memory_gives_no_right_to_a_request(web, go):
    with pytest.raises(Pause) as pause:
        await go(web.direct("hub.test"), guest=True, has_turn=False)
    assert (pause.value.host, web.requests) == ("hub.test", [])


async def test_a_shared_page_expires_and_never_stands_in_for_the_hosts_own_visit(web, go):
    url, memory = web.direct("hub.test"), HostMemory.unpack(None)
    await go(url, memory=memory, guest=True)
    await go(url, memory=passed_on(memory))
    await go(url, memory=passed_on(memory, host.SHARED_LIFETIME), guest=True)
    assert web.paths("hub.test") == ["/robots.txt", "/", "/", "/"]


@pytest.mark.slow
@pytest.mark.parametrize("answer", [silence, reply("", "Retry-After: 0", status=429)])
async def test_a_host_that_fails_for_every_url_is_left_alone_for_a_while(web, go, connect, answer):
    url = web.direct("hub.test", {f"/{n}": answer for n in range(20)} | {"/well": page()})
    network, memory = connect(timeout=0.5), HostMemory.unpack(None)
    for n in range(20):
        landing = await go(f"{url}{n}", network, memory=memory, guest=True)
        memory = passed_on(memory)
    assert len(web.times("hub.test")) <= host.STRIKES
    assert landing.failure.transient
    assert (await go(f"{url}well", memory=passed_on(memory, host.SHARED_LIFETIME))).page.state == "scored"


@pytest.mark.parametrize("step", [-3600, 3600])
async def test_a_change_of_clocks_neither_lengthens_nor_shortens_a_wait(web, go, monkeypatch, step):
    url, memory = web.direct("site.test"), HostMemory.unpack(None)
    await go(url, memory=memory)
    memory.obey(50)
    packed, wall, monotonic = memory.pack(), time.time, time.monotonic
    with monkeypatch.context() as another_machine:
        another_machine.setattr(time, "time", lambda: wall() + step)
        another_machine.setattr(time, "monotonic", lambda: monotonic() + step)
        assert 20 < HostMemory.unpack(packed, age=10).wait(for_page=True, is_twin=False) <= 40


async def test_a_long_retry_after_is_reported_and_can_be_handed_back(web, go):
    slow_clock = time.time() - 5000
    dates = f"Date: {formatdate(slow_clock)}", f"Retry-After: {formatdate(slow_clock + 900)}"
    url, memory = web.direct("site.test", reply("", *dates, status=429)), HostMemory.unpack(None)
    await go(url, memory=memory)
    assert 800 < memory.away <= 900
    failure = (await go(url, memory=HostMemory.unpack(None, stay_away=memory.away))).failure
    assert (failure.state, failure.transient, len(web.requests)) == ("http_error", True, 2)


@pytest.mark.parametrize("moves_robots", [True, False])
@pytest.mark.parametrize("crawl_delay", [0, 0.3])
async def test_a_redirect_to_www_waits_only_for_a_crawl_delay(web, go, connect, moves_robots, crawl_delay):
    rules = robots(f"User-agent: *\nCrawl-delay: {crawl_delay}")
    web.add("www.site.test", {"/robots.txt": rules, "/": page()})
    moved = redirect("http://www.site.test/robots.txt") if moves_robots else rules
    web.add("site.test", {"/robots.txt": moved, "/": redirect("http://www.site.test/")})
    network = connect(proxy=web.proxy, delay=0 if crawl_delay else 60)
    assert (await asyncio.wait_for(go("http://site.test/", network), 30)).page.state == "scored"
    assert web.paths("site.test") == web.paths("www.site.test") == ["/robots.txt", "/"]
    assert web.times("www.site.test")[0] - web.times("site.test")[0] >= crawl_delay


async def test_twins_that_redirect_to_each_other_get_the_delay(web, go, connect):
    web.add("site.test", {"/": redirect("http://www.site.test/"), "/in": page()})
    web.add("www.site.test", redirect("http://site.test/in"))
    await go("http://site.test/", connect(proxy=web.proxy, delay=0.3))
    assert web.times("site.test")[1] - web.times("www.site.test")[0] >= 0.3


async def test_a_site_that_is_slow_at_every_step_runs_out_of_time(web, go, connect, monkeypatch):
    async def onward(request, stream):
        await asyncio.sleep(0.1)
        return redirect(f"/{int(request.path[1:]) + 1}")

    monkeypatch.setattr(fetcher, "TIMEOUTS_PER_PAGE", 0.5 / 30)
    landing = await go(web.direct("slow.test", {f"/{n}": onward for n in range(30)}) + "0", connect(timeout=30))
    assert landing.failure.cause is Cause.OUT_OF_TIME
    assert len(web.times("slow.test")) <= 5


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENFILE, errno.ENOBUFS])
async def test_running_out_of_sockets_pauses_the_visit_and_lowers_the_load(web, go, connect, monkeypatch, number):
    async def no_socket(*args):
        raise OSError(number, "none left")

    url, network = web.direct("site.test"), connect()
    network.load.limit = 100
    monkeypatch.setattr(asyncio.get_running_loop(), "create_connection", no_socket)
    with pytest.raises(Pause) as pause:
        await go(url, network)
    assert pause.value.seconds > 0
    assert network.load.limit < 100


@pytest.mark.parametrize("workers", [1, 3])
async def test_requests_are_spaced_exactly_for_the_rate(connect, monkeypatch, workers):
    async def note(seconds):
        waits.append(seconds)

    network, waits = connect(rate=10), []
    network.budgets.workers = workers
    with monkeypatch.context() as frozen:
        frozen.setattr(time, "monotonic", lambda: 1000)
        frozen.setattr(asyncio, "sleep", note)
        for n in range(50):
            await network.pace(f"127.64.0.{n}")
    assert waits == pytest.approx([n * workers / 10 for n in range(50)])


def rate_after(answers, workers=1):
    budgets = pacing.AddressBudgets()
    budgets.workers = workers
    budgets.reserve("a")
    for status, wait in answers:
        budgets.note("a", Reply("", "a", None, 0, status, "", [], {}, wait=wait))
    return budgets.rate("a")


def test_an_address_earns_a_higher_rate_and_loses_it_when_it_struggles():
    well, top = [(200, 0.1)], pacing.TOP_ADDRESS_RATE
    assert rate_after(well * 200) == rate_after(well * 100, workers=2) == pacing.ADDRESS_RATE
    assert rate_after(well * 5000) == top
    assert rate_after((well * 48 + [(503, 0.1), (200, 5)]) * 100) > 0.9 * top
    assert rate_after(well * 5000 + [(429, 0.1)]) < top / 2
    for struggling in ([(429, 0.1)], [(503, 0.1)], [(200, 5)]):
        assert rate_after(well * 5000 + (well * 2 + struggling) * 400) == pacing.ADDRESS_RATE
