"""A crawl of several pages: the sitemap, the vote among the pages, and a row for each."""

import gzip
import json

import crawler
from crawler.visit.sitemap import MAX_REQUESTS
from tests.support import bayescrawl
from tests.web import CASINO, GARDEN, page, redirect, reply, robots


def audited(web, *sites, **options):
    return {row.site: row for row in crawler.audit(sites, web.folder / "run", **web.settings, delay=0, **options)}


def sitemap(*urls, root="urlset"):
    return f'<?xml version="1.0"?><{root}>{"".join(f"<url><loc>{url}</loc></url>" for url in urls)}</{root}>'


def xml(body):
    return reply(body, kind="application/xml")


def test_sitemaps_are_read_within_the_site_and_its_rules(web):
    paths = ["/me/a?x=1&amp;y=2", "/me/private/b", "/others/c", "/me/d.pdf"]
    entries = [*(f"https://www.a.test{path}" for path in paths), "<![CDATA[http://a.test/me/e]]>", "http://b.test/me/"]
    maps = ["http://b.test/map.xml", "http://a.test/me/private/map.xml", "http://a.test/moved"]
    routes = {
        "/robots.txt": robots("User-agent: *\nSitemap: http://a.test/index.xml\nDisallow: /me/private"),
        "/index.xml": xml(sitemap(*maps, root="sitemapindex")),
        "/moved": redirect("/map.xml.gz"),
        "/map.xml.gz": reply(gzip.compress(sitemap(*entries).encode()), kind="application/gzip"),
    }
    web.add("a.test", routes | {path: page(f"{GARDEN} {path}") for path in ("/me/", "/me/a?x=1&y=2", "/me/e")})
    web.add("b.test")
    audited(web, "http://a.test/me/", pages=9)
    assert web.paths("a.test") == [
        *("/robots.txt", "/me/", "/index.xml", "/moved", "/map.xml.gz"),
        *("/me/e", "/me/a?x=1&y=2"),
    ]
    assert web.paths("b.test") == []


def test_indexes_without_end_are_bounded(web):
    indexes = {f"/{n}.xml": xml(sitemap(f"/{2 * n}.xml", f"/{2 * n + 1}.xml", root="sitemapindex")) for n in range(99)}
    web.add("a.test", indexes | {"/": page(), "/sitemap.xml": indexes["/1.xml"]})
    assert audited(web, "a.test", pages=2)["a.test"].state == "scored"
    assert len(web.paths("a.test")) == 2 + MAX_REQUESTS


def test_reading_on_in_doubt_asks_for_no_sitemap(web):
    splash = reply('<title>Welcome</title><a href="/about">about</a>')
    web.add("a.test", {"/robots.txt": robots("Sitemap: http://a.test/map.xml"), "/": splash, "/about": page(CASINO)})
    assert audited(web, "a.test")["a.test"].label == "gambling"
    assert web.paths("a.test") == ["/robots.txt", "/", "/about"]


def test_spam_has_its_own_row_and_does_not_list_its_forum(web):
    for site, home, rest in (("forum.test", GARDEN, [CASINO, GARDEN]), ("heron.test", CASINO, [GARDEN] * 3)):
        inner = {f"/{n}": page(f"{text} {n}") for n, text in enumerate(rest)}
        web.add(site, inner | {"/": page(home), "/sitemap.xml": xml(sitemap(*inner))})
    rows = audited(web, "forum.test", "heron.test", web.add("one.test"), "dead.test", pages=5)
    assert (rows["forum.test"].label, rows["heron.test"].label) == ("home_and_garden", "gambling")
    pages = list(map(json.loads, bayescrawl("export", web.folder / "run", "--pages").stdout.splitlines()))
    assert [row["site"] for row in pages] == ["forum.test"] * 3 + ["heron.test"] * 4 + ["one.test"]
    assert [row["url"] for row in pages if row["label"] == "gambling"] == ["http://forum.test/0", "http://heron.test/"]
