import gzip

import pytest

from classifier.errors import UserError
from crawler.publish.formats import FORMATS
from crawler.sources.blocked import categories_of, read_blocked
from crawler.sources.lists import read_list
from tests.sources.packing import saved, tarred

TREE = {
    "blacklists/README": "read me",
    "blacklists/global_usage": "NAME: adult",
    "blacklists/adult/domains.0": "a.test\n",
    "blacklists/adult/domains.1": "b.test\n",
    "blacklists/adult/urls": "c.test/page\n",
    "blacklists/adult/usage": "black\n",
    "blacklists/adult/notes.txt": "note.test\n",
    "blacklists/Gambling/domains": "d.test\n",
    "blacklists/liste_blanche/domains": "white.test\n",
}


def names(entries):
    return [entry.target for entry in entries]


@pytest.mark.parametrize(
    "rule",
    [
        "a.test", "*.a.test", ".a.test", "||a.test^", "a.test^", "||a.test^$important", "||a.test^$all",
        "||a.test^$document,popup", "||a.test^$dnsrewrite=NXDOMAIN", "||a.test^$dnsrewrite=NOERROR;A;0.0.0.0",
        "0.0.0.0 a.test", "127.0.0.1\ta.test", ":: a.test", "::1 a.test", "address=/a.test/", "address=/a.test/#",
        "address=/a.test/0.0.0.0", "server=/a.test/", 'local-zone: "a.test" refuse', 'local-data: "a.test A 0.0.0.0"',
        'local-zone: "a.test" redirect\nlocal-data: "a.test. 60 IN A 0.0.0.0"', "a.test CNAME .\n*.a.test CNAME .",
        "a.test CNAME rpz-drop.", "rank,domain\n1,a.test",
    ],
)  # fmt: skip
def test_a_rule_that_blocks_a_whole_name(tmp_path, rule):
    blocked = read_blocked(saved(tmp_path, rule), ["adult"])
    assert (names(blocked), blocked.skipped, blocked.categories) == (["a.test"], 0, set())


@pytest.mark.parametrize(
    "rule",
    [
        "||a.test^$image", "||a.test^$third-party", "||a.test^$3p,important", "||a.test^$~script", "||a.test^$popup",
        "||a.test^$document,domain=b.test", "||a.test^$dnstype=AAAA", "||a.test^$dnsrewrite=198.51.100.7",
        "||a.test^$dnsrewrite=safe.test", "||a.test^$dnsrewrite=NOERROR;A;198.51.100.7", "||a.test^$client=10.0.0.2",
        "||a.test^$ctag=device_phone", "||a.test:8080^", "||*.a.test^", "||ads*.a.test^", "a.test$script",
        "198.51.100.7 a.test", "192.168.1.2 a.test", "2001:db8::7 a.test", "address=/a.test/198.51.100.7",
        'local-zone: "a.test" redirect\nlocal-data: "a.test A 198.51.100.7"', "a.test CNAME safe.test.",
        "a.test A 198.51.100.7", "*.a.test CNAME .",
    ],
)  # fmt: skip
def test_a_narrower_rule_or_a_mapping_is_not_widened(tmp_path, rule):
    blocked = read_blocked(saved(tmp_path, f"||z.test^\n{rule}"))
    assert names(blocked) == ["z.test"] and blocked.skipped


@pytest.mark.parametrize(
    ("rules", "blocks", "exceptions"),
    [
        ("||a.test^ @@||A.test^", [], ["A.test"]),
        ("@@||a.test^$document ||x.a.test^ ||a.test/page ||xa.test^", ["xa.test"], ["a.test"]),
        ("||a.test^ @@||ok.a.test^", ["a.test"], ["ok.a.test"]),
        ("||a.test^ @@||a.test^$image @@/banner/", ["a.test"], []),
        ("||a.test^$important @@||a.test^", ["a.test"], []),
        ("||a.test^$important @@||a.test^$important", [], ["a.test"]),
        ("||a.test^$badfilter ||a.test^ ||x.a.test^", ["x.a.test"], []),
        ("||a.test^ ||a.test^$image,badfilter", ["a.test"], []),
        ("||a.test^ @@||a.test^ @@||a.test^$badfilter", ["a.test"], []),
        ("server=/a.test/# local=/x.a.test/", ["x.a.test"], ["a.test"]),
        ("local=/a.test/ server=/ok.a.test/# server=/lan.a.test/10.0.0.1", ["a.test"], ["ok.a.test"]),
    ],
)
def test_exceptions_and_cancellations(tmp_path, rules, blocks, exceptions):
    blocked = read_blocked(saved(tmp_path, rules.replace(" ", "\n")))
    assert (names(blocked), names(blocked.exceptions)) == (blocks, exceptions)


@pytest.mark.parametrize("format", [f for f in FORMATS.values() if f.exception], ids=lambda format: format.name)
def test_our_own_exceptions_are_read_back(tmp_path, format):
    path = saved(tmp_path, "\n".join([format.entry("a.test"), format.exception("ok.a.test")]))
    blocked = read_blocked(path)
    assert (names(blocked), names(blocked.exceptions)) == (["a.test"], ["ok.a.test"])
    assert {*names(read_list(path, exceptions=True))} - {*names(read_list(path))} == {"ok.a.test"}


@pytest.mark.parametrize("kind", ["archive", "folder", "folder above"])
def test_of_a_tree_only_the_labels_categories_are_read(tmp_path, kind):
    for name, text in TREE.items():
        saved(tmp_path, text, f"tree/{name}")
    source = {
        "archive": saved(tmp_path, gzip.compress(tarred(TREE))),
        "folder": tmp_path / "tree/blacklists",
        "folder above": tmp_path / "tree",
    }[kind]
    blocked = read_blocked(source, ["adult", "gambling", "drugs"])
    assert sorted(names(blocked)) == ["a.test", "b.test", "c.test/page", "d.test"]
    assert blocked.taken == {"adult", "gambling"}
    assert blocked.categories == categories_of(source) == {"adult", "gambling", "liste_blanche"}
    with pytest.raises(UserError, match="no category named drugs, only adult, gambling, liste_blanche"):
        read_blocked(source, ["drugs"])


def test_a_category_by_its_other_name_or_by_its_own_folder(tmp_path):
    saved(tmp_path, "a.test", "adult/domains.0")
    (tmp_path / "porn").symlink_to("adult")
    assert names(read_blocked(tmp_path, ["porn"])) == names(read_blocked(tmp_path, ["porn", "adult"])) == ["a.test"]
    assert names(read_blocked(tmp_path / "adult", ["gambling"])) == ["a.test"]


def test_a_log_is_no_blocklist(tmp_path):
    with pytest.raises(UserError, match="is from a log"):
        read_blocked(saved(tmp_path, "dnsmasq: query[A] a.test from 10.0.0.2"))
