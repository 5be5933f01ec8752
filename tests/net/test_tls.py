import asyncio
import errno
import os
import socket
import ssl
import struct
from datetime import datetime

import pytest
import trustme

from crawler.demo.loopback import NETWORK, own_address
from crawler.net.reply import Cause
from crawler.net.tls import names_host
from tests.support import lacking
from tests.web import GARDEN, html, page, redirect, reply

EXPIRED = {"not_before": datetime(2020, 1, 1), "not_after": datetime(2020, 2, 1)}


@pytest.mark.parametrize("through_proxy", [False, True])
@pytest.mark.parametrize(
    ("name", "options", "valid", "wrong"),
    [
        ("site.test", {}, True, False),
        ("site.test", EXPIRED, False, False),
        ("site.test", {"trusted": False}, False, False),
        ("www.site.test", {}, False, False),
        ("neighbour.test", {}, False, True),
        ("neighbour.test", {"trusted": False, **EXPIRED}, False, True),
    ],
)
async def test_a_neighbours_certificate_is_told_from_a_bad_one(
    web, go, connect, through_proxy, name, options, valid, wrong
):
    tls = web.certificate(name, **options)
    url = f"https://{web.add('site.test', tls=tls)}/" if through_proxy else web.direct("site.test", tls=tls)
    landing = await go(url, connect(proxy=web.proxy if through_proxy else None))
    assert landing.page.state == "scored"
    assert (landing.reply.tls_valid, landing.reply.wrong_certificate, landing.wrong_certificate) == (
        valid,
        wrong,
        wrong,
    )


@pytest.mark.parametrize(
    ("host", "alternatives", "common", "expected"),
    [
        ("www.a.test", ["A.test"], "", True),
        ("a.test", ["*.a.test"], "", True),
        ("shop.a.test", ["*.a.test"], "", True),
        ("x.shop.a.test", ["*.a.test"], "", False),
        ("shop.a.test", ["a.test"], "", False),
        ("a.test", ["*.test", "*"], "", False),
        ("a.test", [], "a.test", True),
        ("a.test", ["b.test"], "a.test", False),
        ("a.test", [], "localhost", False),
        ("::1", ["a.test", "0:0:0:0:0:0:0:1"], "", True),
        ("127.64.0.1", ["*.64.0.1"], "", False),
    ],
)
def test_which_hosts_a_certificate_names(host, alternatives, common, expected):
    certificate = {"subjectAltName": [("DNS", name) for name in alternatives], "subject": [[("commonName", common)]]}
    assert names_host(certificate, host) is expected


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
async def test_a_server_without_the_quick_curve_is_still_verified(web, go, version):
    tls = web.certificate("site.test", key_type=trustme.KeyType.RSA)
    tls.set_ciphers("ECDHE")
    tls.set_ecdh_curve("secp384r1")
    tls.maximum_version = version
    assert (await go(web.direct("site.test", tls=tls))).reply.tls_valid is True


async def test_no_page_is_asked_for_under_a_refused_certificate(web, go):
    url = web.direct("site.test", {"/robots.txt": redirect("/b"), "/": page()}, web.certificate("neighbour.test"))
    landing = await go(url, refuse_wrong_certificate=True)
    assert (landing.failure.cause, landing.wrong_certificate) == (Cause.WRONG_CERTIFICATE, True)
    assert web.paths("site.test") == ["/robots.txt"]


async def test_a_server_that_resets_a_modern_handshake_gets_the_permissive_one(web, go):
    context, old_cipher = web.certificate("old.test"), b"\x00\x2f"  # TLS_RSA_WITH_AES_128_CBC_SHA

    def serve_one():
        with listener.accept()[0] as peer:
            hello = peer.recv(4096, socket.MSG_PEEK)
            at = 46 + hello[43]
            if old_cipher not in [hello[n : n + 2] for n in range(at, at + int.from_bytes(hello[at - 2 : at]), 2)]:
                return peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with context.wrap_socket(peer, server_side=True) as tls:
                tls.sendall(reply(status=404) if b"robots" in tls.recv(4096) else page())

    web.add("old.test")
    with socket.create_server((own_address("old.test"), 0)) as listener:
        listener.settimeout(30)
        serving = asyncio.to_thread(lambda: [serve_one() for _ in range(4)])
        landing, _ = await asyncio.gather(go(f"https://old.test:{listener.getsockname()[1]}/"), serving)
    assert landing.page.state == "scored"


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("head", [b"", b"Transfer-Encoding: chunked\r\n"])
async def test_a_long_body_arrives_whole(web, go, connect, version, head):
    body = html(f"{GARDEN}<!--{os.urandom(400_000).hex()}--> The end.").encode()
    chunks = [body[at : at + 5000] for at in range(0, len(body), 5000)]
    sent = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""]) if head else body
    tls = web.certificate("long.test")
    tls.maximum_version = version
    url = web.direct("long.test", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n%s\r\n%s" % (head, sent), tls)
    landing = await go(url, connect(keep_raw=True))
    assert (landing.reply.cut, landing.reply.body) == (None, body)


async def test_ipv6_is_used_when_ipv4_has_no_route(web, go, connect, monkeypatch):
    async def answer(reader, writer):
        writer.write(reply(status=404) if b"robots" in await reader.readuntil(b"\r\n\r\n") else page())

    async def only_ipv6(factory, address, port):
        if ":" not in address:
            raise OSError(errno.ENETUNREACH, "no route")
        return await create_connection(factory, address, port)

    try:
        port = web.serve(answer, "::1")
    except (OSError, IndexError):
        lacking("IPv6 on loopback")
    loop = asyncio.get_running_loop()
    create_connection = loop.create_connection
    monkeypatch.setattr(loop, "create_connection", only_ipv6)
    web.names["both.test"] = "127.64.0.1 ::1"
    assert (await go(f"http://both.test:{port}/", connect(allow_net=[NETWORK, "::1"]))).reply.ip == "::1"
    assert (await go(f"http://both.test:{port}/")).failure.cause is Cause.NO_ROUTE  # the guard holds there too


async def test_a_visit_makes_one_handshake_and_leaves_nothing_open(web, go, connect):
    async def answer(reader, writer):
        connections.append(paths := [])
        while line := await reader.readline():
            paths.append(line.split()[1])
            await reader.readuntil(b"\r\n\r\n")
            writer.write((redirect("/in") if paths[-1] == b"/" else page()).replace(b"Connection: close\r\n", b""))

    connections = []
    port = web.serve(answer, own_address(web.add("site.test")), ssl=web.certificate("site.test"))
    network = connect()
    assert (await go(f"https://site.test:{port}/", network)).page.state == "scored"
    assert connections == [[b"/robots.txt", b"/", b"/in"]]
    await go(f"https://site.test:{port}/in", network)
    assert len(connections) == 2
