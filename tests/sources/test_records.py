import bz2
import csv
import gzip
import io
import lzma
import random
import subprocess
import sys
from contextlib import suppress

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from classifier.errors import UserError
from classifier.files import Part, lines, table
from classifier.files.text import MAX_LINE, blocks, numbered
from tests.sources.packing import parquet, saved, tarred, workbook, zipped

WORDS = "one\r\n\r\ndrei ü".encode("utf-16") * 3
with_dictionary = zstandard.ZstdCompressor(19, zstandard.ZstdCompressionDict(WORDS)).compress


def skippable(kind, data):
    return bytes([kind, 0x2A, 0x4D, 0x18]) + len(data).to_bytes(4, "little") + data


PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "joined gzip": lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:]),
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zstd": zstandard.compress,
    "joined zstd": lambda data: zstandard.compress(data[:5]) + skippable(0x50, b"x") + zstandard.compress(data[5:]),
    "zstd with a dictionary": lambda data: skippable(0x5D, WORDS) + with_dictionary(data),
    "zstd with a packed dictionary": lambda data: skippable(0x5D, zstandard.compress(WORDS)) + with_dictionary(data),
    "zip": lambda data: zipped({"__MACOSX/._a": b"\0\5\26", "README.txt": "hello", "a": data}),
    "tar": lambda data: tarred({"a": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"a": data})),
    "gzip in zip": lambda data: zipped({"a.gz": gzip.compress(data)}),
}
COLUMNS = ["label", "text", "url"]
RECORDS = [{"label": "arts", "text": "a, b"}, {"label": "news", "text": "café"}]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("piped", [False, True])
def test_unpacks_by_content(tmp_path, monkeypatch, packing, piped):
    data = PACKINGS[packing]("one\r\n\r\ndrei ü".encode("utf-16"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert list(lines("-" if piped else saved(tmp_path, data))) == [(1, "one"), (2, ""), (3, "drei ü")]


@pytest.mark.parametrize("packing", [name for name in PACKINGS if name != "plain"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
def test_a_cut_archive_is_an_error(tmp_path, packing, share):
    data = PACKINGS[packing](random.Random(1).randbytes(200_000).hex("\n", 20).encode())
    with pytest.raises(UserError, match="damaged or cut short"):
        list(lines(saved(tmp_path, data[: int(len(data) * share)])))


def test_a_tar_cut_between_files_is_an_error(tmp_path):
    with pytest.raises(UserError, match="cut short"):
        list(lines(saved(tmp_path, tarred({"a": "one", "b": "two"})[:1024])))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: random.Random(1).randbytes(5000), "not a text file"),
        (lambda: bytes(5000), "not a text file"),
        (lambda: "example.com\n".encode("utf-16-le"), "not a text file"),
        (lambda: b"%PDF-1.7\n", "not a text file"),
        (lambda: b"a\n" + b"x" * (MAX_LINE + 1) + b"\n", "line 2 is longer than the limit"),
        (lambda: gzip.compress((b"x" * 9999 + b"\n") * 6000), "expands to more than 300 times"),
        (lambda: zstandard.compress((b"x" * 9999 + b"\n") * 6000), "expands to more than 300 times"),
        (lambda: zipped({"a": b"\n" * 40_000_000}), "expands to more than 300 times"),
        (lambda: bz2.compress(bz2.compress(lzma.compress(gzip.compress(gzip.compress(b"a"))))), "nested more than 4"),
        (lambda: zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "save it as CSV"),
        (lambda: zipped({"xl/workbook.xml": "<"}), "damaged"),
    ],
)
def test_refusals(tmp_path, make, message):
    with pytest.raises(UserError, match=message):
        list(lines(saved(tmp_path, make())))


def test_a_missing_file_and_a_folder(tmp_path):
    for path, message in [(tmp_path / "none", "no such file"), (tmp_path, "is a directory")]:
        with pytest.raises(UserError, match=message):
            list(lines(path))


def test_a_slow_pipe_is_not_held_back():
    script = "from crawler.sources.lists import read_list\nfor e in read_list('-'): print(e.target, flush=True)"
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, text=True, bufsize=1) as reader:
        for name in ("a.example", "b.example"):
            reader.stdin.write(name + "\n")
            assert reader.stdout.readline() == name + "\n"


