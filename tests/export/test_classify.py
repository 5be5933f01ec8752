import csv
import gzip
import io
import json
import os
import subprocess

import pyarrow.parquet
import pytest

from tests.support import BAYESCRAWL, bayescrawl
from tests.web import CASINO, GARDEN, html


def rows(*args, **options):
    return [json.loads(line) for line in bayescrawl("classify", *args, **options).stdout.splitlines()]


@pytest.mark.slow
def test_one_row_for_each_input(tmp_path):
    files = {
        "1.html": html(CASINO),
        "2.html": html("Casino poker roulette"),
        "3.html": html("This domain is for sale."),
        "4.pdf": "%PDF-1.4",
        "5.html": "",
        os.fsdecode(b"6\xe9.txt"): CASINO,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "7.html").symlink_to("gone")
    found = rows(".", cwd=tmp_path)
    assert [(row["source"], row["state"], row["label"], bool(row["scores"])) for row in found] == [
        ("1.html", "scored", "gambling", True),
        ("2.html", "thin", None, True),
        ("3.html", "parked", None, True),
        ("4.pdf", "not_html", None, False),
        ("5.html", "thin", None, False),
        ("6\\udce9.txt", "scored", "gambling", True),
        ("7.html", "invalid", None, False),
    ]
    assert rows("1.html", "--threshold", 1, cwd=tmp_path)[0]["label"] is None
    assert rows("1.html", "--top-k", 2, cwd=tmp_path)[0]["scores"] != found[0]["scores"]


@pytest.mark.slow
def test_order_and_scores_do_not_depend_on_the_workers(tmp_path):
    lines = [json.dumps({"text": (CASINO, GARDEN)[n % 2][: 50 + n], "label": ""}) for n in range(1500)]
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    found = rows("t.jsonl", "--workers", 3, cwd=tmp_path)
    assert [row["source"] for row in found] == [f"t.jsonl:{n}" for n in range(1, 1501)]
    assert found == rows("t.jsonl", "--workers", 1, cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("content", [html(CASINO), CASINO, f'url,text\n,"{CASINO}"\n', json.dumps({"text": CASINO})])
def test_standard_input(content, packed):
    data = gzip.compress(content.encode()) if packed else content.encode()
    done = subprocess.run([*BAYESCRAWL, "classify", "-"], input=data, capture_output=True, check=True)
    row = json.loads(done.stdout)
    assert (row["source"].partition(":")[0], row["label"]) == ("standard input", "gambling")


@pytest.mark.slow
def test_a_bad_input_loses_no_other(tmp_path):
    (tmp_path / "a.html").write_text(html(CASINO))
    (tmp_path / "t.csv").write_text("file\ngone.html\na.html\n")
    assert [row["state"] for row in rows("t.csv", cwd=tmp_path)] == ["invalid", "scored"]
    assert [row["state"] for row in rows("gone", "a.html", cwd=tmp_path, status=2)] == ["invalid", "scored"]
    alone = bayescrawl("classify", "gone", "--format", "csv", cwd=tmp_path, status=2)
    assert (alone.stdout, "gone cannot be read" in alone.stderr) == ("", True)
    assert "is an input" in bayescrawl("classify", "t.csv", "-o", "t.csv", cwd=tmp_path, status=2).stderr


def test_csv_has_the_same_scores(tmp_path):
    (tmp_path / "a.html").write_text(html(CASINO, "=1+1 é"))
    bayescrawl("classify", "a.html", "-o", "out.csv", cwd=tmp_path, env=os.environ | {"LC_ALL": "C"})
    (row,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8")))
    scores = {name.removeprefix("score_"): float(value) for name, value in row.items() if name.startswith("score_")}
    assert (row["title"], scores) == ("'=1+1 é", rows("a.html", cwd=tmp_path)[0]["scores"])


def test_a_tables_own_columns_are_kept(tmp_path):
    (tmp_path / "t.csv").write_text(f'ID,Label,title,url,text\n007,bet,Mine,http://a.test/,"{CASINO}"\n')
    (tmp_path / "a.html").write_text(html(GARDEN))
    bayescrawl("classify", "a.html", "t.csv", "-o", "out.parquet", cwd=tmp_path)
    page, row = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert list(row.items())[:6] == [
        ("ID", "007"),
        ("given_label", "bet"),
        ("input_title", "Mine"),
        ("text", CASINO),
        ("source", "t.csv:2"),
        ("url", "http://a.test/"),
    ]
    assert (row["label"], page["source"], page["ID"]) == ("gambling", "a.html", None)


def test_a_name_tips_a_doubtful_page_and_no_other(tmp_path):
    doubtful = "Casino, poker and roulette, open every night at the club."
    cases = [(name, text) for text in (doubtful, GARDEN) for name in ("megacasino888.test", "heron.test")]
    (tmp_path / "t.csv").write_text("url,text\n" + "".join(f'http://{name}/,"{text}"\n' for name, text in cases))
    assert [row["label"] == "gambling" for row in rows(tmp_path / "t.csv")] == [True, False, False, False]
