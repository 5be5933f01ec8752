"""Figures as sentences and rows of text, for the terminal and the page alike. A table's first row is its header."""

from collections.abc import Sequence

from classifier.training.metrics import Figures, LabelFigures

ENOUGH_SITES = 30  # with fewer, all of them right still allows an accuracy under 0.9
ENOUGH_FOR_1_PERCENT = 100  # pages

Rows = list[list[str]]


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _threshold(value: float | None) -> str:
    """Never rounded: a rounded threshold gives other figures."""
    return "-" if value is None else repr(value).removesuffix(".0")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def is_anecdotal(figures: Figures) -> bool:
    return (figures.sites or figures.pages) < ENOUGH_SITES


def _shows_1_percent(figures: Figures) -> bool:
    return not is_anecdotal(figures) and figures.pages >= ENOUGH_FOR_1_PERCENT


def _own_thresholds(figures: Figures) -> bool:
    return len({one.threshold for one in figures.labels}) > 1


def headline(figures: Figures) -> list[tuple[str, str]]:
    (low, high), sites = figures.interval, _counted(figures.sites or figures.pages, "site")
    pages = _counted(figures.pages, "page")
    if is_anecdotal(figures):
        right = sum(row[n] for n, row in enumerate(figures.confusion))
        advice = f"too few to tell: that takes at least {ENOUGH_SITES}"
        lines = [("accuracy", f"not known: {right:,} of {pages} right, but from {sites}, which is {advice}")]
    else:
        interval = f"95% interval {low:.3f} to {high:.3f}, on {pages}"
        lines = [
            ("accuracy", f"{figures.accuracy:.3f} ({interval}{f' of {sites}' * (figures.sites != figures.pages)})")
        ]
    if figures.divided:
        names = ", ".join(figures.divided[:5]) + f" and {len(figures.divided) - 5} more" * (len(figures.divided) > 5)
        lines.append(("too good", f"with under three sites each, these were tested on sites already seen: {names}"))
    own = _own_thresholds(figures)
    lines.append(("threshold in use", "each label's own" if own else _threshold(figures.labels[0].threshold)))
    if not is_anecdotal(figures):
        sure = "" if figures.accuracy_when_sure is None else f" (the rest are {figures.accuracy_when_sure:.1%} right)"
        lines += [("unsure", f"{figures.unsure:.1%}{sure}"), ("calibration error", number(figures.calibration_error))]
    if _shows_1_percent(figures):
        recall = f"{number(figures.recall_at_1_percent)} (the mean, with each label at its own threshold)"
        lines.append(("recall at 1% false positives", recall))
    return lines


def weakest_first(figures: Figures) -> list[LabelFigures]:
    """The labels that occur or are given, by their F1 score. Those with no page come last."""

    def weakness(one: LabelFigures) -> tuple[bool, float, int]:
        precision, recall = one.precision or 0, one.recall or 0
        return not one.pages, precision * recall / (precision + recall or 1), -one.pages

    return sorted((one for one in figures.labels if one.pages or one.false_positive_rate), key=weakness)


def by_label(figures: Figures, labels: Sequence[LabelFigures]) -> Rows:
    """At the threshold in use."""
    if is_anecdotal(figures):
        counts = [[one.label, f"{one.pages:,}", f"{round((one.recall or 0) * one.pages):,}"] for one in labels]
        return [["label", "pages", "found"], *counts]
    rows = [["label", "pages", "precision", "recall", "false positives", "threshold"]]
    for one in labels:
        shares = map(number, (one.precision, one.recall, one.false_positive_rate))
        rows.append([one.label, f"{one.pages:,}", *shares, _threshold(one.threshold)])
    return rows if _own_thresholds(figures) else [row[:-1] for row in rows]


def at_1_percent(figures: Figures, labels: Sequence[LabelFigures]) -> Rows:
    """Empty if there are too few pages to measure it."""
    rows = [[one.label, _threshold(one.threshold_at_1_percent), number(one.recall_at_1_percent)] for one in labels]
    return [["label", "threshold", "recall"], *rows] if _shows_1_percent(figures) else []


def confusion(figures: Figures) -> Rows:
    """Labels that no page has, or is taken for, are left out."""
    labels = [one.label for one in figures.labels]
    rows = {label: row for label, row in zip(labels, figures.confusion, strict=True) if any(row)}
    columns = [n for n, label in enumerate(labels) if label in rows or any(row[n] for row in rows.values())]
    cells = [[label, *(f"{row[n]:,}" for n in columns)] for label, row in rows.items()]
    return [["true label", *(labels[n] for n in columns)], *cells]


def confused_pairs(figures: Figures, most: int) -> Rows:
    """For more labels than a confusion matrix can show."""
    cells = [
        (pages, n, m) for n, row in enumerate(figures.confusion) for m, pages in enumerate(row) if pages and n != m
    ]
    rows = [
        [
            f"{figures.labels[n].label} → {figures.labels[m].label}",
            f"{pages:,}",
            f"{pages / sum(figures.confusion[n]):.0%}",
        ]
        for pages, n, m in sorted(cells, key=lambda cell: -cell[0])[:most]
    ]
    return [["true label → taken for", "pages", "of the label"], *rows]
