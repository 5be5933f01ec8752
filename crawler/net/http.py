"""One GET request to one checked address, as tolerant as a browser. The body is read as it arrives."""

import asyncio
import time
from functools import cache
from importlib.metadata import version

import aiohttp
import yarl
from msgspec import Struct

from crawler.net.batching import Batches
from crawler.net.bodies import AssetBody, Body, Enough, PageBody, RobotsBody
from crawler.net.connector import READ_BYTES, Connector, Handler, checked_address
from crawler.net.errors import REQUEST_ERRORS, explained
from crawler.net.lenient import HEADER_LIMITS, LenientHandler
from crawler.net.memory import MemoryBudget
from crawler.net.reply import Cut, Reply
from crawler.net.tls import Handshake, context_for
from crawler.net.urls import Url
from crawler.settings import PRODUCT, Settings

SHORT_BODY = 1 << 16  # when memory is spent, so much is kept as it came: most pages end, and all drips time out, first


class Request(Struct, frozen=True):
    url: Url
    headers: dict[str, str]
    is_page: bool  # or else it is for a robots.txt
    enough: Enough | None = None
    keep_raw: bool = False
    is_asset: bool = False  # a browser asked for it: it is paced as a page, and kept whole


class Route(Struct, frozen=True, gc=False):
    """How to reach a URL's server."""

    address: str
    handshake: Handshake = Handshake.QUICK
    lenient: bool = False


class Client:
    def __init__(self, settings: Settings, memory: MemoryBudget) -> None:
        self._settings = settings
        self._memory = memory
        self.user_agent = f"{PRODUCT}/{version(PRODUCT)}" + (f" (+{settings.contact})" if settings.contact else "")
        self._batches = Batches()
        self._context = cache(context_for)
        self._context(Handshake.QUICK)  # loading the authorities takes long enough to look like a stall
        self._strict, self._lenient = self._session(Handler), self._session(LenientHandler)

    def _session(self, handler: type[Handler]) -> aiohttp.ClientSession:
        session = aiohttp.ClientSession(
            connector=Connector(handler),
            proxy=self._settings.proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            read_bufsize=READ_BYTES,
            headers={
                "User-Agent": self.user_agent,
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
                "Accept-Encoding": "gzip",
                "Accept-Language": "en,*;q=0.5",
            },
            **HEADER_LIMITS,
        )
        session._retry_connection = False  # it would retry at once, with no regard for the host's delay
        return session

    async def close(self) -> None:
        await self._strict.close()
        await self._lenient.close()

    async def get(self, request: Request, route: Route, connections: set[Handler]) -> Reply:
        """Raises a FetchError or an Overload. A body that breaks off counts as far as it got.

        The connection may stay open for the next request. It is added to `connections`, for the caller to close.
        """
        checked_address.set(route.address)
        session = self._lenient if route.lenient else self._strict
        headers = request.headers | {"Connection": "close"} if route.lenient else request.headers
        context = self._context(route.handshake)
        began, response, body = time.monotonic(), None, None
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                target = yarl.URL(request.url.href, encoded=True)
                response = await session.get(target, headers=headers, ssl=context, allow_redirects=False)
                reply = _reply(request.url, route, response, time.monotonic() - began)
                if body := _body(request, reply):
                    await self._read(response, body, deadline)
        except REQUEST_ERRORS as error:
            if response is None:
                raise explained(error, route.address, self._settings.timeout) from None
            reply.cut = Cut.TIMED_OUT if isinstance(error, TimeoutError) else Cut.BROKE_OFF
        finally:
            if response is not None:
                response.release()
                assert isinstance(response._protocol, Handler)
                response._protocol.abort() if route.lenient else connections.add(response._protocol)
        if body:
            body.finish()
        return reply

    async def _read(self, response: aiohttp.ClientResponse, body: Body, deadline: asyncio.Timeout) -> None:
        """Feed the body until it ends or wants no more, within the memory budget."""
        memory, content, held, unfed = self._memory, response.content, 0, b""
        try:
            if isinstance(body, PageBody):
                await self._batches.join()
            while chunk := await content.readany():
                unfed += chunk
                if memory.is_spent and not content.is_eof():
                    if len(unfed) < SHORT_BODY:
                        continue
                    await self._wait_for_memory(response, body, deadline)
                chunk, unfed = unfed, b""
                if body.take(chunk):
                    body.reply.cut = None if content.at_eof() else Cut.ABANDONED
                    break
                grown = body.held - held
                memory.held, held = memory.held + grown, held + grown
        except BaseException:
            unfed += b"".join(getattr(content, "_buffer", ()))  # aiohttp raises before it hands these over
            raise
        finally:
            memory.release(body, held)
            if unfed:
                body.take(unfed)

    async def _wait_for_memory(self, response: aiohttp.ClientResponse, body: Body, deadline: asyncio.Timeout) -> None:
        """Leave the socket unread meanwhile, and stop the clock: this is not the site's time."""
        if self._memory.admits(body):
            return
        loop, transport = asyncio.get_running_loop(), response.connection and response.connection.transport
        left = (deadline.when() or 0) - loop.time()
        deadline.reschedule(None)
        if transport:
            transport.pause_reading()
        await self._memory.wait(body)
        if transport:
            transport.resume_reading()
        deadline.reschedule(loop.time() + left)


def _reply(url: Url, route: Route, response: aiohttp.ClientResponse, wait: float) -> Reply:
    assert response.version and isinstance(response._protocol, Handler)
    status_line = f"HTTP/{response.version.major}.{response.version.minor} {response.status} {response.reason}"
    return Reply(
        url=url.href,
        ip=route.address,
        tls_valid=route.handshake is not Handshake.PERMISSIVE if url.scheme == "https" else None,
        time=time.time(),
        status=response.status,
        status_line=status_line.encode("ascii", "replace").decode(),
        headers=list(response.raw_headers),
        fields={name.lower(): value for name, value in response.raw_headers},
        wrong_certificate=response._protocol.wrong_certificate,
        wait=wait,
    )


def _body(request: Request, reply: Reply) -> Body | None:
    if request.is_asset:
        return AssetBody(reply)
    if not request.is_page:
        return RobotsBody(reply) if 200 <= reply.status < 300 else Body(reply)
    return PageBody(reply, request.enough, request.keep_raw) if request.keep_raw or not reply.is_redirect else None
