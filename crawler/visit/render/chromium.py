"""A headless Chromium that can reach nothing by itself."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classifier.errors import UserError, require

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext

SETTING = "BAYESCRAWL_CHROMIUM"
CLOSE_SECONDS = 5
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# What Playwright does not intercept goes to a proxy whose name, like every name and address, does not resolve.
_ISOLATION = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:9",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
)


class Chromium:
    """It starts when first needed, and again after a crash."""

    def __init__(self) -> None:
        self._api = require("playwright.async_api", "render")
        self.Error: type[Exception] = self._api.Error
        self._playwright: Any = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()

    @asynccontextmanager
    async def context(self, user_agent: str) -> AsyncIterator["BrowserContext"]:
        """A profile of its own, which is thrown away afterwards."""
        browser = await self.start()
        context = await browser.new_context(user_agent=user_agent, service_workers="block", accept_downloads=False)
        try:
            yield context
        finally:
            with suppress(self.Error, TimeoutError):
                await asyncio.wait_for(context.close(), CLOSE_SECONDS)

    async def start(self) -> "Browser":
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                self._playwright = self._playwright or await self._api.async_playwright().start()
                self._browser = await self._playwright.chromium.launch(
                    executable_path=_program(self._playwright.chromium.executable_path),
                    args=_ISOLATION,
                    chromium_sandbox=os.geteuid() != 0,  # it refuses to start as root with one
                    handle_sigint=False,
                )
        assert self._browser
        return self._browser

    async def aclose(self) -> None:
        if self._playwright:
            await self._playwright.stop()


async def check_chromium() -> None:
    """Raise a UserError unless a browser starts here."""
    chromium = Chromium()
    try:
        await chromium.start()
    except chromium.Error as error:
        hint = " It needs its sandbox, which this system may forbid." * ("sandbox" in str(error).lower())
        raise UserError(f"--render could not start Chromium: {str(error).splitlines()[0].rstrip('.')}.{hint}") from None
    finally:
        await chromium.aclose()


def _program(playwrights_own: str) -> str:
    chosen = os.environ.get(SETTING)
    found = next(filter(None, map(shutil.which, [chosen] if chosen else _PROGRAMS)), None)
    if found or (not chosen and Path(playwrights_own).exists()):
        return found or playwrights_own
    lack = f"{SETTING} names no program" if chosen else "there is none on the PATH"
    raise UserError(f"--render needs Chromium, and {lack}: install it, or set {SETTING} to its path.")
