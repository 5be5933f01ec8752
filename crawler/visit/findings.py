"""What a landing means: the state, the reason and the facts that go into a visit's row."""

import time
from http import HTTPStatus

from classifier.domains import bare, registered_domain
from classifier.state import State
from crawler.net.reply import Cut, Failure, Reply, Stage
from crawler.standing.names import protection
from crawler.store.layout import Offsite
from crawler.store.records import VisitRow
from crawler.visit.landing import Landing

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def failure_of(landing: Landing) -> Failure | None:
    """Why the landing gives no text to judge the site by; None if it does, however little."""
    reply, page = landing.reply, landing.page
    if landing.failure or not (reply and page):
        return landing.failure
    transient = False
    if reply.is_challenge:
        state, reason = State.CHALLENGE, "the server answered with a bot check"
    elif page.state in (State.CHALLENGE, State.FILTERED):
        state, reason, transient = page.state, page.reason or "", page.state is State.FILTERED
    elif not 200 <= reply.status < 300:
        state, reason = State.HTTP_ERROR, f"status {reply.status} {_PHRASES.get(reply.status, '')}".strip()
        transient = reply.is_busy
    elif reply.cut and page.state is not State.SCORED and (reply.cut is Cut.TIMED_OUT or not reply.size):
        state, reason, transient = State.UNREACHABLE, f"the page {reply.cut} before it said anything", True
    elif page.state in (State.SCORED, State.THIN):
        return None
    else:
        state, reason = page.state, page.reason or ""
    return Failure(state, reason, Stage.ANSWERED, transient)


def offsite(listed: str, reached: str) -> Offsite:
    if bare(listed) == bare(reached):
        return Offsite.NO
    ours, theirs = registered_domain(listed), registered_domain(reached)
    if ours == theirs:  # a blog that has closed lands on its platform's own page
        return Offsite.UNRELATED if protection(bare(reached)) and not protection(bare(listed)) else Offsite.NO
    name, other = (domain.partition(".")[0].replace("-", "") for domain in (ours, theirs))
    return Offsite.NAMESAKE if name == other and not name.isdigit() else Offsite.UNRELATED


def recorded(listed_host: str, landing: Landing) -> VisitRow:
    reply, page, failure = landing.reply, landing.page, failure_of(landing)
    visit = VisitRow(time.time(), State.SCORED, self_label=landing.self_label)
    if landing.hops or not failure or failure.stage > Stage.LOOKUP:
        visit.url = landing.url.href
    if landing.hops:
        visit.redirects = " ".join(landing.hops)
        visit.offsite = offsite(listed_host, landing.url.host)
    if page:
        visit.state, visit.reason, visit.title = page.state, page.reason, page.title
    if failure:
        visit.state, visit.reason, visit.transient = failure.state, failure.reason, failure.transient
        visit.ip, visit.http_status = failure.ip, failure.status
    if reply:
        visit.ip, visit.tls_valid, visit.http_status = reply.ip, reply.tls_valid, reply.status
    return visit


def validators(reply: Reply) -> tuple[str | None, str | None]:
    """The ETag and Last-Modified, where they are fit to send back."""
    etag, modified = (
        value if value and len(value) < 200 and value.isascii() and value.isprintable() else None
        for value in (reply.header(b"etag"), reply.header(b"last-modified"))
    )
    return etag, modified
