"""Other people's lists."""

import shutil

import pytest

from classifier.errors import UserError
from crawler.publish.blocklist import publish
from crawler.publish.formats import FORMATS
from tests.publish.runs import casinos, entries

UT1 = {
    "adult/domains.0": "first.test",
    "adult/domains.1": "second.test",
    "vpn/domains": "tunnel.test",
    "liste_blanche/domains": "school.test",
    "sexual_education/domains": "health.test",
}


@pytest.fixture
def ut1(tmp_path):
    for name, site in UT1.items():
        (path := tmp_path / "blacklists" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{site}\n")
    return tmp_path / "blacklists"


@pytest.fixture
def including(run, tmp_path):
    def listed(*texts, format="adblock"):
        for number, text in enumerate(texts):
            (tmp_path / f"theirs{number}").write_text(text)
        return run.listed(format=format, include=[tmp_path / f"theirs{number}" for number in range(len(texts))])

    return listed


@pytest.mark.parametrize("packed", [False, True])
def test_only_the_categories_named_like_the_labels_and_those_need_no_model(run, ut1, packed):
    source = shutil.make_archive(ut1, "gztar", ut1.parent, ut1.name) if packed else ut1
    assert run.listed("adult", include=[source]) == ["first.test", "second.test"]
    assert run.listed(["VPN", "gambling"], format="squid", include=[source]) == [".tunnel.test"]
    assert run.last.warnings == []
    with pytest.raises(UserError, match="the nearest is 'vpn'"):
        run.listed("vpm", include=[source])


def test_only_what_blocks_a_whole_name(run, including):
    rules = "||a.test^\n||b.test^$image\n||c.test^$third-party\n||d.test^$dnstype=AAAA\n||e.test^\n||e.test^$badfilter"
    assert including(rules, "0.0.0.0 f.test\n198.51.100.7 g.test\n") == ["||a.test^", "||f.test^"]
    assert ["Left out 3 rules" in warning for warning in run.last.warnings] == [True, False]


def test_an_exception_lifts_its_own_lists_block_and_nobody_elses(run, including):
    theirs = "||a.test^\n@@||ok.a.test^\n@@||casino0.test^\n@@||help.casino1.test^\n||casino1.test^\n"
    run.crawl(casinos(2))
    ours = ["||casino0.test^", "||casino1.test^"]
    assert including(theirs) == ["||a.test^", *ours, "@@||ok.a.test^"]
    assert including(theirs, "a.test\n") == ["||a.test^", *ours]
    assert including(theirs, format="squid") == [".casino0.test", ".casino1.test"]
    assert any("a.test was left out" in warning for warning in run.last.warnings)


@pytest.mark.parametrize("format", FORMATS)
def test_a_list_of_our_own_can_be_included(run, tmp_path, format):
    run.crawl(casinos(2)).write("block.txt", "typed.test\n")
    run.listed(format=format)
    run.write("block.txt", "")
    done = publish(run, "adult", "squid", tmp_path / "copy", include=[tmp_path / f"list.{format}"])
    assert (entries(tmp_path / "copy"), done.warnings) == ([".casino0.test", ".casino1.test", ".typed.test"], [])


@pytest.mark.parametrize(
    ("source", "output", "format"),
    [("vpn/domains", "vpn/domains", "domains"), ("vpn", "vpn", "squidguard"), ("", "adult/domains.1", "domains")],
)
def test_a_list_cannot_replace_one_that_it_includes(run, ut1, source, output, format):
    with pytest.raises(UserError, match="is an input"):
        publish(run, "adult", format, ut1 / output, include=[ut1 / source], force=True)
    assert {name: (ut1 / name).read_text().strip() for name in UT1} == UT1
