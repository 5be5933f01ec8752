"""Which logged names are worth a visit: not the network's own, and only a few of one domain's machine-made ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import seeds
from classifier.domains import is_address, public_suffixes, registered_domain
from classifier.files import lines
from crawler.sites import CANARY, parse_site
from crawler.sources.names import is_top_level_domain

SAMPLED = 3  # machine-made subdomains that are kept of each domain
_MOST_DOMAINS = 20_000
_MOST_SEARCH_DOMAINS = 200
RESOLVER_SETTINGS = Path("/etc/resolv.conf")

_LOOKUP = re.compile(r"(?:^|\.)_|(?:^|\.)(?:in-addr|ip6)\.arpa$")  # of a service or an address, not of a site
_INTERNAL = re.compile(
    r"(?:^|\.)(?:arpa|onion|fritz\.box)$|^(?:wpad|isatap)\."
    r"|(?:^|[.-])(?:10[.-]\d+|192[.-]168|172[.-](?:1[6-9]|2\d|3[01]))[.-]\d+[.-]\d+\."  # a private address in a name
)
# Devices look these up under their own search domain, and nowhere else.
_UNDER_SEARCH_DOMAIN = re.compile(r"(?:wpad|isatap|.*\._msdcs|.*\._dns-sd\._udp)\.(.+)")
# Signs of a string that nobody chose. About one in a hundred of the names that people register has as many.
_CONSONANT = r"[^aeiouyh\d_-]"  # an h is mostly half of one
_UNLIKELY = re.compile(
    rf"(?<=[a-z])\d|(?<=\d)[a-z]|(?<=\d{{4}})\d|(?<={_CONSONANT}{{2}}){_CONSONANT}|q(?!u)"
    rf"|(?<=[jqvxz]){_CONSONANT}|(?<={_CONSONANT})[jqvxz]"
)
_HASH = re.compile(r"(?=[a-f]{0,7}\d)[\da-f]{8}")
_LONG_HASH = re.compile(r"[\da-f]{20}|[\da-f]{8}(?:-[\da-f]{4}){3}|[\w-]{40}")


def is_internal(host: str) -> bool:
    """Whether a host can only be inside a network. `.test` and `.example` stand for the web, so they are not."""
    if is_address(host):
        with suppress(ValueError):
            return not ip_address(host.strip("[]")).is_global
    name, _, ending = host.rpartition(".")
    return (
        not name or not (ending in ("test", "example") or is_top_level_domain(ending)) or bool(_INTERNAL.search(host))
    )


class HostFilter:
    """Its memory is bounded, so it may see a log for years."""

    def __init__(self, allow_internal: bool, search_domains: Iterable[str] = ()) -> None:
        self._allow_internal = allow_internal
        self.search_domains: dict[str, None] = {}
        self._samples: dict[str, list[str]] = {}
        self._appended: dict[str, str] = {}  # a possible search domain, and the first name that it was put after
        for domain in (*_own_search_domains(), *search_domains):
            self._add_search_domain(domain)

    def kept(self, names: Iterable[str]) -> dict[str, str]:
        """The names that pass, in their order, each with its normal form."""
        hosts = {name: name.lower().removesuffix(".") for name in names}
        if not self._allow_internal:
            self._learn({*hosts.values()})
        return {name: host for name, logged in hosts.items() if (host := self._site(logged)) and self._samples_it(host)}

    def renew_samples(self) -> None:
        self._samples.clear()

    def _site(self, logged: str) -> str:
        try:
            host = parse_site(logged).host
        except ValueError:
            return ""
        if host == CANARY or _LOOKUP.search(host):
            return ""
        return host if self._allow_internal or not (is_internal(host) or self._is_searched(host)) else ""

    def _is_searched(self, host: str) -> bool:
        """The search domain's own site stays, so that nobody hides a site by looking up `wpad` under it."""
        return host.removeprefix("www.") not in self.search_domains and any(
            parent in self.search_domains for _, parent in _splits(host)
        )

    def _learn(self, hosts: set[str]) -> None:
        for host in hosts:
            if marked := _UNDER_SEARCH_DOMAIN.fullmatch(host):
                self._add_search_domain(marked[1])
            # A device tries a name that failed again with its search domain after it. Once may be chance.
            for name, parent in _splits(host):
                if "." in name and name in hosts and not public_suffixes().is_public(parent):
                    if self._appended.setdefault(parent, name) != name:
                        self._add_search_domain(parent)
                    _trim(self._appended, _MOST_DOMAINS)

    def _add_search_domain(self, domain: str) -> None:
        if not (is_internal(domain) or public_suffixes().is_public(domain) or domain in _platforms()):
            self.search_domains[domain] = None
            _trim(self.search_domains, _MOST_SEARCH_DOMAINS)

    def _samples_it(self, host: str) -> bool:
        if not (domain := _domain_that_made(host)):
            return True
        sample = self._samples.setdefault(domain, [])
        if host not in sample and len(sample) < SAMPLED:
            sample.append(host)
            _trim(self._samples, _MOST_DOMAINS)
        return host in sample


def _trim(oldest_first: dict[str, Any], size: int) -> None:
    if len(oldest_first) > size:
        del oldest_first[next(iter(oldest_first))]


def _splits(host: str) -> list[tuple[str, str]]:
    return [(host[:at], host[at + 1 :]) for at, character in enumerate(host) if character == "."]


def _domain_that_made(host: str) -> str:
    """The domain under which a machine made this name up, if one did. On a platform, each customer is a domain."""
    domain = registered_domain(host)
    parents = (parent for _, parent in _splits(host) if parent.count(".") >= domain.count(".") - 1)
    if platform := next((parent for parent in parents if parent in _platforms()), ""):
        customer = host.removesuffix(f".{platform}").rpartition(".")[2]
        if _LONG_HASH.search(customer) and _is_made_up(customer):
            return platform
        domain = f"{customer}.{platform}"
    return domain if any(map(_is_made_up, host.removesuffix(domain).split("."))) else ""


def _is_made_up(label: str) -> bool:
    if len(label) < 8 or label.startswith("xn--"):
        return False
    return bool(_HASH.search(label)) or len(_UNLIKELY.findall(label)) >= max(4, len(label) / 4)


@cache
def _platforms() -> frozenset[str]:
    """Hosts that give each customer a subdomain."""
    rules = (line for _, line in lines(seeds.FOLDER / "protected-hosts.txt"))
    return frozenset(rule for rule in rules if rule[:1].isalnum())


def _own_search_domains() -> list[str]:
    try:
        settings = RESOLVER_SETTINGS.read_text("utf-8", "replace").lower()
    except OSError:
        return []
    return [name.rstrip(".") for line in re.findall(r"(?m)^(?:search|domain)\s(.*)", settings) for name in line.split()]
