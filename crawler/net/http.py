"""One GET request to one checked address, as tolerant as a browser."""

import asyncio
import errno
import os
import socket
import ssl
import time
from contextvars import ContextVar
from functools import cached_property
from importlib.metadata import version

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult

from classifier.page import MAX_PAGE_BYTES
from classifier.state import State
from crawler.net.lenient import HEADER_LIMITS, make_lenient
from crawler.net.reply import Failure, FetchError, Overload, Reply, Stage
from crawler.net.urls import Url
from crawler.settings import PRODUCT, Settings

TIMED_OUT = "timed out"
_NEVER_PAGES = (b"image/", b"video/", b"audio/", b"application/pdf", b"application/zip")
_OUR_FAULT = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRINUSE}
_address: ContextVar[str] = ContextVar("address")


class BadCertificate(FetchError):
    """The handshake failed, and may work without verification and with older ciphers."""


class BadSyntax(FetchError):
    """The fast parser rejected the reply, and the lenient one may not."""


class HungUp(FetchError):
    """The connection closed before any reply, as an idle one does when the server has just timed it out."""


class _CheckedAddress(AbstractResolver):
    """Gives aiohttp the address that the guard passed, so that no second lookup can give another."""

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        return [{"hostname": host, "host": _address.get(), "port": port, "family": family, "proto": 0, "flags": 0}]

    async def close(self) -> None:
        """There is nothing to release."""


class Client:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._verifying = ssl.create_default_context()
        self._verifying.verify_flags &= ~ssl.VERIFY_X509_STRICT  # stricter than browsers, and only in newer Pythons
        self._strict = self._session()
        self._lenient = make_lenient(self._session())

    def _session(self) -> aiohttp.ClientSession:
        contact = f" (+{self._settings.contact})" if self._settings.contact else ""
        connector = aiohttp.TCPConnector(
            limit=0,
            keepalive_timeout=1.5,
            use_dns_cache=False,
            happy_eyeballs_delay=None,
            resolver=aiohttp.ThreadedResolver() if self._settings.proxy else _CheckedAddress(),
        )
        session = aiohttp.ClientSession(
            connector=connector,
            proxy=self._settings.proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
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
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
        context.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 4)  # the name is new in Python 3.12
        return context

    async def get(self, url: Url, address: str, headers: dict[str, str], *, verify: bool, lenient: bool) -> Reply:
        """Raises a FetchError or an Overload. A body that breaks off is returned as far as it got."""
        _address.set(address)
        session, headers = (self._lenient, headers | {"Connection": "close"}) if lenient else (self._strict, headers)
        context = self._verifying if verify else self._permissive
        href, response, cut = url.href, None, ""
        chunks: list[bytes] = []
        try:
            async with asyncio.timeout(self._settings.timeout):
                target = yarl.URL(href, encoded=True)
                response = await session.get(target, headers=headers, ssl=context, allow_redirects=False)
                fields = {name.lower(): value for name, value in response.raw_headers}
                cut = await _read(response.content, chunks, _cap(fields))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            if response is None:
                raise self._explained(error, address) from None
            chunks += getattr(response.content, "_buffer", ())  # aiohttp raises before it hands these over
            cut = TIMED_OUT if isinstance(error, TimeoutError) else "broke off"
        finally:
            if response is not None:
                _let_go(response, keep=not cut and "Connection" not in headers)
        assert response.version
        status_line = f"HTTP/{response.version.major}.{response.version.minor} {response.status} {response.reason}"
        return Reply(
            url=href,
            ip=address,
            tls_valid=verify if url.scheme == "https" else None,
            time=time.time(),
            status=response.status,
            status_line=status_line.encode("ascii", "replace").decode(),
            headers=list(response.raw_headers),
            fields=fields,
            body=b"".join(chunks),
            cut=cut,
        )

    def _explained(self, error: Exception, address: str) -> Exception:
        def failure(reason: str, stage: Stage, state: State = State.UNREACHABLE) -> Failure:
            return Failure(state, reason, stage, ip=address)

        number = getattr(error, "errno", None)
        match error:
            case aiohttp.ClientSSLError():
                return BadCertificate(failure("the TLS handshake failed", Stage.TLS))
            case OSError() if number in _OUR_FAULT:
                return Overload()
            case TimeoutError():
                return FetchError(failure(f"{TIMED_OUT} after {self._settings.timeout:g} s", Stage.SENT))
            case aiohttp.ClientHttpProxyError():
                state = State.FILTERED if error.status == 403 else State.UNREACHABLE
                return FetchError(failure(f"the proxy answered {error.status}", Stage.CONNECT, state))
            case aiohttp.ClientConnectorError():
                cause = os.strerror(number).lower() if number and number > 0 else "no connection"
                on_proxy = isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientConnectorDNSError)
                if isinstance(error.os_error, socket.gaierror) or on_proxy:
                    cause = f"the proxy could not be reached: {cause}"
                return FetchError(failure(cause, Stage.CONNECT))
            case aiohttp.ClientResponseError():
                return BadSyntax(failure("the reply is not valid HTTP", Stage.SENT))
        return HungUp(failure("the server closed the connection without a reply", Stage.SENT))


def _let_go(response: aiohttp.ClientResponse, keep: bool) -> None:
    response.release()
    # aiohttp has already pooled the connection, unless the server too said that it would close.
    if not keep and response._protocol is not None:
        response._protocol.abort()


def _cap(fields: dict[bytes, bytes]) -> int:
    return 1024 if fields.get(b"content-type", b"").lower().startswith(_NEVER_PAGES) else MAX_PAGE_BYTES


async def _read(content: aiohttp.StreamReader, chunks: list[bytes], cap: int) -> str:
    """Append the body to `chunks`. Returns why it stopped early, if it did."""
    size = 0
    while not content.at_eof():
        if size >= cap:
            return "is longer than the limit"
        chunks.append(await content.readany())
        size += len(chunks[-1])
    return ""
