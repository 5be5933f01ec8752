"""Find a run's sites by names that were typed a little differently."""

from collections.abc import Callable, Collection, Iterator

from crawler.store.harvests import HarvestReader


def spellings(site: str) -> Iterator[str]:
    """The same site with the other scheme, with or without `www.`, and with or without a last slash."""
    authority, _, path = site.split("://", 1)[-1].partition("/")
    twin = authority.removeprefix("www.") if authority.startswith("www.") else f"www.{authority}"
    paths = (path,) if "?" in path or not path else (path, path[:-1] if path.endswith("/") else f"{path}/")
    for host in (authority, twin):
        if not path:
            yield host
        if path or ":" in host:
            yield from (f"{scheme}://{host}/{each}" for each in paths for scheme in ("https", "http"))


def find_sites(
    store: HarvestReader,
    sites: Collection[str],
    *,
    visited: bool,
    others: Callable[[str], Iterator[str]] = spellings,
) -> dict[str, int]:
    """The id of each name that the run has as it is, or else in the first of its other forms."""

    def ids(names: Collection[str]) -> dict[str, int]:
        return {name: target for name, (target, was_visited) in store.named(names).items() if was_visited >= visited}

    found = ids(sites)
    forms = {site: list(others(site)) for site in sites if site not in found}
    known = ids({form for each in forms.values() for form in each})
    for site, each in forms.items():
        if form := next((form for form in each if form in known), None):
            found[site] = known[form]
    return found
