"""Between names and the places where sites are written down: list files and runs."""

from collections.abc import Callable, Iterable, Iterator

from crawler.sites import Entry, site_of
from crawler.standing.names import host_of, name_of
from crawler.store.run import Run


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


def sites_on(run: Run, host: str) -> Iterator[str]:
    """The run's sites on a host or its `www.`, with any scheme, port and path."""
    for spelt in (host, f"www.{host}"):
        ranges = [(spelt, f"{spelt} "), (f"{spelt}:", f"{spelt};")]
        for start in (f"https://{spelt}", f"http://{spelt}"):
            ranges += [(f"{start}/", f"{start}0"), (f"{start}:", f"{start};")]  # each ends at the next character
        for low, high in ranges:
            sql = "SELECT site FROM targets WHERE site >= :low AND site < :high AND kind = 0 AND host != ''"
            yield from (site for (site,) in run.query(sql, low=low, high=high))


def sites_named(run: Run, name: str) -> list[str]:
    return [site for site in sites_on(run, host_of(name)) if name_of(site) == name]
