import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.errors import UserError
from crawler.publish.formats import FORMATS
from crawler.sites import parse_site
from crawler.sources.lists import read_list
from tests.sources.packing import parquet, saved, tarred, workbook, zipped
from tests.support import shared

BOTH = ["a.example", "xn--bcher-kva.example"]
LISTS = {
    "plain": "a.example\nbücher.example\n",
    "untidy": "# mine\n\n  A.Example.  # why\n\xa0BÜCHER.example,\r\n;;\na.example\n",
    "urls": "https://a.example/\nhttp://bücher.example\n",
    "header": "Domain\na.example\nbücher.example\n",
    "title and header": "Spring term\n\nWebsite;;\na.example;;\nbücher.example;;\n",
    "title alone": "Sites to check\na.example\nbücher.example\n",
    "quoted": '"domain"\n"a.example"\n"bücher.example"\n',
    "bullets": "```\n- a.example\n2. bücher.example\n```\n",
    "wildcards": "*.a.example\n.bücher.example\n",
    "tranco": "1,a.example\n2,bücher.example\n",
    "tranco under a title": "Top sites\nsep=;\n1;a.example\n2;bücher.example\n",
    "majestic": "GlobalRank,TldRank,Domain,TLD,RefSubNets,RefIPs,IDN_Domain,IDN_TLD\n"
    "1,1,a.example,example,9,9,a.example,example\n2,2,xn--bcher-kva.example,example,8,8,bücher.example,example\n",
    "sheet": 'Audit;;\n;;\nOwner;Web address;Notes;IP\nj.smith;a.example;"two\nlines";192.0.2.1\n'
    "a@b.example;bücher.example;see c.example;192.0.2.2\n",
    "second column": ";Domain\n;a.example\n;bücher.example\n",
    "second and third": ";Site;Note\n;a.example;x\n;bücher.example;y\n",
    "one word as a title": "Domains\nRank,Domain\n1,a.example\n2,bücher.example\n",
    "comments like a header": "# host, address\n# one, two\n0.0.0.0 a.example\n0.0.0.0 bücher.example\n",
    "unknown header": "Nr;Seite\n1;a.example\n2;bücher.example\n",
    "header in a comment": "# rank,domain\n1,a.example\n# a remark\n2,bücher.example\n",
    "address first": "ip\tdomain\n192.0.2.1\ta.example\n192.0.2.2\tbücher.example\n",
    "urls with labels": "http://a.example/,arts\nhttp://bücher.example/,news\n",
    "unicode text": "Name\tURL\r\nA\ta.example\r\nB\tbücher.example\r\n".encode("utf-16"),
    "xlsx": workbook(Cover=[["Read me first"]], Sites=[["Rank", "Site"], [1, "a.example"], [], [2, "bücher.example"]]),
    "xlsx column": workbook(Sheet=[[None, "a.example"], [None, "bücher.example"]]),
    "json lines": '{"n": 1, "host": "a.example"}\n{"n": 2, "host": "bücher.example"}\n',
    "hosts": "127.0.0.1 localhost localhost.localdomain\n::1\tip6-localhost\nfe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n"
    "255.255.255.255 broadcasthost\n0.0.0.0\ta.example bücher.example # ads\n",
    "hosts with tabs": "127.0.0.1\tlocalhost\n0.0.0.0\ta.example\n0.0.0.0\tbücher.example\n",
    "adblock": "[Adblock Plus 2.0]\n! Title: x\n||a.example^\n@@||c.example^\nc.example,d.example##.ad\n"
    "||e.example^$badfilter\n||bücher.example^$third-party,important\n",
    "dnsmasq": "address=/a.example/bücher.example/0.0.0.0\nserver=/lan/10.0.0.1\n",
    "zone": "$TTL 60\n@ IN SOA x. y. (\n 1 ; serial\n 2 3 4 5 )\n  IN NS x.\n"
    "a.example 60 IN CNAME .\nbücher.example A 0.0.0.0",
    "match patterns": "*://a.example/*\n*://*.bücher.example/*\nhttps://*.a.example/*\n[*.]a.example\n",
    "names like comments": "Name,Website\n#1 Bakery,a.example\n# was,c.example\n!!! Sale,bücher.example\n#note,\n",
    "names like comments, no header": "#1 Bakery,a.example\n!!! Sale,bücher.example\n",
    "a number in a name": "Shop #1;a.example\nShop #2;bücher.example\n",
    "json names like comments": '{"name": "# 1", "host": "a.example"}\n{"name": "// x", "host": "bücher.example"}',
    "json array": '[\n "a.example",\n "bücher.example"\n]',
    "json document": '{\n"sites": [{"url": "a.example"},\n {"url": "bücher.example"}]}',
    "parquet": parquet([{"n": 1, "Site": "a.example"}, {"n": None, "Site": "bücher.example"}]),
    "parquet in a zip": zipped({"a.parquet": parquet([{"x": "a.example"}, {"x": "bücher.example"}])}),
    "split ut1 archive": tarred({"x/domains.0": "a.example", "x/domains.1": "bücher.example"}),
    "zip of two": zipped({"a.txt": "a.example", "b.csv": "1,bücher.example"}),
    "ut1 archive": gzip.compress(tarred({"x/usage": "black", "x/domains": "a.example", "x/urls": "bücher.example/"})),
}


