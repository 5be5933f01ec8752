import gzip
import json
import os
from io import BytesIO

import brotli
import pytest
import zstandard
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from classifier.corpus.read import is_archive, page_of, read_corpus
from classifier.errors import UserError
from tests.pages.texts import BOATS, html
from tests.sources.packing import parquet
from tests.support import shared


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def contents(path, **options):
    return [(example.labels, page_of(example).document.body) for example in read_corpus(path, **options)]


def test_folder(tmp_path):
    files = {"b/2.txt": "<b> oars", "b/deep/1.html.gz": gzip.compress(b"<p>hulls"), "a/boats.org": html("rudders")}
    clutter = ["README", ".git/x", "a/.DS_Store", "a/._boats.org", "b/Thumbs.db", "__MACOSX/a/x", "c/x_files/y.css"]
    write(tmp_path, files | dict.fromkeys(clutter, "x") | {"c/x.html": "keels"})
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert contents(tmp_path) == [(("a",), "rudders"), (("b",), "<b> oars"), (("b",), "hulls"), (("c",), "keels")]


TABLES = {
    "plain.csv": 'label,text\narts,"oil, canvas"\nsports,oars\n',
    "excel.csv": "\ufeffMy pages;\r\n\r\nLabel; Text \r\narts ;oil, canvas\r\n;\r\nsports;oars\r\n",
    "unicode.txt": "url\tlabel\ttext\n\tarts\toil, canvas\n\tsports\toars".encode("utf-16"),
    "lines.jsonl": '{"label": "arts", "text": "oil, canvas", "n": 1}\n\n{"label": ["sports"], "text": "oars"}',
    "packed.csv.gz": gzip.compress(b'label,text\narts,"oil, canvas"\nsports,oars\n'),
    "t.parquet": parquet([{"label": ["arts"], "text": "oil, canvas"}, {"label": ["sports"], "text": "oars"}]),
    "parquet by content": parquet([{"Label": "arts", "Text": "oil, canvas"}, {"Label": "sports", "Text": "oars"}]),
    "packed.jsonl.zst": zstandard.compress(b'{"label":"arts","text":"oil, canvas"}\n{"label":"sports","text":"oars"}'),
    "files.tsv": "file\tlabel\npages/1.html\tarts\npages\\2.txt\tsports\n",
    "mixed.csv": "file,text,label\npages/1.html,,arts\n,oars,sports\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_tables(tmp_path, name):
    write(tmp_path, {name: TABLES[name], "pages/1.html": html("oil, canvas"), "pages/2.txt": "oars"})
    assert contents(tmp_path / name) == [(("arts",), "oil, canvas"), (("sports",), "oars")]
    assert contents(tmp_path / name, labelled=False) == [((), "oil, canvas"), ((), "oars")]


def test_labels(tmp_path):
    labels = ["Arts", "ARTS", ["arts", "news"], 0, "[draft"]
    write(tmp_path, {"t.jsonl": "\n".join(json.dumps({"label": label, "text": "x"}) for label in labels)})
    found = [example.labels for example in read_corpus(tmp_path / "t.jsonl")]
    assert found == [("arts",), ("arts",), ("arts", "news"), ("0",), ("[draft",)]


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("['arts']", ("arts",)),
        ("[arts]", ("arts",)),
        ("['Arts' 'body art'\n 'c']", ("arts", "body art", "c")),
        ("""['a, b', "it's"]""", ("a, b", "it's")),
        (r"[body art, 'it\'s']", ("body art", "it's")),
        ("[1 2]", ("1", "2")),
        ("a | B", ("a", "b")),
    ],
)
def test_lists_as_other_tools_write_them(tmp_path, cell, labels):
    write(tmp_path, {"t.jsonl": json.dumps({"label": cell, "text": "x"})})
    assert contents(tmp_path / "t.jsonl") == [(labels, "x")]


