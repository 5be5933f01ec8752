"""Logs with no header: the known programs' lines, and any other that has a time beside a method or a client."""

import re
import string
from collections.abc import Iterable

from crawler.sources.logs.fields import host_in_record
from crawler.sources.logs.hosts import is_internal
from crawler.sources.logs.values import ADDRESS, CLOCK, EPOCH, HOST, METHOD, METHODS, RECORD_TYPES, USER, host_in
from crawler.sources.names import is_surely_site

_MOST_READ = 2000  # characters of a line
_NAME_CHARACTERS = string.ascii_letters + string.digits + "._-"
_QUERIES = [
    re.compile(r"query\[\w+(?:=\d+)?\] (\S+) from "),  # dnsmasq and Pi-hole
    re.compile(r"(?:info|query): [0-9a-f.:@]+ (\S+) \w+ IN\W*$"),  # Unbound, also in OPNsense and pfSense
    re.compile(r": query: (\S+) IN "),  # BIND
    re.compile(r"\] QNAME: ([^\s;]+); QTYPE: "),  # Technitium
    re.compile(r' "\w+ IN (\S+) (?:udp|tcp) '),  # CoreDNS
]
_REPLY = re.compile(r"(?:info|reply): [0-9a-f.:@]+ (\S+) \w+ IN [A-Z]")  # Unbound may log these alone
# Squid, and any other format that has the method before the URL
_REQUEST = re.compile(rf"{METHOD}[ \t,;|\"]++(?:[A-Za-z]+://{USER}|(?=[^\s/@]+:\d+(?:[\s\",;|]|$))){HOST}")
# What the known programs write beside their requests. It names servers and clients, so nothing is taken from it.
_CHATTER = re.compile(
    r"(?:^|[\s\]>])(?:dnsmasq|unbound|named|pihole-FTL)(?:-\w+)?(?:\[[\d:]+\]:?|:| \d+ -) "
    r"|^\d\d-[A-Z][a-z]{2}-\d{4} \d\d:\d\d:\d\d\.\d{3} [a-z-]+:? "  # BIND
    r"|^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d (?:UTC|Local)\] (?:\[|DNS |DHCP |Logging )"  # Technitium
    r"|^\d{9,10}\.\d{3} +-?\d+ \S+ \w+/\d+ "  # Squid's own
    r'|^\S+ \S+ \S+ \[\d\d/\w{3}/\d{4}:[^\]]*\] "'  # the common format
    r"|^-- (?:Logs begin|Journal begins|Boot) .* --$"
)
_SYSLOG = re.compile(
    r"<\d+>1 (?:\S+ ){5}|(?:<\d+>)?(?:[A-Z][a-z]{2} +\d+ |\d{4}-\d\d-\d\d[T ])\d\d:\d\d:\S+ (?:\S+ )?"
    r"[a-zA-Z][\w./-]*(?:\[[\d:]+\]:?|:) "
)
_STARTS_WITH_TIME = re.compile(
    rf"\W*(?:[A-Z][a-z]{{2}},? +|\d+[ ,;\t|]+|\d{{1,4}}[-./]\w{{1,3}}[-./]\d{{1,4}}[T: ,;\t|\"]+){{0,3}}{CLOCK}"
)
_TIME = re.compile(f"{CLOCK}|{EPOCH}")
_ACTOR = re.compile(rf"{METHOD}(?![\w.-])|{ADDRESS}")
_URL = re.compile(r"[A-Za-z]{3,5}://[^\s\",;|]*")
_URL_HOST = re.compile(rf"(?i:https?|ftp|wss?)://{USER}{HOST}")
_LOCAL_REQUEST = re.compile(rf"{METHOD}[ \t,;|\"]+/")
_PAIR = re.compile(r'(?:^|[\s,;|])([A-Za-z][\w.-]*)=("[^"]*"|[^\s,;|]*)')
_WORD = re.compile(r"[^\s,;|\"'()<>\[\]]+")
_HARDWARE = re.compile(r"(?:[0-9a-f]{2}:){5}[0-9a-f]{2}", re.I)  # a line about a device, such as a DHCP lease


