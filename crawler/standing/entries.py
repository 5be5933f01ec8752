"""Between names and the places where sites are written down: list files and runs."""

from collections.abc import Callable, Iterable, Iterator

from classifier.errors import UserError
from crawler.sites import Entry, parse_site, site_of
from crawler.standing.names import host_of, is_page, name_of
from crawler.store.reader import Reader


def named(entries: Iterable[Entry], complain: Callable[[str], None]) -> Iterator[tuple[str, str, str]]:
    """The name, the site and the place of each entry of a list. A bad line goes to `complain`."""
    for entry in entries:
        try:
            site, host = site_of(entry)
            if "." not in host and ":" not in host:
                raise ValueError("it is not a whole domain name")
        except ValueError as error:
            complain(f"{entry.place}: '{(entry.input or entry.target)[:80]}' was skipped: {error}.")
        else:
            yield name_of(site), site, entry.place


def typed_site(typed: str) -> str:
    """The normal form of a name or a pasted URL."""
    try:
        return parse_site(typed).name
    except ValueError as error:
        raise UserError(f"'{typed[:80]}' is not a site: {error}.") from None


def page_leading_to(store: Reader, site: str) -> str | None:
    """The longest page that the run has as a site of its own, and that this one lies at or under."""
    name = name_of(site)
    pages = (each for each in store.sites_on(host_of(name)) if is_page(name_of(each)))
    return max((each for each in pages if f"{name}/".startswith(name_of(each))), key=len, default=None)


def sites_named(store: Reader, name: str) -> list[str]:
    return [site for site in store.sites_on(host_of(name)) if name_of(site) == name]
