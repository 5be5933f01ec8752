"""The demo's sites: a small directory, the sites that it lists, and others to audit."""

import asyncio
import random
import tomllib
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

from crawler.demo.loopback import NXDOMAIN, own_address, reply

DIRECTORY = "http://directory.test/"
SITES_PER_TOPIC = 12
SENTENCES_PER_SITE = 7


def _page(title: str, body: str) -> str:
    return f"<!doctype html><html lang=en><title>{escape(title)}</title><h1>{escape(title)}</h1>{body}"


def _category(name: str, subcategories: list[str], sites: list[str]) -> bytes:
    below = "".join(f'<li><a href="/{topic}/">{topic}</a>' for topic in subcategories)
    listed = "".join(f'<li><a href="http://{site}/">{site}</a> - A site about {name.lower()}.' for site in sites)
    return reply(_page(name, f'<ul class="directory dir-col">{below}</ul><ul class="directory-url">{listed}</ul>'))


def _troubled() -> dict[str, bytes]:
    """Sites that cannot be judged, each for its own reason."""
    return {
        "old-bakery.test/": reply(_page("old-bakery.test", "This domain is for sale. Buy this domain today.")),
        "web-app.test/": reply("<title>App</title><div id=root></div><script src=app.js></script>"),
        "guarded.test/": reply(_page("Just a moment...", ""), "cf-mitigated: challenge", status=403),
        "private-club.test/robots.txt": reply("User-agent: *\nDisallow: /\n", kind="text/plain"),
        "reels-mirror.test/": reply("", "Location: http://golden-reels.test/", status=301),
    }


class DemoWeb:
    def __init__(self) -> None:
        written = tomllib.loads(Path(__file__).with_name("sites.toml").read_text(encoding="utf-8"))
        self._replies = _troubled()
        for host, site in written["audit"].items():
            self._replies[f"{host}/"] = reply(_page(site["title"], f"<p>{escape(site['text'])}"))
        self.to_audit = [*sorted(self._hosts()), "long-gone.test"]
        self._replies["directory.test/"] = _category("Top", list(written["directory"]), [])
        for topic, sentences in written["directory"].items():
            self._list(topic, sentences)

    def _list(self, topic: str, sentences: list[str]) -> None:
        chance = random.Random(topic)
        hosts = [f"site-{chance.randrange(10**6)}.test" for _ in range(SITES_PER_TOPIC)]
        for host in hosts[1:]:  # as in any directory, one has died
            text = " ".join(chance.sample(sentences, SENTENCES_PER_SITE))
            self._replies[f"{host}/"] = reply(_page(" ".join(text.split()[:6]), f"<p>{escape(text)}"))
        self._replies[f"directory.test/{topic}/"] = _category(topic, [], hosts)

    def _hosts(self) -> set[str]:
        return {url.partition("/")[0] for url in self._replies}

    def zone(self, name: str) -> str | int:
        return own_address(name) if name in self._hosts() else NXDOMAIN

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        method, target, *_ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split()
        url = urlsplit(target)
        missing = reply(status=502 if method == "CONNECT" else 404)  # these sites have no https
        writer.write(self._replies.get(url.netloc + url.path, missing))
