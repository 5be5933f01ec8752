"""The pages of a site besides its home page: frames, and the links that promise most."""

from collections.abc import AsyncGenerator
from functools import partial

from crawler.net.urls import Url
from crawler.visit.findings import failure_of
from crawler.visit.links import is_part_of, links_of, promise
from crawler.visit.navigator import Landing, Navigator, resolved

MAX_FRAMES = 4


async def read_frames(navigator: Navigator, home: Landing) -> list[Landing]:
    frames: list[Landing] = []
    waiting, seen = _frames_of(home), {home.url}
    while waiting and len(frames) < MAX_FRAMES:
        if (url := waiting.pop(0)) not in seen:
            seen.add(url)
            frames.append(await navigator.go(url))
            waiting += _frames_of(frames[-1])
    return frames


def _frames_of(landing: Landing) -> list[Url]:
    if not landing.page or not landing.page.frames or failure_of(landing):
        return []
    return list(filter(None, (resolved(landing.url, landing.page, source) for source in landing.page.frames)))


async def further_pages(
    navigator: Navigator, listed: Url, read: list[Landing], duds: int
) -> AsyncGenerator[Landing, None]:
    """New pages of the same site, best links first, until more than `duds` are forbidden, dead or no pages."""
    within = partial(is_part_of, read[0].url, listed)
    seen = {landing.url.path for landing in read} | {listed.path}
    bodies = set(map(_body, read))
    candidates: dict[Url, float] = {}
    newest = list(read)
    while duds >= 0:
        for url, anchor in (link for landing in newest for link in links_of(landing)):
            if within(url) and url.path not in seen and (worth := promise(url, anchor)) is not None:
                seen.add(url.path)
                candidates[url] = worth
        if not candidates:
            return
        best = max(candidates, key=candidates.__getitem__)
        del candidates[best]
        landing = await navigator.go(best, within)
        if failure_of(landing) or _body(landing) in bodies:
            newest, duds = [], duds - 1
        else:
            newest = [landing]
            bodies.add(_body(landing))
            yield landing


def _body(landing: Landing) -> str:
    return landing.page.document.body if landing.page else ""
