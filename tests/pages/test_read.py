import pytest

from classifier.document import Document
from classifier.page import MAX_PAGE_BYTES, TooComplex, enough_text, is_adult_rating, parse, read_page
from classifier.page.limits import MAX_TEXT_BYTES
from tests.pages.texts import BOATS, html

JAPANESE = "私たちのクラブは川でボートを漕いでいます。七時に実習の主将が集まります。" * 5
GERMAN = (
    "Unser Verein rudert seit vielen Jahren auf diesem Fluss, und jeder Anfänger ist bei uns herzlich willkommen. " * 3
)


def read(markup, **options):
    return read_page(markup.encode(), "text/html; charset=utf-8", **options)


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<b>ca</b>si<!-- x -->n<span>o</span>", "casino"),
        ("<p>one</p>two<br>three<table><td>four<td>five</table>", "one two three four five"),
        ("<a href=1>Home</a><a href=2>About</a>", "Home About"),
        ("a<img src=x alt='red &amp; <green>'>b", "a red & <green> b"),
        ("Ruder&shy;verein", "Ruderverein"),
        ("a<script>x</script><style>y</style><template><p>z</template><noscript>w</noscript>b", "ab"),
        ("a <svg><style>x</style><text>y</text></svg> b <svg/> c <svg><path></div> d", "a b c d"),
        ("a<iframe src=x>no frames</iframe>b<title>late</title>", "a b"),
        ("<script><!-- document.write('<script>x</script>y') --></script>z", "z"),
        ("<math><style><p>casino", "casino"),
        ("<svg><script><b>a</b> <math><mi>b</mi><title><p>c</title></math> <svg><![CDATA[<p>d]]></svg>", "a b"),
        ("1 <<b>p> 2 &am<i>p;", "1 <p> 2 &amp;"),
        ("a <a href='never closed>b", "a"),
    ],
)
def test_body_text(markup, words):
    assert read(html(markup)).document.body.split() == words.split()


def test_zones():
    head = '<meta NAME="Description" content="On the river"><meta content="oars, boats" name=keywords>'
    head += "<meta name=generator content=no><meta name=keywords>"
    markup = html("<div><h2>Our <i>boats</i><div>and oars</div></div>are old", " Rowing\n &amp;\xa0club ", head)
    document = read(markup, url="http://a.test/").document
    assert (document.title, document.meta) == ("Rowing & club", "On the river\noars, boats")
    assert document.headings.split() == ["Our", "boats", "and", "oars"]
    assert document.body.split() == ["Our", "boats", "and", "oars", "are", "old"]
    assert document.url == "http://a.test/"


def test_title_is_capped_and_can_be_stored():
    title = read(html(title="&#xD800;" + "long " * 10_000)).title
    assert len(title.encode().decode()) == 500


def test_noscript_counts_when_it_is_the_whole_page():
    assert BOATS in read(html(f"<div id=app></div><noscript><p>{BOATS}</noscript>")).document.body
    assert read(html(f"<noscript>{'Please turn on scripts to use this application. ' * 4}</noscript>")).state == "thin"


@pytest.mark.parametrize(
    ("title", "encoding", "head", "content_type"),
    [
        ("Café crème", "cp1252", "", "text/html"),
        ("Café crème", "utf-8", "", "text/html"),
        ("Café crème", "utf-8-sig", "", "text/html; charset=iso-8859-1"),
        ("Гребля", "koi8-r", "<meta charset=utf-8>", "text/html; charset=koi8-r"),
        ("Гребля", "cp1251", '<meta http-equiv=Content-Type content="text/html; charset=windows-1251">', ""),
        ("Гребля", "cp1251", f"<script>{'x' * 5000}</script><meta charset='windows-1251'/>", ""),
        (JAPANESE, "cp932", "<meta charset=Shift_JIS>", ""),
        (JAPANESE, "iso2022_jp", "<meta charset=ISO-2022-JP>", ""),
        (JAPANESE, "iso2022_jp", "", "text/html; charset=iso-2022-jp"),
        (JAPANESE, "utf-16", "", ""),
        (JAPANESE, "utf-16-be", "", "text/html; charset=utf-16be"),
    ],
)
def test_encodings(title, encoding, head, content_type):
    page = read_page(html(f"<p>{title}<script>x</script>", title, head).encode(encoding), content_type)
    assert page.title == page.document.body == title


