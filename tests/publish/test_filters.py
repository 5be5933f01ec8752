"""The lists, loaded into the real programs."""

import subprocess

import pytest

from crawler.publish.blocklist import publish
from crawler.publish.formats import FORMATS
from crawler.sites import CANARY, CANARY_ADDRESS
from tests.publish import filters
from tests.support import program
from tests.web import NXDOMAIN

LONGEST_IN_RPZ = f"{'a' * 63}.{'b' * 63}.{'c' * 54}.test"
LONGEST = f"{'a' * 63}.{'b' * 63}.{'d' * 63}.{'e' * 56}.test"
ODD = ["under_score.test", "-dash-.blogs.test", "xn--bcher-kva.test", "1.2.3.test", LONGEST_IN_RPZ]
RESOLVERS = {
    "dnsmasq": lambda etc, web, path: filters.dnsmasq(etc, web, f"conf-file={path}"),
    "unbound": lambda etc, web, path: filters.unbound(etc, web, f'include-toplevel: "{path}"'),
    "rpz": filters.bind,
}


@pytest.fixture
def casinos(run):
    return run.crawl(dict.fromkeys(["casino.test", "deep.poker.casino.test", LONGEST, *ODD], "gambling"))


@pytest.mark.slow
@pytest.mark.parametrize("format", RESOLVERS)
def test_resolvers_block_a_listed_name_and_not_its_neighbour(casinos, web, etc, format):
    casinos.write("allow.txt", "help.care.casino.test\n")
    casinos.write("block.txt", "bets.ads.help.care.casino.test\n")
    publish(casinos, "gambling", format, etc / "list")
    web.zone = lambda name: "127.64.0.1" if name.endswith(".test") else NXDOMAIN
    blocked = [f"{sub}casino.test" for sub in ("", "www.", "poker.", "x.poker.", "care.", "x.care.")] + ODD
    blocked += [f"{sub}bets.ads.help.care.casino.test" for sub in ("", "x.")] + [LONGEST] * (format != "rpz")
    passed = ["notcasino.test", "casino.test.test", "blogs.test", "other.blogs.test"]
    passed += [f"{sub}help.care.casino.test" for sub in ("", "www.", "ads.", "x.ads.")]
    expected = dict.fromkeys(blocked, "NXDOMAIN") | dict.fromkeys(passed, "127.64.0.1") | {CANARY: CANARY_ADDRESS}
    with RESOLVERS[format](etc, web, etc / "list") as port:
        assert {name: filters.ask(port, name) for name in expected} == expected


def test_a_hosts_file_blocks_the_name_and_its_www(casinos, web, etc):
    publish(casinos, "gambling", "hosts", etc / "list")
    with filters.dnsmasq(etc, web, f"addn-hosts={etc}/list") as port:
        found = [filters.ask(port, name) for name in ("casino.test", "www.casino.test", web.add("notcasino.test"))]
    assert [address == "0.0.0.0" for address in found] == [True, True, False]


@pytest.mark.parametrize("format", [format for format in FORMATS if format not in RESOLVERS])
def test_no_other_format_has_the_canary(casinos, format):
    assert CANARY not in "".join(casinos.listed(format=format))


@pytest.mark.slow
def test_squid_blocks_a_listed_name_and_not_its_neighbour(casinos, web, etc):
    publish(casinos, "gambling", "squid", etc / "list")
    expected = {"casino.test": 403, "poker.casino.test": 403, "xn--bcher-kva.test": 403, web.add("notcasino.test"): 200}
    with filters.squid(etc, web, f'acl listed dstdomain -n "{etc}/list"\nhttp_access deny listed') as port:
        assert {name: filters.fetch(port, name) for name in expected} == expected
    assert "subdomain" not in (etc / "squid.out").read_text() + (etc / "cache.log").read_text()


@pytest.mark.parametrize("with_pages", [True, False])
def test_squidguard_loads_its_folder(casinos, etc, with_pages):
    pages = ["https://www.host.test/Bets/", "https://host.test/bets/a", "http://host.test/~él", "host.test/a b%2F"]
    casinos.crawl(dict.fromkeys([*pages, "192.0.2.1"] * with_pages, "gambling"))
    publish(casinos, "gambling", "squidguard", etc / "listed")
    (etc / "conf").write_text(
        f"dbhome {etc}\nlogdir {etc}\n"
        "dest listed {\n domainlist listed/domains\n urllist listed/urls\n}\n"
        "acl {\n default {\n pass !listed all\n redirect http://blocked.test/\n }\n}\n"
    )
    expected = {"casino.test/": True, "z.poker.casino.test/": True, "notcasino.test/": False, "host.test/": False}
    on_pages = ["host.test/bets/z", "www.host.test/Bets/", "host.test/~%C3%A9l", "host.test/a%20b/", "192.0.2.1/"]
    expected |= dict.fromkeys(on_pages, with_pages)
    requests = "".join(f"http://{url} 127.0.0.1/- - GET\n" for url in expected)
    done = subprocess.run(
        [program("squidGuard"), "-d", "-c", etc / "conf"], input=requests, capture_output=True, text=True
    )
    assert dict(zip(expected, ("blocked" in line for line in done.stdout.splitlines()), strict=True)) == expected, (
        done.stderr
    )
