"""What a visit has learnt about reaching its hosts, and so which way to try next."""

from msgspec import Struct

from classifier.domains import is_address
from classifier.state import State
from crawler.net.http import Route
from crawler.net.network import Network
from crawler.net.reply import Cause, Failure, FetchError
from crawler.net.tls import Handshake
from crawler.net.urls import Url

ADDRESSES_TRIED = 2  # of each IP version
_DEAD_ENDS = (Cause.TIMEOUT, Cause.CONNECTION_REFUSED, Cause.NO_ROUTE)


class Routes(Struct, array_like=True, gc=False):
    addresses: dict[str, list[str]] = {}  # by host
    lookups_failed: dict[str, Failure] = {}
    dead_ends: dict[str, Failure] = {}  # by address and port
    handshakes: dict[str, Handshake] = {}  # by origin
    lenient: set[str] = set()  # origins
    tried_ipv6: set[str] = set()  # hosts

    async def choose(self, network: Network, url: Url, failures: list[Failure]) -> Route:
        """The way to try after these failures of one request. Raises a FetchError when none is left."""
        host = url.host
        if host not in self.addresses:
            self.addresses[host] = await self._locate(network, url)
        known = []
        for address in self.addresses[host]:
            failure = self.dead_ends.get(f"{address} {url.port_number}") or _given_up(address, failures)
            if not failure:
                return Route(address, self.handshakes.get(url.origin, Handshake.QUICK), url.origin in self.lenient)
            if failure.state is not State.UNREACHABLE or network.settings.proxy:
                raise FetchError(failure)
            known.append(failure)
        if not known:
            raise FetchError(self.lookups_failed[host])
        has_no_route = all(failure.cause is Cause.NO_ROUTE for failure in known)
        if has_no_route and host not in self.tried_ipv6 and not is_address(host) and ":" not in address:
            self.tried_ipv6.add(host)
            self.addresses[host] += await self._locate(network, url, ipv6_only=True)
            return await self.choose(network, url, failures)
        raise FetchError(max(reversed(known), key=lambda failure: failure.stage))

    def learn(self, network: Network, url: Url, route: Route, failure: Failure) -> bool:
        """Take in a failure. True if it showed how the origin must be asked, so that the address gets a fresh try."""
        if failure.cause in (Cause.HANDSHAKE, Cause.BAD_CERTIFICATE) and route.handshake is not Handshake.PERMISSIVE:
            is_untrusted = failure.cause is Cause.BAD_CERTIFICATE
            self.handshakes[url.origin] = Handshake.PERMISSIVE if is_untrusted else Handshake(route.handshake + 1)
            return True
        if failure.cause is Cause.BAD_SYNTAX and not route.lenient:
            self.lenient.add(url.origin)
            return True
        if failure.cause in _DEAD_ENDS and not network.settings.proxy:
            self.dead_ends[f"{route.address} {url.port_number}"] = failure
        return False

    async def _locate(self, network: Network, url: Url, ipv6_only: bool = False) -> list[str]:
        try:
            return (await network.locate(url, ipv6_only))[:ADDRESSES_TRIED]
        except FetchError as error:
            self.lookups_failed[url.host] = error.failure
            return []


def _given_up(address: str, failures: list[Failure]) -> Failure | None:
    """An address gets one try, or two if the first connection was closed without a reply."""
    own = [failure for failure in failures if failure.ip == address]
    return own[-1] if len(own) > 1 or (own and own[0].cause is not Cause.DISCONNECTED) else None
