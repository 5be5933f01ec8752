"""A worker's browser, and the step of a visit that uses it."""

import asyncio
import logging
from contextlib import suppress

from msgspec.structs import replace

from crawler.net.network import Network
from crawler.net.reply import FetchError, Pause, Reply
from crawler.net.urls import Url
from crawler.visit.fetcher import Rendered
from crawler.visit.landing import Landing
from crawler.visit.navigator import Navigator
from crawler.visit.render.assets import Assets, OtherHosts
from crawler.visit.render.chromium import Chromium
from crawler.visit.render.tab import Tab

TABS, QUEUED = 6, 60
TIMEOUTS = 2  # the time for a page, its scripts included
COME_BACK_SECONDS = 20
_log = logging.getLogger("bayescrawl")


class Renderer:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._chromium = Chromium()
        self._others = OtherHosts(network)
        self._tabs = asyncio.Semaphore(TABS)
        self._pages = 0

    async def render(self, navigator: Navigator, home: Landing) -> Landing:
        """Where a visitor with scripts ends up. If the browser makes nothing of the page, that is `home` as it was."""
        known = navigator.fetcher.fetch_log.rendered
        if home.url.href not in known:
            known[home.url.href] = await self._rendered(navigator, home.url)
        page, leaves_for = known[home.url.href]
        if leaves_for:
            onward = await navigator.go(Url.parse(leaves_for))
            if onward.page and not onward.failure:
                onward.hops[:0] = [*home.hops, home.url.href]
                onward.self_label = onward.self_label or home.self_label
                return onward
        if page and home.reply:
            home.page, home.self_label = page, home.self_label or page.self_label
            home.reply = replace(home.reply, fields={})  # that the shell is unchanged would say nothing of the page
        return home

    async def _rendered(self, navigator: Navigator, url: Url) -> Rendered:
        if self._pages >= TABS + QUEUED:
            raise Pause(navigator.fetcher.host, COME_BACK_SECONDS)
        try:
            document = await navigator.fetch_asset(url)
        except FetchError:
            return None, None
        if document.status != 200 or document.is_challenge:
            return None, None
        self._pages += 1
        try:
            async with self._tabs:
                return await self._in_a_tab(url, document, navigator)
        finally:
            self._pages -= 1

    async def _in_a_tab(self, url: Url, document: Reply, navigator: Navigator) -> Rendered:
        """A page whose browser died under it may not be the one to blame, so it has a second try."""
        chromium, client, seconds = self._chromium, self._network.client, TIMEOUTS * self._network.settings.timeout
        for _ in range(2):
            tab = Tab(url, document, Assets(navigator, self._others), chromium.Error)
            try:
                async with chromium.context(client.user_agent) as context:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(tab.run(context), seconds)
                break
            except chromium.Error as error:
                _log.warning("The browser failed on %s: %s", url.href, str(error).splitlines()[0])
        return tab.page, tab.leaves_for
