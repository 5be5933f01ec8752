"""A web for end-to-end tests, on loopback and without root. The `web` fixture gives one.

    web.add("casino.test", page(CASINO))                      a site with a home page
    web.add("shop.test", {"/": redirect("/a"), "/a": ...})    replies by path; a reply is bytes, or a function of
                                                              the request and the stream, sync or async
    web.names["shop.test"] = NXDOMAIN                         or an address, SERVFAIL, REFUSED, or None for silence
    web.audit(["casino.test"], run, "--refresh", "0s")        runs the command, and returns the rows by site

Sites are reached through a real proxy on ports 80 and 443, unless they are added with `web.direct`.
"""

import asyncio
import inspect
import ssl
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import trustme

from crawler.demo.loopback import NETWORK, NXDOMAIN, REFUSED, SERVFAIL, Loopback, own_address, reply
from tests.support import bayescrawl, exported

__all__ = ["CASINO", "GARDEN", "NXDOMAIN", "REFUSED", "SERVFAIL", "Web", "html", "page", "redirect", "reply", "robots"]

# Both texts are model-written.
GARDEN = """Autumn is a busy season in the garden. Lift and divide the perennials, plant tulip and daffodil bulbs, and
rake the fallen leaves from the lawn into a compost heap. Prune the roses lightly, move tender plants into the
greenhouse and give the shed door a coat of paint. A new patio, a wooden fence or a raised bed is easier to build while
the soil is still dry. Inside the house, check the kitchen window, clean the furniture and bring the pots of herbs in
from the yard. Our home and garden store has the tools, seeds, shrubs and lighting for each of these jobs."""
CASINO = """Play real money slots, blackjack, roulette, baccarat and poker at our online casino. New players claim a
welcome bonus on their first deposit, with two hundred free spins and a low wagering requirement. Take a seat at a live
dealer table, chase a progressive jackpot, or open the sportsbook and bet on football and horse racing at the best odds.
Winnings are paid out fast, and every wager earns points in our VIP club. Join a poker tournament tonight, try bingo and
keno, and collect cashback on your bets each week. Sign up, deposit and win at the casino that players trust."""


def html(text=GARDEN, title="A site", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><p>{text}</p></body></html>"


def page(text=GARDEN, *headers, title="A site", head="", status=200):
    return reply(html(text, title, head), *headers, status=status)


def redirect(location, *headers, status=302):
    return reply("", f"Location: {location}", *headers, status=status)


def robots(rules):
    return reply(rules, kind="text/plain")


async def silence(request, stream):
    await asyncio.sleep(600)


@dataclass
class Request:
    time: float
    scheme: str
    host: str
    path: str
    headers: dict


class Web(Loopback):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.sites = {}
        self.names = {}
        self.zone = self.default_zone  # replace it to answer every name in some other way
        self.requests = []
        self.lookups = []
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(folder / "authority.pem")
        self._tls = {}

    def __enter__(self):
        super().__enter__()
        self.dns = self.serve_names(self._look_up)
        self.proxy = f"http://127.0.0.1:{self.serve(self._as_proxy)}"
        return self

    @property
    def settings(self):
        """Keywords for `crawler.audit`."""
        return {"dns": self.dns, "proxy": self.proxy, "allow_net": NETWORK, "timeout": 10}

    @property
    def options(self):
        return ["--dns", self.dns, "--proxy", self.proxy, "--allow-net", NETWORK, "--timeout", "10"]

    def add(self, host, routes=None, tls=None):
        """`tls` is "trusted", "untrusted", a context from `web.certificate`, or None for a site without https."""
        routes = page() if routes is None else routes
        self.sites[host] = routes if isinstance(routes, dict) else {"/": routes}
        if tls:
            self._tls[host] = self._context(host, tls)
        return host

    def direct(self, host, routes=None, tls=None):
        """Add a site that listens on a port of its own address, for crawls with no proxy. Returns its URL."""
        self.add(host, routes)
        scheme, context = ("https", self._context(host, tls)) if tls else ("http", None)

        async def handler(reader, writer):
            await self._answer(await reader.readuntil(b"\r\n\r\n"), scheme, writer)

        return f"{scheme}://{host}:{self.serve(handler, own_address(host), ssl=context)}/"

    def certificate(self, *names, trusted=True, **options):
        """A server's TLS context. The options are those of trustme's `issue_cert`."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (self.authority if trusted else trustme.CA()).issue_cert(*names, **options).configure_cert(context)
        return context

    def paths(self, host):
        return [request.path for request in self.requests if request.host == host]

    def times(self, host):
        """When the host's pages were requested."""
        return [request.time for request in self.requests if request.host == host and request.path != "/robots.txt"]

    def list_file(self, sites):
        (self.folder / "sites.txt").write_text("".join(f"{site}\n" for site in sites))
        return self.folder / "sites.txt"

    def audit(self, sites, run=None, *options, proxy=True):
        """Later options outrank the web's own. The command's standard error is left in `web.said`."""
        run = run or self.folder / "run"
        ours = self.options if proxy else self.options[:2] + self.options[4:]
        ours = ours[2:] if "--dns" in options else ours
        self.said = bayescrawl("audit", self.list_file(sites), "--run", run, *ours, *options).stderr
        return exported(run)

    def default_zone(self, name):
        return self.names.get(name, own_address(name) if name in self.sites else NXDOMAIN)

    def _look_up(self, name):
        self.lookups.append(name)
        return self.zone(name)

    def _context(self, host, tls):
        return self.certificate(host, trusted=tls == "trusted") if isinstance(tls, str) else tls

    async def _as_proxy(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"CONNECT "):
            return await self._answer(head, "http", writer)
        context = self._tls.get(head.split()[1].decode().rpartition(":")[0])
        if not context:
            return writer.write(reply(status=502))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(context)
        await self._answer(await reader.readuntil(b"\r\n\r\n"), "https", writer)

    async def _answer(self, head, scheme, writer):
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        target = urlsplit(first.split()[1])
        path = target.path + f"?{target.query}" * bool(target.query)
        request = Request(time.monotonic(), scheme, headers["host"].partition(":")[0], path, headers)
        self.requests.append(request)
        if request.host not in self.sites:
            return writer.write(reply(status=502))
        found = self.sites[request.host].get(path, reply("Nothing here", status=404))
        found = found(request, writer) if callable(found) else found
        writer.write((await found if inspect.isawaitable(found) else found) or b"")
