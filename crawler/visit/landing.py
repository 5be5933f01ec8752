"""Where going to a URL ended, and where a page leads."""

from dataclasses import dataclass, field

from classifier.page import Page, refresh_target
from classifier.state import State
from crawler.net.reply import Failure, Reply
from crawler.net.urls import Url


@dataclass(slots=True)
class Landing:
    """Where going to a URL ended: on a reply, with its page, or on a failure."""

    url: Url
    hops: list[str] = field(default_factory=list)
    reply: Reply | None = None
    page: Page | None = None
    failure: Failure | None = None
    self_label: str | None = None
    wrong_certificate: bool = False  # some origin on the way answered under a certificate for other hosts


def refresh_of(url: Url, reply: Reply, page: Page) -> Url | None:
    if reply.status >= 300 or reply.is_challenge or page.state is State.CHALLENGE:
        return None
    header = b"refresh" in reply.fields and refresh_target(reply.header(b"refresh"), page.state is State.SCORED)
    target = header.encode("latin-1") if header else page.refresh
    onward = resolved(url, page, target) if target else None
    return onward if onward != url else None


def resolved(url: Url, page: Page, reference: str | bytes | None) -> Url | None:
    """Where a link on the page points, if that is a web URL."""
    try:
        return (url.join(page.base) if page.base else url).join(reference or "")
    except ValueError:
        return None
