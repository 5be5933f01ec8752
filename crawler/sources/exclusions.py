"""Files of domains and networks that a crawl must never contact."""

import ipaddress
from collections.abc import Iterable
from pathlib import Path

from classifier.errors import UserError
from crawler.sites import parse_site
from crawler.sources.lists import read_list


def read_exclusions(files: Iterable[Path]) -> tuple[frozenset[str], tuple[str, ...]]:
    """The names and the networks. A line that is neither stops the crawl, which would otherwise contact it."""
    names, networks = set(), []
    for file in files:
        if not file.exists():
            raise UserError(f"--exclude names a file, and there is no {file}.")
        for entry in read_list(file):
            try:
                networks.append(str(ipaddress.ip_network(entry.target, strict=False)))
            except ValueError:
                name = _name(entry.target, entry.problem, entry.place)
                try:
                    networks.append(str(ipaddress.ip_network(name.strip("[]"))))
                except ValueError:
                    names.add(name)
    return frozenset(names), tuple(networks)


def _name(text: str, problem: str, place: str) -> str:
    if not problem:
        try:
            return parse_site(text.removeprefix("*").removeprefix(".")).host
        except ValueError as error:
            problem = str(error)
    raise UserError(f"{place}: '{text}' is not a domain or a network to exclude: {problem}.")
