"""The story of a visit: find the home page, read what belongs to it, and judge the site on all of that."""

from functools import partial
from hashlib import sha256

from msgspec.msgpack import encode
from msgspec.structs import replace

from classifier.document import Document, joined
from classifier.domains import bare, is_address
from classifier.model.scorer import Scorer
from classifier.page import enough_text
from classifier.state import State
from crawler.engine.messages import Job, Visit
from crawler.net.reply import Stage
from crawler.net.urls import Url
from crawler.settings import Settings
from crawler.store.layout import pack_documents
from crawler.visit.findings import finding, offsite, recorded, validators
from crawler.visit.links import is_part_of, links_of, promise
from crawler.visit.navigator import Landing, Navigator, resolved
from crawler.visit.scoring import score, stored

MAX_FRAMES = 4
MAX_LEADS = 100
_SPEAKS_TO_US = (401, 403, 429, 451, 503)


async def visit_site(job: Job, navigator: Navigator, scorer: Scorer, settings: Settings) -> Visit:
    ways_in = openings(job.site)
    listed = ways_in[0]
    home = await _find_home(navigator, ways_in)
    visit = recorded(listed.host, home)
    if visit.http_status == 304 and job.validators:
        visit.unchanged, visit.transient = True, False
        return visit
    read = [home]
    if visit.state in (State.SCORED, State.THIN):
        read += await _read_frames(navigator, listed, home, visit)
    if visit.state in (State.SCORED, State.THIN) and settings.pages > 1:
        read += await _read_further(navigator, listed, read, settings.pages - 1)
    _judge(visit, listed, read, scorer, settings.follow)
    if home.reply and visit.state is State.SCORED and len(read) == settings.pages == 1:
        visit.etag, visit.last_modified = validators(home.reply)
    return visit


def openings(site: str) -> list[Url]:
    """The URLs to try, in order: https, then http, then both again on the `www.` name."""
    first = Url("https", site) if ":" not in site else Url.parse(site if "://" in site else f"https://{site}")
    ways = [first]
    if first.scheme == "https" or not first.port:
        ways.append(replace(first, scheme="http" if first.scheme == "https" else "https"))
    if not first.host.startswith("www.") and "." in first.host and not is_address(first.host):
        ways += [replace(url, host=f"www.{url.host}") for url in ways]
    return ways


async def _find_home(navigator: Navigator, ways_in: list[Url]) -> Landing:
    """The first landing that settles the matter, or else the one that got furthest."""
    tried: list[Landing] = []
    for url in ways_in:
        if url.host != ways_in[0].host and any(landing.page and not finding(landing) for landing in tried):
            break
        landing = await navigator.go(url)
        if _settles(landing):
            return landing if landing.page or not any(other.page for other in tried) else max(tried, key=_progress)
        tried.append(landing)
    return max(tried, key=_progress)


def _settles(landing: Landing) -> bool:
    reply, page, failure = landing.reply, landing.page, finding(landing)
    if reply and page and reply.tls_valid is False and page.state in (State.THIN, State.PARKED):
        return False  # under someone else's certificate, this is likely the hosting company's page
    if failure is None or (reply and reply.status in (304, *_SPEAKS_TO_US)):
        return True
    if failure.state is State.FILTERED:
        return failure.stage != Stage.CONNECT
    return failure.state not in (State.UNREACHABLE, State.NXDOMAIN, State.HTTP_ERROR, State.REFUSED_ADDRESS) and not (
        failure.state is State.EXCLUDED and landing.url.host.startswith("www.") and not landing.hops
    )


def _progress(landing: Landing) -> tuple[bool, bool, int, bool]:
    failure = finding(landing)
    if failure is None:
        return True, True, Stage.ANSWERED, True
    return (
        failure.state is State.PARKED,
        bool(landing.hops or landing.reply),
        failure.stage,
        failure.state is State.FILTERED,
    )


