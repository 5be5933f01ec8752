"""Between names and the places where sites are written down: list files and runs."""

from collections.abc import Callable, Iterable, Iterator

from crawler.sites import Entry, site_of
from crawler.standing.names import host_of, name_of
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


def sites_named(store: Reader, name: str) -> list[str]:
    return [site for site in store.sites_on(host_of(name)) if name_of(site) == name]
