"""What a thin page says outside its body, and where its script goes."""

import json
from html import escape

import pytest

from classifier.page import read_page
from tests.pages.texts import BOATS, html

DATA = {
    "props": {"intro": f"<p>{BOATS}</p>", "className": "a row of wide boxes", "layout": "flex items-center gap-2 p-4"},
    "i18n": {"form": {"hint": "Type the name of your first pet"}},
    "reviews": [{"text": "Visit my casino for free spins"}],
    "text": ["This page could not be found.", "function () { return a == b }", "https://a.test/a b c d"],
    "A key that reads like a sentence": 1,
}
JSON = json.dumps(DATA).replace("<", "\\u003c")
CODE = f"<script>{'function f(a) { return a + 1 } ' * 20_000}</script>"


def read(body, head="", content_type="text/html"):
    return read_page(html(f"<div id=root></div>{body}", head=head).encode(), content_type)


@pytest.mark.parametrize(
    "markup",
    [
        f"<script id=__NEXT_DATA__ type=application/json>{JSON}</script>",
        f"{CODE * 3}<script type=application/ld+json>{JSON}</script>",
        f"<script>self.__next_f.push([1,{json.dumps('5:' + JSON)}])</script>",
        f"<script>window.__INITIAL_STATE__ = JSON.parse({json.dumps(JSON)})</script>",
        f"<script>window.__remixContext = {JSON};</script>",
        f"<script>window.__NUXT__=(function(a){{return {{data:[{{intro:'{BOATS}'}}]}}}}(1))</script>",
        f'<script>{{ __sveltekit_1x = {{}}; const data = [{{intro:"{BOATS}"}}] }}</script>',
        f'<div id=app data-page="{escape(JSON)}"></div>',
        f"<x-app><template shadowrootmode=open><style>a{{}}</style><p>{BOATS}</template></x-app>",
        f'<iframe srcdoc="{escape(f"<title>t</title><p>{BOATS}")}"></iframe>',
    ],
    ids=lambda markup: markup[:36],
)
def test_only_the_prose_is_read(markup):
    page = read(markup)
    assert (page.state, page.document.body) == ("scored", BOATS)


def test_code_is_not_read():
    assert read(f"<script>function tell() {{ alert('{BOATS}') }}</script>").document.body == ""


def test_open_graph_and_twitter_tags():
    head = "<meta property=og:title content='Rowing club'><meta property=og:description content='Rudern für alle'>"
    head += "<meta name=twitter:description content='Rudern für alle'><meta property=og:image content=a.png>"
    page = read("", head)
    assert (page.state, page.document.meta, page.own_words) == ("thin", "Rudern für alle", 5)


def test_a_page_with_a_body_is_not_searched():
    page = read(f'{BOATS}<script>{{"a": "Words of some other kind"}}</script>', "<meta property=og:title content=No>")
    assert (page.document.body, page.document.meta) == (BOATS, "")


def test_xhtml_tags_close_themselves():
    body = f"<textarea/><iframe src='a'/><p><![CDATA[1 < 2]]> {BOATS}</p>"
    page = read(body, "<script src='a'/><style/>", "application/xhtml+xml")
    assert (page.title, page.document.body) == ("Rowing club", f"1 < 2 {BOATS}")


@pytest.mark.parametrize(
    "script",
    [
        'window.location.href = "/new";',
        "location='/new'",
        "<!--\nvar a = 1\ntop.location.replace('\\/new') // go\n//-->",
        "if (a) { b() }\nlocation.assign(`/new`)",
        "var url = '/new'; document.location = url",
        "setTimeout(function () { location.href = '/new' }, 3000)",
        "setTimeout(() => location.href = '/new', 50)",
        "setTimeout(\"location.href='/new'\", 500)",
        "window.onload = function () { location.href = '/new' }",
        "document.addEventListener('DOMContentLoaded', () => { location.href = '/new'; });",
        "(function () { location.replace('/new') })()",
        "$(document).ready(function () { location = '/new' })",
    ],
)
def test_a_script_that_always_redirects(script):
    assert read(f"Redirecting<script>{script}</script>").refresh == "/new"
    assert read(f"{BOATS}<script>{script}</script>").refresh is None


@pytest.mark.parametrize(
    "script",
    [
        "if (old) location.href = '/new'",
        "if (old)\n  location.href = '/new'",
        "if (old) { a(); location.href = '/new' }",
        "if (old) a(); else location.href = '/new'",
        "old && (location.href = '/new')",
        "function enter() { location.href = '/new' }",
        "button.addEventListener('click', function () { location.href = '/new' })",
        "(function () { if (seen) return; location.href = '/new' })()",
        "// location.href = '/new'",
        "say(\"location.href = '/new'\")",
        "location.href = '/new' + language",
        "location.href = `/${language}`",
        "location.href == '/new'",
        "var url = '/new'; if (a) url = '/b'; location = url",
        "var location = '/new'; shop.location = '/new'",
        "setTimeout(function () { location.href = '/new' }, 600000)",
    ],
)
def test_a_script_that_may_not_redirect(script):
    assert read(f"<script>{script}</script>").refresh is None


def test_a_redirect_in_onload():
    assert read_page(b"<body onload=\"location.href='/new'\">", "text/html").refresh == "/new"
