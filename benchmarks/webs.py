"""The audit on webs that are slow, lopsided or very large. The crawler has one core, and the servers the other."""

import asyncio
import gzip
import os
import random
import resource
import ssl
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path

import trustme

from benchmarks.measure import BAYESCRAWL, SHARED, Cost, cost, table, unpacked
from crawler.demo.loopback import NETWORK, NXDOMAIN, Loopback, own_address, reply
from crawler.standing.run import Run

CROWDED_ADDRESS = "127.64.0.8"


def _reply(body: bytes, kind: bytes) -> bytes:
    body = gzip.compress(body, 4)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n"
    return head % (kind, len(body)) + body


async def _without_end(writer: asyncio.StreamWriter, is_drip: bool) -> None:
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    while not writer.is_closing():
        writer.write(b" " if is_drip else b"<p>%s</p>" % (b"Sow the beans in spring, and water them well. " * 20) * 60)
        await writer.drain()
        await asyncio.sleep(1 if is_drip else 0.01)


class Web:
    """Sites under web.test, whose names say how they behave: see `zone` and `answer`."""

    def __init__(self, folder: Path, pages: Iterable[Path]) -> None:
        self.folder = folder
        self.requests: list[tuple[float, str, bool]] = []
        self._pages = [_reply(page.read_bytes(), b"text/html") for page in pages]
        self._robots = _reply(b"User-agent: *\nDisallow: /admin/\n", b"text/plain")
        self._rules = b"User-agent: *\n" + b"".join(b"Disallow: /%x/\n" % zlib.crc32(b"%d" % n) for n in range(26_000))
        self._rules = _reply(self._rules, b"text/plain")
        self._chance = random.Random(0)
        self.lookups = 0

    def zone(self, name: str) -> str | int:
        self.lookups += 1
        if "dead" in name or not name.endswith(".web.test"):
            return NXDOMAIN
        return CROWDED_ADDRESS if "tenant" in name else own_address(name.removeprefix("www."))

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while head := await reader.readuntil(b"\r\n\r\n"):
            host, is_page = head.partition(b"Host: ")[2].split()[0], b"/robots.txt" not in head
            self.requests.append((time.perf_counter(), host.decode(), is_page))
            if host.startswith(b"to-"):
                target = f"Location: https://{host.decode().split('-')[1]}.web.test/"
                writer.write(reply("", target, status=301) if is_page else self._robots)
                continue
            if b"hangs" in host:
                await reader.read()
            if b"slow" in host:
                await asyncio.sleep(self._chance.uniform(0.1, 2))
            if is_page and host.startswith((b"endless", b"drips")):
                return await _without_end(writer, is_drip=b"drips" in host)
            if b"busy" in host:
                return writer.write(reply("", "Retry-After: 5", status=429))
            if b"rules" in host and not is_page:
                writer.write(self._rules)
                continue
            writer.write(self._pages[zlib.crc32(host) % len(self._pages)] if is_page else self._robots)

    def audit(self, sites: Iterable[str], *options: str, until: Callable[[], bool] | None = None) -> tuple[Cost, Path]:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        with (folder / "list.txt").open("w") as file:
            file.writelines(f"{site}\n" for site in sites)
        self.requests.clear()
        self.began = time.perf_counter()
        command = [*BAYESCRAWL, "audit", str(folder / "list.txt"), "--run", str(folder), "--allow-net", NETWORK]
        return cost([*command, *options], {0}, until), folder


def enter_namespace() -> None:
    """Move into a network that nothing can leave, and onto the servers' core."""
    sys.path.append(str(SHARED / "testweb"))
    import sealed

    sealed.enter()
    os.sched_setaffinity(0, {1})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


@contextmanager
def serving(pages: Iterable[Path]) -> Iterator[Web]:
    enter_namespace()
    with tempfile.TemporaryDirectory() as name, Loopback() as servers:
        web, authority, context = Web(Path(name), pages), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("*.web.test").configure_cert(context)
        os.environ["SSL_CERT_FILE"] = str(web.folder / "authority.pem")
        authority.cert_pem.write_to_path(os.environ["SSL_CERT_FILE"])
        servers.serve_names(web.zone, 53)
        servers.serve(web.answer, "0.0.0.0", 80)
        servers.serve(web.answer, "0.0.0.0", 443, ssl=context)
        web.audit(["dead.web.test"])  # compiles the kernels
        yield web


def modern() -> list[Path]:
    return sorted(unpacked("modern-pages").glob("*.html"))


