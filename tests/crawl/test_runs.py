"""A run across several commands: reuse, refresh, following links, and another model."""

import pytest

import crawler
from crawler.sites import CANARY, CANARY_ADDRESS
from tests.support import bayescrawl, exported
from tests.web import CASINO, GARDEN, NXDOMAIN, page, redirect, reply


def history(web, site):
    with crawler.Run(web.folder / "run") as run:
        return [row.state for row in run.history(site)]


def test_a_repeat_reuses_what_answered_and_an_edited_list_loses_nothing(web):
    first = web.audit([web.add("a.test", page(CASINO)), web.add("b.test"), "late.test", "dead.test", "a b"])
    assert "gambling 1" in web.said
    assert "bayescrawl export" in web.said
    assert "line 5" in first["a b"]["reason"]
    web.add("late.test")
    web.requests.clear()
    second = web.audit(["b.test", "late.test", "dead.test", web.add("new.test")])
    assert {request.host for request in web.requests} == {"late.test", "new.test"}
    assert all(second[site] == first[site] for site in ("a.test", "b.test", "dead.test"))
    assert second["late.test"]["state"] == "scored"
    assert "1 reused" in web.said


def test_the_run_is_named_after_its_input(web, tmp_path):
    for name in ("school.txt", "school.txt.1"):
        (tmp_path / name).write_text(web.add("a.test"))
        bayescrawl("audit", name, *web.options, cwd=tmp_path)
    assert [folder.name for folder in (tmp_path / "output").iterdir()] == ["school"]
    assert web.paths("a.test").count("/") == 1


def test_nothing_resolving_still_gives_rows_and_names_the_likely_cause(web):
    rows = web.audit([f"site-{n}.test" for n in range(20)])
    assert {row["state"] for row in rows.values()} == {"nxdomain"}
    assert "resolver is the likely cause" in web.said


@pytest.mark.slow
def test_refresh_asks_conditionally_and_keeps_the_history(web):
    def unchanging(request, stream):
        return reply(status=304) if request.headers.get("if-none-match") == '"1"' else page(CASINO, 'ETag: "1"')

    sites = [web.add("same.test", unchanging), web.add("changes.test", page(CASINO))]
    before = web.audit(sites)
    web.add("changes.test", page(GARDEN))
    assert web.audit(sites, None, "--refresh", "1h") == before
    for _ in range(2):
        after = web.audit(sites, None, "--refresh", "0s")
    assert [request.headers.get("if-none-match") for request in web.requests if request.host == "same.test"][1::2] == [
        None,
        '"1"',
        '"1"',
    ]
    assert after["same.test"] | {"fetched_at": 0} == before["same.test"] | {"fetched_at": 0}
    assert after["changes.test"]["label"] != "gambling"
    assert history(web, "same.test") == ["scored"] * 3


@pytest.mark.slow
def test_asking_for_more_pages_reads_the_sites_again(web):
    sites = [web.add("a.test", {"/": page(f'{GARDEN} <a href="/about">About</a>', 'ETag: "1"'), "/about": page()})]
    web.audit(sites)
    assert "/about" not in web.paths("a.test")
    web.audit(sites, None, "--pages", "2")
    assert "/about" in web.paths("a.test")


@pytest.mark.slow
def test_nxdomain_from_behind_our_own_list_is_filtered(web):
    sites = [web.add("casino.test", page(CASINO)), "never-was.test"]
    web.audit(sites)
    web.names |= {"casino.test": NXDOMAIN, CANARY: CANARY_ADDRESS}
    rows = web.audit(sites, None, "--refresh", "0s")
    assert [rows[site]["state"] for site in sites] == ["filtered", "nxdomain"]
    assert "Your own filter is answering" in web.said


@pytest.mark.slow
def test_one_page_from_one_address_for_many_sites_is_filtered_whatever_it_says(web):
    sites = [web.add(f"casino-{n}.test", page(f"{CASINO} Table {n}.")) for n in range(3)]
    web.audit(sites)
    for site in sites:
        web.add(site, page(f"{GARDEN} {site}"))
        web.names[site] = "127.64.0.9"
    for _ in range(2):
        web.audit(sites, None, "--refresh", "0s")
    assert [history(web, site) for site in sites] == [["scored", "filtered", "filtered"]] * 3


