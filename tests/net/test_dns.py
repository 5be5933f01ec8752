"""Lookups, against name servers whose messages dnspython reads and writes."""

import asyncio
import socket
import time
from collections import deque

import dns.edns
import dns.flags
import dns.message
import dns.rcode
import dns.rrset
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.net import nameserver, stub
from crawler.net.dns import Resolver, Slots
from crawler.net.dns_wire import RecordType, query, question, read_answer
from crawler.net.reply import FetchError
from tests.web import NXDOMAIN, REFUSED, SERVFAIL


def answer(asked, *records, code=0, error=None):
    """Each record is a name, a type and a value."""
    message = dns.message.make_response(asked)
    message.answer = [dns.rrset.from_text(name, 60, "IN", kind, value) for name, kind, value in records]
    if error is not None:
        cookie = dns.edns.GenericOption(65001, b"\0\x0f")
        message.use_edns(options=[cookie, dns.edns.EDEOption(error, "because")])
    message.set_rcode(code)
    return message


def found(asked):
    return answer(asked, (asked.question[0].name, "A", "127.64.0.1"))


@pytest.fixture
async def serve():
    """Starts a name server, from a function of the query that returns the messages to send."""
    transports = []

    async def serve(respond):
        class Server(asyncio.DatagramProtocol):
            def datagram_received(self, data, peer):
                for message in respond(dns.message.from_wire(data)):
                    transport.sendto(message.to_wire(), peer)

        transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(Server, ("127.0.0.1", 0))
        transports.append(transport)
        return f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"

    yield serve
    for transport in transports:
        transport.close()


async def look_up(*servers, name="site.test"):
    resolver = Resolver(servers)
    try:
        return await resolver.lookup(name)
    except FetchError as error:
        return error.failure.state
    finally:
        resolver.close()


@pytest.mark.parametrize("code", [REFUSED, SERVFAIL, None])
async def test_the_second_server_is_asked_when_the_first_cannot_say(serve, code):
    first = await serve(lambda asked: [answer(asked, code=code)] if code else [])
    assert await look_up(first, await serve(lambda asked: [found(asked)])) == ["127.64.0.1"]


async def test_the_second_server_is_asked_when_the_first_is_not_running(serve):
    second = await serve(lambda asked: [found(asked)])
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        taken.connect(taken.getsockname())  # so it takes no datagram from anyone else
        assert await look_up(f"127.0.0.1:{taken.getsockname()[1]}", second) == ["127.64.0.1"]


async def test_a_dead_name_is_not_taken_to_the_second_server(serve):
    first = await serve(lambda asked: [answer(asked, code=NXDOMAIN)])
    assert await look_up(first, await serve(lambda asked: [])) == "nxdomain"


async def test_a_server_that_keeps_refusing_is_asked_last(serve):
    refused = []
    first = await serve(lambda asked: refused.append(asked) or [answer(asked, code=REFUSED)])
    resolver = Resolver([first, await serve(lambda asked: [found(asked)])])
    for n in range(30):
        assert await resolver.lookup(f"site-{n}.test")
    resolver.close()
    assert len(refused) == nameserver.FAILURES


