import sys
from pathlib import Path
from typing import Any

import click

from classifier.errors import UserError
from crawler.cli.options import PATH, run_argument, threshold_option
from crawler.terminal import plural, say

FORMATS = ("jsonl", "csv", "parquet", "warc")


@click.command(
    epilog="\b\nExamples:\n  bayescrawl export output/domains --format csv -o domains.csv\n"
    "  bayescrawl export output/customers --join customers.xlsx -o scored.csv\n"
    "  bayescrawl export output/arts --usable --split train -o train.parquet"
)
@run_argument
@click.option(
    "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), help="Default: by the suffix of -o, or jsonl."
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Default: standard output.")
@threshold_option
@click.option("--usable", is_flag=True, help="Of a harvest, only the sites that `train` would use.")
@click.option("--split", type=click.Choice(["train", "dev", "test"]), help="Of a harvest, only this part.")
@click.option("--pages", is_flag=True, help="A row for each page that was read, with its own verdict.")
@click.option("--text", is_flag=True, help="Add the text that was scored. A harvest's sites always have it.")
@click.option("--join", type=PATH, metavar="TABLE", help="Give back this table, row for row, with our columns added.")
@click.option("--column", metavar="NAME", help="The column of that table that holds the sites, where it is unclear.")
def command(run: Path, form: str | None, output: Path | None, **selection: Any) -> None:
    """Write a run's rows, or its raw responses, for other tools."""
    from crawler.export.formats import chosen_format, is_stdout
    from crawler.export.runs import Selection, export
    from crawler.standing.run import Run

    form = chosen_format(form, output, FORMATS)
    if form in ("parquet", "warc") and is_stdout(output) and sys.stdout.isatty():
        raise UserError(f"The {form} format is not for a terminal: give -o FILE.")
    with Run(run) as opened:
        count = export(opened, form, output, Selection(**selection))
    if not is_stdout(output):
        say(f"Wrote {plural(count, 'response' if form == 'warc' else 'row')} to {output}.")
