"""The name under which a site is listed, and the names that never are.

A name is a host without its `www.`, or for one page of a host, `host/path`.
"""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from publicsuffixlist import PSLFILE

import seeds
from classifier.domains import bare, is_address, public_suffixes
from crawler.sites import CANARY


class Protection(StrEnum):
    SHARED_HOST = "a protected host, on which many unrelated sites or services depend"  # a person may still block it
    PUBLIC_SUFFIX = "a public suffix, under which many unrelated sites are registered"


def name_of(site: str) -> str:
    """The name of a site in normal form. A scheme and a port are no part of it."""
    if "/" not in site and ":" not in site:
        return _without_www(site)
    url = urlsplit(site if "/" in site else f"//{site}")
    host = url.hostname or ""
    host = f"[{host}]" if ":" in host else _without_www(host)
    if url.path in ("", "/") and not url.query:
        return host
    return f"{host}{url.path}?{url.query}" if url.query else host + url.path


def _without_www(host: str) -> str:
    """`www.gov.uk` is somebody's site and `gov.uk` is everybody's, so that `www.` stays."""
    rest = bare(host)
    if rest == host or rest.startswith("www."):
        return host
    return host if rest not in _protected()[0] and public_suffixes().is_public(rest) else rest


def is_page(name: str) -> bool:
    return "/" in name


def host_of(name: str) -> str:
    return name.partition("/")[0]


def parents(host: str) -> Iterator[str]:
    """Nearest first."""
    if not is_address(host):
        while host := host.partition(".")[2]:
            yield host


def lineage(name: str) -> list[str]:
    """The name, then each name that covers it: a page's host, and that host's parents."""
    host = host_of(name)
    return [name, host, *parents(host)] if is_page(name) else [host, *parents(host)]


def protection(name: str) -> Protection | None:
    """Why no verdict may list this name, if that is so."""
    if is_page(name) or is_address(name):
        return None
    if public_suffixes().is_public(name):
        return Protection.PUBLIC_SUFFIX
    hosts, trees = _protected()
    if name in hosts or not trees.isdisjoint(parents(name)) or name in _above_suffixes():
        return Protection.SHARED_HOST
    return None


@cache
def _protected() -> tuple[frozenset[str], frozenset[str]]:
    """The protected hosts with their parents, and those of them whose subdomains are protected too."""
    text = (seeds.FOLDER / "protected-hosts.txt").read_text("utf-8")
    rules = [CANARY, *(line for line in text.splitlines() if line and not line.startswith("#"))]
    hosts = frozenset(name for rule in rules for name in lineage(rule.removeprefix("*.")))
    return hosts, frozenset(rule[2:] for rule in rules if rule.startswith("*."))


@cache
def _above_suffixes() -> frozenset[str]:
    """A provider's own name, where its customers' names are under a suffix further down."""
    rules = (line for line in Path(PSLFILE).read_text("utf-8").splitlines() if not line.startswith("//"))
    return frozenset(parent for rule in rules if rule.count(".") > 1 for parent in parents(rule))
