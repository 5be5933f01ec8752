"""The cut must not change the text: compare with lexbor's tree of the whole page, read in plain Python."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from classifier.page import TooComplex, parse, read_page, tags
from classifier.page.cut import Cutter
from classifier.page.encoding import UTF8, decoded, transcoder
from classifier.page.tree import tree_of

UNSEEN = {"script", "style", "svg", "template", "noscript", "noembed", "noframes", "iframe", "title", "-comment"}
BREAKS = set(tags.BREAKS.split())


def whole_text(body):
    markup = html_to_unicode("text/html", body + b"\n\n")[1].removesuffix("\u0a0a")  # the line ends, in UTF-16
    tree = LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    pieces, todo = [], [tree.body] if tree.body else []
    while todo:
        node = todo.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            pieces.append(node.text_content)
        else:
            gap = " " * (node.tag in BREAKS)
            alt = node.attributes.get("alt") or "" if node.tag in ("img", "area", "input") else ""
            children = [] if node.tag in UNSEEN else list(node.iter(include_text=True))
            todo += [gap, *reversed(children), alt, gap]
    return "".join(pieces)


def cut_text(body):
    transcode, cutter = transcoder(body, "text/html"), Cutter(tags.TEXT, max_text=1 << 30)
    cutter.feed_all(transcode(body) if transcode else body, is_last=True)
    tree = tree_of(decoded(bytes(cutter.text), UTF8 if transcode else "text/html"))
    tree.strip_tags(["title"])
    return tree.body.text() if tree.body else ""


def letters(text):
    return "".join(character for character in "".join(text.split()) if character >= " ")


@pytest.mark.slow
def test_real_pages_keep_their_text(modern_pages, odp_pages):
    """A parser moves stray text out of tables, and ignores stray end tags, so the order and some spaces may differ."""
    files = sorted(modern_pages.glob("*.html"))[::3] + sorted(odp_pages.glob("dev/*/*"))[::2]
    changed, words, other_words = [], 0, 0
    for file in files:
        whole, cut = whole_text(file.read_bytes()), cut_text(file.read_bytes())
        if Counter(letters(whole)) != Counter(letters(cut)):
            changed.append(file.name)
        words += len(whole.split())
        other_words += (Counter(whole.split()) - Counter(cut.split())).total()
    assert len(changed) <= len(files) // 200, changed
    assert other_words < words / 500


SOUP = [
    "a", "word ", "é", "\n", "<", ">", "/", "=", '"', "'", "-", "--", "!", "&", "amp;", "&lt;", "&#65", "</", "<!",
    "<?", "<!--", "-->", "--!>", "<!-->", "<![CDATA[", "]]>", "<p>", "</p>", "<div", "<div>", "</div>", "<b>", "</b>",
    "<a href=", "</a>", " x=", "<h2>", "</h2>", "<br/>", "<li>", "<script>", "<SCRIPT ", "</script>", "</script",
    "</scripts>", "<style>", "</style>", "<title>", "</title>", "<textarea>", "</textarea>", "<xmp>", "</xmp>",
    "<noscript>", "</noscript>", "<iframe>", "</iframe>", "<template>", "</template>", "<plaintext>", "<meta ",
    "<img alt='x<y'>", "<my-tag>",
]  # fmt: skip


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(SOUP), max_size=25))
def test_tag_soup_keeps_its_text(pieces):
    body = f"<meta charset=utf-8><body>{''.join(pieces)}\n".encode()
    assert letters(cut_text(body)) == letters(whole_text(body))


FOREIGN = "<math> </math> <mi> </mi> <style> </style> <script> <xmp> <p> <b> x <![CDATA[ ]]>"


@settings(max_examples=500)
@given(st.lists(st.sampled_from(FOREIGN.split()), max_size=8))
def test_no_text_is_lost_after_foreign_content(pieces):
    body = f"<body><math>{''.join(pieces)}<p>casino".encode()
    assert "casino" in cut_text(body) or "casino" not in whole_text(body)


SCRIPT = ["<script>", "</script>", "<!--", "-->", "<", "-", ">", "!", "x"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(SCRIPT), max_size=12))
def test_scripts_end_where_the_parser_ends_them(pieces):
    body = f"<body><script>{''.join(pieces)}</script>a</script>b".encode()
    assert letters(cut_text(body)) == letters(whole_text(body))


def element(children):
    names = st.sampled_from(["div", "span", "b", "font", "section", "ul", "x-y", "template", "noscript"])
    attributes = st.sampled_from(["", ' title="a > b"', " class='<p>' hidden", " id=x/y"])
    return st.builds("<{0}{1}>{2}</{0}>".format, names, attributes, st.lists(children, max_size=4).map("".join))


LEAVES = [
    "ca",
    "sino",
    " ",
    "<br>",
    "<!-- <p> -->",
    "<script>'<p>'</script>",
    '<svg><title>t</title><path d=""/></svg>',
]


@given(st.recursive(st.sampled_from(LEAVES), element).filter(lambda markup: markup.count("<noscript") < 2))
def test_well_formed_pages_keep_their_words(markup):
    body = f"<body>x{markup}y".encode()
    assert cut_text(body).split() == whole_text(body).split()


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(SOUP).map(str.encode) | st.binary(max_size=6), max_size=30).map(b"".join),
    st.sampled_from(["", "text/html", "text/plain", "text/html; charset=utf-16", "text/\udce9; charset=\udce9"]),
)
def test_any_bytes_give_a_page(body, content_type):
    page = read_page(body, content_type, "http://example.test/", links=True)
    f"{page.document.text}{page.title}{page.reason}".encode()
    assert (page.reason is None) == (page.state == "scored")
    try:
        assert parse(body, content_type).root is not None
    except TooComplex:
        raise AssertionError("a few tags are never too many") from None
