"""aiohttp's pool of connections, which here go to the address that the guard passed and use our TLS transport."""

import asyncio
import ssl
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from crawler.net.tls import HandshakeError, TlsTransport, names_host

READ_BYTES = 1 << 15
checked_address: ContextVar[str] = ContextVar("checked_address")  # so that no second lookup can give another


class Handler(ResponseHandler):
    wrong_certificate = False


class Connector(aiohttp.TCPConnector):
    def __init__(self, handler: type[Handler]) -> None:
        super().__init__(
            limit=0,
            keepalive_timeout=1.5,
            happy_eyeballs_delay=None,
            resolver=aiohttp.ThreadedResolver(),  # for a proxy's own name
        )
        self._factory = partial(handler, loop=self._loop)  # type: ignore[assignment]
        self._buffer = memoryview(bytearray(READ_BYTES))

    async def _create_connection(self, req: aiohttp.ClientRequest, *options: Any) -> ResponseHandler:
        if req.proxy:
            return await super()._create_connection(req, *options)
        assert req.port
        if not req.is_ssl():
            return (await self._loop.create_connection(self._factory, checked_address.get(), req.port))[1]
        tcp, _ = await self._loop.create_connection(asyncio.Protocol, checked_address.get(), req.port)
        return (await self._start_tls_connection(tcp, req))[1]

    async def _start_tls_connection(
        self, underlying_transport: asyncio.Transport, req: aiohttp.ClientRequest, *_: Any, **__: Any
    ) -> tuple[asyncio.BaseTransport, ResponseHandler]:
        tcp, context, host, handler = underlying_transport, req.ssl, req.url.raw_host, self._factory()
        assert isinstance(context, ssl.SSLContext) and isinstance(handler, Handler) and host
        try:
            tls = TlsTransport(context, host, handler, self._buffer)
            if tcp.is_closing():
                raise HandshakeError
            tcp.set_protocol(tls)
            tls.connection_made(tcp)
            await tls.handshake
        except BaseException:
            tcp.abort()
            raise
        handler.wrong_certificate = not context.check_hostname and not names_host(tls.certificate, host)
        return tls, handler