async def _read_frames(navigator: Navigator, listed: Url, home: Landing, visit: Visit) -> list[Landing]:
    """The frames that have text. A page that is nothing but its frames takes their state."""
    frames: list[Landing] = []
    waiting, seen = _frames_of(home), {home.url}
    while waiting and len(frames) < MAX_FRAMES:
        if (url := waiting.pop(0)) not in seen:
            seen.add(url)
            frames.append(await navigator.go(url))
            waiting += _frames_of(frames[-1])
    readable = [frame for frame in frames if finding(frame) is None]
    if frames and visit.state is State.THIN:
        visit.self_label = visit.self_label or next(filter(None, (frame.self_label for frame in frames)), None)
        if readable:
            visit.offsite = visit.offsite or min(offsite(listed.host, frame.url.host) for frame in readable)
        elif failure := finding(frames[0]):
            visit.state = State.UNREACHABLE if failure.state is State.NXDOMAIN else failure.state
            visit.reason, visit.transient = f"in its frame, {failure.reason}", failure.transient
    return readable


def _frames_of(landing: Landing) -> list[Url]:
    if not landing.page or not landing.page.frames or finding(landing):
        return []
    return list(filter(None, (resolved(landing.url, landing.page, source) for source in landing.page.frames)))


async def _read_further(navigator: Navigator, listed: Url, read: list[Landing], count: int) -> list[Landing]:
    """Up to `count` more pages of the same site, best links first."""
    within = partial(is_part_of, read[0].url, listed)
    seen = {landing.url.path for landing in read} | {listed.path}
    candidates: dict[Url, float] = {}
    further: list[Landing] = []
    newest = read
    for _ in range(2 * count + 2):  # some links turn out to be forbidden, dead or not pages
        for url, anchor in (link for landing in newest for link in links_of(landing)):
            if within(url) and url.path not in seen and (worth := promise(url, anchor)) is not None:
                seen.add(url.path)
                candidates[url] = worth
        if not candidates or len(further) == count:
            break
        best = max(candidates, key=candidates.__getitem__)
        del candidates[best]
        landing = await navigator.go(best, within)
        is_new = finding(landing) is None and _body(landing) not in map(_body, read + further)
        newest = [landing] if is_new else []
        further += newest
    return further


def _body(landing: Landing) -> str:
    return landing.page.document.body if landing.page else ""


def _judge(visit: Visit, listed: Url, read: list[Landing], scorer: Scorer, follow: str | None) -> None:
    pages = [landing.page for landing in read if landing.page]
    documents = [page.document for page in pages if page.document.has_text]
    if not documents:
        return
    whole = joined(documents)
    visit.language = max(pages, key=lambda page: len(page.document.body)).language
    if len(pages) > 1:
        visit.title = next(filter(None, (page.title for page in pages)), None)
        visit.self_label = visit.self_label or next(filter(None, (page.self_label for page in pages)), None)
        if visit.state is State.THIN and enough_text(whole):
            visit.state, visit.reason = State.SCORED, None
    verdict = score(scorer, documents)
    visit.verdict, visit.documents = stored(verdict), pack_documents(documents)
    visit.digest = _digest(whole, listed.host)
    if follow and visit.state is State.SCORED and verdict.readable and follow in verdict.labels:
        visit.leads = _leads(read, listed, scorer, follow, verdict.scores[follow])


def _digest(document: Document, host: str) -> int:
    zones = [document.title, document.meta, document.body]
    packed = encode(zones)  # reuses the UTF-8 that storing the text has just made
    if host.encode() in packed:
        packed = encode([zone.replace(host, "") for zone in zones])
    return int.from_bytes(sha256(packed).digest()[:8], signed=True)


def _leads(read: list[Landing], listed: Url, scorer: Scorer, label: str, confidence: float) -> dict[str, float]:
    """The other sites that these pages link to. A link is as good as the page that it is on, plus its own words."""
    own = {bare(listed.host), *(bare(landing.url.host) for landing in read)}
    anchors: dict[str, list[str]] = {}
    for url, anchor in (link for landing in read for link in links_of(landing)):
        if bare(url.host) not in own:
            anchors.setdefault(url.origin + "/" if url.port else url.host, []).append(anchor)
    leads = {
        site: confidence + score(scorer, [Document(" ".join([site, *words]))]).scores[label]
        for site, words in anchors.items()
    }
    return dict(sorted(leads.items(), key=lambda lead: -lead[1])[:MAX_LEADS])
