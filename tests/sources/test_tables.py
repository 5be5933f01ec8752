"""Tables that go round: a user's rows in, and the same rows with ours out."""

import csv
import io
import json
from datetime import date
from decimal import Decimal

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from msgspec import Struct

from classifier.errors import UserError
from classifier.files.tables import Original
from crawler.export.formats import write_rows
from crawler.export.joined import write_joined
from crawler.sources.directory import read_source
from crawler.sources.frames import entries_of
from crawler.sources.originals import read_originals
from tests.sources.logs import LOGS
from tests.sources.packing import parquet, saved, workbook


class Verdict(Struct):
    site: str
    label: str
    scores: dict[str, float]


def joined(path, form):
    out = io.BytesIO()
    pairs = ((row.original, row.site and Verdict(row.site, "arts", {"arts": 0.5})) for row in read_originals(path))
    write_joined(pairs, out, form, Verdict, ["arts"])
    return out.getvalue()


def as_rows(data, form):
    if form == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()
    return list(csv.DictReader(io.StringIO(data.decode())) if form == "csv" else map(json.loads, data.splitlines()))


SHEET = [
    ["Name", "Site", "Tel"],
    ["#1 Bakery", "HTTPS://A.test/", "+44 20 1"],
    ["Nobody", "", "007"],
    ["Bad", "not a site", "-5"],
    ["Again", "a.test", ""],
]
RECORDS = [dict(zip(SHEET[0], row, strict=True)) for row in SHEET[1:]]
TABLES = {
    "csv": "My list\n\n" + "\n# a remark\n".join(map(";".join, SHEET)),
    "xlsx": workbook(Notes=[["Read me"]], Sheet=SHEET),
    "jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "parquet": parquet(RECORDS),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_every_row_comes_back_in_order_with_its_columns(tmp_path, kind, form):
    rows = as_rows(joined(saved(tmp_path, TABLES[kind]), form), form)
    assert [dict(list(row.items())[:3]) for row in rows] == RECORDS
    assert [(row["bayescrawl_site"] or None, row["label"] or None) for row in rows] == [
        ("a.test", "arts"),
        (None, None),
        (None, None),
        ("a.test", "arts"),
    ]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("Domain\nA.test\n\nb.test\n", [{"Domain": "A.test"}, {"Domain": "b.test"}]),
        ("# mine\n||a.test^\n", [{"input": "||a.test^"}]),
        ("1,a.test\n", [{"column_1": "1", "column_2": "a.test"}]),
        (",url,x,x,\n0,a.test,b,c,\n", [{"column_1": "0", "url": "a.test", "x": "b", "x_4": "c"}]),
    ],
)
def test_columns_that_lack_a_name_of_their_own(tmp_path, data, expected):
    assert [row.original.values for row in read_originals(saved(tmp_path, data))] == expected


