"""Corrections, main text and near-duplicates: what happens to a harvest once someone has looked at it."""

import gzip
import random
import sqlite3
import sys
from contextlib import closing

import pandas
import pytest

import classifier
import crawler
from classifier.corpus.duplicates import later_copies, sketch
from classifier.page.main_text import main_text
from crawler.store.corpus import draw
from tests.crawl.test_harvest import dump, harvest, prose, usable
from tests.support import bayescrawl
from tests.web import CASINO, GARDEN, page, redirect, reply

SITES = {"a.test": "Top/Arts/Music/Jazz", "b.test": "Top/Arts/Movies", "c.test": "Top/Games/Cards/Poker"}
MENU = '<nav><a href="/x">Sitemap</a> <a href="/y">Careers</a></nav>'
ARTICLE = f"""<title>Roses</title><meta name=description content="All on roses"><meta name=keywords content=thorn>
{MENU}<article><p>{GARDEN}</p></article><footer>Imprint</footer>"""


@pytest.fixture
def source(web, tmp_path):
    for site in (*SITES, "new.test", "newer.test"):
        web.add(site, page(prose(site)))
    return dump(tmp_path / "content.rdf.u8.gz", SITES.items())


def table(web, name, *rows):
    (web.folder / name).write_text("\n".join(["url,label", *rows, ""]))
    return web.folder / name


def labels(rows):
    return {site: row["given_labels"] for site, row in rows.items()}


def test_a_correction_replaces_the_label_and_lasts(web, source):
    harvest(web, source, "--labels", "level2")
    rows = harvest(web, table(web, "fixes.csv", "http://www.a.test/,Sports", "c.test,-"))
    assert labels(rows) == {"a.test": ["sports"], "b.test": ["arts/movies"], "c.test": []}
    kept = [rows["a.test"][name] for name in ("given_label", "category", "listed_title", "listed_description")]
    assert kept == ["sports", SITES["a.test"], "T a.test", "D"]
    assert (rows["c.test"]["left_out"], "1 site relabelled, 1 dropped" in web.said) == ("dropped", True)
    assert labels(harvest(web, source)) == {"a.test": ["sports"], "b.test": ["arts"], "c.test": []}
    assert usable(harvest(web, table(web, "fixes.csv", "c.test,games"))) == set(SITES)
    assert [web.paths(site).count("/") for site in SITES] == [1, 1, 1]
    crawler.forget(web.folder / "run", ["a.test"])
    with closing(sqlite3.connect(web.folder / "run" / "run.sqlite")) as db:
        assert db.execute("SELECT label FROM corrections").fetchall() == [("games",)]
        assert db.execute("SELECT count(*) FROM extracts").fetchall() == [(2,)]


def test_corrections_in_the_same_command_come_before_any_fetch(web, source):
    rows = harvest(
        web, table(web, "fixes.csv", "b.test,-", "c.test,bets", "new.test,bets"), source, "--labels", "level3"
    )
    assert labels(rows) == {"a.test": ["arts/music/jazz"], "c.test": ["bets"], "new.test": ["bets"]}
    assert web.paths("b.test") == []


@pytest.mark.slow
def test_a_second_source_adds_its_labels(web, source):
    second = table(web, "mine.csv", "a.test,own", "new.test,own", "newer.test,own")
    rows = harvest(web, source, second)
    assert (rows["a.test"]["given_labels"], rows["a.test"]["category"]) == (["arts", "own"], SITES["a.test"])
    assert labels(harvest(web, source, second)) == labels(rows)
    assert len(usable(rows)) == 5


@pytest.mark.slow
def test_a_list_is_corrected_by_the_url_that_a_site_led_to(web, source):
    web.add("moved.test", {"/": redirect("/home"), "/home": page(CASINO)})
    listed = table(web, "list.csv", "a.test,x", "moved.test,x", "b.test,-")
    reached = harvest(web, listed)["moved.test"]["url"]
    assert labels(harvest(web, table(web, "f.csv", f"{reached},y"), listed)) == {"a.test": ["x"], "moved.test": ["y"]}


@pytest.mark.slow
def test_a_quota_tops_up_after_a_correction(web, tmp_path):
    sites = sorted((web.add(f"s{n}.test", page(prose(n))) for n in range(8)), key=lambda site: draw(site, 3))
    source = dump(tmp_path / "d.gz", [(site, "Top/Arts") for site in sites])
    assert usable(harvest(web, source, "--per-label", "3", "--seed", "3", "--main-text")) == set(sites[:3])
    rows = harvest(web, table(web, "corrections.csv", f"{sites[0]},-", f"{sites[1]},games"))
    assert (set(rows), usable(rows)) == (set(sites[:5]), set(sites[1:5]))
    assert rows[sites[4]]["main_text"]


