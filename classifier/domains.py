"""Which host names belong together."""

from functools import cache

from publicsuffixlist import PublicSuffixList


@cache
def public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def bare(host: str) -> str:
    """`www.` and the bare name are one site."""
    while host.startswith("www.") and "." in host[4:]:
        host = host[4:]
    return host


def is_address(host: str) -> bool:
    """Whether a host in normal form is an IP address."""
    return ":" in host or host.rpartition(".")[2].isdigit()


def registered_domain(host: str) -> str:
    """The name that somebody registered: `example.co.uk` for `shop.example.co.uk`."""
    return host if is_address(host) else public_suffixes().privatesuffix(host) or host
