"""What a robots.txt file allows. Protego does the matching, and is given only the rules that could match."""

import math
import re
from contextlib import suppress
from urllib.parse import unquote

import zstandard
from msgspec import Struct
from protego import Protego

from crawler.settings import PRODUCT

MAX_ROBOTS_BYTES = 512 * 1024
_COMPRESS_FROM = 4096
_MAX_SITEMAPS, _MAX_SITEMAP_URL = 5, 300
_LINE = re.compile(
    rb"(?im)^[ \t]*(?:(user[- ]?agent)|(allow)|(crawl[- ]delay)|(site-?map)|dis{1,2}al{1,2}ow|diasllow|disallaw)"
    rb"(?:[ \t]*:|[ \t])[ \t]*([^#\n]*)"
)
_PRODUCT_TOKEN = re.compile(rb"[a-z_-]+|\*(?!\S)|")
_FIRST_WORD = re.compile(r"[/*.?&=_-]*([A-Za-z0-9][A-Za-z0-9_-]*|)")


class Rules(Struct, frozen=True, array_like=True, gc=False):
    """The rules that apply to one crawler."""

    delay: float = 0
    lines: bytes = b""  # "+" to allow or "-" to disallow, then the pattern
    compressed: bool = False
    sitemaps: tuple[str, ...] = ()

    @classmethod
    def parse(cls, body: bytes, agent: str = PRODUCT) -> "Rules":
        # RFC 9309 compares whole product tokens: "bayes" is not ours, and "bayescrawl/1.0" is.
        ours = agent.lower().encode()
        groups: dict[bytes, list[bytes]] = {}
        delays: dict[bytes, float] = {}
        named: set[bytes] = set()
        sitemaps: list[str] = []
        in_rules = False
        for line in _LINE.finditer(body.lstrip(b"\xef\xbb\xbf").replace(b"\r", b"\n")):
            is_agent, is_allow, is_delay, is_sitemap, value = line.groups()
            if is_sitemap:  # it belongs to no group, and ends none
                if len(sitemaps) < _MAX_SITEMAPS and len(value) <= _MAX_SITEMAP_URL:
                    sitemaps.append(value.strip().decode(errors="replace"))
                continue
            if is_agent:
                named, in_rules = set() if in_rules else named, False
                if (token := _PRODUCT_TOKEN.findall(value.lower())[0]) in (ours, b"*"):
                    named.add(token)
                    groups.setdefault(token, [])
                continue
            in_rules = True
            for token in named:
                if is_delay:
                    with suppress(ValueError):
                        delays[token] = float(value)
                elif pattern := value.rstrip():
                    groups[token].append((b"+" if is_allow else b"-") + pattern)
        token = ours if ours in groups else b"*"
        lines, delay = b"\n".join(groups.get(token, ())), delays.get(token, 0)
        is_long = len(lines) > _COMPRESS_FROM
        # Through a memoryview, since the library's result keeps room for the whole input.
        lines = bytes(memoryview(zstandard.compress(lines, 1))) if is_long else lines
        return cls(delay if 0 < delay < math.inf else 0, lines, is_long, tuple(sitemaps))

    def allows(self, path: str) -> bool:
        """`path` includes the query."""
        if not self.lines:
            return True
        lines = (zstandard.decompress(self.lines) if self.compressed else self.lines).decode("utf-8", "replace")
        # A rule cannot match a path that lacks its first word. To Protego, allowing index.html allows its folder.
        words = f"{path} {unquote(path)} index"
        near = [line for line in lines.split("\n") if (word := _FIRST_WORD.match(line, 1)) and word[1] in words]
        if not any(line[0] == "-" for line in near):
            return True
        rules = "".join(f"\n{'allow' if line[0] == '+' else 'disallow'}: {line[1:]}" for line in near)
        return Protego.parse(f"user-agent: *{rules}").can_fetch(f"http://host{path}", PRODUCT)
