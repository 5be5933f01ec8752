import gzip
import hashlib
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.errors import UserError
from classifier.files import Part
from crawler.sources.directory import CURLIE, DMOZ, UT1, attribution, describe, read_source
from crawler.sources.rdf import read_rdf
from tests.sources.packing import saved, tarred, workbook, zipped
from tests.support import shared

RDF = """<?xml version="1.0"?>
<RDF xmlns:r="a" xmlns:d="b" xmlns="c"><Topic r:id="Top/Arts"><link r:resource="http://x.example/"/></Topic>
<ExternalPage about="http://a.example/?a=1&amp;b=2&copy=3">
  <d:Title>A\x0b &amp; B&#1;</d:Title> <d:Description>Songs.</d:Description> <topic>Top/Arts/Music</topic>
</ExternalPage>
<o:Topic rdf:id='Kids_and_Teens/Games'></o:Topic>
<o:ExternalPage r:about='http://b.example/'><dc:Description/><dc:Title><![CDATA[<B>]]></dc:Title></o:ExternalPage>
<ExternalPage about="http://c.example/"/>
</RDF>"""
CURLIE_PARTS = {
    "curlie-rdf/rdf-Top-c.tsv": 'http://a.example/\t"A\tSongs.\t7\nhttp://b.example/\tB\t\t8\nbroken\n',
    "curlie-rdf/rdf-Top-s.tsv": "7\tArts/Music\t1\t\t\t\n",
    "curlie-rdf/rdf-World-s.tsv": "8\tWorld/Français\t1\t\t\t\n",
}
UT1_PARTS = {"bl/Games/domains": "a.example\n", "bl/Games/urls": "b.example/x\n", "bl/news/domains": "a.example\n"}
PAGE = '<ul class="directory-url"><li><a href="http://{}.example/">Site</a></ul>'


def unpacked(folder, files):
    for name, data in files.items():
        saved(folder, data, name)
    return folder


def archived(folder, files):
    return saved(folder, gzip.compress(tarred(files)))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"content.rdf.u8": data})])
def test_rdf(tmp_path, pack):
    path = saved(tmp_path, pack(RDF.encode()))
    assert [(entry.target, entry.category, entry.title, entry.description) for entry in read_source(path)] == [
        ("http://a.example/?a=1&b=2&copy=3", "Top/Arts/Music", "A & B", "Songs."),
        ("http://b.example/", "Top/Kids_and_Teens/Games", "<B>", ""),
        ("http://c.example/", "Top/Kids_and_Teens/Games", "", ""),
    ]
    assert attribution(path) == DMOZ


@given(st.lists(st.text('a<&>"é]').map("x{}".format)), st.integers(1, 200))
def test_rdf_does_not_depend_on_where_it_is_cut(titles, size):
    page = (
        '<ExternalPage about="u"><d:Title>{}</d:Title><d:Description></d:Description><topic>Top</topic></ExternalPage>'
    )
    data = f"<RDF>{''.join(page.format(escape(title)) for title in titles)}</RDF>".encode()
    part = Part("dump", "", (data[at : at + size] for at in range(0, len(data), size)))
    assert [entry.title for entry in read_rdf(part)] == titles


@pytest.mark.parametrize("store", [unpacked, archived])
@pytest.mark.parametrize("order", [list, reversed])
def test_curlie(tmp_path, store, order):
    path = store(tmp_path, dict(order(CURLIE_PARTS.items())))
    assert [(entry.target, entry.category, entry.title, bool(entry.problem)) for entry in read_source(path)] == [
        ("http://a.example/", "Top/Arts/Music", '"A', False),
        ("http://b.example/", "Top/World/Français", "B", False),
        ("broken", "", "", True),
    ]
    assert attribution(path) == CURLIE


@pytest.mark.parametrize("store", [unpacked, archived])
@pytest.mark.parametrize(("extra", "credit"), [({}, None), ({"bl/news/usage": "black"}, UT1)])
def test_ut1(tmp_path, store, extra, credit):
    path = store(tmp_path, UT1_PARTS | extra)
    if path.is_dir():
        (path / "bl/jeux").symlink_to("Games")
    found = [(entry.target, entry.label) for entry in read_source(path)]
    assert found == [("a.example", "games"), ("b.example/x", "games"), ("a.example", "news")]
    assert attribution(path) == credit


