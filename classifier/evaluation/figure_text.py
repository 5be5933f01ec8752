"""Figures as sentences and rows of text, for the terminal and the page alike."""

from collections.abc import Sequence

from classifier.training.metrics import Figures, Mistake

Table = list[list[str]]  # the first row is the header


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def headline(figures: Figures) -> list[tuple[str, str]]:
    low, high = figures.interval
    sure = "" if figures.accuracy_when_sure is None else f" (the rest are {figures.accuracy_when_sure:.1%} right)"
    return [
        ("accuracy", f"{figures.accuracy:.3f} (95% interval {low:.3f} to {high:.3f}, on {figures.pages:,} pages)"),
        ("unsure", f"{figures.unsure:.1%}{sure}"),
        ("recall at 1% false positives", _number(figures.recall_at_1_percent)),
        ("expected calibration error", _number(figures.calibration_error)),
    ]


def by_label(figures: Figures) -> Table:
    rows = [
        [one.label, f"{one.pages:,}", *map(_number, (one.precision, one.recall, one.false_positive_rate))]
        for one in figures.labels
        if one.pages or one.false_positive_rate
    ]
    return [["label", "pages", "precision", "recall", "false positives"], *rows]


def confusion(figures: Figures) -> Table:
    """Labels that no page has, or is taken for, are left out."""
    labels = [one.label for one in figures.labels]
    rows = {label: row for label, row in zip(labels, figures.confusion, strict=True) if any(row)}
    columns = [n for n, label in enumerate(labels) if label in rows or any(row[n] for row in rows.values())]
    cells = [[label, *(f"{row[n]:,}" for n in columns)] for label, row in rows.items()]
    return [["true label", *(labels[n] for n in columns)], *cells]


def mistakes(worst: Sequence[Mistake]) -> Table:
    rows = [
        [one.source, ", ".join(one.labels), one.guess, _number(one.confidence), ", ".join(one.evidence[:5])]
        for one in worst
    ]
    return [["page", "label", "taken for", "confidence", "evidence"], *rows]
