"""The story of a visit: find the home page, read what belongs to it, read on while in doubt, and judge the site."""

from contextlib import aclosing

from classifier.document import Document, joined
from classifier.domains import bare
from classifier.page import Page, enough_text
from classifier.state import State
from crawler.net.urls import Url
from crawler.settings import Settings
from crawler.standing.evidence import NO_SITE
from crawler.store.records import Validators, VisitRecord, VisitRow
from crawler.visit.extract import extract_of
from crawler.visit.findings import failure_of, offsite, recorded, validators
from crawler.visit.further import further_pages, read_frames
from crawler.visit.home import find_home, openings
from crawler.visit.landing import Landing
from crawler.visit.links import links_of
from crawler.visit.navigator import Navigator
from crawler.visit.record import record_of
from crawler.visit.render.renderer import Renderer
from crawler.visit.results import Findings
from crawler.visit.scoring import Scoring

PAGES_IN_DOUBT = 3
MAX_LEADS = 100
_READABLE = (State.SCORED, State.THIN)


async def visit_site(
    site: str,
    known: Validators | None,
    navigator: Navigator,
    scoring: Scoring,
    settings: Settings,
    renderer: Renderer | None,
) -> Findings:
    ways_in = openings(site)
    listed = ways_in[0]
    navigator.keep_raw |= settings.main_text
    home = await find_home(navigator, ways_in)
    if renderer and home.page and home.page.state is State.THIN and not (home.page.frames or failure_of(home)):
        home = await renderer.render(navigator, home)
    visit = recorded(listed.host, home)
    moved_to = home.url.host if visit.offsite and visit.state not in (*NO_SITE, State.FILTERED) else None
    if visit.http_status == 304 and known:
        visit.transient = False
        return Findings(VisitRecord(visit, unchanged=True), moved_to)
    read = [home]
    if visit.state in _READABLE:
        read += _taken_from_frames(visit, listed, await read_frames(navigator, home))
    if visit.state in _READABLE and (settings.pages > 1 or _is_undecided(read, scoring, settings)):
        await _read_on(navigator, listed, read, scoring, settings)
    if home.reply and visit.state is State.SCORED and len(read) == settings.pages == 1:
        visit.etag, visit.last_modified = validators(home.reply)
    found = Findings(record_of(visit, listed.host, _pages(read), scoring), moved_to)
    if settings.for_corpus:
        found.extract = extract_of(found.record, listed.host, read, settings.main_text)
    if found.record.text and visit.words:
        _note_links(found, listed, read, scoring, settings.follow)
    return found


def _taken_from_frames(visit: VisitRow, listed: Url, frames: list[Landing]) -> list[Landing]:
    """The frames that have text. A page that is nothing but its frames takes their state."""
    readable = [frame for frame in frames if failure_of(frame) is None]
    if frames and visit.state is State.THIN:
        visit.self_label = visit.self_label or next(filter(None, (frame.self_label for frame in frames)), None)
        if readable:
            visit.offsite = visit.offsite or min(offsite(listed.host, frame.url.host) for frame in readable)
        elif failure := failure_of(frames[0]):
            visit.state = State.UNREACHABLE if failure.state is State.NXDOMAIN else failure.state
            visit.reason, visit.transient = f"in its frame, {failure.reason}", failure.transient
    return readable


async def _read_on(
    navigator: Navigator, listed: Url, read: list[Landing], scoring: Scoring, settings: Settings
) -> None:
    """Add to `read` the pages that were asked for, and then more for as long as the site is undecided."""
    pages = 1
    async with aclosing(further_pages(navigator, listed, read, settings.pages)) as further:
        async for landing in further:
            read.append(landing)
            pages += 1
            if pages >= settings.pages and (pages >= PAGES_IN_DOUBT or not _is_undecided(read, scoring, settings)):
                break


def _is_undecided(read: list[Landing], scoring: Scoring, settings: Settings) -> bool:
    if settings.for_corpus:
        return False
    documents = _documents(read)
    has_enough = any(page.state is State.SCORED for page in _pages(read)) or (
        documents and enough_text(joined(documents))
    )
    return not has_enough or scoring.is_in_doubt(documents)


def _pages(read: list[Landing]) -> list[Page]:
    return [landing.page for landing in read if landing.page]


def _documents(read: list[Landing]) -> list[Document]:
    return [page.document for page in _pages(read) if page.document.has_text]


def _note_links(found: Findings, listed: Url, read: list[Landing], scoring: Scoring, follow: str | None) -> None:
    """The other sites that a listed or followed site links to. A lead is as good as its page, plus its own words."""
    verdict = scoring.verdict(_documents(read))
    is_followed = found.record.row.state is State.SCORED and follow in verdict.labels
    is_listed = not set(verdict.labels).isdisjoint(scoring.card.listable)
    if not (is_followed or is_listed):
        return
    own = {bare(listed.host), *(bare(landing.url.host) for landing in read)}
    links = [(url, anchor) for landing in read for url, anchor in links_of(landing) if bare(url.host) not in own]
    if is_listed:
        found.record.links = list(dict.fromkeys(bare(url.host) for url, _ in links))[:MAX_LEADS]
    if follow and is_followed:
        anchors: dict[str, list[str]] = {}
        for url, anchor in links:
            anchors.setdefault(url.origin + "/" if url.port else url.host, []).append(anchor)
        leads = {
            site: verdict.scores[follow] + scoring.verdict([Document(" ".join([site, *words]))]).scores[follow]
            for site, words in anchors.items()
        }
        found.leads = dict(sorted(leads.items(), key=lambda lead: -lead[1])[:MAX_LEADS])