@pytest.mark.parametrize(
    ("columns", "meant"),
    [
        ({"given_label": "a"}, "a"),
        ({"Given Label": "A.", "givenLabels": "a"}, "a"),
        ({"given_labels": "[a, b]"}, "ab"),
        ({"given_label": "a", "given_labels": "a | b"}, "ab"),
        ({"given_label": "C", "given_labels": "a | b", "original_labels": "a | b"}, "c"),
        ({"given_label": "a", "given_labels": "c", "original_labels": "['a']"}, "c"),
        ({"given_label": "", "given_labels": "c", "original_labels": "[]"}, "c"),
        ({"given_label": "c", "given_labels": "[]"}, "c"),
        ({"given_label": "b | c", "given_labels": "a"}, "bc"),
        ({"given_label": "-", "given_labels": "a"}, None),
        ({"given_label": "a", "usable": "False"}, None),
        ({"given_label": "a", "usable": 0}, None),
        ({"given_label": "a", "usable": "TRUE"}, "a"),
        ({"given_label": "a", "usable": 1.0}, "a"),
        ({"given_label": "", "bayescrawl_label": "x", "label": "a"}, "a"),
        ({"given_label": "c", "given_labels": "a"}, "'given_label' is c and 'given_labels' is a: "),
        ({"given_label": "b", "given_labels": "c", "original_labels": "a"}, "make them agree"),
        ({"given_label": "", "given_labels": "a", "original_labels": "a"}, "the label is empty"),
        ({"given_label": None}, "'label' is a model's verdict"),
        ({"given_label": "a", "usable": "maybe"}, "must be true or false"),
    ],
)
def test_an_exported_row_has_the_label_that_was_meant(tmp_path, columns, meant):
    write(tmp_path, {"t.jsonl": json.dumps({"label": "guess", "text": "x"} | columns)})
    if meant and " " in meant:
        with pytest.raises(UserError, match=meant):
            contents(tmp_path / "t.jsonl")
    else:
        assert contents(tmp_path / "t.jsonl") == ([(tuple(meant), "x")] if meant else [])


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"t.csv": "label,text\na,x\n ,y\n"}, "t.csv", "line 3: the label is empty"),
        ({"t.csv": "label,file\na,gone.html\n"}, "t.csv", "line 2: there is no file .*gone.html"),
        ({"t.csv": "class,text\na,x\n"}, "t.csv", "no 'label' column, only class, text"),
        ({"t.csv": "label,url\na,x\n"}, "t.csv", "no 'text' or 'file' column"),
        ({"t.csv": "label,text,state,confidence,evidence,model\na,x,,,,\n"}, "t.csv", "a model's verdict"),
        ({"a/1.txt": "x", "b/.DS_Store": ""}, ".", "'b' is empty"),
        ({"1.txt": "x"}, ".", "no subfolders"),
        ({"1.html": "x"}, "1.html", "has no labels"),
        ({}, "nowhere", "nowhere cannot be read"),
    ],
)
def test_errors_name_their_cause(tmp_path, files, path, message):
    with pytest.raises(UserError, match=message):
        list(read_corpus(write(tmp_path, files) / path))


def test_text_is_used_however_short(tmp_path):
    write(tmp_path, {"1.txt": "oars", "2.html": "<p>oars", "3.txt": " ", "t.csv": "text,n\noars,1\n,2\n"})
    examples = [example for name in sorted(tmp_path.iterdir()) for example in read_corpus(name, labelled=False)]
    assert [page_of(example).state for example in examples] == ["scored", "thin", "thin", "scored", "thin"]


def test_a_record_may_leave_its_text_out(tmp_path):
    write(tmp_path, {"t.jsonl": '{"text": "oars"}\n{"id": 2}\n{"text": "hulls"}'})
    assert contents(tmp_path / "t.jsonl", labelled=False) == [((), "oars"), ((), ""), ((), "hulls")]


def test_a_pipe_in_a_folder_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (example,) = read_corpus(tmp_path, labelled=False)
    with pytest.raises(UserError, match="not a file"):
        page_of(example)


