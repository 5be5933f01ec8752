from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.sources.directory import read_source
from crawler.sources.listings import UnknownLayout, canonical, read_category, within
from tests.support import shared

CLASSIC = """<ul class="directory dir-col"><li><a href="{here}Jazz,_Old/">Jazz, Old</a> <em>(3)</em>
<li><a href="{here}Rock/Punk/">Punk</a>@ <em>(1)</em><li><a href="/Games/">Games</a></ul>
<ul class="directory"><li><a href="{here}Also/">Also</a></ul>
<ul class="directory-url"><li><a href="http://a.example/">A &amp; B</a> - Songs.
<div class="flag"><a href="/flag">!</a></div></ul>"""
CATEGORIES = """<section id="subcategories-section">
<div class="cat-item"><a href="{here}Jazz%2C_Old"><i class="fa fa-folder-o"></i>Jazz, Old</a></div>
<div class="cat-item"><a href="{here}Jazz,_Old/index.html">Again</a></div>
<div class="cat-item"><a href="{here}Rock/Punk/"><div><i class="fa fa-share"></i>Punk</div></a></div>
<div class="see-also"><div class="cat-item"><a href="{here}Also/">Also</a></div></div>
<div class="alt-language"><div class="cat-item"><a href="{here}Musik/">Deutsch</a></div></div></section>"""
SITE = """<div class="site-item"><div class="site-flag"><a href="/flag">!</a></div>{}
<div class="site-descr"> Songs. <span class="media-date">[PDF]</span></div></div>"""
LAYOUTS = {
    "classic": CLASSIC,
    "2016": CATEGORIES + SITE.format('<a href="http://a.example/"><div class="site-title">A &amp; B </div></a>'),
    "curlie": CATEGORIES + SITE.format('<div class="site-title"><a href="http://a.example/">A &amp; B</a></div>'),
}


def read(page, url, root=None):
    return read_category(page.encode(), "text/html; charset=utf-8", url, root or url)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("path", "here"),
    [
        ("/Arts/Music/", "/Arts/Music/"),
        ("/en/Arts/Music/", "/en/Arts/Music/"),
        ("/m/Arts/Music/", ""),
        ("/m/Arts/Music/", "/Arts/Music/"),
    ],
)
def test_layouts_live_and_mirrored(layout, path, here):
    page = read(LAYOUTS[layout].format(here=here), f"http://d.test{path}")
    (entry,) = page.entries
    assert (entry.target, entry.title, entry.description) == ("http://a.example/", "A & B", "Songs.")
    assert entry.category == "Top/Arts/Music"
    assert page.subcategories == [f"http://d.test{path}Jazz,_Old/"]


@pytest.mark.parametrize(
    ("head", "path", "category"),
    [
        ("", "/World/Fran%C3%A7ais/Caf%C3%A9%2C_th%C3%A9/index.html", "Top/World/Français/Café,_thé"),
        ("", "/de/Computer/", "Top/World/Deutsch/Computer"),
        ("", "/Poker/Rooms.html", "Top/Poker/Rooms"),
        ("<title>DMOZ - Arts: Body Art</title>", "/saved.html", "Top/Arts/Body_Art"),
        ("<title>DMOZ - Arts: Body Art</title>", "/Home/me/Arts/Body_Art/", "Top/Arts/Body_Art"),
        ("<title>Curlie - Chess</title>", "/en/Games/Chess/", "Top/Games/Chess"),
        ("<title>Curlie - Sports: Golf</title>", "/fr/Sports/Golf/", "Top/World/Français/Sports/Golf"),
        (
            '<div class="current-cat"><a class="breadcrumb">Arts</a> Body Art <div>7</div></div>',
            "/x",
            "Top/Arts/Body_Art",
        ),
        ('<a href="/public/suggest?t=x&cat=Computers/C++">Suggest</a>', "/x", "Top/Computers/C++"),
        ('<a href="/public/suggest?cat=123">Suggest</a>', "/Arts/", "Top/Arts"),
    ],
)
def test_categories(head, path, category):
    assert read(head + CLASSIC, f"http://d.test{path}").category == category


def test_initials_are_subcategories_and_a_category_may_be_empty():
    page = read('<div class="current-cat"></div><a href="A/">A</a><a href="B/C/">C</a>', "http://d.test/Arts/")
    assert (page.entries, page.subcategories) == ([], ["http://d.test/Arts/A/"])


@pytest.mark.parametrize(
    ("page", "message"),
    [("", "banned"), ("<ul><li><a href=x>Shop</a></ul>", "known layout"), (CLASSIC + " " * 2**21, "the limit")],
    ids=range(3),
)
def test_what_is_not_a_category_page(page, message):
    with pytest.raises(UnknownLayout, match=message):
        read(page, "http://d.test/Arts/")


@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("http://d.test/Arts/Music", True),
        ("https://www.d.test/en/Arts/Music/Jazz/", True),
        ("http://d.test/Arts/Musicals/", False),
        ("http://d.test/Arts/Music/%2e%2e/Film/", False),
        ("http://other.test/Arts/Music/", False),
        ("http://d.test:81/Arts/Music/", False),
        ("mailto:a@d.test", False),
    ],
)
def test_within(url, inside):
    assert within(url, "http://d.test/Arts/Music/index.html") is inside


@given(st.lists(st.text("aZé字,_'&+()", min_size=1), max_size=4), st.sampled_from(["", "/", "/index.html", "/#top"]))
def test_each_category_has_one_url(levels, ending):
    url = canonical("/".join(["http://d.test", *levels]))
    assert canonical("/".join(["HTTP://D.test:80", *map(quote, levels)]) + ending) == url == canonical(url)


def test_a_real_page_keeps_to_its_branch():
    body = shared("data/odp-listings/classic/valexl/Business_accounting.html").read_bytes()
    url = "http://d.test/Business/Accounting/"
    found = read_category(body, "", url, "http://d.test/").subcategories
    assert len(found) == 11
    assert all(link.startswith(url) for link in found)


def test_a_mirror_gives_the_same_listings_served_or_saved():
    folder = shared("data/odp-listings/2016/fortran-wget")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent))
    Thread(target=server.serve_forever).start()
    mirror = f"http://127.0.0.1:{server.server_port}/fortran-wget/"
    urls, served = [canonical(mirror + "Computers/Programming/Languages/Fortran")], []
    try:
        for url in urls:
            with build_opener(ProxyHandler({})).open(url) as reply:
                page = read_category(reply.read(), reply.headers["Content-Type"], url, urls[0])
            assert page.category == "Top/" + url.removeprefix(mirror).rstrip("/")
            urls += page.subcategories
            served += [(entry.target, entry.category) for entry in page.entries]
    finally:
        server.shutdown()
        server.server_close()
    assert (len(urls), len(set(served))) == (40, 540)
    assert sorted(served) == sorted((entry.target, entry.category) for entry in read_source(folder))
