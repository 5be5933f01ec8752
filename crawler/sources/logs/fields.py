"""Logs whose fields have names: which field is the host that was asked for, and whether a table is a log at all."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from crawler.sources.logs.values import ADDRESS, CLOCK, EPOCH, METHODS, RECORD_TYPES, host_in
from crawler.sources.names import is_surely_site

Record = Mapping[str, str]

# In order of preference, less their punctuation. AdGuard Home has `QH`; Zeek has `query`, `server_name` and `host`.
_ASKED = (
    "url", "fullurl", "requesturl", "csuri", "uri", "request", "qh", "qname", "questionname", "question", "queryname",
    "dnsquery", "rrname", "sni", "servername", "cshost", "rhost", "httphost", "desthost", "dsthost", "dhost", "dstname",
    "destinationhost", "requesthost", "query", "domain", "domainname", "fqdn", "site", "website", "destination",
)  # fmt: skip
_MAYBE_ASKED = ("host", "hostname", "name")  # elsewhere these are the client, or the machine that keeps the log
_CLIENT = re.compile(r"client|device|^src|^source|orig|^cip$|^remote|^peer|user|pupil|student|computer|machine|station")
_NOT_ASKED = re.compile(rf"{_CLIENT.pattern}|refer|upstream|forward|answer|reply|resolver|root|matched|rule|^sys")
_SERVER = re.compile(r"server|dest|dst|resp|answer|resolv|upstream|target|host|web|site|record")
_EVENT_TIME = re.compile(r"t|ts|time|timestamp|date|datetime|when")
_TIME = re.compile(f"{CLOCK}|^{EPOCH}$")
_DATE = re.compile(r"\d{1,4}[-./]\w{1,3}[-./]\d{1,4}(?![\d.])")
_ADDRESS = re.compile(rf"\[?{ADDRESS}")
_PRIVATE = re.compile(r"10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|f[cde][0-9a-f]{2}:", re.I)
_MACHINE = re.compile(r"[a-z]+|\S*[\d_.\\-]\S+|(?i:.*\b(?:i?phone|ipad|laptop|macbook|chromebook|pc|tablet)\b.*)")


@lru_cache(1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def flattened(record: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{above}{key}.")
        elif value is not None:
            yield above + key, str(value)


@lru_cache(256)
def host_fields(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The fields that name what was asked for, best first, and those that may."""
    spelt: dict[str, str] = {}
    for name in names:
        if not _NOT_ASKED.search(_plain(name)):
            for start in (0, *(dot.end() for dot in re.finditer(r"\.", name))):  # `dns.question.name` is nested
                spelt.setdefault(_plain(name[start:]), name)
    return [spelt[key] for key in _ASKED if key in spelt], [spelt[key] for key in _MAYBE_ASKED if key in spelt]


def host_in_record(record: Record) -> str:
    """A `host` counts only where no better field is there, or that one holds a bare path."""
    sure, unsure = host_fields(tuple(record))
    hosts = [host for name in sure if (host := host_in(record[name]))]
    if not sure or any("/" in record[name] for name in sure):
        hosts += [host for name in unsure if (host := host_in(record[name]))]
    return next((host for host in hosts if "." in host), hosts[0] if hosts else "")


def fields_with_sites(sample: Sequence[Record]) -> list[str]:
    """For a header in other words than ours: the fields that hold URLs, or else names."""
    columns = {name: values for name, values in _columns(sample).items() if not _NOT_ASKED.search(_plain(name))}
    found = [name for name, values in columns.items() if _mostly(is_surely_site, values)]
    return [name for name in found if any("/" in value for value in columns[name])] or found


def is_log(sample: Sequence[Record]) -> bool:
    """Whether rows are events: requests, or times beside clients. A sheet's dates and customers are neither."""
    columns = {_plain(name): values for name, values in _columns(sample).items()}
    if {"input", "state"} <= columns.keys():  # our own export has times and addresses
        return False
    if {"qh", "qt"} <= columns.keys() or any(_mostly(_is_method, values) for values in columns.values()):
        return True
    times = [name for name, values in columns.items() if _mostly(_is_time, values)]
    dates = times or [name for name, values in columns.items() if _mostly(_DATE.match, values)]
    are_events = any(_EVENT_TIME.fullmatch(name) or name == next(iter(columns)) for name in times)
    has_queries = any("://" in value and "?" in value for values in columns.values() for value in values)
    for name, values in columns.items():
        if _mostly(_ADDRESS.match, values):
            is_local = bool(dates) and _mostly(_PRIVATE.match, values)
            if (dates and _CLIENT.search(name)) or ((are_events or is_local) and not _SERVER.search(name)):
                return True
        elif "label" in columns:  # a person labelled these rows, and that is when
            continue
        elif times and _CLIENT.search(name) and not name.startswith(("source", "orig")):
            is_device = not re.search("client|user", name) or _mostly(_MACHINE.fullmatch, values)
            if is_device or (are_events and has_queries):
                return True
        elif are_events and "type" in name and _mostly(RECORD_TYPES.__contains__, values):
            return True
    return False


def _is_method(value: str) -> bool:
    method, _, target = value.partition(" ")
    return value in ("get", "connect") or (method in METHODS and (not target or "/" in target or ":" in target))


def _is_time(value: str) -> bool:
    """A spreadsheet writes a plain date with midnight after it."""
    return len(value) < 50 and "://" not in value and bool(_TIME.search(value)) and not value.endswith(" 00:00:00")


def _columns(sample: Sequence[Record]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for record in sample:
        for name, value in record.items():
            if value not in ("", "-"):
                columns.setdefault(name, []).append(value)
    return columns


def _mostly(test: Callable[[str], object], values: list[str]) -> bool:
    return sum(bool(test(value)) for value in values) * 2 > len(values)
