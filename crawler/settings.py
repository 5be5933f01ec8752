"""How a crawl behaves. The command line's options and the Python API's keywords both end up here."""

import ipaddress
import os
import re
from collections.abc import Iterable
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack

from msgspec import Struct

from classifier.errors import UserError
from crawler.sites import web_url

PRODUCT = "bayescrawl"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Options(TypedDict, total=False):
    """The keywords of `audit` and `harvest`. docs/commands.md describes them."""

    pages: int
    workers: int | None
    timeout: float
    allow_net: str | Iterable[str]
    allow_internal: bool
    dns: str | Iterable[str]
    proxy: str | None
    rate: float | None
    delay: float
    concurrency: int
    exclude: str | PathLike[str] | Iterable[str | PathLike[str]]
    contact: str | None
    refresh: str | float | timedelta | None
    keep_raw: bool
    whole: bool
    render: bool
    cluster: str | None
    deadline: str | float | timedelta | None


class Settings(Struct, frozen=True, kw_only=True):
    pages: int = 1
    workers: int | None = None
    timeout: float = 20
    allow_net: tuple[str, ...] = ()
    allow_internal: bool = False
    dns: tuple[str, ...] = ()
    proxy: str | None = None
    rate: float | None = None
    delay: float = 1
    concurrency: int = 4096
    excluded_names: frozenset[str] = frozenset()
    excluded_nets: tuple[str, ...] = ()
    contact: str | None = None
    refresh: float | None = None
    keep_raw: bool = False
    whole: bool = False
    render: bool = False
    cluster: str | None = None
    deadline: float | None = None
    follow: str | None = None
    main_text: bool = False
    for_corpus: bool = False  # no model may have a say in what is read

    def __post_init__(self) -> None:
        for name in ("pages", "workers", "timeout", "rate", "concurrency"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1e9:
                raise UserError(f"--{name} must be a number above zero, not {value}.")
        if self.deadline is not None and not self.deadline > 0:
            raise UserError("--deadline must be longer than no time at all.")
        if not 0 <= self.delay <= 60:
            raise UserError(f"--delay must be from 0 to 60 seconds, not {self.delay}.")
        if self.contact and not (self.contact.isascii() and self.contact.isprintable()):
            raise UserError("--contact must be an email address or a URL in plain ASCII.")

    @property
    def stops_early(self) -> bool:
        """Whether a page may be left once its verdict is settled."""
        return not (self.whole or self.for_corpus or self.keep_raw or self.follow or self.pages > 1)


def configure(**options: Unpack[Options]) -> Settings:
    """Check the options, and read the files that they name."""
    from crawler.sources.exclusions import read_exclusions

    names, nets = read_exclusions(map(Path, _several(options.pop("exclude", ()))))
    checked = {
        "allow_net": tuple(map(_network, _split(options.get("allow_net", ())))),
        "dns": tuple(map(_resolver, _split(options.get("dns", ())))),
        "proxy": _proxy(proxy) if (proxy := options.get("proxy")) else None,
        "refresh": None if (age := options.get("refresh")) is None else seconds_of(age, "--refresh"),
        "deadline": None if (age := options.get("deadline")) is None else seconds_of(age, "--deadline"),
    }
    return Settings(**{**options, **checked}, excluded_names=names, excluded_nets=nets)  # type: ignore[arg-type]


def _several(value: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[str]:
    return [os.fspath(value)] if isinstance(value, str | PathLike) else [str(item) for item in value]


def _split(value: str | Iterable[str]) -> list[str]:
    return " ".join(_several(value)).replace(",", " ").split()


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        raise UserError(f"--allow-net takes a network such as 10.1.0.0/16, not '{text}'.") from None


def _resolver(text: str) -> str:
    parts = re.fullmatch(r"\[(.+)\](?:[:#](\d+))?|([^:#]+)[:#](\d+)|(.+)", text)
    assert parts
    port = int(parts[2] or parts[4] or 53)
    try:
        address = ipaddress.ip_address(parts[1] or parts[3] or parts[5])
    except ValueError:
        address = None
    if address is None or not 0 < port < 65536:
        raise UserError(f"--dns takes an IP address, with or without a port, not '{text}'.")
    return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"


def _proxy(text: str) -> str:
    url = text if "://" in text else f"http://{text}"
    try:
        web_url(url)
    except ValueError as error:
        raise UserError(f"--proxy takes the URL of an HTTP proxy, and {error}.") from None
    return url


def seconds_of(age: str | float | timedelta, option: str) -> float:
    if isinstance(age, timedelta):
        return age.total_seconds()
    if not isinstance(age, str):
        return age
    if parts := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])|0", age.strip().lower()):
        return float(parts[1]) * _SECONDS[parts[2]] if parts[1] else 0
    raise UserError(f"{option} takes an age with its unit, such as 90s, 12h or 7d, not '{age}'.")
