"""A visit to one of a directory's category pages."""

from classifier.page import MAX_PAGE_BYTES
from classifier.page.content import unpacked
from classifier.state import State
from crawler.net.urls import Url
from crawler.sources.categories import levels_of
from crawler.sources.listings import UnknownLayout, read_category, within
from crawler.store.records import VisitRecord
from crawler.visit.findings import recorded
from crawler.visit.navigator import Navigator
from crawler.visit.results import Findings


async def visit_category(site: str, depth: int, root: str, navigator: Navigator) -> Findings:
    """A visit that is `scored` if the page could be read, with the sites and subcategories on it."""
    url = Url.parse(site)

    def in_branch(onward: Url) -> bool:
        return within(url.origin + onward.path, root)

    # The root may have moved anywhere. Below it, a redirect into another branch must not bring that branch's sites.
    navigator.keep_raw = True
    landing = await navigator.go(url, in_branch if depth else None)
    visit = recorded(url.host, landing)
    found, reply = Findings(VisitRecord(visit)), landing.reply
    if landing.failure or not reply or reply.status != 200 or visit.state is State.CHALLENGE:
        return found
    if reply.cut:
        visit.state, visit.reason, visit.transient = State.UNREACHABLE, f"the page {reply.cut}", True
        return found
    branch = reply.url if not depth else landing.url.origin + Url.parse(root).path
    body = unpacked(reply.body, reply.header(b"content-encoding"), MAX_PAGE_BYTES)
    try:
        page = read_category(body, reply.header(b"content-type"), reply.url, branch)
    except UnknownLayout as error:
        visit.state = State.NOT_HTML if body.strip() else State.CHALLENGE
        visit.reason, visit.transient = str(error), True
    else:
        visit.state, visit.reason, visit.transient = State.SCORED, None, False
        found.listings = page.entries
        found.subcategories = {link: _category_of(link, landing.url, page.category) for link in page.subcategories}
    return found


def _category_of(link: str, parent: Url, category: str) -> str:
    own, below = (levels_of(url.path.partition("?")[0]) for url in (parent, Url.parse(link)))
    return "/".join([category or "Top", *below[len(own) :]])
