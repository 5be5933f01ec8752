import csv
import gzip
import io
import json
import subprocess
import sys

import duckdb
import pandas
import pyarrow.parquet
import pytest
from warcio.archiveiterator import ArchiveIterator

from classifier.corpus.read import read_corpus
from crawler.export.parquet import write_parquet
from crawler.rows import Row
from crawler.standing.run import Run
from tests.support import bayescrawl, exported
from tests.web import CASINO, GARDEN, Web, html, page, redirect, reply

TITLE = '=HYPERLINK("x"), é'
LISTED = {"casino.test": "bets", "garden.test": "-1", "moved.test": "-1", "shell.test": "bets", "dead.test": "bets"}


def chunked(request, stream):
    body = gzip.compress(html(GARDEN, TITLE).encode())
    head = b"HTTP/1.1 200 OK\r\nServer: caf\xe9\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with Web(folder) as web:
        web.add("casino.test", page(CASINO + "\u2028" + "More."))
        web.add("garden.test", chunked)
        web.add("moved.test", {"/": redirect("/new"), "/new": page(GARDEN[:300])})
        web.add("shell.test", reply("<title>App</title>"))
        web.audit(LISTED, folder / "audit")
        (folder / "listed.csv").write_text("url,label\n" + "".join(f"{site},{to}\n" for site, to in LISTED.items()))
        bayescrawl("harvest", folder / "listed.csv", "--run", folder / "harvest", "--keep-raw", *web.options)
    return folder


def lines(*args):
    return [json.loads(line) for line in bayescrawl(*args).stdout.splitlines()]


def test_csv_agrees_with_jsonl(runs):
    rows = exported(runs / "audit")
    table = {
        row["site"]: row
        for row in csv.DictReader(io.StringIO(bayescrawl("export", runs / "audit", "--format", "csv").stdout))
    }
    assert list(table) == list(rows) == list(LISTED)
    assert float(table["casino.test"]["score_gambling"]) == rows["casino.test"]["scores"]["gambling"]
    assert (rows["garden.test"]["title"], table["garden.test"]["title"]) == (TITLE, f"'{TITLE}")
    assert [table["dead.test"][name] for name in ("state", "score_gambling", "offsite_redirect")] == [
        "nxdomain",
        "",
        "false",
    ]


def test_threshold(runs):
    assert [lines("export", runs / "audit", "--threshold", bar)[0]["label"] for bar in (0, 1)] == ["gambling", None]


def test_corpus_rows(runs):
    rows = lines("export", runs / "harvest")
    assert {row["site"]: row["left_out"] for row in rows if not row["usable"]} == {
        "shell.test": "thin",
        "dead.test": "nxdomain",
    }
    assert lines("export", runs / "harvest", "--usable") == [row for row in rows if row["usable"]]
    split = rows[0]["split"]
    assert lines("export", runs / "harvest", "--split", split) == [row for row in rows if row["split"] == split]
    with Run(runs / "harvest") as run:
        assert {row["attribution"] for row in rows} == {run.manifest["attribution"] or None}


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.csv"])
def test_an_export_trains_on_the_given_labels(runs, tmp_path, name):
    bayescrawl("export", runs / "harvest", "-o", tmp_path / name)
    with Run(runs / "harvest") as run:
        expected = [(example.labels, example.url) for example in run.examples()]
        assert json.loads((tmp_path / f"{name}.manifest.json").read_text())["sources"] == run.manifest["sources"]
    assert [(example.labels, example.url) for example in read_corpus(tmp_path / name)] == expected
    assert {labels for labels, _ in expected} == {("bets",), ("-1",)}


def test_parquet(runs, tmp_path):
    file = tmp_path / "corpus.parquet"
    bayescrawl("export", runs / "harvest", "-o", file)
    rows, frame = exported(runs / "harvest"), pandas.read_parquet(file).set_index("site")
    assert frame.text["casino.test"] == rows["casino.test"]["text"]
    assert frame.fetched_at["dead.test"] == pandas.Timestamp(rows["dead.test"]["fetched_at"])
    assert duckdb.sql(f"SELECT site FROM '{file}' WHERE scores.gambling > 0.5").fetchall() == [("casino.test",)]
    assert "seed" in json.loads(pyarrow.parquet.read_schema(file).metadata[b"bayescrawl.manifest"])


def test_parquet_types_do_not_depend_on_the_rows(runs, tmp_path):
    with Run(runs / "audit") as run:
        for name, rows in {"all": list(run), "nulls": [run["dead.test"]], "empty": []}.items():
            with (tmp_path / name).open("wb") as stream:
                write_parquet(rows, stream, Row, run.card.labels, b"{}")
            assert pyarrow.parquet.read_schema(tmp_path / name) == pyarrow.parquet.read_schema(tmp_path / "all")
            assert len(pandas.read_parquet(tmp_path / name)) == len(rows)
            assert duckdb.read_parquet(str(tmp_path / name)).count("*").fetchall() == [(len(rows),)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["raw.warc", "raw.warc.gz"])