@pytest.mark.slow
def test_a_harvest_goes_through_parquet_pandas_a_corrected_label_and_retraining(web, tmp_path):
    topics = {f"garden{n}.test": GARDEN for n in range(6)} | {f"casino{n}.test": CASINO for n in range(6)}
    for site, text in topics.items():
        web.add(site, page(prose(site, text)))
    harvest(web, dump(tmp_path / "d.gz", [(site, "Top/Home") for site in topics]))
    bayescrawl("export", web.folder / "run", "-o", tmp_path / "corpus.parquet")
    frame = pandas.read_parquet(tmp_path / "corpus.parquet")
    frame.loc[frame.text.str.contains("casino", case=False), "given_label"] = "bets"
    frame.to_parquet(tmp_path / "edited.parquet")
    rows = harvest(web, tmp_path / "edited.parquet")
    assert labels(rows) == {site: ["bets" if text is CASINO else "home"] for site, text in topics.items()}
    with crawler.Run(web.folder / "run") as run:
        models = [classifier.train(run), classifier.train(tmp_path / "edited.parquet")]
    assert [model.card.labels for model in models] == [("bets", "home")] * 2
    (row,) = crawler.audit([web.add("unseen.test", page(CASINO))], model=models[0], **web.settings)
    assert (row.model, max(row.scores, key=row.scores.get)) == (models[0].card.id, "bets")
    # The export as it was has no edit in it, and so undoes none.
    assert labels(harvest(web, tmp_path / "corpus.parquet")) == labels(rows)


@pytest.mark.slow
def test_main_text_is_added_to_a_run_that_lacks_it(web):
    def answer(request, stream):
        if "if-none-match" in request.headers:
            return b"HTTP/1.1 304 Not Modified\r\n\r\n"
        body = gzip.compress(ARTICLE.encode())
        return b'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s' % (
            len(body),
            body,
        )

    web.add("a.test", answer)
    web.add("deep.test", reply("<div>" * 3000 + CASINO))
    listed = table(web, "list.csv", "a.test,x", "deep.test,x")
    row = harvest(web, listed)["a.test"]
    assert (row["title"], row["description"], row["main_text"]) == ("Roses", "All on roses", None)
    for _ in range(2):
        rows = harvest(web, listed, "--main-text")
    assert (rows["a.test"]["main_text"].split(), "Careers" in rows["a.test"]["text"]) == (GARDEN.split(), True)
    assert (rows["deep.test"]["main_text"], rows["deep.test"]["usable"]) == (None, True)
    assert [web.paths(site).count("/") for site in rows] == [2, 2]
    with crawler.Run(web.folder / "run") as run:
        assert list(run.exchanges()) == []


def test_main_text_without_its_extra_is_refused_before_the_crawl(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "resiliparse", None)
    with pytest.raises(crawler.UserError, match="main-text"):
        crawler.harvest(dump(tmp_path / "d.gz", SITES.items()), tmp_path / "run", main_text=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div>" * 100_000 + "Words.", ""),
        ("<div>" * 400 + "<a href=x>Words.</a>" * 40_000, ""),
        ("".join(f"<b id={n}><p>Words." for n in range(5000)), ""),
        ("<p " + " ".join(f"a{n}=1" for n in range(100_000)) + ">Words.", "Words."),
    ],
    ids=["deep", "deep and wide", "unclosed", "attributes"],
)
def test_markup_that_would_stall_the_extractor_never_reaches_it(markup, expected):
    assert main_text(markup.encode(), "text/html") == expected


def test_near_duplicates_are_left_out(web):
    sites = sorted(("a.test", "b.test", "c.test"), key=lambda site: draw(site, 0))
    for n, site in enumerate(sites):
        web.add(site, page(f"{GARDEN} Visitor number {n}." if n != 1 else prose(n)))
    rows = harvest(web, table(web, "list.csv", *(f"{site},x" for site in sites)))
    assert [rows[site]["left_out"] for site in sites] == [None, None, "duplicate"]


def test_a_further_text_never_makes_a_copy_an_original():
    dice, words = random.Random(0), (GARDEN + CASINO).split()
    texts = [" ".join(word for word in words if dice.random() > 0.04) for _ in range(40)]
    sketches = list(map(sketch, texts))
    copies = later_copies(sketches)
    assert 0 < len(copies) < len(texts) - 1
    for _ in range(50):
        some = sorted(dice.sample(range(len(texts)), 20))
        assert {some[place] for place in later_copies([sketches[n] for n in some])} <= copies
