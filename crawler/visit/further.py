"""The pages of a site besides its home page: frames, and those of its links and its sitemap that promise most."""

from collections.abc import AsyncGenerator
from functools import partial
from itertools import chain, repeat

from crawler.net.urls import Url
from crawler.visit.findings import failure_of
from crawler.visit.landing import Landing, resolved
from crawler.visit.links import is_part_of, links_of, promise
from crawler.visit.navigator import Navigator
from crawler.visit.sitemap import sitemap_urls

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
    navigator: Navigator, listed: Url, read: list[Landing], wanted: int
) -> AsyncGenerator[Landing, None]:
    """New pages of the same site, the most promising first, until too many are forbidden, dead or no pages.

    Where only one page was `wanted`, and the others are read out of doubt, the sitemap is not asked for.
    """
    within, duds = partial(is_part_of, read[0].url, listed), wanted + 1 if wanted > 1 else 0
    mapped = await sitemap_urls(navigator, read[0].url, within, wanted) if wanted > 1 else []
    seen = {landing.url.path for landing in read} | {listed.path}
    bodies = set(map(_body, read))
    candidates: dict[Url, float] = {}
    newest = list(read)
    while duds >= 0:
        for url, anchor in chain(*map(links_of, newest), zip(mapped, repeat(""))):
            if within(url) and url.path not in seen and (worth := promise(url, anchor)) is not None:
                seen.add(url.path)
                candidates[url] = worth
        mapped = []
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
