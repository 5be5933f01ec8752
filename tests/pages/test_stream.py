"""A page that arrives in chunks."""

import gzip
import itertools
import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.page import MAX_RESPONSE_BYTES, Page, PageReader, read_page, tags
from classifier.page.cut import Cutter
from classifier.page.limits import MAX_TAG_BYTES
from tests.pages.test_cut import SOUP
from tests.pages.texts import BOATS, html

URL = "http://club.test/"
MORE_SOUP = [
    *SOUP, "<svg>", "</svg>", "<math>", "<mi>", "<td>", "</table>", "<table>", "  ", "\0", "<div hidden>",
    "<p class=x>", "<a href=//b.test>", "<a href='/'>", "<style>.x{display:none}</style>",
    "<meta name=description content='a\"b'>",
    "a word of more than thirty-two bytes, with\nline ends", "<template shadowrootmode=open>", "<iframe src=f>",
]  # fmt: skip


def chunks(body, sizes):
    at = 0
    for size in itertools.cycle(sizes):
        if at >= len(body):
            return
        yield body[at : at + size]
        at += size


def streamed(body, sizes, content_type="text/html", **options):
    reader = PageReader(content_type, URL, links=True, **options)
    any(map(reader.feed, chunks(body, sizes)))
    return reader.finish()


def cut(body, sizes, table, is_xml):
    cutter = Cutter(table, site="club.test", links=True, checkpoint=5, is_xml=is_xml, max_text=150, max_copied=60)
    pieces = [*((chunk, False) for chunk in chunks(body, sizes)), (b"", True)]
    seen = [(bytes(cutter.text), cutter.spans(bytes(cutter.copied))) for piece in pieces for _ in cutter.feed(*piece)]
    return seen, cutter.text, cutter.links, cutter.copied, cutter.spans(bytes(cutter.copied))


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(MORE_SOUP), max_size=40),
    st.lists(st.integers(1, 40), min_size=1, max_size=4),
    st.sampled_from(["TEXT", "EMBEDDED", "TREE"]),
    st.booleans(),
)
def test_where_pieces_end_changes_nothing_in_the_cut(pieces, sizes, table, is_xml):
    body, table = f"<body>{''.join(pieces)}".encode(), getattr(tags, table)
    assert cut(body, sizes, table, is_xml) == cut(body, [len(body)], table, is_xml)


def test_real_pages_are_the_same_in_any_chunks(modern_pages):
    rng = random.Random(1)
    for file in sorted(modern_pages.glob("*.html"))[::12]:
        body, sizes = file.read_bytes(), [rng.randint(1, 3000) for _ in range(5)]
        assert streamed(body, sizes) == read_page(body, "text/html", URL, links=True), file.name
        first = streamed(body, [len(body)], enough=lambda _: True)
        assert streamed(gzip.compress(body, 1), sizes, content_encoding="gzip", enough=lambda _: True) == first


LONG = "x" * 300_000
BULK = {
    "script": f"<script>{'if (a<b) c--; ' * 220_000}</script>",
    "style": f"<style>{'.a{color:red}' * 50_000}</style>",
    "comment": f"<!--{LONG}-->",
    "quoted value": f"<img src='data:{LONG}' alt=Oars>",
    "bare value": f"<img src=data:{LONG} alt=Oars>",
    "drawing": f"<svg>{'<path d=M1/>' * 50_000}</svg>",
}


@pytest.mark.parametrize("bulk", BULK)
def test_text_after_much_that_is_not_text_is_read(bulk):
    body = html(BULK[bulk] + BOATS).encode()
    page = streamed(body, [1400, 70_000])
    assert page.document.body == ("Oars\n" if "value" in bulk else "") + BOATS
    assert page == read_page(body, "text/html", URL, links=True)


@pytest.mark.parametrize("encoding", ["utf-16", "iso-2022-jp"])
def test_characters_may_be_split_between_chunks(encoding):
    text = "七時に実習の主将が集まります。" * 900
    assert streamed(html(text, head=f"<meta charset={encoding}>").encode(encoding), [77]).document.body == text


ENDLESS = {
    "text": ("<p>", BOATS),
    "links": ("", "<li class=a><a href='http://b.test/page'>a link</a>"),
    "script": ("<script>", "a = '<b>';"),
    "scripts": ("", f"<script type=application/json>{'1,' * 500}</script><style>{'a{b:c}' * 200}</style>"),
    "comment": ("<!--", "- - >"),
    "value": ("<p title='", "word "),
    "attributes": ("<p ", "a=b "),
    "name": ("<p", "p"),
    "nesting": ("", "<div>"),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_an_endless_page_ends_and_holds_little(kind):
    start, piece = ENDLESS[kind]
    chunk = (piece * (60_000 // len(piece))).encode()
    reader, held = PageReader("text/html", URL, links=True), []
    reader.feed(f"<title>Club</title>{start}".encode())
    while not reader.feed(chunk):
        held.append(reader.held)
        assert len(held) * len(chunk) <= MAX_RESPONSE_BYTES
    assert max(held) < 2.4 * MAX_TAG_BYTES
    assert reader.finish().title == "Club"


def test_no_more_is_wanted_of_what_is_not_a_page():
    assert PageReader("video/mp4").feed(b"x")
    reader = PageReader("text/html")
    assert reader.feed(b"%PDF-1.7" + bytes(10_000))
    assert reader.finish().state == "not_html"


def test_enough_is_asked_at_doubling_checkpoints():
    body, asked = html(f"<p>{BOATS}" * 100).encode(), []

    def enough(page):
        asked.append(page)
        return len(asked) == 3

    page = streamed(body, [999], enough=enough)
    assert page is asked[-1]
    assert page.stopped_early
    assert [len(page.document.body.split()) for page in asked] == pytest.approx([900, 1800, 3600], rel=0.15)
    whole = streamed(body, [999], enough=lambda _: False)
    assert not whole.stopped_early
    assert whole == read_page(body, "text/html", URL, links=True)


def test_a_page_can_be_sent_to_another_process():
    page = read_page(html("<a href=/é>Bateaux légers</a>").encode("cp1252"), "text/html", links=True)
    copy = msgspec.msgpack.decode(msgspec.msgpack.encode(page), type=Page)
    assert (copy, copy.links) == (page, [("/é", "Bateaux légers")])
