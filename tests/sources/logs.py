"""Model-written logs in their programs' layouts. Each asks for b.example once and then for a.example twice."""

# ruff: noqa: E501
import json
import re
import sqlite3
from datetime import datetime

from tests.sources.packing import parquet, workbook

NAMES = ["b.example", "a.example", "a.example"]


def each(line, top="", end=""):
    return top + "".join(re.sub(r"\bNAME\b", name, line) + "\n" for name in NAMES) + end


def zeek(fields, row):
    top = f"#separator \\x09\n#unset_field\t-\n#open\t2027-01-02-10-00-00\n#fields\tts\tuid\tid.orig_h\tid.resp_h\t{fields}\n"
    return each(f"1798884000.123456\tCx1\t10.0.0.2\t192.0.2.1\t{row}", top + "#types\ttime\n", "#close\t2027-01-02\n")


def zeek_json(**fields):
    return each(json.dumps({"ts": 1798884000.1, "id.orig_h": "10.0.0.2", "id.resp_h": "192.0.2.1", **fields}))


URL = "http://NAME/secret?token=secret"
DEVICE = "secret-ipad.school.org"
EVENTS = [
    {"Time": datetime(2027, 1, 2, 10, 5), "Client": "10.0.0.2", "URL": URL.replace("NAME", name)} for name in NAMES
]
LOGS = {
    "pi-hole": """Jan  2 10:00:00 dnsmasq[7]: started, version 2.90 cachesize 10000
Jan  2 10:00:00 dnsmasq[7]: query[A] b.example from 10.0.0.2
Jan  2 10:00:00 dnsmasq[7]: forwarded b.example to 10.0.0.1
Jan  2 10:00:00 dnsmasq[7]: reply cdn.example is 192.0.2.1
Jan  2 10:00:01 dnsmasq[7]: query[PTR] 1.0.0.10.in-addr.arpa from 10.0.0.2
Jan  2 10:00:01 dnsmasq[7]: query[SRV] _ldap._tcp.b.example from 10.0.0.2
Jan  2 10:00:01 pi dnsmasq[7]: 4 10.0.0.2/5353 query[type=65] A.example from 10.0.0.2
Jan  2 10:00:01 pi CRON[9]: (root) CMD (true)
Jan  2 10:00:02 dnsmasq[7]: query[AAAA] a.example from 10.0.0.3
""",
    "squid": """\
1700000000.100     17 10.0.0.2 TCP_MISS/200 411 GET http://b.example:81/secret?a=b,c - HIER_DIRECT/192.0.2.1 text/html
1700000000.200      0 10.0.0.2 NONE_NONE/400 0 - error:invalid-request - HIER_NONE/- -
1700000000.300    170 10.0.0.2 TCP_TUNNEL/200 39 CONNECT a.example:443 - HIER_DIRECT/192.0.2.1 -
1700000000.400     17 10.0.0.2 TCP_MISS/200 411 POST http://me:secret@a.example/secret - HIER_NONE/- text/html
""",
    "common": """\
10.0.0.2 - - [02/Jan/2024:10:00:00 +0000] "GET http://b.example/secret HTTP/1.1" 200 5 "http://c.example/" "x"
10.0.0.2 - - [02/Jan/2024:10:00:00 +0000] "CONNECT a.example:443 HTTP/1.1" 200 5 TCP_TUNNEL:HIER_DIRECT
10.0.0.2 - - [02/Jan/2024:10:00:00 +0000] "GET http://a.example?secret@c.example HTTP/1.1" 200 5 TCP_MISS:HIER_DIRECT
""",
    "own format": "GET\thttp://b.example/secret\t200\n" + "GET\thttp://a.example/secret\t200\n" * 2,
    "unbound": """[1700000000] unbound[7:0] notice: init module 0: iterator
[1700000000] unbound[7:0] info: 10.0.0.2 b.example. A IN
[1700000000] unbound[7:0] info: 10.0.0.2 b.example. A IN NOERROR 0.000000 1 45
[1700000000] unbound[7:0] info: 10.0.0.2 . NS IN
Jan 02 10:00:00 unbound[7:0] query: ::1 a.example. A IN
Jan 02 10:00:00 unbound[7:0] query: ::1 a.example. HTTPS IN
""",
    "unbound replies": "".join(
        f"[1700000000] unbound[7:0] reply: ::1 {x}.example. A IN NOERROR 0 1 4\n" for x in "baa"
    ),
    "pi-hole 6": each("2027-01-02 10:00:00.123 query[A] NAME from 10.0.0.2\n2027-01-02 10:00:00.124 reply cdn.example is 192.0.2.1"),
    "bind": each("02-Jan-2027 10:00:00.123 client @0x7f 10.0.0.2#53 (NAME): query: NAME IN A +E(0)K (10.0.0.1)"),
    "bind with views": each(
        "client @0x7f 10.0.0.2#53 (NAME): view pupils: query: NAME IN HTTPS + (10.0.0.1)",
        "02-Jan-2027 10:00:00.123 lame-servers: info: timed out resolving 'c.example/A/IN': 192.0.2.1#53\n",
    ),
    "opnsense": each(
        '<30>1 2027-01-02T10:00:00+01:00 secret.school.org unbound 67 - [meta sequenceId="5"] [67:3] query: 10.0.0.2 NAME. A IN',
        '<30>1 2027-01-02T10:00:00+01:00 secret.school.org unbound 67 - [meta sequenceId="4"] [67:0] info: start\n',
    ),
    "opnsense export": each('2027-01-02T10:00:00\tInformational\tunbound\t [67:3] info: 10.0.0.2 NAME. A IN'),
    "journal as json": each('{"_HOSTNAME": "secret.school.org", "MESSAGE": "query[A] NAME from 10.0.0.2"}'),
    "technitium": each(
        "[2027-01-02 10:00:00 UTC] [10.0.0.2:6242] [UDP] QNAME: NAME; QTYPE: A; QCLASS: IN; RCODE: NoError; ANSWER: [c.example.]",
        "[2027-01-02 10:00:00 UTC] DNS Server is downloading block list: https://c.example/hosts\n",
    ),
    "technitium export": each(
        '1,2027-01-02T10:00:03Z,10.0.0.2,Udp,Recursive,,NoError,NAME,A,IN,"CNAME c.example"',
        "\ufeffRowNumber,Timestamp,ClientIpAddress,Protocol,ResponseType,ResponseRtt,RCODE,Domain,Type,Class,Answer\n",
    ),
    "adguard home": each(
        '{"T":"2027-01-02T10:00:00.5+01:00","QH":"NAME","QT":"A","QC":"IN","CP":"","Upstream":"https://c.example/dns-query",'
        '"IP":"10.0.0.2","Result":{"Rules":[{"Text":"||c.example^"}]},"Elapsed":9}'
    ),
    "nextdns": each(
        f"2027-01-02T10:00:00.001Z,NAME,A,false,DNS-over-HTTPS,,,,US,c.example,8T,{DEVICE},,,c.example,",
        "timestamp,domain,query_type,dnssec,protocol,client_ip,status,reasons,destination_country,root_domain,"
        "device_id,device_name,device_model,device_local_ip,matched_name,client_name\n",
    ),
    "zeek dns": zeek("query\tqtype_name\tanswers", "NAME\tA\tc.example,192.0.2.1"),
    "zeek http": zeek("method\thost\turi\treferrer\tuser_agent", 'GET\tNAME\t/secret\thttp://c.example/\t"secret'),
    "zeek ssl": zeek("version\tserver_name\tsubject", "TLSv13\tNAME\tCN=c.example"),
    "zeek dns json": zeek_json(query="NAME", answers=["c.example"]) + zeek_json(rcode=0),
    "zeek http json": zeek_json(method="GET", host="NAME:8080", uri="/secret", referrer="http://c.example/"),
    "zeek ssl json": zeek_json(server_name="NAME"),
    "e2guardian 1": each(f"2027.1.2 9:00:00 secret 10.0.0.2 {URL} *DENIED* Banned site: c.example GET 0 0 - 1 403 - {DEVICE}"),
    "e2guardian 2": each(f'"2027.01.02 10:00:00","secret","10.0.0.2","{URL}","","GET","5","0","","1","200","-","{DEVICE}"'),
    "e2guardian 4": each(f"2027.01.02 10:00:00\t-\t10.0.0.2\thttps://NAME:443\t\tCONNECT\t5\t0\t\t1\t200\t-\t{DEVICE}"),
    "e2guardian 8": each(f"1798884000.123\tsecret.school.org\t-\t{DEVICE}\t{URL}\tGET\t200\t5\ttext/html\t-\t-\t12"),
    "csv": each(f"2027-01-02 10:00:00,10.0.0.2,{URL},200", "time,client,url,status\n"),
    "csv under a title": each(f"02/01/2027;10:00;{URL};{DEVICE};GET", "Proxy report\n\nDatum;Zeit;Ziel;Client;Art\n"),
    "csv with a referrer": each(f"http://c.example/,{URL},POST", "referer,target,verb\n"),
    "csv with devices": each(f"2027-01-02T10:00:00Z,Secret's iPad,{URL}", "Timestamp,Client,URL\n"),
    "csv with a path": each(f"1798884000,{DEVICE},NAME,/secret,GET", "ts,client_host,host,uri,method\n"),
    "csv with no header": each(f"{URL},10.0.0.2,1798884000"),
    "w3c": each("2027-01-02 10:00:00 10.0.0.2 GET NAME /secret", "#Version: 1.0\n#Fields: date time c-ip cs-method cs-host cs-uri-stem\n"),
    "words": each(f"2027-01-02 10:00:00 {DEVICE} {URL}"),
    "bare names": each("[2027-01-02 10:00:00]\t10.0.0.2\tsecret.lan\tNAME\tPASS"),
    "bare names beside a client's": each(f"2027-01-02 10:00:00 {DEVICE} NAME AAAA"),
    "pairs": each(f'date=2027-01-02 time=10:00:00 srcip=10.0.0.2 srcname="{DEVICE}" hostname="NAME" url="/secret"'),
    "nested json": each(
        json.dumps({"@timestamp": "2027-01-02T10:00:00Z", "client": {"ip": "10.0.0.2", "domain": DEVICE}, "dns": {"question": {"name": "NAME"}}})
    ),
}  # fmt: skip
FINISHED_LOGS = {
    "xlsx": workbook(Log=[[*EVENTS[0]], *([*event.values()] for event in EVENTS)]),
    "parquet": parquet(EVENTS),
    "json document": json.dumps({"data": EVENTS}, default=str, indent=1),
    "json array": json.dumps(EVENTS, default=str),
}