async def test_only_the_systems_resolver_reads_the_hosts_file(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(stub, "HOSTS", tmp_path / "hosts")
    monkeypatch.setattr(stub, "RESOLV_CONF", tmp_path / "resolv.conf")
    monkeypatch.setattr(stub, "NameServer", lambda address, port: nameserver.NameServer(address, ours))
    stub.HOSTS.write_text("# blocked\n0.0.0.0 other.test Site.test # ads\nnonsense site.test\n::1 six.test\n")
    stub.RESOLV_CONF.write_text("search lan\nnameserver 127.0.0.1\n")
    server = await serve(lambda asked: [found(asked)])
    ours = int(server.partition(":")[2])
    assert await look_up() == ["0.0.0.0"]
    assert await look_up(name="six.test") == ["::1"]
    assert await look_up(name="unlisted.test") == await look_up(server) == ["127.64.0.1"]


@pytest.mark.parametrize("code", [0, NXDOMAIN, REFUSED, SERVFAIL])
@pytest.mark.parametrize("error", [15, 16, 17])
async def test_extended_errors_that_say_blocked_mean_filtered(serve, code, error):
    page = [("site.test.", "A", "127.64.0.1")] * (code == 0)
    assert await look_up(await serve(lambda asked: [answer(asked, *page, code=code, error=error)])) == "filtered"


async def test_other_extended_errors_do_not(serve):
    assert await look_up(await serve(lambda asked: [answer(asked, code=NXDOMAIN, error=19)])) == "nxdomain"


async def test_aliases_are_followed_and_ipv6_is_used_when_there_is_nothing_else(serve):
    def respond(asked):
        six = [("edge.site.test.", "AAAA", "::1")] * (asked.question[0].rdtype == RecordType.AAAA)
        return [answer(asked, ("site.test.", "CNAME", "edge.site.test."), *six)]

    assert await look_up(await serve(respond)) == ["::1"]


async def test_an_answer_to_another_query_is_ignored(serve):
    def respond(asked):
        other_id = answer(asked, code=NXDOMAIN)
        other_id.id ^= 1
        other_name = answer(dns.message.make_query("else.test", "A", id=asked.id), code=NXDOMAIN)
        return [other_id, other_name, asked, found(asked)]

    assert await look_up(await serve(respond)) == ["127.64.0.1"]


async def test_a_server_that_knows_no_edns(serve):
    def respond(asked):
        return [answer(asked, code=dns.rcode.FORMERR) if asked.edns >= 0 else found(asked)]

    assert await look_up(await serve(respond)) == ["127.64.0.1"]


async def test_a_truncated_answer_is_asked_for_over_tcp(serve):
    def truncated(asked):
        message = answer(asked)
        message.flags |= dns.flags.TC
        return [message]

    async def whole(reader, writer):
        asked = dns.message.from_wire(await reader.readexactly(int.from_bytes(await reader.readexactly(2))))
        writer.write(found(asked).to_wire(prepend_length=True))
        writer.close()

    server = await serve(truncated)
    async with await asyncio.start_server(whole, *server.split(":")):
        assert await look_up(server) == ["127.64.0.1"]


@given(st.integers(0, 90), st.binary(max_size=6), st.integers(0, 100))
def test_a_damaged_answer_raises_nothing(at, damage, length):
    asked = question("site.test", RecordType.A)
    records = ("site.test.", "CNAME", "a.site.test."), ("a.site.test.", "A", "127.64.0.1")
    message = answer(dns.message.from_wire(query(1, asked, True)), *records, error=3).to_wire()
    read = read_answer((message[:at] + damage + message[at + len(damage) :])[:length], asked)
    assert read is None or len(read.addresses) <= 1


@pytest.mark.slow
async def test_workers_together_leave_room_at_a_resolver_that_drops_queries_past_20_a_second(serve):
    answered, dropped = deque([0.0] * 20, maxlen=20), []

    def respond(asked):
        if time.monotonic() - answered[0] < 1:
            dropped.append(asked)
            return []
        answered.append(time.monotonic())
        return [found(asked)]

    server = await serve(respond)
    workers = [Resolver([server]), Resolver([server])]

    async def crawl(count):
        assert all(await asyncio.gather(*(workers[n % 2].lookup(f"site-{n}.test") for n in range(count))))

    await crawl(140)
    assert dropped
    dropped.clear()
    began = time.monotonic()
    await crawl(60)
    assert not dropped
    assert 60 / (time.monotonic() - began) < 16
    for worker in workers:
        worker.close()


async def test_a_resolver_that_stalls_and_then_answers_everything_slows_nothing(serve):
    def respond(asked):
        held.append(found(asked))
        return held if len(held) >= 40 else []  # each name has been asked twice

    held = []
    resolver = Resolver([await serve(respond)])
    assert all(await asyncio.gather(*(resolver.lookup(f"site-{n}.test") for n in range(20))))
    assert resolver._stub._servers[0].limiter.rate is None
    resolver.close()


def test_a_few_lost_queries_slow_nothing():
    limiter = nameserver.DropLimiter()
    for n in range(2000):
        limiter.note_answer(time.monotonic() if n % 10 == 9 else None)
    assert limiter.rate is None


async def test_neither_the_newest_lookup_nor_the_oldest_waits_for_the_whole_backlog():
    async def use(n):
        async with slots:
            served.append(n)

    slots, served = Slots(1), []
    async with slots:
        tasks = [asyncio.create_task(use(n)) for n in range(6)]
        await asyncio.sleep(0)
        tasks[4].cancel()
    tasks[5].cancel()  # just after it was given the slot
    await asyncio.wait(tasks)
    await use(6)
    assert served == [0, 3, 1, 2, 6]
