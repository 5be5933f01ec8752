"""One GET request to one checked address, as tolerant as a browser. The body is read as it arrives."""

import asyncio
import errno
import os
import ssl
import time
from functools import cached_property
from importlib.metadata import version

import aiohttp
import yarl
from msgspec import Struct

from classifier.state import State
from crawler.net.batching import Batches
from crawler.net.bodies import Body, Enough, PageBody, RobotsBody
from crawler.net.connector import READ_BYTES, Connector, Handler, checked_address
from crawler.net.lenient import HEADER_LIMITS, LenientHandler
from crawler.net.memory import MemoryBudget
from crawler.net.reply import Cause, Cut, Failure, FetchError, Overload, Reply, Stage
from crawler.net.tls import HandshakeError, permissive_context, verifying_context
from crawler.net.urls import Url
from crawler.settings import PRODUCT, Settings

_OUR_FAULT = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRINUSE}
_CONNECT_CAUSES = {
    errno.ECONNREFUSED: Cause.CONNECTION_REFUSED,
    **dict.fromkeys((errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT), Cause.NO_ROUTE),
}
_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, HandshakeError, OSError, ValueError)


class Request(Struct, frozen=True):
    url: Url
    headers: dict[str, str]
    is_page: bool  # or else it is for a robots.txt
    enough: Enough | None = None
    keep_raw: bool = False


class Route(Struct, frozen=True, gc=False):
    """How to reach a URL's server."""

    address: str
    verify: bool = True
    lenient: bool = False


class Client:
    def __init__(self, settings: Settings, memory: MemoryBudget) -> None:
        self._settings = settings
        self._memory = memory
        self._batches = Batches()
        self._verifying = verifying_context()
        self._strict, self._lenient = self._session(Handler), self._session(LenientHandler)

    def _session(self, handler: type[Handler]) -> aiohttp.ClientSession:
        contact = f" (+{self._settings.contact})" if self._settings.contact else ""
        session = aiohttp.ClientSession(
            connector=Connector(handler),
            proxy=self._settings.proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            read_bufsize=READ_BYTES // 2,
            headers={
                "User-Agent": f"{PRODUCT}/{version(PRODUCT)}{contact}",
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
                "Accept-Encoding": "gzip",
                "Accept-Language": "en,*;q=0.5",
            },
            **HEADER_LIMITS,
        )
        session._retry_connection = False  # it would retry at once, with no regard for the host's delay
        return session

    @cached_property
    def _permissive(self) -> ssl.SSLContext:
        return permissive_context()

    async def close(self) -> None:
        await self._strict.close()
        await self._lenient.close()

    async def get(self, request: Request, route: Route) -> Reply:
        """Raises a FetchError or an Overload. A body that breaks off counts as far as it got."""
        checked_address.set(route.address)
        session = self._lenient if route.lenient else self._strict
        headers = request.headers | {"Connection": "close"} if route.lenient else request.headers
        context = self._verifying if route.verify else self._permissive
        began, response, body = time.monotonic(), None, None
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                target = yarl.URL(request.url.href, encoded=True)
                response = await session.get(target, headers=headers, ssl=context, allow_redirects=False)
                reply = _reply(request.url, route, response, time.monotonic() - began)
                if body := _body(request, reply):
                    if request.is_page:
                        await self._batches.join()
                    await self._read(response.content, body, reply, deadline)
        except _ERRORS as error:
            if response is None:
                raise self._explained(error, route.address) from None
            reply.cut = Cut.TIMED_OUT if isinstance(error, TimeoutError) else Cut.BROKE_OFF
            # aiohttp raises before it hands over the last bytes that did arrive.
            if body and (rest := b"".join(getattr(response.content, "_buffer", ()))):
                reply.size += len(rest)
                body.feed(rest)
        finally:
            if response is not None:
                _let_go(response, keep="Connection" not in headers)
        if body:
            body.finish()
        return reply

    async def _read(self, content: aiohttp.StreamReader, body: Body, reply: Reply, deadline: asyncio.Timeout) -> None:
        memory, held, loop = self._memory, 0, asyncio.get_running_loop()
        try:
            while chunk := await content.readany():
                # A body that has all arrived is about to be let go. Waiting for memory is not the site's time.
                while not content.is_eof() and not memory.admits(body, held):
                    left = (deadline.when() or 0) - loop.time()
                    deadline.reschedule(None)
                    await memory.wait(body)
                    deadline.reschedule(loop.time() + left)
                reply.size += len(chunk)
                if body.feed(chunk):
                    reply.cut = None if content.at_eof() else Cut.ABANDONED
                    break
                grown = body.held - held
                memory.held, held = memory.held + grown, held + grown
        finally:
            memory.release(held, body)

    def _explained(self, error: Exception, address: str) -> Exception:
        def failure(reason: str, stage: Stage, cause: Cause, state: State = State.UNREACHABLE) -> FetchError:
            return FetchError(Failure(state, reason, stage, ip=address, cause=cause))

        number = getattr(error, "errno", None) or 0
        words = os.strerror(number).lower() if number > 0 else "no connection"
        match error:
            case HandshakeError():
                return failure("the TLS handshake failed", Stage.TLS, Cause.HANDSHAKE)
            case OSError() if number in _OUR_FAULT:
                return Overload()
            case TimeoutError():
                return failure(f"timed out after {self._settings.timeout:g} s", Stage.SENT, Cause.TIMEOUT)
            case aiohttp.ClientHttpProxyError():
                state = State.FILTERED if error.status == 403 else State.UNREACHABLE
                return failure(f"the proxy answered {error.status}", Stage.CONNECT, Cause.OTHER, state)
            case aiohttp.ClientConnectorError():
                return failure(f"the proxy could not be reached: {words}", Stage.CONNECT, Cause.OTHER)
            case aiohttp.ClientResponseError():
                return failure("the reply is not valid HTTP", Stage.SENT, Cause.BAD_SYNTAX)
            case OSError() if number in _CONNECT_CAUSES:
                return failure(words, Stage.CONNECT, _CONNECT_CAUSES[number])
            case OSError() if number in (errno.EACCES, errno.EPERM):  # a firewall on this machine
                return failure(words, Stage.CONNECT, Cause.OTHER)
        return failure("the server closed the connection without a reply", Stage.SENT, Cause.DISCONNECTED)


def _reply(url: Url, route: Route, response: aiohttp.ClientResponse, wait: float) -> Reply:
    assert response.version and isinstance(response._protocol, Handler)
    status_line = f"HTTP/{response.version.major}.{response.version.minor} {response.status} {response.reason}"
    return Reply(
        url=url.href,
        ip=route.address,
        tls_valid=route.verify if url.scheme == "https" else None,
        time=time.time(),
        status=response.status,
        status_line=status_line.encode("ascii", "replace").decode(),
        headers=list(response.raw_headers),
        fields={name.lower(): value for name, value in response.raw_headers},
        wrong_certificate=response._protocol.wrong_certificate,
        wait=wait,
    )


def _body(request: Request, reply: Reply) -> Body | None:
    if not request.is_page:
        return RobotsBody(reply) if 200 <= reply.status < 300 else Body(reply)
    return PageBody(reply, request.enough, request.keep_raw) if request.keep_raw or not reply.is_redirect else None


def _let_go(response: aiohttp.ClientResponse, keep: bool) -> None:
    response.release()
    # aiohttp has already pooled a connection whose body has all arrived, unless the server said that it would close.
    if not keep and response._protocol is not None:
        response._protocol.abort()
