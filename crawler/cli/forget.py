from pathlib import Path

import click

from crawler.cli.options import run_argument
from crawler.terminal import plural, say


@click.command(
    epilog="\b\nExamples:\n  bayescrawl forget output/pihole --older 90d\n  bayescrawl forget output/pihole example.com"
)
@run_argument
@click.argument("sites", metavar="[SITE]...", nargs=-1)
@click.option("--older", metavar="AGE", help="Forget what is older than this, and neither listed nor decided.")
@click.option("--quiet", is_flag=True, help="Print only problems.")
def command(run: Path, sites: tuple[str, ...], older: str | None, quiet: bool) -> None:
    """Delete sites from a run, or all that is old, and give the space back."""
    from crawler.jobs.forget import forget
    from crawler.store.layout import DATABASE

    forgotten = forget(run, sites, older=older)
    if not quiet:
        counts = f"{plural(forgotten.sites, 'site')} and {plural(forgotten.visits, 'visit')}"
        say(f"Forgot {counts}. The run now takes {(run / DATABASE).stat().st_size / 1e6:,.1f} MB.")
        if sites:
            say("A site that its visits had listed leaves the list when that is next published.")
