"""Query and proxy logs. Only the host leaves this file: replaying a logged URL can act on someone's account."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from classifier.files.text import Line
from crawler.sites import CANARY, Entry

_METHOD = r"(?:GET|POST|CONNECT|HEAD|PUT|DELETE|OPTIONS|PATCH|TRACE|PROPFIND|REPORT|PURGE)"
_HOST = r"(\[[0-9A-Fa-f:.]+\]|[^\s/:?#@\\\"',;]++)(?=[:/?#\s\",;]|$)"
_USER = r"(?:[^\s/?#]*@)?+"
_REQUESTS = [
    re.compile(r"query\[\w+(?:=\d+)?\] (\S+) from "),  # dnsmasq and Pi-hole
    # Squid, in any format that has the method before the URL
    re.compile(rf"{_METHOD}[ \t,;\"]++(?:[A-Za-z]+://{_USER}|(?=[^\s/@]+:\d+(?:[\s\",;]|$))){_HOST}"),
    re.compile(r"(?:info|query): [0-9a-f.:]+ (\S+) \w+ IN\s*$"),  # Unbound
    re.compile(r"\): query: (\S+) IN "),  # BIND
]
_REPLY = re.compile(r"(?:info|reply): [0-9a-f.:]+ (\S+) \w+ IN [A-Z]")  # Unbound may log these alone
_LOG_LINE = re.compile(
    r"\W*(?:[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d(?:\.\d+)? (?:\S+ )?[\w./-]+(?:\[[\d:]+\])?:? "  # syslog
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\S+ (?:\S+ )?[\w./-]+(?:\[[\d:]+\]:?|:) "
    r"|(?:\d+\] )?(?:dnsmasq|unbound|pihole-FTL)(?:-\w+)?(?:\[[\d:]+\]:?|:) "
    r"|\d{9,10}\.\d{3} +-?\d+ \S+ \w+/\d+ "  # Squid's own
    r'|\S+ \S+ \S+ \[\d\d/\w{3}/\d{4}:[^\]]*\] "'  # the common format
    r"|(?:Logs begin|Journal begins|Boot) .* --$)"
)
_NOT_A_SITE = re.compile(
    r"(?:^|\.)(?:in-addr|ip6)\.arpa$|(?:^|\.)_(?:tcp|udp|dns)\.|^$|^<"
)  # reverse and service lookups


def is_log_line(line: str) -> bool:
    return bool(_LOG_LINE.match(line) or any(pattern.search(line) for pattern in (*_REQUESTS, _REPLY)))


class Tally:
    """How often each host was asked for, over any number of logs."""

    def __init__(self) -> None:
        self.hits: Counter[str] = Counter()
        self.places: dict[str, str] = {}

    def count(self, lines: Iterable[Line], name: str) -> Iterator[Entry]:
        """Count one log, and yield its bad lines, by their place alone."""
        requests: dict[str, list[int]] = {}  # a name as logged: its first line, and its count
        replies: dict[str, list[int]] = {}
        pattern = _REQUESTS[0]
        for number, line in lines:
            match, seen = pattern.search(line), requests
            if not match:
                if _is_chatter(line):
                    continue
                if match := next(filter(None, (other.search(line) for other in _REQUESTS)), None):
                    pattern = match.re
                elif match := _REPLY.search(line):
                    seen = replies
                else:
                    if not _LOG_LINE.match(line):
                        place = f"{name}, line {number}"
                        yield Entry(place, place=place, problem="it is not a line of a query or proxy log")
                    continue
            seen.setdefault(match[1], [number, 0])[1] += 1
        for logged, (number, count) in (requests or replies).items():
            host = logged.lower().removesuffix(".")
            if host != CANARY and not _NOT_A_SITE.search(host):
                self.hits[host] += count
                self.places.setdefault(host, f"{name}, line {number}")

    def entries(self) -> Iterator[Entry]:
        """Each host once, most requested first."""
        return (Entry(host, place=self.places[host], hits=n, logged=True) for host, n in self.hits.most_common())


def _is_chatter(line: str) -> bool:
    """A quick test for most of a dnsmasq log, which is the answers, and for blank lines and comments."""
    return ("dnsmasq[" in line and "query[" not in line) or line.lstrip()[:1] in ("", "#") or line.startswith("```")
