"""The real directory data and the reference test web, in a network namespace that nothing can leave."""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pytest

from crawler.net.urls import Url
from tests.support import BAYESCRAWL, bayescrawl, exported, lacking, program, shared
from tests.web import html


@pytest.fixture(autouse=True)
def namespace():
    shared("testweb")
    program("ip")
    if subprocess.run([program("unshare"), "--net", "--mount", "true"], capture_output=True).returncode:
        lacking("the right to make network namespaces")


def sealed(folder, pages, *command):
    """Returns the requests that the sites saw."""
    (folder / "pages.json").write_text(json.dumps(pages, default=os.fspath))
    script = Path(__file__).with_name("sealed_web.py")
    arguments = [sys.executable, script, folder / "pages.json", folder / "requests.json", *command]
    subprocess.run(arguments, check=True, env=os.environ | {"PYTHONPATH": str(shared("testweb"))})
    return json.loads((folder / "requests.json").read_text())


@pytest.mark.slow
def test_roughweb():
    done = subprocess.run([sys.executable, shared("testweb/roughweb"), *BAYESCRAWL], capture_output=True, text=True)
    assert done.stdout.startswith("0 wrong"), done.stdout


@pytest.mark.slow
def test_schoolweb():
    program("faketime")
    done = subprocess.run([sys.executable, shared("testweb/schoolweb"), *BAYESCRAWL], capture_output=True, text=True)
    assert done.stdout.startswith("0 wrong"), done.stdout + done.stderr


@pytest.mark.slow
def test_the_fortran_mirror(tmp_path):
    mirror, branch = shared("data/odp-listings/2016/fortran-wget"), "Computers/Programming/Languages/Fortran"
    walk = ["harvest", f"http://mirror.test/{branch}/", "--run", tmp_path / "walked", "--delay", "0.05"]
    requests = Counter(sealed(tmp_path, {"mirror.test": mirror}, *walk))
    sealed(tmp_path, {}, "harvest", mirror, "--run", tmp_path / "read")
    walked, read = exported(tmp_path / "walked"), exported(tmp_path / "read")
    assert Counter(row["state"] == "invalid" for row in walked.values()) == {False: 533, True: 7}
    assert {site: row["category"] for site, row in walked.items()} == {
        site: row["category"] for site, row in read.items()
    }
    folders = {f"Top/{page.parent.relative_to(mirror)}" for page in mirror.rglob("index.html")}
    assert {row["category"] for row in walked.values()} <= folders
    del requests["mirror.test/robots.txt"]
    assert all(request.startswith(f"mirror.test/{branch}/") for request in requests)
    assert set(requests.values()) == {1}


@pytest.mark.slow
def test_the_dumps(tmp_path):
    dumps = sorted(shared("data/odp-dumps").iterdir())
    sealed(tmp_path, {}, "harvest", *dumps, "--run", tmp_path / "run")
    assert len(exported(tmp_path / "run")) == 17  # of the 20 listings, three are in two of the dumps


@pytest.mark.slow
def test_a_dump_of_real_pages_harvests_to_a_mostly_usable_corpus(tmp_path, odp_pages):
    with (odp_pages / "train.tsv").open(encoding="utf-8") as table:
        listed = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    external = (
        f"<ExternalPage about={quoteattr(r['url'])}><topic>{escape(r['category'])}</topic></ExternalPage>"
        for r in listed
    )
    (tmp_path / "content.rdf.u8").write_text("<RDF>\n{}\n</RDF>".format("\n".join(external)), encoding="utf-8")
    pages = {(url := Url.parse(row["url"])).host + url.path: odp_pages / row["file"] for row in listed}
    sealed(tmp_path, pages, "harvest", tmp_path / "content.rdf.u8", "--run", tmp_path / "run", "--delay", "0")
    assert sum(row["usable"] for row in exported(tmp_path / "run").values()) >= 0.8 * len(listed)


@pytest.mark.slow
def test_a_school_teaches_it_indonesian(tmp_path):
    """Harvest labelled sites in a language that the built-in model cannot read, then train, audit and block."""
    with shared("data/gambling-indonesian.csv").open(encoding="utf-8") as table:
        texts = {row["text"]: row["label"] for row in csv.DictReader(table) if len(row["text"].split()) >= 80}
    pages, truth = {}, {}
    for n, (text, label) in enumerate(list(texts.items())[::2][:1000]):
        pages[f"situs-{n}.test/"], truth[f"situs-{n}.test"] = tmp_path / f"{n}.html", label
        (tmp_path / f"{n}.html").write_text(html(escape(text), ""), encoding="utf-8")
    unseen = list(truth)[::4]
    (tmp_path / "known.csv").write_text("url,label\n" + "".join(f"{s},{truth[s]}\n" for s in truth if s not in unseen))
    (tmp_path / "new.txt").write_text("\n".join(unseen))
    sealed(tmp_path, pages, "harvest", tmp_path / "known.csv", "--run", tmp_path / "corpus")
    bayescrawl("train", tmp_path / "corpus", "-o", tmp_path / "id.bcm")
    sealed(tmp_path, pages, "audit", tmp_path / "new.txt", "--run", tmp_path / "run", "--model", tmp_path / "id.bcm")
    lines = bayescrawl("blocklist", tmp_path / "run", "--label", "gambling", "--format", "domains").stdout.splitlines()
    blocked, gambling = {line for line in lines if line[:1] != "#"}, {s for s in unseen if truth[s] == "gambling"}
    assert len(gambling) >= 30
    assert len(blocked & gambling) >= 0.85 * len(gambling)
    assert len(blocked - gambling) <= 0.03 * len(unseen)
