"""Words that others have hidden in a page are not the site's own."""

import pytest

from classifier.page import read_page
from tests.pages.texts import BOATS, HIDING, SPAM, html

URL = "https://www.club.co.uk/"
ONE_LINK = 'The finest roulette is at <a href="https://spam.co.uk/">this casino</a>, where jackpots are paid daily.'


def read(body, head="", title="Rowing club", url=URL):
    return read_page(html(body, title, head).encode(), "text/html", url, links=True)


@pytest.mark.parametrize("spam", [SPAM, ONE_LINK], ids=["links", "prose"])
@pytest.mark.parametrize("way", HIDING)
def test_hidden_links_and_the_text_around_them_do_not_count(way, spam):
    page = read(f"<p>{BOATS}</p>{way.replace('SPAM', spam)}<a href=/crews>Crews</a>")
    assert page.document.body.split() == [*BOATS.split(), "Crews"]
    assert page.links == [("/crews", "Crews")]


@pytest.mark.parametrize(
    "way",
    [
        "<div>SPAM</div>",
        "<div style='position:absolute;left:-20px;height:1px;opacity:0.9;font-size:0.8em'>SPAM</div>",
        "<div style='font:400 14px/1 serif;color:#fff;background:#000;z-index:2'>SPAM</div>",
        "<div style='opacity:0;transform:translateY(20px)'>SPAM</div>",
        "<div style='height:0;padding-bottom:56%;overflow:hidden'>SPAM</div>",
        "<div style='left:50%;margin-left:-500px;transform:translateX(-50%)'>SPAM</div>",
        "<div class='hidden md:block'>SPAM</div>",
        "<div class='overflow-hidden hidden-xs' aria-hidden=true>SPAM</div>",
        "<style>@media print{.x{display:none}}</style><div class=x>SPAM</div>",
        "<style>.x:hover,.x::after,.y .x,p.x,#x{display:none}</style><div class=x>SPAM</div>",
        "<style>body{display:none}.a{color:red}</style><div class=a>SPAM</div>",
        "<div hidden></div>SPAM",
        "<p hidden>x<p>SPAM",
        "<ul><li hidden>x<li>SPAM</ul>",
        "<marquee height=30>SPAM</marquee>",
    ],
)
def test_visible_links_count(way):
    page = read(f"<p>{BOATS}</p>{way.replace('SPAM', ONE_LINK)}")
    assert "this casino, where jackpots" in page.document.body
    assert page.links == [("https://spam.co.uk/", "this casino")]


@pytest.mark.parametrize(
    "own",
    [
        "<div hidden>Regatta results</div>",
        "<ul style='display:none'><li><a href=/r>Regatta results</a><li><a href=//social.test>Follow</a></ul>",
        "<ul class=d-none><li><a href='https://shop.club.co.uk/'>Regatta results</a></ul>",
        f"<div class=tab-pane hidden>Regatta results. {BOATS} <a href=//social.test>Follow</a></div>",
        "<link rel=canonical href=//www.real.test/><p hidden><a href=//real.test/r>Regatta results</a></p>",
        f"<a href=//b.test>a</a><p>{BOATS}<a href=//b.test>b</a><p hidden><a href=//b.test>Regatta results</a></p>",
    ],
)
def test_the_sites_own_menus_and_tabs_count(own):
    body = read(f"<p>{BOATS}</p>{own}").document.body
    assert "Regatta results" in body
    assert "Follow" not in body


def test_links_for_browsers_without_scripts_do_not_fill_a_thin_page():
    assert read(f"<noscript>{SPAM * 4}</noscript>").document.body == ""


def test_links_hidden_one_by_one():
    assert read(BOATS + SPAM.replace("<a ", "<a style='font-size:0' ")).document.body == BOATS


def test_a_run_of_keywords_unlike_the_page_does_not_count_though_nothing_shows_it_hidden():
    page = read(f"<p>{BOATS}</p><div class=from-another-file>{SPAM}</div>")
    assert page.document.body == BOATS
    assert len(page.links) == SPAM.count("<a ")


def test_an_affiliate_and_a_list_of_friends_keep_their_links():
    review = "We rank every online casino by its slots, its bonus and the speed of its payouts. " * 3
    assert "free spins" in read(f"<p>{review}</p>{SPAM}").document.body
    assert "free spins" in read(SPAM, title="Casino links").document.body
    friends = "".join(f"<a href=//{name}.test>{name}</a> " for name in BOATS.split()[:12])
    assert len(read(f"<p>{BOATS}</p>{friends}").document.body.split()) == len(BOATS.split()) + 12


@pytest.mark.parametrize(
    "markup",
    [
        "<iframe style='display:none' src=//b.test></iframe>",
        "<iframe hidden src=/own></iframe>",
        "<div style='position:absolute;top:-900px'><iframe src=//b.test></iframe></div>",
        "<style>#f{width:0;overflow:hidden}</style><iframe id=f src=//b.test></iframe>",
        "<iframe style='width:1px;height:1px' src=//b.test></iframe>",
        f"<iframe hidden srcdoc='{BOATS}'></iframe>",
    ],
)
def test_hidden_frames_are_not_followed(markup):
    page = read(markup)
    assert (page.frames, page.document.body) == ([], "")


@pytest.mark.parametrize(("sizes", "frames"), [("100%,*", ["a"]), ("0, *", ["b"]), ("20%,*", ["a", "b"])])
def test_frames_with_no_room_are_not_followed(sizes, frames):
    assert read_page(f"<frameset rows='{sizes}'><frame src=a><frame src=b></frameset>".encode()).frames == frames