def slow(sites: int = 30_000) -> None:
    kinds = ["hangs", "dead", "dead", *["slow"] * 7]
    with serving(modern()) as web:
        spent, folder = web.audit(f"{kinds[n % 10]}-{n}.web.test" for n in range(sites))
        served = sorted(at - web.began for at, host, is_page in web.requests if is_page)
        with Run(folder) as run:
            states = Counter(
                (row.site.partition("-")[0], "read" if row.http_status == 200 else row.state) for row in run
            )
    right = states["slow", "read"] + states["dead", "nxdomain"] + states["hangs", "unreachable"]
    start, end = served[len(served) // 10], served[-len(served) // 10]
    (first, cpu_first), *_, (last, cpu_last) = [sample for sample in spent.samples if start <= sample[0] <= end]
    rows = [
        ("rows with the right state", f"{right:,} of {states.total():,}"),
        ("last live site fetched after", f"{served[-1]:.0f} s"),
        ("last hanging site given up after", f"{spent.wall:.0f} s"),
        ("core busy, from 10% to 90% of the live sites", f"{(cpu_last - cpu_first) / (last - first):.0%}"),
        ("peak memory", f"{spent.megabytes} MB"),
    ]
    table("A slow web", ["measure", "result"], rows)


def lopsided() -> None:
    others = [f"other-{n}.web.test" for n in range(5000)]
    crowds = {
        "nothing": [],
        "10,000 URLs on one host": [f"https://one.web.test/{n}" for n in range(10_000)],
        "10,000 hosts on one address": [f"tenant-{n}.web.test" for n in range(10_000)],
    }
    rows = []
    with serving(modern()) as web:
        for name, crowd in crowds.items():
            spent, _ = web.audit(chain(crowd, others), "--workers", "2", until=lambda: _served(web, len(others)))
            pages = [at for at, host, is_page in web.requests if is_page and host.startswith("one")]
            times = [at for at, host, _ in web.requests if host.startswith("tenant")]
            pace = f"pages at least {min(b - a for a, b in pairwise(pages)):.2f} s apart" if pages else ""
            pace += f"{(len(times) - 1) / (times[-1] - times[0]):.1f} requests a second" if times else ""
            rows.append((name, f"{spent.wall:.1f}", pace))
    table(
        "Lopsided lists, two workers",
        ["ahead of 5,000 ordinary sites", "s until those are fetched", "the crowd saw"],
        rows,
    )


def _served(web: Web, count: int) -> bool:
    return len(web.requests) >= 2 * count and sum(host[:5] == "other" for _, host, _ in web.requests) >= 2 * count


def memory() -> None:
    rows = []
    with serving(modern()) as web:
        for count in (20_000, 200_000):
            spent, folder = web.audit(f"{'dead' if n % 10 else 'site'}-{n}.web.test" for n in range(count))
            size, cpu = (folder / "run.sqlite").stat().st_size / count / 1000, 1000 * spent.parent_cpu / count
            rows.append(
                (f"{count:,}", f"{spent.wall:.1f}", spent.megabytes, spent.largest, f"{size:.1f}", f"{cpu:.2f}")
            )
        spent, _ = web.audit((f"site-{n}.web.test" for n in range(10_000_000)), until=lambda: bool(web.requests))
        rows.append(
            ("10,000,000, until the first request", f"{spent.wall:.1f}", spent.megabytes, spent.largest, "", "")
        )
    header = ["names", "s", "peak MB", "of the largest process", "KB stored a name", "coordinator's CPU ms a name"]
    table("Long lists, nine names in ten dead", header, rows)


def hostile() -> None:
    lists = {
        "500 endless pages": ("endless", 500, ()),
        "the same with --whole": ("endless", 500, ("--whole",)),
        "150 robots.txt files of 512 KiB": ("rules", 150, ()),
        "3,000 pages that drip": ("drips", 3000, ()),
        "2,000 redirects to one host": ("to-hub", 2000, ()),
        "2,000 redirects to one that hangs": ("to-hangs", 2000, ()),
        "2,000 redirects to one that answers 429": ("to-busy", 2000, ()),
        "2,000 hosts on one address": ("tenant", 2000, ()),
    }
    rows = []
    with serving(modern()) as web:
        for name, (kind, count, options) in lists.items():
            spent, folder = web.audit((f"{kind}-{n}.web.test" for n in range(count)), *options)
            with Run(folder) as run:
                state, share = Counter(row.state for row in run).most_common(1)[0]
            rows.append((name, f"{spent.wall:.0f}", spent.megabytes, len(web.requests), f"{share:,} {state}"))
    table("Bad neighbours", ["list", "s", "peak MB", "requests", "most rows"], rows)