@pytest.mark.parametrize(
    "data",
    [
        'label,text\narts,"a, b"\nnews,café\n',
        '\ufeff Label , TEXT \r\narts, "a, b"\r\n\r\n,\r\n"news" ,cafe\u0301',
        "label;text;\narts;a, b;\nnews;café;\n;;\n",
        "sep=;\nlabel;text\narts;a, b\nlabel;text\nnews;café\n",
        "My corpus\nLabel\n\ntext\tlabel\na, b\tarts\n# a remark\ncafé\tnews\n".encode("utf-16"),
        '// mine\n{"Label": "arts", "text": "a, b"}\n\n{"label": "news", "text": "caf\\u00e9"}\n',
        workbook(
            Notes=[["Read me"]], Empty=[], Data=[["Title"], [], ["Label", "Text"], *[[*r.values()] for r in RECORDS]]
        ),
        parquet(RECORDS),
    ],
    ids=range(8),
)
def test_tables_as_people_save_them(tmp_path, data):
    assert [record for _, record in table(saved(tmp_path, data), COLUMNS)] == RECORDS


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ('label\ttext\na\t"open\nb\tmiddle\nc\tshut"\n', {2: '"open', 3: "middle", 4: 'shut"'}),
        ('label\ttext\na\t"Hi" he said\nb\t"open\nc\tlast\n', {2: '"Hi" he said', 3: '"open', 4: "last"}),
        ('label\ttext\na\t"two\nlines"\nb\tc\n', {2: "two\nlines", 4: "c"}),
        ("text\none, two\nthree\n", {2: "one, two", 3: "three"}),
        ("label,text\na\n", {2: ""}),
        ('label,text\na,"' + "word " * 10**6 + '."', {2: "word " * 10**6 + "."}),
        ('{"text": "\\ud800"}\n{"text": NaN}\n{"text": 7}', {1: "?", 2: "", 3: "7"}),
    ],
    ids=range(7),
)
def test_no_row_is_swallowed(tmp_path, data, texts):
    assert {number: record["text"] for number, record in table(saved(tmp_path, data), COLUMNS)} == texts


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('label,text\na,"open\nb,c\n', "line 2 opens a quote"),
        ('label,text\na,"open\nb,"c"\n', "line 2 opens a quote"),
        ("label,text\na,b,c\n", "line 2 has 3 fields where the header has 2"),
        ("label,text,text\na,b,c\n", "two columns named 'text'"),
        ("arts,paint\n", "no header row"),
        ("label,text\na,b\nc,café\n".encode("cp1252"), "line 3 is not UTF-8"),
        ('{"text": "a"}\n[1]\n', "line 2 is not a JSON object"),
        ('[\n{"text": "a"}]', "JSON Lines"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        list(table(saved(tmp_path, data), COLUMNS))


@given(
    st.lists(st.text("ab ü字\u2028", min_size=1)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_how_the_bytes_arrive(texts, end, encoding, size):
    data = end.join(texts).encode(encoding)
    part = Part("input", "", (data[at : at + size] for at in range(0, len(data), size)))
    assert list(numbered(blocks(part))) == list(enumerate(texts, 1))


@given(rows=st.lists(st.tuples(*[st.text('a ,;"\n').map("x{}x".format)] * 2)), delimiter=st.sampled_from(",;|"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([("label", "text"), *rows])
    path = saved(tmp_path_factory.getbasetemp(), out.getvalue())
    assert [tuple(record.values()) for _, record in table(path, COLUMNS)] == rows


@given(packing=st.sampled_from(["gzip", "xz", "bzip2", "tar.gz"]), at=st.integers(10, 400), flip=st.integers(1, 255))
def test_a_damaged_archive_never_gives_other_lines(tmp_path_factory, packing, at, flip):
    texts = random.Random(1).randbytes(1000).hex(" ", 10).split()
    data = bytearray(PACKINGS[packing]("\n".join(texts).encode()))
    data[at] ^= flip
    with suppress(UserError):
        assert [text for _, text in lines(saved(tmp_path_factory.getbasetemp(), data))] == texts