@pytest.mark.parametrize(
    ("data", "message"), [(LOGS["csv"], "is a log"), ("name,site\nCafé,a.test".encode("cp1252"), "is not UTF-8")]
)
def test_what_cannot_be_given_back(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        list(read_originals(saved(tmp_path, data)))


def test_parquet_keeps_its_types(tmp_path):
    table = pyarrow.table(
        {
            "url": pyarrow.array(["a.test", None]).dictionary_encode(),
            "n": pyarrow.array([1, None], pyarrow.int8()),
            "share": pyarrow.array([0.1, float("inf")], pyarrow.float32()),
            "day": [date(2027, 1, 2), None],
            "fetched_at": pyarrow.array([1, 2], pyarrow.timestamp("ns", "Europe/Paris")),
            "price": [Decimal("1.10"), None],
            "raw": [b"\xff", b""],
            "nested": [{"a": [1]}, None],
        }
    )
    pyarrow.parquet.write_table(table, tmp_path / "t")
    assert pyarrow.parquet.read_table(io.BytesIO(joined(tmp_path / "t", "parquet"))).select(range(8)).equals(table)
    for form in ("csv", "jsonl"):
        first = as_rows(joined(tmp_path / "t", form), form)[0]
        assert (first["day"], first["price"]) == ("2027-01-02", "1.10")


def test_json_columns_may_come_late_and_change_type(tmp_path):
    rows = [{"url": "a.test", "n": 1, "any": 1}] * 300 + [{"url": "a.test", "n": 0.5, "any": {"a": 1}, "late": [""]}]
    *_, before, last = as_rows(joined(saved(tmp_path, "\n".join(map(json.dumps, rows))), "parquet"), "parquet")
    assert [(row["n"], row["any"], row["late"]) for row in (before, last)] == [(1, "1", None), (0.5, '{"a":1}', [""])]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_nothing_that_a_terminal_or_a_spreadsheet_obeys_is_written(tmp_path, form):
    text, out = "=a\x1b]0;x\x07\x9b2J\x7f\x08\rb", io.BytesIO()
    write_rows([Verdict("a.test", text, {})], out, form, Verdict, [])
    theirs = joined(saved(tmp_path, json.dumps({"url": "a.test", text: text})), form)
    for data in (out.getvalue(), theirs):
        assert all(line.isprintable() for line in data.decode().replace("\r\n", "\n").split("\n"))
        assert (text if form == "jsonl" else "'=a ]0;x  2J   b") in as_rows(data, form)[0].values()


COLUMNS = {"name": ["# 1", "B", "C"], "rank": [1, None, 3], "Web site": ["a.test", "https://b.test/x", "c.test"]}


@pytest.mark.parametrize(
    "make",
    [
        pandas.DataFrame,
        lambda columns: pandas.DataFrame(columns).set_index("Web site"),
        lambda columns: pandas.DataFrame(columns).convert_dtypes(),
        polars.DataFrame,
        polars.LazyFrame,
        pyarrow.table,
        pyarrow.record_batch,
    ],
)
def test_a_frame_gives_its_sites(make):
    found = [(entry.target, entry.rank) for entry in entries_of(make(COLUMNS))]
    assert found == list(zip(COLUMNS["Web site"], COLUMNS["rank"], strict=True))


@pytest.mark.parametrize("make", [pandas.Series, polars.Series, pyarrow.array, lambda x: pyarrow.chunked_array([x])])
def test_a_column_gives_its_values(make):
    assert [entry.target for entry in entries_of(make(["intranet", None, "a.test"]))] == ["intranet", "a.test"]


def test_a_frame_is_read_like_a_file():
    assert entries_of(["a.test"]) is None
    log = pandas.read_csv(io.StringIO(LOGS["csv"]), parse_dates=["time"])
    assert [entry.target for entry in entries_of(log)] == ["a.example", "b.example"]
    two = pandas.DataFrame({"old": ["a.test"], "new": ["b.test"]})
    assert [entry.target for entry in entries_of(two, "new")] == ["b.test"]
    with pytest.raises(UserError, match="2 columns"):
        list(entries_of(two))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("url,label\na.test,-\nb.test,['Arts' 'news']\n", [("a.test", "-"), ("b.test", "arts"), ("b.test", "news")]),
        ("url,label,given_label,given_labels,original_labels\na.test,guess,news,arts,arts", [("a.test", "news")]),
        ("source,url,state,label,given_label\na.test,https://b.test/,scored,guess,'-", [("a.test", "-")]),
        ("source,url,state,label,given_label\nt.csv:2,https://b.test/,scored,guess,x", [("https://b.test/", "x")]),
        (parquet([{"url": "a.test", "label": ["x", "y"]}]), [("a.test", "x"), ("a.test", "y")]),
    ],
    ids=range(5),
)
def test_labelled_tables_and_corrections(tmp_path, data, expected):
    assert [(entry.target, entry.label) for entry in read_source(saved(tmp_path, data))] == expected


def test_an_earlier_verdict_does_not_become_a_given_label():
    out, theirs = io.BytesIO(), Original({"label": "guess", "confidence": 0.9})
    write_joined([(theirs, Verdict("a.test", "arts", {}))], out, "jsonl", Verdict, [], renames_theirs=True)
    assert list(json.loads(out.getvalue())) == ["input_label", "confidence", "site", "label", "scores"]
