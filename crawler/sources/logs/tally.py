"""How often each host was asked for, over any number of logs."""

from collections import Counter
from collections.abc import Iterable

from classifier.files.text import Line
from crawler.sites import Entry
from crawler.sources.logs.hosts import HostFilter
from crawler.sources.logs.layouts import Layout

_MOST_BAD_LINES = 20


class Tally:
    def __init__(self) -> None:
        self.hits: Counter[str] = Counter()  # by the name as it was logged
        self.places: dict[str, str] = {}
        self.bad_lines: list[Entry] = []  # by their places alone

    def add(self, host: str, hits: int, place: str) -> None:
        self.hits[host] += hits
        self.places.setdefault(host, place)

    def count(self, lines: Iterable[Line], layout: Layout, name: str) -> None:
        hits, host_of = self.hits, layout.host
        for number, line in lines:
            if host := host_of(line):
                if host not in hits:
                    self.places[host] = f"{name}, line {number}"
                hits[host] += 1
            elif host is None and len(self.bad_lines) < _MOST_BAD_LINES:
                place, problem = f"{name}, line {number}", "it is not a line of a query or proxy log"
                self.bad_lines.append(Entry(place, place=place, problem=problem, logged=True))

    def entries(self, wanted: HostFilter) -> list[Entry]:
        """Each host that is wanted once, most requested first."""
        hits: Counter[str] = Counter()
        places: dict[str, str] = {}
        for name, host in wanted.kept(name for name, _ in self.hits.most_common()).items():
            hits[host] += self.hits[name]
            places.setdefault(host, self.places[name])
        return [Entry(host, place=places[host], hits=count, logged=True) for host, count in hits.most_common()]
