"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

run_argument = click.argument("run", type=PATH)
model_option = click.option("--model", type=PATH, help="A model file from `train`, or `builtin`.")
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), help="The probability that a label needs. Default: the model's own."
)
top_k_option = click.option(
    "--top-k", type=click.IntRange(1), metavar="K", help="Score each page on its K most telling words only."
)
workers_option = click.option("--workers", type=click.IntRange(1), metavar="N", help="Default: every usable core.")
