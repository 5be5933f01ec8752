from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crawler.cli.options import PATH, list_options
from crawler.terminal import plural, say

if TYPE_CHECKING:
    from crawler.publish.blocklist import Publication


@click.command(
    "blocklist",
    epilog="\b\nExample:\n  bayescrawl blocklist output/domains --label gambling --format unbound -o gambling.conf",
)
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@list_options
@click.option("-o", "--output", type=PATH, help="The file, or squidGuard's folder. Default: standard output.")
@click.option("--force", is_flag=True, help="Replace the file even by a much shorter or longer list.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--quiet", is_flag=True, help="Print only changes and problems.")
def command(runs: tuple[Path, ...], output: Path | None, dry_run: bool, quiet: bool, **options: Any) -> None:
    """Publish the sites with a label as a list that a filter can load."""
    from crawler.publish.blocklist import Refused, publish

    show = show_problems if quiet else show_doubts
    try:
        publication = publish(runs, output=output, dry_run=dry_run, **options)
    except Refused as refusal:
        if dry_run:
            show_changes(refusal.publication)
        show(refusal.publication)
        raise
    show_changes(publication)
    show(publication)
    if quiet and not publication.changed:
        return
    entries = f"{publication.count:,} {'entry' if publication.count == 1 else 'entries'}"
    say(
        f"{'Would write' if dry_run else 'Wrote'} {entries} to {output or 'standard output'}: "
        f"{publication.added:,} added, {publication.removed:,} removed."
    )


def show_changes(publication: "Publication") -> None:
    for listed, sign, total in ((True, "+", publication.added), (False, "-", publication.removed)):
        changes = [change for change in publication.changes if change.listed is listed]
        for change in changes:
            say(f"{sign} {change.name}: {change.reason}")
        if total > len(changes):
            say(f"{sign} and {total - len(changes):,} more")


def show_problems(publication: "Publication") -> None:
    for problem in publication.problems:
        say(f"Warning: {problem}")
    if publication.unjudged and not publication.judged:
        _show_unjudged(publication)


def show_doubts(publication: "Publication") -> None:
    for warning in publication.warnings:
        say(f"Warning: {warning}")
    _show_unjudged(publication)


def _show_unjudged(publication: "Publication") -> None:
    unjudged = publication.unjudged
    total = sum(unjudged.values())
    causes = ", ".join(f"{count:,} {state}" for state, count in unjudged.items())
    detail = f" at the last visit, which changes nothing on the list ({causes})" if total else ""
    say(f"{total:,} of {plural(total + publication.judged, 'site')} went unjudged{detail}.")