def test_xml_declaration_names_the_encoding():
    markup = '<?xml version="1.0" encoding="iso-8859-7"?>' + html(title="Ά")
    assert read_page(markup.encode("iso-8859-7"), "application/xhtml+xml").title == "Ά"


@pytest.mark.parametrize("shift", range(3))
def test_cap_in_the_middle_of_a_character(shift):
    page = read_page(("<title>Café</title>" + "x" * shift + "€" * MAX_PAGE_BYTES).encode())
    assert page.title == "Café"
    assert set(page.document.body[shift:]) == {"€"}
    assert len(page.document.body) < MAX_PAGE_BYTES / 3


@pytest.mark.parametrize(
    ("body", "content_type", "state"),
    [
        (html().encode(), "", "scored"),
        (html().encode(), "application/octet-stream", "scored"),
        (html().encode(), "TEXT/HTML, text/html", "scored"),
        (html().encode(), "application/xml", "scored"),
        (html().encode()[:-14] + b"<meta", "text/html", "scored"),
        (b"\0" * 200 + html().encode(), "text/html", "scored"),
        (BOATS.encode(), "text/plain", "scored"),
        (BOATS.encode("utf-16"), "", "scored"),
        (b"", "", "thin"),
        (b"%PDF-1.7 " + BOATS.encode(), "text/html", "not_html"),
        (bytes(range(256)) * 9, "", "not_html"),
        (b'{"status": "ok"}', "", "not_html"),
        (b'<?xml version="1.0"?><rss>' + BOATS.encode(), "text/xml", "not_html"),
        (html().encode(), "image/png", "not_html"),
    ],
)
def test_media(body, content_type, state):
    assert read_page(body, content_type).state == state


def test_plain_text_has_no_tags():
    assert read_page(b"if a<b and <script> then", "text/plain").document.body == "if a<b and <script> then"


@pytest.mark.parametrize(
    ("lang", "text", "language"),
    [
        ("", BOATS, "en"),
        ("en-US", GERMAN, "de"),
        ("de_AT", GERMAN, "de"),
        ("en", JAPANESE, "ja"),
        ("pt-BR", "Olá", "pt"),
        ("", "", None),
    ],
)
def test_language(lang, text, language):
    assert read(f"<html lang='{lang}'><p>{text}").language == language


@pytest.mark.parametrize(
    ("value", "adult"),
    [
        ("RTA-5042-1996-1400-1577-RTA", True),
        (" Adult ", True),
        ("general", False),
        ("not adult", False),
        ("young adult", False),
    ],
)
def test_self_label(value, adult):
    assert is_adult_rating(value) is adult
    assert read(html("", head=f'<meta name="RATING" content="{value}">')).self_label == ("adult" if adult else None)


@pytest.mark.parametrize(
    ("content", "body", "target"),
    [
        ("0; URL=/new?a=1&amp;b", BOATS, "/new?a=1&b"),
        ("0;url='/a b'", "", "/a b"),
        (" 1.5 , /new", "", "/new"),
        ("5; url=/new", "We have moved.", "/new"),
        ("5; url=/new", BOATS, None),
        ("600; url=/logout", "", None),
        ("0", "", None),
        ("soon; url=/new", "", None),
    ],
)
def test_refresh(content, body, target):
    assert read(html(body, head=f'<meta http-equiv="Refresh" content="{content}">')).refresh == target


def test_refresh_for_browsers_without_scripts_is_not_followed():
    assert read(html(head='<noscript><meta http-equiv=refresh content="0;url=/no"></noscript>')).refresh is None