_QUERIES = "id INTEGER PRIMARY KEY AUTOINCREMENT, timestamp INTEGER NOT NULL, domain {0} NOT NULL, client {0} NOT NULL"


class PiHole:
    """Its database, kept open as Pi-hole keeps it. Version 6 has a journal, and its names in a table of their own."""

    def __init__(self, path, version=6):
        self.db, self.version = sqlite3.connect(path, isolation_level=None), version
        if version == 5:
            self.db.execute(f"CREATE TABLE queries ({_QUERIES.format('TEXT')})")
        else:
            self.db.executescript(f"""PRAGMA journal_mode = WAL;
                CREATE TABLE query_storage ({_QUERIES.format("INTEGER")});
                CREATE TABLE domain_by_id (id INTEGER PRIMARY KEY, domain TEXT NOT NULL);
                CREATE VIEW queries AS SELECT q.id, timestamp, d.domain, client
                    FROM query_storage q LEFT JOIN domain_by_id d ON d.id = q.domain""")

    def ask(self, *names, at=1798884000):
        for name in names:
            if self.version == 5:
                self.db.execute("INSERT INTO queries VALUES (NULL, ?, ?, '10.0.0.2')", [at, name])
            else:
                number = self.db.execute("INSERT INTO domain_by_id VALUES (NULL, ?)", [name]).lastrowid
                self.db.execute("INSERT INTO query_storage VALUES (NULL, ?, ?, 1)", [at, number])

    def close(self):
        self.db.close()
