"""A site is listed for its own words, however few, and never for anyone else's."""

import stat

import pytest

import crawler
from tests.support import bayescrawl, exported
from tests.web import CASINO, GARDEN, html, page, redirect, reply

DEFAULT_PAGE = page("The nginx web server is successfully installed.", title="Welcome to nginx!")
# Model-written, as is the geo-block below.
SHELL = reply('<title>Online casino</title><meta name="description" content="Play real money slots and roulette">')
TURNED_AWAY = "Our online casino and sportsbook cannot accept real money players from your country."


def audited(web, *sites, **options):
    return {row.site: row for row in crawler.audit(sites, **web.settings, delay=0, **options)}


def by_scheme(http, https):
    return lambda request, stream: https if request.scheme == "https" else http


def test_a_neighbours_page_on_port_443_is_not_the_sites(web):
    neighbour = web.certificate("neighbour.test")
    web.add("neighbour.test", page(CASINO), tls="trusted")
    sites = {
        "garden.test": by_scheme(page(GARDEN), page(CASINO)),
        "casino.test": by_scheme(page(CASINO), page(GARDEN)),
        "sent-on.test": by_scheme(page(GARDEN), redirect("https://neighbour.test/")),
        "forced.test": by_scheme(redirect("https://forced.test/"), page(CASINO)),
        "forced-on.test": by_scheme(redirect("https://forced-on.test/"), redirect("https://neighbour.test/")),
        "only-443.test": by_scheme(b"", page(CASINO)),
        "lucky-heron.test": by_scheme(b"", page(CASINO, title="Lucky Heron")),
    }
    rows = audited(web, *(web.add(site, routes, tls=neighbour) for site, routes in sites.items()))
    assert {site for site, row in rows.items() if row.label == "gambling"} == {"casino.test", "lucky-heron.test"}
    assert {site for site, row in rows.items() if row.state != "scored"} == {
        "forced.test",
        "forced-on.test",
        "only-443.test",
    }


def test_little_text_of_its_own_lists_a_site_and_an_error_page_does_not(web):
    web.add("shell.test", SHELL)
    for status in (403, 451, 404):
        web.add(f"away-{status}.test", page(TURNED_AWAY, title="Online casino", status=status))
    rows = audited(web, *web.sites)
    assert {site: (row.state, row.label) for site, row in rows.items()} == {
        "shell.test": ("thin", "gambling"),
        "away-403.test": ("http_error", "gambling"),
        "away-451.test": ("http_error", "gambling"),
        "away-404.test": ("http_error", None),
    }


def test_the_site_may_be_one_step_away(web):
    web.add("script.test", {"/": reply('<script>location.replace("/lobby")</script>'), "/lobby": page(CASINO)})
    web.add("splash.test", {"/": reply('<a href="/about">About us</a>'), "/about": page(CASINO)})
    web.add("default.test", DEFAULT_PAGE)
    sites = list(web.sites)
    web.add("www.default.test", page(CASINO))
    assert {row.label for row in audited(web, *sites).values()} == {"gambling"}


def test_reading_on_is_short_and_never_passes_a_gate(web):
    links = "".join(f'<a href="/{n}">More</a>' for n in range(6))
    web.add("thin.test", {"/": reply(links)} | {f"/{n}": reply(f"Page {n}") for n in range(6)})
    gate = html('You must be 18 or older to enter. <a href="/main">Enter</a>', "Age verification")
    web.add("gate.test", {"/": reply(gate), "/main": page(CASINO)})
    web.add("plain.test", page(GARDEN + links))
    audited(web, *web.sites)
    assert [len(web.times(site)) for site in web.sites] == [3, 1, 1]


def test_a_name_behind_a_bot_check_is_only_a_suspect(web):
    check = reply("Just a moment...", "cf-mitigated: challenge", status=403)
    web.add("heron.test", page(f'{CASINO} <a href="http://sister.test/">Our sister site</a>'))
    for site in ("megacasino888.test", "maths-help.test", "sister.test"):
        web.add(site, check)
    web.add("casinogardens.test")
    rows = web.audit(list(web.sites))
    assert {site: row["suspect"] for site, row in rows.items() if row["suspect"]} == dict.fromkeys(
        ["megacasino888.test", "sister.test"], "gambling"
    )
    assert [site for site, row in rows.items() if row["label"] == "gambling"] == ["heron.test"]


@pytest.fixture
def from_a_log(web):
    web.add("api.app.test", reply("{}", kind="application/json"))
    web.add("mirror.test", redirect("http://www.main.test/"))
    web.add("blog.tumblr.com")
    names = [*web.sites, "pupils-laptop.lan"]
    for site in ("app.test", "main.test", "www.main.test", "tumblr.com"):
        web.add(site, page(CASINO))
    (web.folder / "log").write_text(
        "".join(f"Jan  5 10:00:00 dnsmasq[7]: query[A] {n} from 192.0.2.7\n" for n in names)
    )
    bayescrawl("audit", web.folder / "log", "--run", web.folder / "run", *web.options, "--delay", "0")
    return web.folder / "run"


def test_a_log_brings_main_sites_and_the_targets_of_redirects_into_a_private_run(from_a_log):
    assert {site: row["found_on"] for site, row in exported(from_a_log).items()} == {
        "api.app.test": None,
        "mirror.test": None,
        "blog.tumblr.com": None,
        "app.test": "api.app.test",
        "main.test": "mirror.test",
    }
    bayescrawl("blocklist", from_a_log, "--label", "gambling")
    private = [from_a_log, *from_a_log.glob("*.sqlite")]
    assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in private] == [0, 0, 0]


def test_a_plain_list_brings_no_other_site(web):
    web.add("main.test", page(CASINO))
    assert list(audited(web, web.add("www2.mirror.test", redirect("http://main.test/")))) == ["www2.mirror.test"]


@pytest.mark.slow
def test_an_unchanged_text_is_stored_once(web):
    for _ in range(2):
        web.audit([web.add("a.test")], None, "--refresh", "0s")
    with crawler.Run(web.folder / "run") as run:
        first, second = run.store.history("a.test")
    assert first.text == second.text is not None
