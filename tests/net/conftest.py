import pytest

from classifier.domains import bare
from classifier.page import read_page
from crawler.net.network import Network
from crawler.net.urls import Url
from crawler.settings import configure
from crawler.visit.fetcher import Fetcher, FetchLog
from crawler.visit.host import HostMemory
from crawler.visit.navigator import Navigator


@pytest.fixture
async def connect(web):
    """Makes a worker's network on the test web, in this process, without the proxy or a delay."""
    read_page(b"<p>Compiled before any request is timed.")
    networks = []

    def connect(**options):
        networks.append(Network(configure(**web.settings | {"proxy": None, "delay": 0, "timeout": 30} | options)))
        networks[-1].load.caused_timeout = lambda stalled: False  # no worker beats here, which looks like a stall
        return networks[-1]

    yield connect
    for network in networks:
        await network.close()


@pytest.fixture
def go(connect):
    """One visit to a URL. With `guest`, it has come from another host."""

    async def go(url, network=None, *, memory=None, enough=None, guest=False, has_turn=True, **options):
        network, url = network or connect(), Url.parse(url)
        log = FetchLog(host="elsewhere.test" if guest else "")
        with Fetcher(network, bare(url.host), memory or HostMemory.unpack(None), log, has_turn) as fetcher:
            return await Navigator(fetcher, network.settings, None, enough).go(url, **options)

    return go
