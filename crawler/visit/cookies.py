"""Cookies for the length of one visit: some sites redirect until theirs comes back."""

from aiohttp import CookieJar
from yarl import URL

from classifier.domains import registered_domain
from crawler.net.reply import Reply
from crawler.net.urls import Url

MAX_COOKIE_BYTES = 6000


class Cookies:
    """A jar for each registered domain, since aiohttp's knows no public suffixes and would share across `co.uk`."""

    def __init__(self) -> None:
        self._jars: dict[str, CookieJar] = {}
        self._unread: list[tuple[Url, Reply]] = []  # most cookies come with a visit's last reply, and are never parsed

    def keep(self, url: Url, reply: Reply) -> None:
        if b"set-cookie" in reply.fields:
            self._unread.append((url, reply))

    def header(self, url: Url) -> str:
        for sender, reply in self._unread:
            if (domain := registered_domain(sender.host)) not in self._jars:
                self._jars[domain] = CookieJar(unsafe=True, quote_cookie=False)  # "unsafe" admits IP addresses
            values = [value.decode("latin-1") for name, value in reply.headers if name.lower() == b"set-cookie"]
            self._jars[domain].update_cookies_from_headers(values, URL(sender.href, encoded=True))
        self._unread.clear()
        if not self._jars or (jar := self._jars.get(registered_domain(url.host))) is None:
            return ""
        cookies = jar.filter_cookies(URL(url.href, encoded=True)).values()
        pairs = (f"{cookie.key}={cookie.coded_value}" for cookie in cookies)
        header = "; ".join(pair for pair in pairs if pair.isascii() and pair.isprintable())
        return header if len(header) <= MAX_COOKIE_BYTES else header[-MAX_COOKIE_BYTES:].partition("; ")[2]