def test_warc(runs, tmp_path, name):
    file = tmp_path / name
    bayescrawl("export", runs / "harvest", "-o", file)
    checked = subprocess.run([sys.executable, "-m", "warcio.cli", "check", "-v", file], capture_output=True, text=True)
    assert (checked.returncode, "digest pass" in checked.stdout, "fail" in checked.stdout) == (0, True, False)
    with file.open("rb") as stream:
        assert b'"sources"' in next(ArchiveIterator(stream)).content_stream().read()
    read_back = {row["url"]: row["scores"] for row in lines("classify", file)}
    for row in lines("export", runs / "harvest", "--usable"):
        assert read_back[row["url"]] == pytest.approx(row["scores"])


def test_classify_reads_a_run(runs):
    again = [(row["source"], row["state"], row["label"], row["scores"]) for row in lines("classify", runs / "harvest")]
    assert again == [
        (row["site"], row["state"], row["label"], row["scores"]) for row in lines("export", runs / "harvest")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "warc", "-o", "kept"], "--keep-raw"),
        (["--usable", "-o", "kept"], "is an audit"),
        (["-o", "audit/run.sqlite"], "a part of the run"),
    ],
)
def test_refusals_keep_the_old_file(runs, options, message):
    (runs / "kept").write_text("old")
    assert message in bayescrawl("export", "audit", *options, cwd=runs, status=2).stderr
    assert (runs / "kept").read_text() == "old"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_no_heavy_imports(runs, form):
    command = [sys.executable, "-X", "importtime", "-m", "crawler", "export", runs / "harvest", "--format", form]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("sqlite3", "numpy", "numba", "pyarrow") if f" {name}\n" in imported] == ["sqlite3"]


def test_text_is_added_to_an_audit_on_request(runs):
    plain, full = lines("export", runs / "audit"), lines("export", runs / "audit", "--text")
    texts = {row["site"]: row.pop("text") for row in full}
    assert full == plain
    assert texts == {site: row["text"] for site, row in exported(runs / "harvest").items()}
    assert (GARDEN[:40] in texts["garden.test"], texts["dead.test"]) == (True, None)


JOINED = [
    ("Garden.test", "garden.test"),
    ("never.test", None),
    ("https://www.casino.test/", "casino.test"),
    ("", None),
    ("not a site", None),
    ("garden.test", "garden.test"),
    ("http://moved.test/about?x=1", "moved.test"),
    ("dead.test", "dead.test"),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_joined_table_keeps_every_row_and_column(runs, tmp_path, name):
    cells = "".join(f"00{n},{typed},other{n}.test,mine\n" for n, (typed, _) in enumerate(JOINED))
    (tmp_path / "mine.csv").write_text(f"Id,Web,Mirror,label\n{cells}")
    options = ["--join", "mine.csv", "--column", "web", "--text", "-o", name]
    assert "empty in 3 rows" in bayescrawl("export", runs / "audit", *options, cwd=tmp_path).stderr
    with (tmp_path / name).open(newline="") as file:
        if name == "out.parquet":
            rows = pyarrow.parquet.read_table(file.name).to_pylist()
        else:
            rows = list(csv.DictReader(file) if name == "out.csv" else map(json.loads, file))
    assert list(rows[0])[:5] == ["Id", "Web", "Mirror", "label", "site"]
    assert [(row["Web"], row["site"] or None) for row in rows] == JOINED
    assert [(row["Id"], row["label"]) for row in rows] == [(f"00{n}", "mine") for n in range(len(JOINED))]
    assert (rows[2]["bayescrawl_label"], CASINO[:40] in rows[2]["text"]) == ("gambling", True)


def test_a_joined_table_is_not_overwritten(runs, tmp_path):
    (table := tmp_path / "mine.csv").write_text("url\ngarden.test\n")
    bayescrawl("export", runs / "harvest", "--join", table, "-o", table, status=2)
    assert [row["given_label"] for row in lines("export", runs / "harvest", "--join", table)] == ["-1"]


def test_rows_make_dicts_and_frames(runs):
    expected = lines("export", runs / "audit")
    with Run(runs / "audit") as run:
        assert [dict(row) for row in run] == [row.to_dict() for row in run] == expected
        plain, typed = pandas.DataFrame(run.rows()), run.to_pandas(text=True).set_index("site")
    assert (list(plain.columns), list(plain.state)) == (list(expected[0]), [row["state"] for row in expected])
    assert typed.score_gambling["casino.test"] == expected[0]["scores"]["gambling"]
    assert (typed.http_status.dtype, typed.fetched_at.iloc[0]) == ("Int64", pandas.Timestamp(expected[0]["fetched_at"]))
    assert typed.text.isna().to_dict() == {site: site == "dead.test" for site in LISTED}
