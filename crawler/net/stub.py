"""A stub resolver: it puts a question to each name server in turn, until one gives an answer about the name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from crawler.net.dns_wire import Answer, RecordType, Status, question
from crawler.net.nameserver import Lookup, NameServer

RESOLV_CONF, HOSTS = Path("/etc/resolv.conf"), Path("/etc/hosts")
TIMEOUTS = (1, 2, 4)  # for each round of the servers
_FINAL = (Status.OK, Status.NXDOMAIN, Status.FILTERED)
_TELLING = (Status.SERVFAIL, Status.FORMERR, Status.TRUNCATED, Status.REFUSED, Status.TIMEOUT, Status.UNREACHABLE)


class Stub:
    """With no servers given, it uses the system's and its hosts file. Search domains would revive dead names."""

    def __init__(self, servers: Sequence[str]) -> None:
        peers = [(host.strip("[]"), int(port)) for host, _, port in (server.rpartition(":") for server in servers)]
        self._hosts: dict[str, tuple[str, ...]] = {}
        if not servers:
            peers = [(words[1], 53) for words in _lines(RESOLV_CONF) if words[0] == "nameserver"]
            self._hosts = _read_hosts()
        self._servers = [NameServer(*peer) for peer in peers or [("127.0.0.1", 53)]]

    @property
    def is_backlogged(self) -> bool:
        return any(server.limiter.rate and server.queued > server.limiter.rate for server in self._servers)

    def close(self) -> None:
        for server in self._servers:
            server.close()

    async def ask(self, name: str, kind: RecordType) -> Answer:
        if known := self._hosts.get(name):
            return Answer(Status.OK, [address for address in known if (":" in address) == (kind is RecordType.AAAA)])
        lookup = Lookup(question(name, kind))
        servers = self._servers if len(self._servers) == 1 else sorted(self._servers, key=lambda s: s.is_failing)
        try:
            for timeout in TIMEOUTS:
                for server in servers:
                    if server not in lookup.answers:
                        await _exchange(server, lookup, timeout)
                    for answer in lookup.answers.values():
                        if answer.status in _FINAL:
                            return answer
        finally:
            for server in list(lookup.sent):
                server.forget(lookup)
        statuses = [lookup.answers[server].status if server in lookup.answers else Status.TIMEOUT for server in servers]
        return Answer(min(statuses, key=_TELLING.index))


async def _exchange(server: NameServer, lookup: Lookup, timeout: float) -> None:  # noqa: ASYNC109
    if server.limiter.rate:
        await server.pace()
    used_edns = server.edns
    if server not in lookup.answers:
        server.send(lookup)
    if server not in lookup.answers:
        await lookup.wait(timeout)
    status = answer.status if (answer := lookup.answers.get(server)) else Status.TIMEOUT
    if status is Status.TRUNCATED:
        lookup.answers[server] = await server.ask_over_tcp(lookup.asked)
    elif status is Status.FORMERR and used_edns:
        server.edns = False  # an old router's: the next round asks in the plain way
        del lookup.answers[server]
    else:
        server.note_result(has_failed=status not in _FINAL)


def _lines(path: Path) -> Iterator[list[str]]:
    with suppress(OSError), path.open(errors="replace") as file:
        yield from (words for line in file if len(words := line.partition("#")[0].split()) > 1)


def _read_hosts() -> dict[str, tuple[str, ...]]:
    hosts: dict[str, tuple[str, ...]] = {}
    checked: dict[str, tuple[str]] = {}  # a blocklist repeats one address a million times
    for address, *names in _lines(HOSTS):
        with suppress(ValueError):
            found = checked.get(address) or checked.setdefault(address, (str(ip_address(address)),))
            for name in map(str.lower, names):
                hosts[name] = hosts.get(name, ()) + found
    return hosts
