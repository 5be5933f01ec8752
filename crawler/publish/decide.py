"""`allow` and `block`: save a person's decision, and say what it will change."""

from collections.abc import Iterable, Iterator, Sequence

from classifier.errors import UserError
from crawler.publish.in_use import ListInUse, Status, lists_in_use
from crawler.standing.decisions import record
from crawler.standing.entries import page_leading_to, typed_site
from crawler.standing.names import Protection, host_of, lineage, name_of, protection
from crawler.standing.overrides import Overrides, misspelling_of
from crawler.standing.policy import SELF_LABEL, known_labels, published_labels
from crawler.store.publications import Policy, Publications
from crawler.store.reader import Reader


def site_meant(store: Reader, typed: str) -> str:
    """A URL means its host, unless that is a shared host and the run has the page as a site of its own."""
    site = typed_site(typed.strip().removeprefix("*").removeprefix("."))
    host = host_of(name_of(site))
    if "." not in host and ":" not in host:
        raise UserError(f"'{typed[:80]}' is not a whole domain name.")
    return (protection(host) and page_leading_to(store, site)) or host


def labels_meant(store: Reader, typed: Iterable[str], may_be_new: bool = False) -> tuple[str, ...]:
    """Even where a label may be new, one that looks like a slip for another is refused."""
    words = [word.strip() for text in typed for word in ([text] if text in store.card.labels else text.split(","))]
    others = {SELF_LABEL, *published_labels(store.folder), *Overrides([store], Policy(())).blocked_labels}
    known = {label.casefold() for label in (*others, *store.card.labels)}
    if may_be_new:
        others |= {word for word in map(str.casefold, words) if word and not misspelling_of(word, known)}
    return known_labels(words, [store], others)


def decide(store: Reader, sites: Sequence[str], allows: bool, labels: Sequence[str] = ()) -> list[str]:
    """Save a decision on sites in normal form. Returns what was done and what will follow, in sentences."""
    names = list(dict.fromkeys(map(name_of, sites)))
    for name in names:
        if protection(name) is Protection.PUBLIC_SUFFIX:
            raise UserError(f"{name} is {Protection.PUBLIC_SUFFIX}: name one of those sites.")
    saved = record(store, sites, allows, labels)
    verb = "allowed" if allows else "blocked"
    scope = f" for {' and '.join(labels)}" if labels else ""
    said = []
    with Publications(store.folder) as history:
        lists = lists_in_use(store, history, names)
        for name in names:
            undone = [each for each in saved.undone if each.name == name]
            if name in saved.added:
                said.append(f"{verb.capitalize()} {name}{scope}, in {saved.file}.")
            elif allows and protection(name):
                said.append(f"{name} is {Protection.SHARED_HOST}, so only a block can list it.")
            else:
                said.append(f"{name} was already {verb}{scope}, in {saved.file}.")
            said += [f"That undoes the decision in {each.place}." for each in undone]
            if protection(name) and not allows:
                said.append(f"{name} is {Protection.SHARED_HOST}: all of them will be blocked with it.")
            said += dict.fromkeys(line for each in lists for line in _effects(each, name, sites, allows, labels))
        listed = {label for each in lists for label in each.standings.policy.labels}
    if missing := [label for label in labels if label not in listed and not allows]:
        said.append(f"No list has the label {missing[0]} yet: publish one with `blocklist --label {missing[0]}`.")
    return said


def _effects(each: ListInUse, name: str, sites: Sequence[str], allows: bool, labels: Sequence[str]) -> Iterator[str]:
    policy, overrides = each.standings.policy, each.standings.overrides
    if labels and set(labels).isdisjoint(policy.labels):
        return
    found = each.standings.of(next(site for site in sites if name_of(site) == name))
    status, entry, _, reason = each.place(name, found)
    when = "when it is next published" if each.published else "when one is published"
    if status is Status.TO_BE_ADDED:
        yield f"{name} will be added to {each.title} {when}" + (f", because {reason}." if allows else ".")
    elif status is Status.TO_BE_REMOVED:
        how = "taken off" if entry == name else "let through by"
        yield f"{name} will be {how} {each.title} {when}" + ("." if allows else f", because {reason}.")
    elif status is Status.LEFT_OUT:
        yield f"{name} cannot go on {each.title}, because {reason}."
    elif status is Status.LISTED and allows:
        reason = found.standing.reason if found.standing.listed else f"the entry {entry} covers it"
        yield f"{name} stays blocked by {each.title}, because {reason}."
    elif status is Status.LISTED:
        yield f"{name} is blocked by {each.title} already, and will stay so whatever its pages say."
    elif allows:
        yield f"{name} is not on {each.title}, and will stay off it."
    else:
        yield f"{name} stays off {each.title}, because {found.standing.reason}."
    for parent in lineage(name)[1:] if allows else ():
        if parent in each.spared and (parent in each.entries or each.standings.of(parent).standing.listed):
            yield f"{parent} will be left off {each.title} too, because {each.spared[parent]}."
    for other in overrides:
        if other.allows != allows and name in lineage(other.name)[1:] and any(map(other.concerns, policy.labels)):
            yield f"{other.name} stays {'blocked' if allows else 'allowed'}, by {other.place}."
