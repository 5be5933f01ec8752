import gzip
import json
import random
import subprocess
import sys
from collections import Counter

import pytest

import crawler
from crawler.store.corpus import draw
from tests.support import bayescrawl, exported
from tests.web import CASINO, GARDEN, page, redirect, reply, robots


def dump(path, listings):
    pages = "".join(
        f'<ExternalPage about="http://{site}/"><d:Title>T {site}</d:Title><d:Description>D</d:Description>'
        f"<topic>{category}</topic></ExternalPage>\n"
        for site, category in listings
    )
    path.write_bytes(gzip.compress(f'<?xml version="1.0"?>\n<RDF xmlns:d="d">\n{pages}</RDF>'.encode()))
    return path


def prose(seed, text=GARDEN):
    """The same words for every seed, and no phrase in common."""
    words = text.split()
    return " ".join(random.Random(seed).sample(words, len(words)))


def harvest(web, source, *options, run="run", status=0):
    web.said = bayescrawl("harvest", source, "--run", web.folder / run, *web.options, *options, status=status).stderr
    return exported(web.folder / run) if status == 0 else None


def category(subcategories=(), sites=(), elsewhere=()):
    links = [f'<li><a href="{path}">x</a>' for path in subcategories] + [f'<li><a href="{p}">y</a>@' for p in elsewhere]
    listed = [f'<li><a href="http://{site}/">{site}</a> - About it.' for site in sites]
    return reply(f'<ul class="directory dir-col">{"".join(links)}</ul><ul class="directory-url">{"".join(listed)}</ul>')


@pytest.fixture
def directory(web):
    for name in "abcdef":
        web.add(f"{name}.test", page(prose(name)))
    pages = {
        "/robots.txt": robots("User-agent: *\nDisallow: /Home/Private"),
        "/Home/": category(["/Home/Gardening/", "/Home/Private/", "/Home/Moved/"], ["a.test"], ["/Arts/"]),
        "/Home/Gardening/": category(["/Home/Gardening/Roses/", "/Home/"], ["b.test", "a.test"]),
        "/Home/Gardening/Roses/": category([], ["c.test"]),
        "/Home/Private/": category([], ["d.test"]),
        "/Home/Moved/": redirect("/Arts/"),
        "/Arts/": category([], ["e.test"]),
    }
    web.add("dir.test", pages)
    return "http://dir.test/Home/"


@pytest.mark.slow
def test_a_walk_keeps_to_its_branch_and_depth_and_resumes(web, directory):
    assert set(harvest(web, directory, "--depth", "1", "--delay", "0.1")) == {"a.test", "b.test"}
    assert "Private/ was not read" in web.said
    rows = harvest(web, directory, "--delay", "0.1")
    assert {site: (row["category"], row["given_label"]) for site, row in rows.items()} == {
        "a.test": ("Top/Home", "home"),
        "b.test": ("Top/Home/Gardening", "home"),
        "c.test": ("Top/Home/Gardening/Roses", "home"),
    }
    pages = Counter(path for path in web.paths("dir.test") if path != "/robots.txt")
    assert pages == dict.fromkeys(["/Home/", "/Home/Gardening/", "/Home/Moved/", "/Home/Gardening/Roses/"], 1)


@pytest.mark.slow
def test_a_walk_goes_only_towards_the_category_that_was_asked_for(web, directory):
    assert set(harvest(web, directory, "--category", "Top/Home/Gardening/Roses", "--delay", "0.1")) == {"c.test"}
    assert "/Home/Moved/" not in web.paths("dir.test")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "said"), [(page(), "layout"), (reply(""), "empty"), (reply(status=404), "404")], ids=range(3)
)
def test_a_directory_that_cannot_be_read_is_an_error_each_time(web, answer, said):
    web.add("dir.test", answer)
    for _ in range(2):
        harvest(web, "http://dir.test/", status=2)
        assert said in web.said


@pytest.mark.slow
def test_only_clean_pages_are_in_the_corpus(web, tmp_path):
    web.add("good.test", page(GARDEN))
    web.add("twin.test", page(GARDEN))
    web.add("swahili.test", page("Wakati wa masika tunapanda mboga bustanini na kumwagilia maua. " * 20))
    web.add("thin.test", page("Soon."))
    web.add("sold.test", redirect("http://buyer.test/"))
    web.add("buyer.test", page(CASINO + " Sold."))
    web.add("wrong.test", page(CASINO))
    listings = [(f"{name}.test", "Top/Health") for name in ("good", "twin", "swahili", "thin", "sold", "wrong", "dead")]
    rows = harvest(web, dump(tmp_path / "d.rdf.u8.gz", [*listings, ("wrong.test", "Top/Arts/Music")]))
    first, second = sorted(["good.test", "twin.test"], key=lambda site: draw(site, 0))
    assert {site: row["left_out"] for site, row in rows.items()} == {
        first: None,
        second: "duplicate",
        "swahili.test": None,
        "thin.test": "thin",
        "sold.test": "offsite_redirect",
        "wrong.test": None,
        "dead.test": "nxdomain",
    }
    assert rows["wrong.test"]["given_labels"] == ["arts", "health"]
    assert (rows[first]["listed_title"], rows["swahili.test"]["state"]) == (f"T {first}", "unsupported_language")
    assert "wrong.test: listed as" in web.said
    with crawler.Run(web.folder / "run") as run:
        assert {example.source for example in run.examples()} == {first, "swahili.test", "wrong.test"}
        assert "CC BY" in run.manifest["attribution"]


