"""The parts of a visit that do no I/O."""

import base64
import json

import pytest

from crawler.net.guard import Guard
from crawler.net.reply import FetchError
from crawler.net.robots import Rules
from crawler.settings import Settings
from crawler.sites import parse_site
from crawler.store.layout import Offsite
from crawler.visit.findings import offsite
from tests.support import shared


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" Example.TEST. ", "example.test"),
        ("https://example.test/#top", "example.test"),
        ("bücher.test", "xn--bcher-kva.test"),
        ("example.test:8080", "example.test:8080"),
        ("example.test/A b", "https://example.test/A%20b"),
        ("HTTP://me:pw@example.test:80/a/../b?c", "http://example.test/b?c"),
        ("2001:db8::1", "[2001:db8::1]"),
    ],
)
def test_normal_form(typed, name):
    assert parse_site(typed).name == name
    assert parse_site(name).name == name


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "a b.test",
        "ftp://a.test/",
        "me@a.test",
        "a..test",
        "a!.test",
        "12",
        "0x7f",
        "http//a.test",
        "x" * 64 + ".test",
    ],
)
def test_not_a_site(typed):
    with pytest.raises(ValueError, match=r"\w"):
        parse_site(typed)


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 192.0.0.8 224.0.0.1 255.255.255.255 ::1 "  # noqa: SIM905
    "fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1 ::a00:1".split(),
)
def test_non_public_addresses_are_refused(address):
    with pytest.raises(FetchError) as refusal:
        Guard(Settings()).permitted("a.test", [address])
    assert refusal.value.failure.state == "refused_address"


def test_a_name_with_both_kinds_of_address_keeps_the_permitted_ones_unless_a_proxy_would_choose():
    addresses, allowed = ["10.0.0.1", "127.64.0.1"], ("127.64.0.0/10",)
    assert Guard(Settings(allow_net=allowed)).permitted("a.test", addresses) == ["127.64.0.1"]
    with pytest.raises(FetchError):
        Guard(Settings(allow_net=allowed, proxy="http://127.0.0.1:1")).permitted("a.test", addresses)


@pytest.mark.parametrize(("agent", "allowed"), [("BayesCrawl/2.0", False), ("bayes", True), ("bayescrawler", True)])
def test_robots_match_the_whole_product_token(agent, allowed):
    assert Rules.parse(f"User-agent: {agent}\rDisallow: /".encode()).allows("/") is allowed


@pytest.mark.parametrize(
    ("listed", "reached", "expected"),
    [
        ("example.com", "shop.example.com", Offsite.NO),
        ("example.com", "www.example.co.uk", Offsite.NAMESAKE),
        ("example.com", "other.com", Offsite.UNRELATED),
        ("a.github.io", "b.github.io", Offsite.UNRELATED),
        ("example.tumblr.com", "www.tumblr.com", Offsite.UNRELATED),
    ],
)
def test_what_counts_as_another_site(listed, reached, expected):
    assert offsite(listed, reached) is expected


def path_of(url):
    return "/" + url.partition("//")[2].partition("/")[2]


def test_robots_conformance():
    """The exceptions are those that docs/crawling.md names."""
    cases = json.loads(shared("data/conformance/robots-cases.json").read_text())
    standard = [case for case in cases if case["type"] == "STANDARD"]
    wrong = [
        case
        for case in standard
        if Rules.parse(base64.b64decode(case["robotstxt_b64"]), case["useragent"]).allows(path_of(case["url"]))
        != case["allowed"]
    ]
    itself = [case for case in wrong if case["url"].endswith("/robots.txt")]
    escapes = [case for case in wrong if "non-ascii-paths" in case["file"]]
    assert (len(standard), len(wrong), len(itself), len(escapes)) == (378, 7, 4, 3)