def site_of(entry):
    with suppress(ValueError):
        return None if entry.problem else parse_site(entry.target).name


def sites(path, column=None):
    return list(dict.fromkeys(map(site_of, read_list(path, column))))


@pytest.mark.parametrize("kind", LISTS)
def test_every_kind_of_list_gives_the_same_sites(tmp_path, kind):
    assert sites(saved(tmp_path, LISTS[kind])) == BOTH


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_reads_the_lists_that_we_write(tmp_path, format):
    written = [f"{format.comment} 2 sites, model x" if format.comment else "", format.preamble.replace("{serial}", "1")]
    written += [*map(format.entry, BOTH), format.exception("ok.a.example") if format.exception else ""]
    found = sites(saved(tmp_path, "\n".join(written)))
    assert [site for site in found if not site.startswith("www.")] == BOTH


@pytest.mark.parametrize(
    ("data", "bad"),
    [
        ("a.example\nnot a domain\n", 2),
        ("not a domain\na.example\n", 1),
        ("a.example\nftp://b.example/\n", 2),
        ("a.example\n[what]\n", 2),
        ("a.example\n42\n", 2),
        ("a.example\nb.example c.example\n", 2),
        ("a.example\nbücher.example\n".encode("cp1252"), 2),
        ("||a.example^\n||ads*.b.example^\n", 2),
        ("||a.example^\n||b.example^$domain=c.example\n", 2),
        ("no site,arts\na.example,arts\n", 1),
        ("rank,domain\n1,\n2,a.example\n", 2),
        ("rank,domain\n1,#N/A\n2,a.example\n", 2),
    ],
)
def test_a_bad_line_is_an_entry_with_its_number(tmp_path, data, bad):
    path = saved(tmp_path, data)
    found = {site_of(entry): entry.place for entry in read_list(path)}
    assert found.keys() == {"a.example", None}
    assert found[None] == f"{path}, line {bad}"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("intranet\na.example\nlocalhost\n", ["intranet", "a.example", "localhost"]),
        ("1,intranet\n2,a.example\n", ["intranet", "a.example"]),
        ("a.example\nsite\nb.example\n", ["a.example", "site", "b.example"]),
        ("http://a.example/x,y\nhttp://b.example/\n", ["http://a.example/x,y", "b.example"]),
        ("http://a.example/0,1.html\nhttp://a.example/0,2.html\n", [f"http://a.example/0,{n}.html" for n in (1, 2)]),
        ("192.0.2.1\n[2001:db8::1]\na.example:8080\n", ["192.0.2.1", "[2001:db8::1]", "a.example:8080"]),
        ("a.example\n1,b.example\nc.example;a note\nd.example\n", [f"{x}.example" for x in "abcd"]),
        ('1,"b.example\n2,a.example\n', ["b.example", "a.example"]),
        ("1,a.example\n#2,b.example\n#N/A,c.example\n", ["a.example", "c.example"]),
        ("rank,site\n#1,a.example\n#2,b.example\n", ["a.example", "b.example"]),
        ("domain\n", []),
        ("", []),
    ],
)
def test_what_counts_as_an_entry(tmp_path, data, expected):
    assert sites(saved(tmp_path, data)) == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("7,A.example\n", ("A.example", 7, None)),
        ('domain,Rank,hits\na.example,"1,200",3.0\n', ("a.example", 1200, 3)),
        ("domain,rank\na.example,n/a\n", ("a.example", None, None)),
        ("||a.example^ \n", ("||a.example^", None, None)),
    ],
)
def test_input_rank_and_hits(tmp_path, data, expected):
    (entry,) = read_list(saved(tmp_path, data))
    assert (entry.input or entry.target, entry.rank, entry.hits) == expected


