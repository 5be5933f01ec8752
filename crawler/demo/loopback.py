"""A web on loopback that needs no root: a name server, and a proxy that answers for every site itself.

Each name gets an address of its own, for the guard and for politeness, but only the proxy is ever connected to.
"""

import asyncio
import socket
import struct
import threading
import zlib
from collections.abc import Awaitable, Callable, Coroutine
from ipaddress import ip_address
from typing import Any, Self, TypeVar

import uvloop

NETWORK = "127.64.0.0/10"
NXDOMAIN, SERVFAIL, REFUSED = 3, 2, 5
_RECORD_TYPES = {4: 1, 6: 28}
T = TypeVar("T")

Zone = Callable[[str], str | int | None]  # addresses with spaces between, a response code, or None for silence
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def own_address(name: str) -> str:
    return socket.inet_ntoa((0x7F400000 | zlib.crc32(name.encode()) & 0x3FFFFF | 1).to_bytes(4))


class _NameServer(asyncio.DatagramProtocol):
    def __init__(self, zone: Zone) -> None:
        self._zone = zone

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def datagram_received(self, query: bytes, peer: Any) -> None:
        labels, end = [], 12
        while size := query[end]:
            labels.append(query[end + 1 : end + 1 + size].decode("latin-1"))
            end += 1 + size
        found = self._zone(".".join(labels).lower())
        if found is None:
            return
        code, addresses = (found, []) if isinstance(found, int) else (0, found.split())
        kind = query[end + 2]
        packed = [address.packed for address in map(ip_address, addresses) if _RECORD_TYPES[address.version] == kind]
        records = b"".join(struct.pack("!HHHIH", 0xC00C, kind, 1, 0, len(data)) + data for data in packed)
        counts = struct.pack("!5H", 0x8180 | code, 1, len(packed), 0, 0)
        self._transport.sendto(query[:2] + counts + query[12 : end + 5] + records, peer)


class Loopback:
    """Servers on a thread of their own, for as long as the `with` block lasts."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._open: list[Any] = []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def serve_names(self, zone: Zone, port: int = 0) -> str:
        """Returns the value for --dns."""
        endpoint = self._loop.create_datagram_endpoint(lambda: _NameServer(zone), ("127.0.0.1", port))
        transport, _ = self._call(endpoint)
        self._open.append(transport)
        return f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"

    def serve(self, handler: Handler, address: str = "127.0.0.1", port: int = 0, **options: Any) -> int:
        """Returns the port."""

        async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            try:
                await handler(reader, writer)
                await writer.drain()
            except (OSError, EOFError, asyncio.CancelledError):
                pass  # the client left, or the web is closing
            finally:
                writer.close()

        server = self._call(asyncio.start_server(attend, address, port, backlog=4096, **options))
        self._open.append(server)
        return int(server.sockets[0].getsockname()[1])

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _close(self) -> None:
        for server in self._open:
            server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await asyncio.sleep(0)


def reply(body: bytes | str = b"", *headers: str, status: int = 200, kind: str = "text/html; charset=utf-8") -> bytes:
    body = body.encode() if isinstance(body, str) else body
    lines = [f"HTTP/1.1 {status} -", "Connection: close", f"Content-Type: {kind}", f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, *headers, "", ""]).encode("latin-1") + body
