from contextlib import closing
from pathlib import Path

import click

from crawler.cli.options import run_argument
from crawler.terminal import printable

sites_argument = click.argument("sites", metavar="SITE...", nargs=-1, required=True)
label_option = click.option("--label", "labels", multiple=True, help="Only on this label's lists. Default: on all.")


@click.command("allow", epilog="\b\nExample:\n  bayescrawl allow output/domains https://www.example.com/some/page")
@run_argument
@sites_argument
@label_option
def command(run: Path, sites: tuple[str, ...], labels: tuple[str, ...]) -> None:
    """Keep sites, with their subdomains, off the run's lists. A pasted URL means its site."""
    save(run, sites, labels, allows=True)


def save(run: Path, sites: tuple[str, ...], labels: tuple[str, ...], allows: bool) -> None:
    from crawler.publish.decide import decide, labels_meant, site_meant
    from crawler.store.reader import Reader

    with closing(Reader(run)) as store:
        scope = labels_meant(store, labels, may_be_new=not allows)
        said = decide(store, [site_meant(store, site) for site in sites], allows, scope)
    click.echo("\n".join(map(printable, said)))