def warc(*responses):
    stream = BytesIO()
    writer = WARCWriter(stream, gzip=False)
    for status, headers, body in responses:
        head = StatusAndHeaders(status, list(headers.items()), "HTTP/1.1")
        writer.write_record(
            writer.create_warc_record("http://a.test/", "response", BytesIO(body), len(body), http_headers=head)
        )
    return stream.getvalue()


PAGE = html().encode()
PACKERS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": zstandard.compress}


@pytest.mark.parametrize("encoding", PACKERS)
def test_warc_bodies_are_unpacked_up_to_the_cap(tmp_path, encoding):
    body = PACKERS[encoding](PAGE + b" " * (20 << 20))
    write(tmp_path, {"crawl": gzip.compress(warc(("200 OK", {"Content-Encoding": encoding}, body)))})
    (example,) = read_corpus(tmp_path / "crawl", labelled=False)
    assert (example.source, page_of(example).document.body) == ("http://a.test/", BOATS)
    assert len(example.content.body) == 16 << 20


def test_an_archive_is_known_by_its_name_or_its_bytes(tmp_path):
    packed = zstandard.compress(warc(("200 OK", {}, PAGE)))
    write(tmp_path, {"crawl": packed, "a.warc.zst": packed, "empty.wet.gz": "", "warc.txt": "a.test", "d.warc/x": ""})
    assert [path.name for path in sorted(tmp_path.iterdir()) if is_archive(path)] == [
        "a.warc.zst",
        "crawl",
        "empty.wet.gz",
    ]
    assert not is_archive("https://a.test/" + "x" * 5000 + ".warc")
    assert contents(tmp_path / "a.warc.zst", labelled=False) == [((), BOATS)]


def test_warc_statuses_and_ratings(tmp_path):
    check = html("", "Just a moment...").encode()
    write(
        tmp_path, {"a.warc": warc(("404 No", {}, PAGE), ("403 No", {}, check), ("200 OK", {"Rating": "adult"}, PAGE))}
    )
    pages = [page_of(example) for example in read_corpus(tmp_path, labelled=False)]
    assert [(page.state, page.self_label) for page in pages] == [
        ("http_error", None),
        ("challenge", None),
        ("scored", "adult"),
    ]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda good: good + good[:-100], "ends in the middle"),
        (lambda good: good + good[:40], "cannot be read as a WARC"),
        (lambda good: good + good[:250], "ends in the middle"),
        (lambda good: gzip.compress(good * 3)[:-30], "cut short"),
        (lambda good: b"WARC/1.0\r\nX: " + b"x" * (3 << 20), "headers are longer"),
        (lambda good: gzip.compress(warc(("200 OK", {}, bytes(64 << 20)))), "expands to more than"),
        (lambda good: PAGE, "cannot be read as a WARC"),
    ],
)
def test_damaged_warc(tmp_path, make, message):
    write(tmp_path, {"a.warc": make(warc(("200 OK", {}, PAGE)))})
    with pytest.raises(UserError, match=message):
        list(read_corpus(tmp_path / "a.warc", labelled=False))


@pytest.mark.parametrize(
    ("name", "url", "word"),
    [
        ("example-iana.org-chunked.warc", "http://www.iana.org/", "Numbers"),
        ("example-wget-bad-target-uri.warc.gz", "http://example.com/", "illustrative"),
        ("example.warc.gz", "http://example.com/", "illustrative"),
        ("whirlwind.warc.gz", "https://an.wikipedia.org/wiki/Escopete", "Guadalachara"),
        ("whirlwind.warc.wet.gz", "https://an.wikipedia.org/wiki/Escopete", "Guadalachara"),
    ],
)
def test_real_archives(name, url, word):
    (example,) = read_corpus(shared(f"data/warc/{name}"), labelled=False)
    assert example.url == url
    assert word in page_of(example).document.body
