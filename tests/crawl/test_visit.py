"""One visit to each of many odd sites, over real sockets."""

import asyncio
import gzip
import zlib

import brotli
import pytest
import zstandard

import crawler
from tests.web import CASINO, GARDEN, NXDOMAIN, SERVFAIL, html, page, redirect, reply, robots, silence

BODY = html().encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
FRAMES = '<title>A site</title><frameset><frame src="menu.html"><frame src="{}"></frameset>'


def audit(web, sites, **options):
    return {row.input: row for row in crawler.audit(sites, **{**web.settings, "delay": 0.05, **options})}


def encoded(name, body):
    return reply(body, f"Content-Encoding: {name}")


def cookie_wall(request, stream):
    return page() if request.headers.get("cookie") == "ok=1" else redirect("/", "Set-Cookie: ok=1; Path=/; HttpOnly")


async def hang_after_page(request, stream):
    stream.write(HEAD + b"\r\n" + BODY)
    await asyncio.sleep(60)


def hang_up(request, stream):
    stream.transport.abort()


SITES = {
    "brotli": (encoded("br", brotli.compress(BODY)), "scored"),
    "zstd": (encoded("zstd", zstandard.compress(BODY)), "scored"),
    "deflate": (encoded("deflate", zlib.compress(BODY)), "scored"),
    "gzip-twice": (encoded("gzip, gzip", gzip.compress(gzip.compress(BODY))), "scored"),
    "gzip-in-name-only": (encoded("gzip", BODY), "scored"),
    "gzip-cut": (encoded("gzip", gzip.compress(BODY)[:-12]), "scored"),
    "gzip-bomb": (encoded("gzip", gzip.compress(BODY + b" " * (64 << 20), 1)), "scored"),
    "charset-as-encoding": (encoded("utf-8", BODY), "scored"),
    "bare-newlines": (b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + BODY, "scored"),
    "early-hints": (b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + page(), "scored"),
    "short-body": (HEAD + b"Content-Length: 90000\r\n\r\n" + BODY, "scored"),
    "bad-chunk": (HEAD + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\nzz\r\n" % (len(BODY), BODY), "scored"),
    "not-a-field": (HEAD + b"PHP Warning: oops\r\nno colon\r\nX-Nul: a\0b\r\n\r\n" + BODY, "scored"),
    "two-lengths": (HEAD + b"Content-Length: 5\r\nContent-Length: 7\r\n\r\n" + BODY, "scored"),
    "length-and-chunks": (
        HEAD + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY),
        "scored",
    ),
    "stray-bytes": (page() + b"\n<!-- from the cache -->", "scored"),
    "never-closes": (hang_after_page, "scored"),
    "cookie-wall": (cookie_wall, "scored"),
    "refresh-header": ({"/": reply("", "Refresh: 0; url=/home"), "/home": page()}, "scored"),
    "frames": ({"/": reply(FRAMES.format("main.html")), "/main.html": page()}, "scored"),
    "frame-inside": (reply('<frameset><frame src="http://10.0.0.1/"></frameset>'), "refused_address"),
    "frame-forbidden": (
        {"/robots.txt": robots("User-agent: *\nDisallow: /m"), "/": reply(FRAMES.format("main.html"))},
        "robots_denied",
    ),
    "robots-moved": (
        {"/robots.txt": redirect("/r.txt"), "/r.txt": robots("User-agent: *\nDisallow: /"), "/": page()},
        "robots_denied",
    ),
    "robots-loop": ({"/robots.txt": redirect("/robots.txt"), "/": page()}, "scored"),
    "robots-is-html": ({"/robots.txt": page(), "/": page()}, "scored"),
    "robots-429": ({"/robots.txt": reply(status=429), "/": page()}, "robots_denied"),
    "long-delay": ({"/robots.txt": robots("User-agent: *\nCrawl-delay: 900"), "/": redirect("/a")}, "robots_denied"),
    "come-back-tomorrow": (reply("", "Retry-After: 86400", status=503), "http_error"),
    "no-location": (reply(status=302), "http_error"),
    "to-mail": (redirect("mailto:a@example.org"), "http_error"),
    "to-dead-name": (redirect("http://dead.test/"), "unreachable"),
    "to-market": (redirect("https://www.sedo.com/search?domain=x"), "parked"),
    "to-mail-port": (redirect("http://plain.test:25/"), "refused_address"),
    "to-hex-address": (redirect("http://0x0a.1/"), "refused_address"),
    "to-internal-name": (redirect("http://router.lan/"), "excluded"),
    "not-http": (b"SSH-2.0-OpenSSH\r\n", "unreachable"),
    "hangs-up": (hang_up, "unreachable"),
    "silent": (silence, "unreachable"),
    "image": (reply(b"\x89PNG\r\n\x1a\n" + bytes(500_000), kind="image/png"), "not_html"),
    "unasked-304": (reply(status=304), "http_error"),
}


def test_each_odd_site_gets_its_state(web):
    urls = {name: web.direct(f"{name}.test", routes) for name, (routes, _) in SITES.items()}
    rows = audit(web, urls.values(), proxy=None, timeout=2)
    assert {name: rows[url].state for name, url in urls.items()} == {name: state for name, (_, state) in SITES.items()}
    assert all(row.reason and not row.label for row in rows.values() if row.state != "scored")
    assert all(row.label and row.evidence for row in rows.values() if row.state == "scored")
    assert rows[urls["not-http"]].http_status is None
    assert web.paths("come-back-tomorrow.test").count("/") == 1
    assert "/a" not in web.paths("long-delay.test")
    assert not [name for name in web.lookups if name.endswith((".lan", "sedo.com"))]


