"""c-ares on the worker's own event loop. With a thread of its own, each answer would cost two switches of the GIL."""

import asyncio
import socket
from collections.abc import Sequence
from functools import partial
from typing import Any

import pycares

Answer = tuple[int, list[str]]  # a c-ares error code or zero, and the addresses

# No search domains, through which a dead name would resolve. Refusals come straight back, and are not retried here.
_FLAGS = (
    pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_NOCHECKRESP | pycares.ARES_FLAG_STAYOPEN | pycares.ARES_FLAG_EDNS
)
_NOSORT = 1 << 7  # it would otherwise open a socket to each address in order to rank them
_TIMEOUT_CHECK = 0.1


class Ares:
    def __init__(self, servers: Sequence[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._channel = pycares.Channel(flags=_FLAGS, timeout=1, tries=3, servers=servers, sock_state_cb=self._watch)
        self._check_timeouts()

    def addresses(self, name: str, family: socket.AddressFamily) -> asyncio.Future[Answer]:
        answer = self._loop.create_future()
        settle = partial(_settle, answer)
        self._channel.getaddrinfo(name, None, family=family, type=socket.SOCK_STREAM, flags=_NOSORT, callback=settle)
        return answer

    def _watch(self, descriptor: int, readable: bool, writable: bool) -> None:
        loop, process, none = self._loop, self._channel.process_fd, pycares.ARES_SOCKET_BAD
        loop.add_reader(descriptor, process, descriptor, none) if readable else loop.remove_reader(descriptor)
        loop.add_writer(descriptor, process, none, descriptor) if writable else loop.remove_writer(descriptor)

    def _check_timeouts(self) -> None:
        self._channel.process_fd(pycares.ARES_SOCKET_BAD, pycares.ARES_SOCKET_BAD)
        self._loop.call_later(_TIMEOUT_CHECK, self._check_timeouts)


def _settle(answer: asyncio.Future[Answer], found: Any, code: int | None) -> None:
    if not answer.done():
        answer.set_result((code, []) if code else (0, [node.addr[0].decode() for node in found.nodes]))
