import gzip
import hashlib
import sqlite3
import uuid
from contextlib import closing
from datetime import date

import pytest

from classifier.errors import UserError
from crawler.sites import CANARY
from crawler.sources.directory import read_source
from crawler.sources.lists import read_list
from crawler.sources.logs import hosts, pihole
from tests.sources.logs import FINISHED_LOGS, LOGS, NAMES, PiHole
from tests.sources.packing import saved, workbook, zipped

COUNTS = [("a.example", 2), ("b.example", 1)]


def counts(path, column=None, **options):
    return [(entry.target, entry.hits) for entry in read_list(path, column, **options)]


def kept(tmp_path, names, **options):
    log = "".join(f"dnsmasq: query[A] {name} from 10.0.0.2\n" for name in names)
    return [name for name, _ in counts(saved(tmp_path, log), **options)]


@pytest.mark.parametrize("kind", LOGS | FINISHED_LOGS)
def test_a_log_gives_hosts_alone_most_requested_first(tmp_path, kind):
    entries = list(read_list(saved(tmp_path, (LOGS | FINISHED_LOGS)[kind]), allow_internal=True))
    assert [(entry.target, entry.hits) for entry in entries] == COUNTS
    assert all(entry.logged for entry in entries)
    assert "secret" not in repr(entries).lower() and "10.0.0" not in repr(entries)


def test_the_logs_in_an_archive_are_counted_together(tmp_path):
    files = {name: "".join(f"dnsmasq: query[A] {x}.example from ::1\n" for x in name) for name in ("ba", "a")}
    assert counts(saved(tmp_path, zipped(files))) == COUNTS


@pytest.mark.parametrize(
    "data",
    [
        "Date,Client,Website\n2027-01-02,Acme Ltd,URL\n2027-01-03,smith-and-co,URL\n",
        "Created,Client,Website\n2027-01-02 10:15:00,Acme Ltd,URL\n2027-01-03 09:00:00,Bloom,URL\n",
        "Timestamp,Customer,Website,Payment method\n02/01/2027 10:15,acme1,URL,Post\n03/01/2027 9:00,b2,URL,Card\n",
        "Timestamp,Link,Source\n2027-01-02 10:15:00,URL,twitter\n2027-01-02 10:16:00,URL,e-mail\n",
        "url,ip,checked\nURL,93.184.216.34,2027-01-02 10:15:00\nURL,93.184.216.35,2027-01-02 10:15:00\n",
        "url,label,user,time\nURL,arts,anna,2027-01-02 10:15:00\nURL,news,ben,2027-01-02 10:15:00\n",
        "Name,Hours,Website\nCafe,9:00-17:00,URL\nBar,18:00-23:00,URL\n",
        "site,input,ip,state,fetched_at\nURL,x,10.0.0.2,scored,2027-01-02T10:15:00Z\nURL,x,10.0.0.2,thin,2027-01-02T10:15:00Z",
        "2027-01-02,Acme Ltd,URL\n2027-01-03,Bloom,URL\n",
        "# Updated: 2027-01-02 10:15:00 from 10.0.0.2\nURL # seen 10:15 by 10.0.0.2\nURL\n",
    ],
)
def test_an_ordinary_sheet_is_no_log(tmp_path, data):
    entries = list(read_list(saved(tmp_path, data.replace("URL", "https://a.example/shop"))))
    assert [(entry.target, entry.logged) for entry in entries] == [("https://a.example/shop", False)] * 2


def test_a_workbooks_dates_are_not_times(tmp_path):
    book = workbook(Sheet=[["Date", "Client", "Site"], [date(2027, 1, 2), "acme-1", "a.example/shop"]])
    assert counts(saved(tmp_path, book)) == [("a.example/shop", None)]


@pytest.mark.parametrize(
    "data",
    [
        "p://b.example/secret - HIER_NONE/- -\n" + LOGS["squid"],
        "a.example\n" * 300 + LOGS["common"] + LOGS["squid"] + LOGS["e2guardian 2"] + LOGS["csv with no header"],
        LOGS["adguard home"] + '{"QH":"secret.example',
    ],
    ids=["cut log", "log after a list", "cut json"],
)
def test_a_stray_log_line_is_reported_by_its_place_alone(tmp_path, data):
    entries = list(read_list(saved(tmp_path, data)))
    assert any("log" in entry.problem and ", line " in entry.place for entry in entries)
    assert "secret" not in repr(entries)


def test_a_log_is_not_harvested(tmp_path):
    log = "time,client,url,category\n2027-01-02 10:00:00,10.0.0.2,http://a.example/secret,News\n"
    with pytest.raises(UserError, match="is a log"):
        list(read_source(saved(tmp_path, log)))