@pytest.mark.slow
def test_a_shared_page_is_filtered_on_a_first_visit_only_if_it_is_a_notice_that_speaks_of_blocking(web):
    notices = [web.add(f"held-{n}.test", page(f"Our school has restricted held-{n}.test.")) for n in range(3)]
    mirrors = [web.add(f"mirror-{n}.test", page(CASINO)) for n in range(3)]
    mirrors += [web.add(f"games-{n}.test", page(f"Games blocked by your teacher? {GARDEN}")) for n in range(3)]
    web.names |= dict.fromkeys(notices + mirrors, "127.64.0.9")
    assert [row["state"] for row in web.audit(notices + mirrors).values()] == ["filtered"] * 3 + ["scored"] * 6


@pytest.mark.slow
def test_sites_that_move_to_one_casino_are_not_taken_for_a_filter(web):
    sites = [web.add(f"bought-{n}.test", page(f"{GARDEN} Plot {n}.")) for n in range(6)]
    web.audit([*sites, web.add("casino.test", page(CASINO))])
    for site in sites[:3]:
        web.add(site, redirect("http://casino.test/"))
    for site in sites[3:]:
        web.names[web.add(site, page(CASINO))] = "127.64.0.9"
    rows = web.audit(sites, None, "--refresh", "0s")
    assert {(row["state"], row["label"]) for row in rows.values()} == {("scored", "gambling")}


def linking(text, *targets):
    return page(text + "".join(f' <a href="http://{host}/some/page?id=1">{anchor}</a>' for host, anchor in targets))


@pytest.mark.slow
def test_follow_goes_from_labelled_pages_only_within_its_depth(web):
    web.add("seed.test", linking(CASINO, ("one.test", "partner"), ("garden.test", "friend"), ("www.seed.test", "us")))
    web.add("garden.test", linking(GARDEN, ("unrelated.test", "casino")))
    web.add("one.test", linking(CASINO, ("two.test", "more")))
    web.add("two.test", linking(CASINO, ("three.test", "more")))
    rows = web.audit(["seed.test"], None, "--follow", "gambling")
    assert {site: row["found_on"] for site, row in rows.items()} == {
        "seed.test": None,
        "one.test": "http://seed.test/",
        "garden.test": "http://seed.test/",
        "two.test": "http://one.test/",
    }
    assert {request.path for request in web.requests} == {"/", "/robots.txt"}
    assert "three.test" in web.audit(["seed.test"], None, "--follow", "gambling", "--follow-depth", "3")


@pytest.mark.slow
def test_follow_spends_its_budget_on_the_best_links_once(web):
    links = [(f"site-{n}.test", "weather forecast") for n in range(10)]
    web.add("seed.test", linking(CASINO, *links, ("best.test", "casino slots poker roulette bonus")))
    web.audit(["seed.test"])
    for _ in range(2):
        assert set(web.audit(["seed.test"], None, "--follow", "gambling", "--follow-budget", "1")) == {
            "seed.test",
            "best.test",
        }


@pytest.fixture
def model(tmp_path):
    rows = [
        f"{label}\t{' '.join(text.split()[n:])}" for label, text in (("bad", CASINO), ("ok", GARDEN)) for n in range(6)
    ]
    (tmp_path / "corpus.tsv").write_text("\n".join(["label\ttext", *rows]))
    bayescrawl("train", tmp_path / "corpus.tsv", "-o", tmp_path / "own.bcm")
    return tmp_path / "own.bcm"


@pytest.mark.slow
def test_rescoring_needs_no_crawl_and_equals_one(web, model):
    sites = [web.add("a.test", page(CASINO)), web.add("b.test"), "dead.test"]
    web.audit(sites)
    web.requests.clear()
    bayescrawl("rescore", web.folder / "run", "--model", model)
    assert not web.requests
    rescored, crawled = exported(web.folder / "run"), web.audit(sites, web.folder / "fresh", "--model", model)
    for site in sites:
        assert rescored[site] | {"fetched_at": 0} == crawled[site] | {"fetched_at": 0}
    assert rescored["a.test"]["label"] == "bad"


@pytest.mark.slow
def test_a_run_never_mixes_models(web, model):
    web.audit([web.add("a.test", page(CASINO))])
    rows = web.audit([web.add("b.test")], None, "--model", model)
    assert "Rescored 1 stored page" in web.said
    model.unlink()
    rows = web.audit([web.add("c.test", page(CASINO))])
    assert [row["label"] for row in rows.values()] == ["bad", "ok", "bad"]
    assert len({row["model"] for row in rows.values()}) == 1


@pytest.mark.slow
def test_an_export_cannot_replace_the_runs_copy_of_its_model(web):
    web.audit(["dead.test"])
    (kept,) = (web.folder / "run").glob("*.bcm")
    before = kept.read_bytes()
    assert "a part of the run" in bayescrawl("export", web.folder / "run", "-o", kept, status=2).stderr
    assert kept.read_bytes() == before
