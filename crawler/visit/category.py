"""A visit to one of a directory's category pages."""

from classifier.state import State
from crawler.engine.messages import Job, Visit
from crawler.net.urls import Url
from crawler.sources.categories import levels_of
from crawler.sources.listings import UnknownLayout, read_category, within
from crawler.visit.findings import recorded
from crawler.visit.navigator import Navigator, body_of


async def visit_category(job: Job, root: str, navigator: Navigator) -> Visit:
    """A visit that is `scored` if the page could be read, with the sites and subcategories on it."""
    url = Url.parse(job.site)

    def in_branch(onward: Url) -> bool:
        return within(url.origin + onward.path, root)

    # The root may have moved anywhere. Below it, a redirect into another branch must not bring that branch's sites.
    landing = await navigator.go(url, in_branch if job.depth else None)
    visit = recorded(url.host, landing)
    reply = landing.reply
    if landing.failure or not reply or reply.status != 200 or visit.state is State.CHALLENGE:
        return visit
    if reply.cut:
        visit.state, visit.reason, visit.transient = State.UNREACHABLE, f"the page {reply.cut}", True
        return visit
    branch = reply.url if not job.depth else landing.url.origin + Url.parse(root).path
    try:
        page = read_category(body_of(reply), reply.header(b"content-type"), reply.url, branch)
    except UnknownLayout as error:
        visit.state = State.NOT_HTML if reply.body.strip() else State.CHALLENGE
        visit.reason, visit.transient = str(error), True
    else:
        visit.state, visit.reason, visit.transient = State.SCORED, None, False
        visit.listings = page.entries
        visit.subcategories = {link: _category_of(link, landing.url, page.category) for link in page.subcategories}
    return visit


def _category_of(link: str, parent: Url, category: str) -> str:
    own, below = (levels_of(url.path.partition("?")[0]) for url in (parent, Url.parse(link)))
    return "/".join([category or "Top", *below[len(own) :]])