def test_an_unclear_column_is_asked_for_and_still_gives_hosts_alone(tmp_path):
    path = saved(tmp_path, "Zeit,IP,Von,Nach\n10:00:00,10.0.0.2,http://a.example/x,http://b.example/x\n")
    with pytest.raises(UserError, match="2 columns of hosts"):
        counts(path)
    assert counts(path, "nach") == [("b.example", 1)]
    path = saved(tmp_path, "10:00:00 10.0.0.2 a.example b.example\n")
    with pytest.raises(UserError, match=r"no host can be told.*--column"):
        counts(path)
    assert counts(path, "4") == [("b.example", 1)]


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (LOGS["pi-hole"].splitlines()[0], "is query logging on"),
        (
            '10.0.0.2 - - [02/Jan/2027:10:00:00 +0000] "GET /a HTTP/1.1" 200 5 "http://c.example/"',
            "no query or request",
        ),
        (f"dnsmasq: query[A] {CANARY} from ::1\ndnsmasq: query[A] nas.lan from ::1", "only internal names"),
    ],
)
def test_a_log_with_no_site_says_so(tmp_path, data, warning):
    warnings = []
    assert counts(saved(tmp_path, data), warn=warnings.append) == []
    assert len(warnings) == 1 and warning in warnings[0]


def test_internal_names_are_kept_only_on_request(tmp_path):
    internal = "ipad nas.lan Tom.local. a.home.arpa b.internal c.corp pc.fritz.box pi.hole 10.0.0.7 [fd00::1]".split()  # noqa: SIM905
    internal += ["a.example.lan", "192-168-1-5.x.plex.direct", "wpad.a.example"]
    public = ["a.test", "b.example", "example.com", "xn--bcher-kva.xn--p1ai", "93.184.216.34"]
    assert kept(tmp_path, internal + public) == public
    assert len(kept(tmp_path, internal + public, allow_internal=True)) == len(internal + public)


@pytest.mark.parametrize(
    "clue", [["wpad.school.org"], ["_ldap._tcp.dc._msdcs.school.org"], ["a.test.school.org", "b.test.school.org"], []]
)
def test_names_under_a_search_domain_are_internal(tmp_path, monkeypatch, clue):
    monkeypatch.setattr(hosts, "RESOLVER_SETTINGS", saved(tmp_path, "" if clue else "search lan School.org.", "conf"))
    public = ["a.test", "b.test", "school.org", "www.school.org", "x.tumblr.com", "a.test.b.test"]
    assert kept(tmp_path, ["toms-ipad.school.org", *public, "wpad.tumblr.com", "wpad.test", *clue]) == public


def test_machine_made_subdomains_are_sampled(tmp_path):
    hashes = [hashlib.sha256(bytes([n])).hexdigest() for n in range(40)]
    made = [f"{x[:12]}.metrics.a.example" for x in hashes] + [f"{uuid.UUID(x[:32])}.b.co.uk" for x in hashes]
    made += [f"{x[:40]}.akamaihd.net" for x in hashes] + [f"{x[:8]}.shop.pages.dev" for x in hashes]
    real = [f"{x[:10]}.{platform}" for x in hashes for platform in ("tumblr.com", "pages.dev", "co.uk", "com")]
    real += [f"{name}{n}.a.example" for name in ("www", "casino", "slot88gacor", "nightschool20") for n in range(30)]
    found = kept(tmp_path, [*made, made[39], *real])
    assert found == [made[39], *made[:2], *made[40:43], *made[80:83], *made[120:123], *real]


@pytest.mark.parametrize("version", [5, 6])
def test_pi_holes_database_is_read_while_it_is_in_use(tmp_path, monkeypatch, version):
    monkeypatch.setattr(pihole, "STEP", 2)
    path = tmp_path / "pihole-FTL.db"
    with closing(PiHole(path, version)) as server:
        server.ask("hidden", *NAMES, "2.0.0.10.in-addr.arpa")
        server.db.execute("BEGIN IMMEDIATE")
        server.ask("uncommitted.example")
        assert counts(path, allow_internal=True) == COUNTS
    before = path.read_bytes()
    assert counts(path) == COUNTS
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
    assert counts(saved(tmp_path, gzip.compress(before))) == COUNTS


def test_another_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "gravity.db")) as db:
        db.execute("CREATE TABLE gravity (domain)")
    with pytest.raises(UserError, match="not Pi-hole's query log"):
        counts(tmp_path / "gravity.db")
