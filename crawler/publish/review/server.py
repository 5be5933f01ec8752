"""The report with Allow and Block buttons, served on loopback.

Other users of the machine, and other pages in the same browser, can reach the port. So every request needs the token
and our own Host, which a rebound name lacks. A change also needs POST, our own Origin, and the token in a header.
There is no cookie: a browser would send it to every other port of the host.
"""

import asyncio
import os
import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Literal

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from classifier.errors import UserError
from crawler.publish.in_use import lists_in_use
from crawler.publish.report import content_policy, render
from crawler.publish.report.standings import standing_cell
from crawler.publish.review import CAPTIONS, Need, Review
from crawler.standing.entries import typed_site
from crawler.standing.names import name_of
from crawler.standing.run import Run
from crawler.store.publications import Publications

LOOPBACK = "127.0.0.1"
TOKEN_HEADER = "X-Review-Token"
TEXT_LENGTH = 3000
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Decision(msgspec.Struct):
    site: str
    action: Literal["allow", "block"]


class ReviewServer:
    """Each request opens the run anew, so that it sees a crawl's progress and holds no snapshot between times."""

    def __init__(self, folder: Path, labels: Sequence[str] = (), needs: Sequence[Need] = (), port: int = 0) -> None:
        self._folder, self._labels, self._needs = folder, labels, needs or list(Need)
        with self._review():  # a bad run or label is refused now
            pass
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise UserError(
                f"Port {port} cannot be used ({os.strerror(error.errno or 0)}): give another --port."
            ) from None
        port = self._socket.getsockname()[1]
        self._hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")
        self._token = secrets.token_urlsafe(24)
        self.url = f"http://{self._hosts[0]}/?token={self._token}"

    def serve(self, ready: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM."""
        app = web.Application(middlewares=[self._guard], client_max_size=16_384)
        app.add_routes([web.get("/", self._page), web.get("/text", self._text), web.post("/decide", self._decide)])
        app.on_response_prepare.append(_add_headers)
        web.run_app(app, sock=self._socket, print=lambda _: ready(), access_log=None, shutdown_timeout=2)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, is_read = request.headers.get("Host"), request.method in ("GET", "HEAD")
        own = f"http://{host}"
        if host not in self._hosts or request.headers.get("Origin", own if is_read else None) != own:
            raise web.HTTPForbidden(text="This page answers only at the address that `review --web` printed.")
        token = request.query.get("token") if is_read and request.path == "/" else request.headers.get(TOKEN_HEADER)
        if not (token and token.isascii() and secrets.compare_digest(token, self._token)):
            raise web.HTTPForbidden(text="The token is missing or old: open the address that `review --web` printed.")
        try:
            return await handler(request)
        except (UserError, OSError, msgspec.DecodeError, UnicodeError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(body=await asyncio.to_thread(self._rendered), content_type="text/html", charset="utf-8")

    async def _text(self, request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(self._text_of, request.query.get("site", "")))

    async def _decide(self, request: web.Request) -> web.Response:
        decision = msgspec.json.decode(await request.read(), type=Decision)
        return web.json_response(await asyncio.to_thread(self._saved, decision))

    @contextmanager
    def _review(self) -> Iterator[Review]:
        with Run(self._folder) as run, Publications(self._folder) as publications:
            yield Review(run, publications, self._labels)

    def _rendered(self) -> bytes:
        with self._review() as review:
            queue = {each.target: CAPTIONS.get(each.need, each.need) for each in review.questions(self._needs)}
            render(review.run, review.publications, page := BytesIO(), queue)
        return page.getvalue()

    def _text_of(self, site: str) -> str:
        with self._review() as review:
            return review.text(site, TEXT_LENGTH)

    def _saved(self, decision: Decision) -> dict[str, object]:
        site = typed_site(decision.site)
        with self._review() as review:
            said = review.allow(site) if decision.action == "allow" else review.block(site)
            lists = lists_in_use(review.run.store, review.publications, [name_of(site)])
            cell = standing_cell([(each, each.standings.of(site)) for each in lists])
        return {"said": " ".join(said), "standing": cell.standing, "because": cell.because}


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Content-Security-Policy"] = f"{content_policy(served=True)}; frame-ancestors 'none'"
