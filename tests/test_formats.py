"""What each release stored still opens, whole. The fixtures are the demo's runs, and are never made again."""

import json
import shutil

import pytest

import crawler
from tests.support import ROOT, bayescrawl, exported


@pytest.fixture(params=sorted((ROOT / "tests" / "fixtures").glob("format-*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def assert_rows_kept(stored, name):
    rows = exported(stored / name)
    for before in map(json.loads, (stored / f"{name}.jsonl").read_text().splitlines()):
        assert rows[before["site"]].items() >= before.items()


def test_an_audit_keeps_its_rows_and_publications_and_goes_on(stored, web):
    assert_rows_kept(stored, "audit")
    assert "gambling.hosts" in bayescrawl("why", stored / "audit", "bingo-barn.test").stdout
    assert web.audit([web.add("new.test")], stored / "audit")["new.test"]["label"] == "gardening"
    assert_rows_kept(stored, "audit")


def test_a_harvest_keeps_its_corpus_and_can_be_trained_on_and_rescored(stored, tmp_path):
    assert_rows_kept(stored, "corpus")
    bayescrawl("train", stored / "corpus", "--method", "joachims", "-o", tmp_path / "new.bcm")
    assert crawler.rescore(stored / "corpus", tmp_path / "new.bcm") == 44
    assert all(row["label"] == row["given_label"] for row in exported(stored / "corpus").values() if row["usable"])
