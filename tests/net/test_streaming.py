import asyncio
import gzip
import random
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from protego import Protego

from crawler.net import memory
from crawler.net.reply import Cut
from crawler.net.robots import MAX_ROBOTS_BYTES, Rules
from crawler.visit.host import HostMemory
from tests.web import GARDEN, html, page, redirect, reply, robots

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
TEXT = f"<p>{GARDEN}</p>".encode() * 50
RULES = b"User-agent: *\nDisallow: /private\n"


def endless(hung_up=None, start=b""):
    async def answer(request, stream):
        stream.write(HEAD + start)
        try:
            while not stream.is_closing():
                stream.write(TEXT)
                await stream.drain()
                await asyncio.sleep(0)
        finally:
            if hung_up:
                hung_up.set()

    return answer


async def test_it_hangs_up_when_the_start_of_a_page_is_enough(web, go):
    hung_up = threading.Event()
    landing = await go(web.direct("endless.test", endless(hung_up), "trusted"), enough=lambda page: True)
    assert (landing.page.state, landing.page.stopped_early, landing.reply.cut) == ("scored", True, Cut.ABANDONED)
    assert landing.reply.size < 500_000
    assert await asyncio.to_thread(hung_up.wait, 30)


async def test_a_body_is_kept_only_when_asked_for_and_then_whole(web, go, connect):
    url = web.direct("site.test", reply(TEXT * 10))
    assert (await go(url)).reply.body == b""
    assert (await go(url, connect(keep_raw=True), enough=lambda page: True)).reply.body == TEXT * 10


async def test_the_body_of_a_redirect_is_not_waited_for(web, go):
    async def moved(request, stream):
        stream.write(b"HTTP/1.1 302 -\r\nLocation: /new\r\n\r\n")
        await stream.drain()
        await asyncio.sleep(600)

    url = web.direct("site.test", {"/": moved, "/new": page()})
    assert (await asyncio.wait_for(go(url), 20)).page.state == "scored"


async def test_endless_pages_take_turns_within_the_budget(web, go, connect, monkeypatch):
    def release(reader, held):
        peaks.append(budget.held)
        memory.MemoryBudget.release(budget, reader, held)

    monkeypatch.setattr(memory, "READERS_PAST_BUDGET", 1)
    network, peaks = connect(keep_raw=True), []
    budget = network.memory
    budget.limit, budget.release = 1 << 20, release
    urls = [
        web.direct(f"endless-{n}.test", endless(start=TEXT + b"<!--"), "trusted" if n % 2 else None) for n in range(10)
    ]
    landings = await asyncio.gather(*(go(url, network) for url in urls))
    assert {(landing.page.state, landing.reply.cut) for landing in landings} == {("scored", Cut.ABANDONED)}
    assert 1 << 20 < max(peaks) < 7 << 20  # the budget, and one body of 4 MiB
    assert budget.held == budget.kept == 0


@pytest.fixture
async def spent(connect, monkeypatch):
    """A network whose memory other visits hold."""
    monkeypatch.setattr(memory, "READERS_PAST_BUDGET", 0)
    network = connect(timeout=1.5)
    network.memory.held = 1 << 40
    return network


@pytest.mark.slow
async def test_waiting_for_memory_is_not_the_sites_time(web, go, spent):
    asyncio.get_running_loop().call_later(2, spent.memory.release, None, 1 << 40)
    landing = await go(web.direct("site.test", reply(TEXT * 10), "trusted"), spent)
    assert (landing.reply.cut, landing.reply.size) == (None, len(TEXT) * 10)


@pytest.mark.slow
async def test_short_pages_and_drips_do_not_wait_for_memory(web, go, spent):
    async def stalls(request, stream):
        stream.write(HEAD + TEXT)
        await asyncio.sleep(600)

    urls = web.direct("short.test", reply(TEXT * 2)), web.direct("stalls.test", stalls)
    landings = await asyncio.gather(*(go(url, spent) for url in urls))
    assert [(each.page.state, each.reply.cut) for each in landings] == [("scored", None), ("scored", Cut.TIMED_OUT)]
    assert not spent.held_up


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n" + RULES,
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(RULES), RULES),
        reply(gzip.compress(RULES + b"Disallow: /\n")[:-14], "Content-Encoding: gzip"),
    ],
)
async def test_a_robots_file_that_breaks_off_allows_nothing(web, go, answer):
    failure = (await go(web.direct("site.test", {"/robots.txt": answer, "/": page()}))).failure
    assert (failure.state, failure.reason, failure.transient) == ("unreachable", "robots.txt broke off", True)
    assert "/" not in web.paths("site.test")


async def test_a_home_page_in_place_of_robots_may_break_off(web, go):
    short = b"HTTP/1.1 200 OK\r\nContent-Length: 90000\r\n\r\n" + html().encode()
    assert (await go(web.direct("site.test", {"/robots.txt": short, "/": short}))).page.state == "scored"


async def test_of_a_huge_robots_file_only_our_rules_are_remembered(web, go):
    chance = random.Random(0)
    others = "User-agent: other\n" + "".join(f"Disallow: /{chance.random()}\n" for _ in range(12_000))
    text = f"{others}User-agent: *\nDisallow: /private\n".ljust(MAX_ROBOTS_BYTES - 12, "#") + "\nDisallow: /cut-short"
    url, remembered = web.direct("site.test", {"/robots.txt": robots(text), "/": page()}), HostMemory.unpack(None)
    assert (await go(url, memory=remembered)).page.state == "scored"
    assert len(remembered.pack()) < 500
    assert (await go(url + "private", memory=HostMemory.unpack(remembered.pack()))).failure.state == "robots_denied"
    assert web.paths("site.test") == ["/robots.txt", "/"]


def test_many_rules_are_kept_small_and_all_hold():
    rules = Rules.parse(RULES + b"".join(b"Disallow: /shop/item-%d/\n" % n for n in range(20_000)))
    assert len(rules.lines) < 100_000
    assert [rules.allows(path) for path in ("/", "/shop/item-19999/a", "/shop/item-20000/")] == [True, False, True]


PARTS = ["/", "a", "ab", "%61", "%2F", "%2f", "?", ".", "-", "=", "index.html", "%C3%A9", "$", "*"]


@given(
    st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), st.lists(st.sampled_from([*PARTS, "é"]), max_size=3))),
    st.lists(st.lists(st.sampled_from(PARTS), max_size=4), min_size=10),
)
def test_leaving_out_rules_that_cannot_match_changes_no_answer(rules, paths):
    text = "User-agent: *\n" + "".join(f"{kind}: /{''.join(parts)}\n" for kind, parts in rules)
    ours, whole = Rules.parse(text.encode()), Protego.parse(text)
    for path in ("/" + "".join(parts) for parts in paths):
        assert ours.allows(path) == whole.can_fetch(f"http://a.test{path}", "bayescrawl")


async def test_cookies_keep_to_their_path_scheme_and_lifetime(web, go):
    cookies = ["a=1", "b=1; Path=/shop", "c=1; Secure", "d=1; Max-Age=0", "e=1; Path=/in", "f=1; Domain=other.test"]
    first = redirect("/in", *(f"Set-Cookie: {cookie}" for cookie in [*cookies, 'g={"x":1}', "h=caf\xe9"]))
    await go(web.direct("site.test", {"/": first, "/in": page()}))
    assert sorted(web.requests[-1].headers["cookie"].split("; ")) == ["a=1", "e=1", 'g={"x":1}']
