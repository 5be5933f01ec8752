"""Keep a run small, and take out of it what it should not hold."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from classifier.errors import UserError
from crawler.settings import seconds_of
from crawler.sites import parse_site
from crawler.standing.entries import sites_named
from crawler.standing.names import is_page, name_of
from crawler.standing.policy import SELF_LABEL, policies_of, usual_policy
from crawler.standing.standings import SiteStanding, Standings
from crawler.store.access import locked
from crawler.store.connections import claimed
from crawler.store.forgetting import Forgotten, Kept, forget_older, forget_sites
from crawler.store.publications import Publications
from crawler.store.reader import Reader


def forget(
    run: str | PathLike[str], sites: str | Iterable[str] = (), *, older: str | float | timedelta | None = None
) -> Forgotten:
    """Delete some sites, or else all that is older than an age and neither listed nor decided."""
    folder, typed = Path(run), [sites] if isinstance(sites, str) else list(sites)
    if bool(typed) == (older is not None):
        raise UserError("Name the sites to forget, or give --older with an age such as 90d, but not both.")
    age = None if older is None else seconds_of(older, "--older")
    Reader(folder).close()  # so that no lock file is left in a folder that is not a run
    with claimed(folder):
        return _forget_named(folder, typed) if age is None else forget_old(folder, age)


def forget_old(folder: Path, age: float) -> Forgotten:
    """For whoever has claimed the run."""
    kept = Kept(set(), set(), set())
    with closing(Reader(folder)) as store:
        store.verify()  # a site that damage hides would seem not to be listed
        for site, is_decided in _of_interest(store):
            targets = {visit.target for visit in site.history}
            kept.histories.update(targets)
            kept.targets.update(targets if is_decided or site.standing.listed else ())
            kept.visits.update(visit.id for visit in (site.standing.visit, site.standing.changed) if visit)
    return forget_older(folder, time.time() - age, kept)


def _of_interest(store: Reader) -> Iterator[tuple[SiteStanding, bool]]:
    """The sites that a list has or had, under each label by itself, and whether a person decided on them."""
    with Publications(store.folder) as publications:
        policies = dict.fromkeys([*policies_of(publications, store.card), usual_policy(store.card)])
    for policy in policies:
        whole = Standings(store, policy)
        for name in {override.name for override in whole.overrides}:
            yield from ((whole.of(site), True) for site in sites_named(store, name))
        for label in {*policy.labels, SELF_LABEL}:
            standings = Standings(store, replace(policy, labels=(label,)), whole.overrides)
            yield from ((site, False) for site in standings.ever_labelled())
            yield from ((site, False) for site in (standings.suspects() if policy.suspects else ()))


def _forget_named(folder: Path, typed: list[str]) -> Forgotten:
    with closing(Reader(folder)) as store:
        sites = [site for text in typed for site in _meant(store, text)]
    with locked([folder]):
        return forget_sites(folder, sites, (name_of(site) for site in sites))


def _meant(store: Reader, text: str) -> list[str]:
    """A host stands for its `www.` twin and its pages too, and so does a URL that is not itself in the run."""
    if store.history(text) and not store.history(text)[0].host:
        return [text]  # an invalid entry, as it was written
    try:
        site = parse_site(text)
    except ValueError as error:
        raise UserError(f"'{text[:80]}' is not a site: {error}.") from None
    name = name_of(site.name)
    found = (is_page(name) and sites_named(store, name)) or list(store.sites_on(name_of(site.host)))
    if not found:
        raise UserError(f"{name} is not in {store.folder}, so nothing was forgotten.")
    return found
