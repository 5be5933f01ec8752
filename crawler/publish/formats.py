"""How each filter wants its list written. Nothing here reads or writes a file."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from msgspec import Struct

from classifier.domains import is_address
from classifier.errors import UserError
from crawler.sites import CANARY, CANARY_ADDRESS
from crawler.standing.names import is_page

MAX_NAME = 253
MAX_ZONE = 63  # room left in an RPZ name for the zone's own, which only the server's configuration gives
SERIAL = re.compile(r"\bSOA\s+\S+\s+\S+[\s(]+(\d+)", re.I)
_TOP_LEVEL = re.compile(r"[a-z]+|xn--[a-z0-9-]+")
_ESCAPES = re.compile(r"(?:%[0-9a-fA-F]{2})+")


class Format(Struct, frozen=True):
    name: str
    entry: Callable[[str], str]
    comment: str | None = "#"
    preamble: str = ""
    covers: bool = True  # an entry blocks its subdomains, so those need none
    may_cover: bool = True  # some reader takes it so
    exception: Callable[[str], str] | None = None
    spells_gaps: bool = False  # a name between an entry and its exception needs an entry of its own
    longest: int = MAX_NAME
    is_folder: bool = False  # `domains` and `urls`; only this format holds pages and addresses

    def costs_parents(self, allowed: str) -> bool:
        """Whether the only way to let a host through is to leave its listed parents out."""
        return self.may_cover and not is_page(allowed) and not (self.exception and not self.cannot_hold(allowed))

    def why_spared(self, allowed: str, place: str) -> str:
        return f"{place} allows {allowed}, and {self.name} has no exception for it"

    def cannot_hold(self, name: str) -> str | None:
        """What kind of name this is, if the format has no entry for it."""
        if is_page(name):
            return None if self.is_folder else "one page of a host, which only squidguard can list"
        if is_address(name):
            return None if self.is_folder and ":" not in name else "an IP address, not a DNS name"
        if len(name) > self.longest:
            return f"longer than the {self.longest} characters that {self.name} has room for"
        # This also keeps out names that end in `rpz-ip` and the like, which are commands to the server.
        return None if _TOP_LEVEL.fullmatch(name.rpartition(".")[2]) else "not under a valid top-level domain"


def _hosts(name: str) -> str:
    with_www = not name.startswith("www.") and len(name) + 4 <= MAX_NAME
    return f"0.0.0.0 {name}\n0.0.0.0 www.{name}" if with_www else f"0.0.0.0 {name}"


def page_rule(name: str) -> str:
    """A page as squidGuard compares it: ASCII in lower case, and its escapes undone where a line can hold them."""
    return _ESCAPES.sub(_unescaped, name).encode().lower().decode()


def _unescaped(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text.replace(" ", "%20") if text.isprintable() and "\ufffd" not in text else escapes[0]


FORMATS = {
    format.name: format
    for format in (
        Format("domains", str, covers=False),
        Format("hosts", _hosts, covers=False, may_cover=False),
        Format("adblock", "||{}^".format, comment="!", exception="@@||{}^".format),
        Format(
            "dnsmasq",
            "local=/{}/".format,
            preamble=f"address=/{CANARY}/{CANARY_ADDRESS}\n",
            exception="server=/{}/#".format,
        ),
        Format(
            "unbound",
            'local-zone: "{}." always_nxdomain'.format,
            preamble=f'server:\nlocal-data: "{CANARY}. A {CANARY_ADDRESS}"\n',
            exception='local-zone: "{}." transparent'.format,
        ),
        Format(
            "rpz",
            "{0} CNAME .\n*.{0} CNAME .".format,
            comment=";",
            preamble="$TTL 300\n@ SOA localhost. hostmaster.localhost. {serial} 3600 600 604800 300\n"
            f"@ NS localhost.\n{CANARY} A {CANARY_ADDRESS}\n",
            exception="{0} CNAME rpz-passthru.\n*.{0} CNAME rpz-passthru.".format,
            spells_gaps=True,
            longest=MAX_NAME - len("*..") - MAX_ZONE,
        ),
        Format("squid", ".{}".format),
        Format("squidguard", str, comment=None, is_folder=True),
    )
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise UserError(f"There is no list format '{name}': choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


def next_serial(now: float, previous: int | None) -> int:
    """An SOA serial that a secondary takes for newer, however soon it follows the last."""
    return int(now) % 2**32 if previous is None else max(int(now), previous + 1) % 2**32
