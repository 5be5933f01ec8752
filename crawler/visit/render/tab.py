"""One page in the browser, from its markup to what its scripts make of that."""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from classifier.page import Page, read_page
from classifier.state import State
from crawler.net.reply import Reply
from crawler.net.urls import Url
from crawler.visit.render.assets import Assets

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Request, Route

LOOK_SECONDS = 0.3
PATIENCE = 2.5  # seconds without a request, after which a page that is still thin is taken to stay so
MAX_MARKUP = 4 << 20
_FETCHED = ("script", "xhr", "fetch")
_PASSED_ON = (b"content-type", b"access-control-allow-origin", b"access-control-allow-credentials")
_MARKUP = f"""() => {{
    const roots = [], gather = node => node.querySelectorAll("*").forEach(({{shadowRoot}}) => {{
        if (shadowRoot) {{ roots.push(shadowRoot); gather(shadowRoot); }}
    }});
    gather(document);
    return String(document.documentElement.getHTML({{shadowRoots: roots}})).slice(0, {MAX_MARKUP});
}}"""


class Tab:
    def __init__(self, url: Url, document: Reply, assets: Assets, error: type[Exception]) -> None:
        self._url = url
        self._document: Reply | None = document
        self._assets = assets
        self._error = error
        self._answering: set[asyncio.Task[None]] = set()
        self._last_request = 0.0
        self.page: Page | None = None  # as it last looked
        self.leaves_for: str | None = None  # where a script tried to take the visitor

    async def run(self, context: "BrowserContext") -> None:
        """Until the page has settled. What it showed so far is kept if this is cancelled."""
        await context.route("**/*", self._intercept)
        self._tab = await context.new_page()
        try:
            await self._tab.goto(self._url.href, wait_until="commit")
            self._last_request = time.monotonic()
            while not self.leaves_for:
                await asyncio.sleep(LOOK_SECONDS)
                quiet, before = 0 if self._answering else time.monotonic() - self._last_request, self.page
                markup = str(await self._tab.evaluate(_MARKUP))[:MAX_MARKUP].encode(errors="replace")
                self.page = read_page(markup, "text/html; charset=utf-8", self._url.href, links=True)
                is_steady = before and before.document == self.page.document and self.page.state is not State.THIN
                if quiet > PATIENCE or (quiet and is_steady):
                    return
        finally:
            for task in self._answering:
                task.cancel()
            await asyncio.gather(*self._answering, return_exceptions=True)

    def _intercept(self, route: "Route", request: "Request") -> None:
        self._answering.add(task := asyncio.create_task(self._answer(route, request)))
        task.add_done_callback(self._answering.discard)

    async def _answer(self, route: "Route", request: "Request") -> None:
        with suppress(self._error, ValueError):
            if request.is_navigation_request():
                await self._navigate(route, request)
            elif request.resource_type == "stylesheet":  # some apps wait for theirs, and none has words
                await route.fulfill(content_type="text/css", headers={"access-control-allow-origin": "*"}, body="")
            elif request.resource_type in _FETCHED and request.method == "GET":
                reply = await self._assets.fetch(Url.parse(request.url), request.resource_type == "script")
                self._last_request = time.monotonic()
                await (_fulfil(route, reply) if reply else route.abort())
            else:
                await route.abort()

    async def _navigate(self, route: "Route", request: "Request") -> None:
        """The tab loads one document and no other. The visit itself goes where the page would."""
        if self._document:
            document, self._document = self._document, None
            return await _fulfil(route, document)
        await route.fulfill(status=204)
        if request.frame is self._tab.main_frame and request.method == "GET" and Url.parse(request.url) != self._url:
            self.leaves_for = request.url


async def _fulfil(route: "Route", reply: Reply) -> None:
    headers = {name.decode(): reply.header(name) for name in _PASSED_ON if name in reply.fields}
    await route.fulfill(status=reply.status, headers=headers, body=reply.body)