@pytest.mark.parametrize(("header", "column"), [("old,New\n", "new"), ("domain,mirror\n", "2"), ("", "2")])
def test_two_columns_of_sites_need_the_option(tmp_path, header, column):
    path = saved(tmp_path, header + "a.example,b.example\nc.example,d.example\n")
    with pytest.raises(UserError, match=r"2 columns of domains.*--column"):
        sites(path)
    with pytest.raises(UserError, match="no single column 'other'"):
        sites(path, "other")
    assert sites(path, column) == ["b.example", "d.example"]


@pytest.mark.parametrize(
    "name", ["example.com", "Bücher.example", "https://a.zip/b.txt", "127.0.0.1:80", "a.test/b.csv"]
)
def test_a_site_as_the_argument(name):
    assert [entry.target for entry in read_list(name)] == [name]


@pytest.mark.parametrize(
    "name", ["domains.txt", "list.csv", "top.zip", "pihole.log.1", "hosts", "lists/a.com", "./a.com"]
)
def test_a_mistyped_file_is_not_crawled(name):
    with pytest.raises(UserError, match="no such file"):
        read_list(name)


def test_folders(tmp_path):
    with pytest.raises(UserError, match="no file named 'domains'"):
        read_list(tmp_path)
    saved(tmp_path, "a.example\n", "games/domains")
    saved(tmp_path, "b.example/play\n", "games/urls")
    saved(tmp_path, "black\n", "games/usage")
    assert sites(tmp_path) == sites(tmp_path / "games") == ["a.example", "https://b.example/play"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"WARC/1.0\r\nWARC-Type: warcinfo\r\nWARC-Target-URI: http://a.example/\r\n", "is a web archive"),
        (gzip.compress(b"WARC/1.1\r\nWARC-Type: conversion\r\n\r\na.example\n"), "is a web archive"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a text file"),
        (parquet([{"site": "a.example"}])[:-20], "damaged or cut short"),
    ],
    ids=["warc", "wet", "picture", "cut parquet"],
)
def test_what_is_no_list_is_refused(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        sites(saved(tmp_path, data))


def test_a_saved_error_page_is_not_a_list(tmp_path):
    with pytest.raises(UserError, match="is a web page"):
        sites(saved(tmp_path, "<!DOCTYPE html>\n<title>404</title>"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count", "invalid"),
    [
        ("lists/tranco-top10k.csv", 10_000, 0),
        ("lists/ut1-gambling-domains", 32_247, 0),
        ("odp-urls.tsv.xz", 99_141, 22),
    ],
)
def test_real_lists(name, count, invalid):
    found = [site_of(entry) for entry in read_list(shared(f"data/{name}"))]
    assert len(found) == count
    assert found.count(None) <= invalid


@given(
    names=st.lists(st.from_regex(r"[a-z][a-z0-9]{0,8}\.(com|co\.uk|example)", fullmatch=True), min_size=1, unique=True),
    line=st.sampled_from(["{}", " {}. # x", "7,{}", '"7";"{}";', "{}\tnote", "0.0.0.0 {}", "||{}^", "http://{}/"]),
    top=st.sampled_from(["", "# a comment", "My sites\n"]),
    case=st.sampled_from([str.lower, str.upper]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_how_a_list_is_written_does_not_change_its_sites(tmp_path_factory, names, line, top, case, end, encoding):
    text = end.join([top, *(line.format(case(name)) for name in names)])
    assert sites(saved(tmp_path_factory.getbasetemp(), text.encode(encoding))) == names


@given(st.lists(st.sampled_from([*' \t\n\n,;"|#^$/.:{1', "a.example", "url", "0.0.0.0", "||", "http://", "label"])))
def test_any_text_gives_entries_with_places_or_a_clear_error(tmp_path_factory, pieces):
    with suppress(UserError):
        for entry in read_list(saved(tmp_path_factory.getbasetemp(), "".join(pieces))):
            assert ", line " in entry.place