@pytest.mark.parametrize(
    ("data", "labels", "category"),
    [
        ("url,label\nhttp://a.example/,Arts \n", ["arts"], ""),
        ("My sites\n\nLabel;Domain;Notes\narts | news;a.example;x\n", ["arts", "news"], ""),
        ("a.example\tarts\n", ["arts"], ""),
        ("http://a.example/,arts\n", ["arts"], ""),
        ("1,a.example,Top/Arts/Body Art/\n", [""], "Top/Arts/Body_Art"),
        ("file\tlabel\tcategory\turl\n1.html\tarts\tArts/Music\ta.example\n", ["arts"], "Top/Arts/Music"),
        ('{"url": "a.example", "labels": ["arts", "news"]}', ["arts", "news"], ""),
        (workbook(Sheet=[["URL", "Category"], ["a.example", "Arts"]]), [""], "Top/Arts"),
    ],
    ids=range(8),
)
def test_labelled_tables(tmp_path, data, labels, category):
    entries = list(read_source(saved(tmp_path, data)))
    assert all(entry.target in ("a.example", "http://a.example/") for entry in entries)
    assert [(entry.label, entry.category) for entry in entries] == [(label, category) for label in labels]


@pytest.mark.parametrize(("depth", "count"), [(0, 1), (1, 2), (None, 3)])
def test_a_saved_folder_to_a_depth(tmp_path, depth, count):
    pages = {"Arts/index.html": "a", "Arts/Caf%C3%A9/index.html": "b", "Arts/Caf%C3%A9/Z/Z.html": "c"}
    others = {"help.html": "<p>Help", "logo.png": bytes(range(256)), "site.css": "a{}", "robots.txt": "User-agent: *"}
    folder = unpacked(tmp_path, {name: PAGE.format(site) for name, site in pages.items()} | others)
    categories = [entry.category for entry in read_source(folder, depth=depth)]
    assert categories == ["Top/Arts", "Top/Arts/Café", "Top/Arts/Café/Z/Z"][:count]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("input", RDF[:-30], "cut short"),
        ("input", '<RDF><Topic r:id="Top"><narrow r:resource="Top/Arts"/></Topic></RDF>', "structure dump"),
        ("input", "<RDF>" + "x" * 5_000_000, "longer than the limit"),
        ("rdf-Top-c.tsv", "http://a.example/\tA\tB\t7\n", "lacks Curlie's categories"),
        ("input", "<html><p>A shop", "known layout"),
        ("folder/index.html", "<html><p>A shop", "known layout"),
        ("folder/notes.txt", "hello", "lists no sites"),
        ("input", "a.example\nb.example\n", "use audit"),
        ("input", "1,a.example\n2,b.example\n", "use audit"),
        ("input", "url,label\na.example,café\n".encode("cp1252"), "line 2 is not UTF-8"),
    ],
    ids=range(10),
)
def test_a_source_that_lists_nothing_says_why(tmp_path, name, data, message):
    saved(tmp_path, data, name)
    with pytest.raises(UserError, match=message):
        list(read_source(tmp_path / name.partition("/")[0]))


def test_checksums(tmp_path):
    path = saved(tmp_path, "a.example", "news/domains")
    assert describe(path) == {"name": "domains", "sha256": hashlib.sha256(b"a.example").hexdigest()}
    before = describe(tmp_path)
    path.parent.rename(tmp_path / "games")
    assert describe(tmp_path)["sha256"] != before["sha256"]


def test_credit_for_a_walk():
    assert (attribution("https://curlie.org/en/Arts/"), attribution("http://mirror.test/Arts/")) == (CURLIE, DMOZ)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("odp-listings/classic/andrew-liu", 27),
        ("odp-listings/classic/tal42levy", 27),
        ("odp-listings/classic/valexl/Business_accounting.html", 7),
        ("odp-listings/2016/a-mellor", 26),
        ("odp-listings/2016/alexanderklau", 22),
        ("odp-dumps", 20),
    ],
)
def test_real_sources(name, count):
    entries = list(read_source(shared(f"data/{name}")))
    assert len(entries) == count
    assert all(entry.title and entry.description and entry.category.count("/") > 1 for entry in entries)
    assert attribution(shared(f"data/{name}")) == DMOZ
