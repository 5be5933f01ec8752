"""Which names and addresses may be contacted. Every hop of every visit is checked here."""

from collections import defaultdict
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from classifier.domains import is_address
from classifier.state import State
from crawler.net.reply import Failure, FetchError, Stage
from crawler.net.urls import Url
from crawler.settings import Settings

INTERNAL_SUFFIXES = frozenset(
    {"local", "localhost", "localdomain", "lan", "internal", "intranet", "home", "corp", "private", "arpa", "onion"}
)
# Mail, shells, name servers and the like: a page must not be able to aim a request at them.
OTHER_SERVICES = frozenset({21, 22, 23, 25, 53, 110, 111, 119, 135, 139, 143, 389, 445, 465, 587, 636, 993, 995, 6667})


class Networks:
    """A set of networks in which an address is found in one step per prefix length."""

    def __init__(self, networks: Iterable[str]) -> None:
        self._prefixes: dict[tuple[int, int], set[int]] = defaultdict(set)
        for network in map(ip_network, networks):
            spare = network.max_prefixlen - network.prefixlen
            self._prefixes[network.version, spare].add(int(network.network_address) >> spare)

    def __contains__(self, address: IPv4Address | IPv6Address) -> bool:
        number, family = int(address), address.version
        return any(version == family and number >> spare in found for (version, spare), found in self._prefixes.items())


# Not public, although some or all Python versions call them global.
_ALSO_PRIVATE = Networks(["192.0.0.0/24", "168.63.129.16/32", "224.0.0.0/4", "::/96", "64:ff9b:1::/48", "fe00::/7"])
_NAT64 = Networks(["64:ff9b::/96"])
# The null answers of DNS filters, and the addresses of OpenDNS's block pages.
_SINKHOLES = Networks(["0.0.0.0/32", "::/128", "146.112.61.104/29"])


def _reached(address: str) -> IPv4Address | IPv6Address:
    """Where packets for the address really go: some IPv6 addresses wrap an IPv4 one."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv4Address):
        return parsed
    if parsed in _NAT64:
        return IPv4Address(parsed.packed[-4:])
    return parsed.ipv4_mapped or parsed.sixtofour or parsed


def _refusal(state: State, reason: str, ip: str | None = None) -> FetchError:
    return FetchError(Failure(state, reason, Stage.GUARD, ip=ip))


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._allowed = Networks(settings.allow_net)
        self._excluded = Networks(settings.excluded_nets)

    def check_name(self, url: Url) -> None:
        """Raise a FetchError unless the name may be sent to a resolver."""
        host = url.host
        if url.port and url.port_number in OTHER_SERVICES:
            raise _refusal(State.REFUSED_ADDRESS, f"port {url.port_number} belongs to a service other than the web")
        if is_address(host):
            return
        if excluded := self._settings.excluded_names:
            labels = ["www", *host.split(".")]
            if any(".".join(labels[n:]) in excluded for n in range(len(labels))):
                raise _refusal(State.EXCLUDED, f"--exclude covers {host}")
        parent, _, last = host.rpartition(".")
        if (not parent or last in INTERNAL_SUFFIXES) and not self._settings.allow_internal:
            raise _refusal(State.EXCLUDED, f"{host} is an internal name; --allow-internal looks such names up")

    def permitted(self, host: str, addresses: list[str]) -> list[str]:
        """Those of a host's addresses that may be contacted. Raises a FetchError if there is none."""
        refused = []
        for address in addresses:
            reached = _reached(address)
            if reached in self._excluded:
                raise _refusal(State.EXCLUDED, f"--exclude covers {address}")
            if reached in _SINKHOLES and not is_address(host):
                raise _refusal(State.FILTERED, f"the resolver answered {address} for {host}, as a filter does")
            if reached not in self._allowed and (not reached.is_global or reached in _ALSO_PRIVATE):
                refused.append(address)
        # A proxy picks among the addresses itself, so all of them must pass.
        if refused and (self._settings.proxy or len(refused) == len(addresses)):
            reason = f"{refused[0]} is not a public address, and no --allow-net covers it"
            raise _refusal(State.REFUSED_ADDRESS, reason, refused[0])
        return [address for address in addresses if address not in refused]