@pytest.mark.slow
@pytest.mark.parametrize("through_proxy", [True, False])
def test_certificates_are_checked_and_a_bad_one_is_read_anyway(web, through_proxy):
    add = web.add if through_proxy else web.direct
    good, bad, plain = add("good.test", tls="trusted"), add("bad.test", tls="untrusted"), add("plain.test")
    rows = audit(web, [good, bad, plain], **({} if through_proxy else {"proxy": None}))
    assert [(rows[site].state, rows[site].tls_valid) for site in (good, bad, plain)] == [
        ("scored", True),
        ("scored", False),
        ("scored", None),
    ]


@pytest.mark.slow
def test_https_then_http_then_www(web):
    def default_page_on_https(request, stream):
        return page(CASINO) if request.scheme == "http" else reply("<h1>It works!</h1>")

    web.add("www.only-www.test")
    web.add("hosted.test", default_page_on_https, tls="untrusted")
    web.add("broken.test", reply(status=410))
    web.names |= {"flaky.test": SERVFAIL, "sunk.test": "0.0.0.0", "www.broken.test": NXDOMAIN}
    rows = audit(web, ["only-www.test", "hosted.test", "broken.test", "flaky.test", "sunk.test", "dead.test"])
    assert (rows["only-www.test"].url, rows["only-www.test"].offsite_redirect) == ("http://www.only-www.test/", False)
    assert rows["hosted.test"].label == "gambling"
    assert (rows["broken.test"].state, rows["broken.test"].http_status) == ("http_error", 410)
    assert [rows[site].state for site in ("flaky.test", "sunk.test", "dead.test")] == [
        "unreachable",
        "filtered",
        "nxdomain",
    ]


def test_a_row_records_the_way_to_another_site(web):
    web.add("old.test", redirect("http://sso.test/", "Set-Cookie: secret=1", "Rating: RTA-5042-1996-1400-1577-RTA"))
    web.add("sso.test", redirect("http://new.test/"))
    web.add("new.test", page(CASINO, title="New"))
    row = audit(web, ["OLD.test."], contact="ops@example.org")["OLD.test."]
    assert (row.site, row.url, row.title, row.label) == ("old.test", "http://new.test/", "New", "gambling")
    assert (row.redirects, row.offsite_redirect) == (["http://old.test/", "http://sso.test/"], True)
    assert row.self_label == "adult"
    assert [request.path for request in web.requests] == ["/robots.txt", "/"] * 3
    assert not any("cookie" in request.headers for request in web.requests)
    assert all(request.headers["user-agent"].startswith("bayescrawl/") for request in web.requests)
    assert all("ops@example.org" in request.headers["user-agent"] for request in web.requests)


def test_further_pages_are_read_best_first_and_judged_together(web):
    links = ["/login", "/contact", "/a.pdf", "/about", "/private/x", "/games", "http://other.test/", "/away"]
    splash = reply("<title>Welcome</title>" + "".join(f'<a href="{link}">{link[-5:]}</a> ' for link in links))
    routes = {"/": splash, "/about": page(CASINO), "/games": page(CASINO + " More."), "/contact": page(GARDEN)}
    web.add("splash.test", routes | {"/robots.txt": robots("User-agent: *\nDisallow: /private")})
    web.add("other.test")
    assert audit(web, ["splash.test"], pages=3)["splash.test"].label == "gambling"
    assert web.paths("splash.test") == ["/robots.txt", "/", "/sitemap.xml", "/about", "/games"]


def test_further_pages_stay_in_the_listed_folder(web):
    home = page(GARDEN + '<a href="/~other/">about</a><a href="roses.html">roses</a>')
    web.add("host.test", {"/~me/": home, "/~me/roses.html": page(GARDEN + " Roses."), "/~other/": page(CASINO)})
    audit(web, ["http://host.test/~me/"], pages=5)
    assert web.paths("host.test") == ["/robots.txt", "/~me/", "/sitemap.xml", "/~me/roses.html"]


def test_the_guard_and_the_exclusions_hold_on_every_hop_behind_a_proxy(web, tmp_path):
    (tmp_path / "never.txt").write_text("# ours\nsecret.test\n127.70.0.0/16\n")
    web.names |= {"inside.test": "10.1.2.3", "ranged.test": "127.70.1.1"}
    targets = ["inside.test", "ranged.test", "a.secret.test"]
    for target in targets:
        web.add(target)
        web.add(f"to-{target.replace('.', '-')}.test", redirect(f"http://{target}/"))
    hops = [site for site in web.sites if site.startswith("to-")]
    rows = audit(web, [*targets, *hops, "printer.local", "intranet"], exclude=tmp_path / "never.txt")
    assert [rows[site].state for site in targets + hops] == ["refused_address", "excluded", "excluded"] * 2
    assert rows["printer.local"].state == rows["intranet"].state == "excluded"
    assert {request.host for request in web.requests} == set(hops)
    assert not {"a.secret.test", "printer.local", "intranet"} & set(web.lookups)


def test_loopback_is_refused_by_default(web):
    url = web.direct("local.test")
    (row,) = crawler.audit([url], dns=web.dns)
    assert (row.state, web.requests) == ("refused_address", [])