@pytest.mark.parametrize(
    ("markup", "frames"),
    [
        (
            "<frameset><frame src=a><frameset><frame src=' b '><frame></frameset><noframes>x</noframes></frameset>",
            ["a", "b"],
        ),
        (html("<iframe src=pixel width=0></iframe><iframe src=site width=100% height=800px></iframe>"), ["site"]),
        (html("<iframe src=about:blank></iframe>"), []),
        (html(BOATS + "<iframe src=map></iframe>"), []),
    ],
)
def test_frames(markup, frames):
    assert read(markup).frames == frames


def test_links_only_when_asked():
    markup = html(
        "<a href='/a?x&amp;y'><h1>Our <b>boats</h1></a><a name=x>y</a><a href=b><img alt=Oars>", head="<base href=/d/>"
    )
    page = read(markup, links=True)
    assert (page.base, page.links) == ("/d/", [("/a?x&y", "Our boats"), ("b", "Oars")])
    assert read(markup).links == []


@pytest.mark.parametrize(
    ("document", "enough"),
    [
        (Document("a " * 80), True),
        (Document("\xa0 " * 10_000 + "a " * 80), True),
        (Document(meta="oar," * 80), True),
        (Document(JAPANESE[:40] * 2), True),
        (Document("สโมสรของเราพายเรือในแม่น้ำสายนี้มานานหลายปี" * 2), True),
        (Document("| - » " * 100), False),
        (Document("Loading", "An application", "word " * 30), False),
    ],
)
def test_enough_text(document, enough):
    assert enough_text(document) is enough


HOSTILE = {
    "nesting": "<div>" * 200_000,
    "formatting": "".join(f"<p><font size={n}>x" for n in range(20_000)),
    "misnested": "<span><div></span></div>" * 20_000,
    "lists": "<li><dd>" * 40_000,
    "cloned": f"<p><b class='{'x' * 500_000}'>" + "<p>x" * 40_000,
    "comments": "<script><!--</script>" * 45_000 + "<div>" * 5000,
    "tables": "<table><td>" * 40_000,
    "drawing": "<svg><style>" + "<div>" * 90_000 + "</style>" + "<div>" * 90_000,
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shape", HOSTILE)
def test_shapes_that_stall_a_parser(shape, encoding):
    body = html(BOATS + HOSTILE[shape]).encode(encoding)
    assert read_page(body, links=True).document.body.startswith(BOATS)
    with pytest.raises(TooComplex):
        parse(body)


def test_attributes_without_end():
    body = html(BOATS + "<body " + " ".join(f"a{n}" for n in range(200_000)) + " class=x>").encode()
    assert read_page(body).state == "scored"
    assert parse(body).body.attributes == {"class": "x"}


def test_tags_without_end_are_read_up_to_the_limit():
    page = read(html(BOATS + "<h1>x" * 200_000))
    assert page.state == "scored"
    assert page.document.body.startswith(BOATS)
    assert len(page.document.body) < MAX_TEXT_BYTES


@pytest.mark.parametrize("piece", ["<p>x", "<li>x", "<tr><td>x<td>x", "<li><a href=x><b>x</b></a>"])
def test_sloppy_pages_parse(piece):
    assert parse(("<table>" * ("<td" in piece) + piece * 5000).encode()).body.text().count("x") >= 5000


@pytest.mark.slow
def test_most_real_pages_are_scored(odp_pages, modern_pages):
    for files, share in ((sorted(odp_pages.glob("train/*/*")), 0.88), (sorted(modern_pages.glob("*.html")), 0.995)):
        states = [read_page(file.read_bytes(), "text/html").state for file in files]
        assert states.count("scored") > share * len(states)
        assert states.count("unavailable") < 0.005 * len(states)  # some listed sites had gone
        assert sum(map(states.count, ("scored", "thin", "unavailable"))) > 0.995 * len(states)