def is_query(line: str) -> bool:
    """Whether a line is a known resolver's record of a query."""
    return any(pattern.search(line) for pattern in (*_QUERIES, _REPLY))


def is_log_line(line: str) -> bool:
    line = line[:_MOST_READ]
    if is_query(line) or _REQUEST.search(line) or _CHATTER.search(line):
        return True
    if _SYSLOG.match(line) or _STARTS_WITH_TIME.match(line):
        return True
    outside_urls = _URL.sub(" ", line)
    return bool(_TIME.search(outside_urls) and _ACTOR.search(outside_urls))


class LineLayout:
    """Reads each line by itself. What it learns of the file only ever makes it take less."""

    def __init__(self, sample: Iterable[str] = ()) -> None:
        self.is_known = self._has_queries = self._has_urls = False
        self._usual = _QUERIES[0]
        for line in sample:
            self.host(line)

    def host(self, line: str) -> str | None:
        """The host that a line asks for: empty if there is none, and None if it is no line of a log."""
        if self.is_known and (match := self._usual.search(line)):
            self._has_queries = True
            return match[1]
        if ("dnsmasq[" in line and "query[" not in line) or _is_remark(line):  # most of a dnsmasq log is answers
            self.is_known = self.is_known or "dnsmasq[" in line
            return ""
        if len(line) > _MOST_READ:
            line = line[:_MOST_READ].rstrip(_NAME_CHARACTERS)  # half a name is another name
        for pattern in _QUERIES:
            if match := pattern.search(line):
                self._usual, self.is_known, self._has_queries = pattern, True, True
                return match[1]
        if match := _REQUEST.search(line):
            self._usual, self.is_known, self._has_urls = _REQUEST, True, True
            return match[1]
        if match := _REPLY.search(line):
            self.is_known = True
            return "" if self._has_queries else match[1]
        if _CHATTER.search(line):
            self.is_known = True
            return ""
        if not is_log_line(line):
            return None if re.search(r"\w\.\w", line) else ""  # else a title
        return "" if self._has_queries and not self._has_urls else self._unknown(line)

    def _unknown(self, line: str) -> str:
        if is_syslog := _SYSLOG.match(line):
            line = line[is_syslog.end() :]
        pairs = {key: value.strip('"') for key, value in _PAIR.findall(line)}
        if len(pairs) > 1 and (host := host_in_record(pairs)):
            return host
        if _LOCAL_REQUEST.search(line):  # a URL on such a line is the referrer
            line = _URL.sub(" ", line)
        line = _PAIR.sub(" ", line)
        if (url := _URL_HOST.search(line)) and (not is_syslog or _ACTOR.search(_URL.sub(" ", line))):
            self._has_urls = True
            return url[1]
        return self._bare_name(_WORD.findall(line), bool(is_syslog or self._has_urls or _HARDWARE.search(line)))

    def _bare_name(self, words: list[str], needs_a_cue: bool) -> str:
        """Of several names, one may be the client's. So take the one that is marked as asked for, or the only one."""
        names = [at for at, word in enumerate(words) if is_surely_site(word)]
        cued = [at for at in names if re.search(r":(?:80|443)$|/", words[at])]
        cued = cued or [at for at in names if at and words[at - 1] in METHODS | RECORD_TYPES]
        cued = cued or [at for at in names if RECORD_TYPES.intersection(words[at + 1 : at + 2])]
        if not cued and not needs_a_cue:
            cued = [at for at in names if len(names) == 1 or not is_internal(host_in(words[at]))]
        return host_in(words[cued[0]]) if len({words[at] for at in cued}) == 1 else ""


def _is_remark(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#") or line.startswith("```")
