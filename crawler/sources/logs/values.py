"""What the parts of a log's line look like."""

import re

METHODS = frozenset({
    "GET", "POST", "CONNECT", "HEAD", "PUT", "DELETE", "OPTIONS", "PATCH", "TRACE", "PROPFIND", "REPORT", "PURGE",
})  # fmt: skip
RECORD_TYPES = frozenset({"A", "AAAA", "HTTPS", "SVCB", "CNAME", "MX", "TXT", "PTR", "SRV", "NS", "SOA", "IN"})

METHOD = rf"(?<![A-Za-z])(?:{'|'.join(sorted(METHODS))})"
USER = r"(?:[^\s/?#\",;|]*@)?+"
HOST = r"(\[[0-9A-Fa-f:.]+\]|[^\s/:?#@\\\"',;|]++)(?=[:/?#\s\"',;|]|$)"
CLOCK = r"(?:(?<![\w:.])|(?<=\dT)|(?<=/\d{4}:))\d\d?:[0-5]\d(?::[0-6]\d)?(?![\d:a-f])"
EPOCH = r"(?<![\w./+-])(?:1[2-9]|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![\w./-])"
ADDRESS = (
    r"(?<![\w./-])(?:\d{1,3}(?:\.\d{1,3}){3}(?![\w.-])"
    r"|(?:[0-9a-fA-F]{1,4}:){5,7}[0-9a-fA-F]{1,4}|[0-9a-fA-F:]{0,34}::[0-9a-fA-F]{1,4})"  # a MAC address too
)

_VALUE = re.compile(rf"(?:{METHOD} +)?(?:[A-Za-z]+://{USER})?{HOST}(?![^/?#]*@)")


def host_in(value: str) -> str:
    """The host of a logged name, URL or request line. Empty for a path, a query string or a placeholder."""
    match = _VALUE.match(value.strip())
    return match[1] if match and "=" not in match[1] and match[1] not in ("-", "(empty)", *METHODS) else ""