@pytest.fixture
def uneven(web, tmp_path):
    """Every third site is dead, and every fifth a copy of one page, or nearly."""
    listings = [
        (f"{topic}-{n}.test".lower(), f"Top/{topic}")
        for topic, size in (("Arts", 40), ("Games", 25), ("News", 3))
        for n in range(size)
    ]
    for n, (site, _) in enumerate(listings):
        if n % 3:
            web.add(site, page(prose(n) if n % 5 else f"{GARDEN} {n % 10 and n}"))
    return dump(tmp_path / "content.rdf.u8.gz", listings), [site for site, _ in listings]


def usable(rows):
    return {site for site, row in rows.items() if row["usable"]}


@pytest.mark.slow
def test_per_label_keeps_the_first_usable_sites_and_fetches_no_more(web, uneven):
    source, sites = uneven
    everything = harvest(web, source, run="all")
    one, two = (harvest(web, source, "--per-label", "6", "--workers", n, run=f"by-{n}") for n in "12")
    assert "'news' cannot fill" in web.said
    assert (set(one), usable(one)) == (set(two), usable(two))
    for label in ("arts", "games"):
        order = sorted((site for site in sites if site.startswith(label)), key=lambda site: draw(site, 0))
        kept = [site for site in order if site in usable(one)]
        assert len(kept) == 6
        assert [site for site in order if site in one] == order[: order.index(kept[-1]) + 1]
        assert usable(everything) & set(order[: order.index(kept[-1])]) <= set(kept)
    assert usable(harvest(web, source, "--per-label", "6", "--seed", "1", run="other")) != usable(one)
    assert usable(harvest(web, source, "--per-label", "9", run="by-1")) > usable(one)
    assert usable(harvest(web, source, "--per-label", "6", run="by-1")) == usable(one)


@pytest.mark.slow
def test_limit_samples_across_labels(web, uneven):
    assert len(usable(harvest(web, uneven[0], "--limit", "10"))) == 10


@pytest.mark.slow
def test_a_new_label_map_or_a_corrected_list_relabels_without_fetching(web, tmp_path):
    source = dump(tmp_path / "d.rdf.u8.gz", [(web.add("a.test"), "Top/Games/Gambling"), ("b.test", "Top/Games/Cards")])
    (tmp_path / "map.tsv").write_text("Top/Games/Gambling\tgambling\n")
    assert harvest(web, source)["a.test"]["given_labels"] == ["games"]
    assert harvest(web, source, "--labels", tmp_path / "map.tsv")["a.test"]["given_labels"] == ["gambling"]
    assert set(harvest(web, source, "--labels", tmp_path / "map.tsv", run="mapped")) == {"a.test"}
    for label in ("wrong", "right"):
        (tmp_path / "list.csv").write_text(f"url,label\na.test,{label}\n")
        assert harvest(web, tmp_path / "list.csv", run="listed")["a.test"]["given_labels"] == [label]
    assert web.paths("a.test").count("/") == 3


def test_a_branch_with_nothing_in_it_is_an_error(web, uneven):
    harvest(web, uneven[0], "--category", "Top/Artz", status=2)
    assert "Top/Artz" in web.said


@pytest.mark.slow
def test_raw_responses_make_a_warc_that_checks_and_scores_alike(web, tmp_path):
    web.add("a.test", {"/": redirect("/b"), "/b": reply(gzip.compress(CASINO.encode()), "Content-Encoding: gzip")})
    rows = harvest(web, dump(tmp_path / "d.gz", [("a.test", "Top/Games")]), "--keep-raw")
    bayescrawl("export", web.folder / "run", "--format", "warc", "-o", tmp_path / "raw.warc.gz")
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", tmp_path / "raw.warc.gz"], check=True)
    scored = [json.loads(line) for line in bayescrawl("classify", tmp_path / "raw.warc.gz").stdout.splitlines()]
    assert scored[-1]["scores"] == rows["a.test"]["scores"]
