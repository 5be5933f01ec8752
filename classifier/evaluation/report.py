"""An evaluation as one HTML page that needs no other file."""

from pathlib import Path

import jinja2

from classifier.evaluation import charts, figure_text
from classifier.evaluation.charts import Chart
from classifier.evaluation.trial import Curve, Evaluation
from classifier.model.tokens import Array

MOST_LABELS = 8  # as many as lines can be told apart

Shown = dict[str, int]  # the labels that are drawn, and their columns


def _confidences(counts: Array, shown: Shown) -> list[Chart]:
    return [
        charts.bars(label, f"probability of {label}", {"its pages": counts[n, 0], "other pages": counts[n, 1]})
        for label, n in shown.items()
        if counts[n].any()
    ]


def _curves(curve: Curve | None, x_title: str, shown: Shown) -> list[Chart]:
    if curve is None:
        return []
    panels = zip(("Accuracy", "False positives", "False negatives"), curve[1:], strict=True)
    return [
        charts.lines(title, x_title, curve.steps, {label: values[:, n].tolist() for label, n in shown.items()})
        for title, values in panels
    ]


def html(evaluation: Evaluation) -> str:
    figures = evaluation.figures
    present = [(n, one) for n, one in enumerate(figures.labels) if one.pages]
    shown = {one.label: n for n, one in sorted(sorted(present, key=lambda pair: -pair[1].pages)[:MOST_LABELS])}
    claimed, found, _ = zip(*evaluation.reliability, strict=True)
    words = evaluation.word_confidence
    template = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True, trim_blocks=True
    )
    page: str = template.render(
        evaluation=evaluation,
        tables=figure_text,
        edges=charts,
        hidden=len(present) - len(shown),
        training=_confidences(evaluation.training_confidence, shown),
        test=_confidences(evaluation.test_confidence, shown),
        words=[charts.bars(label, f"probability of {label}", {"words": words[n]}) for label, n in shown.items()],
        by_k=_curves(evaluation.by_k, "k", shown),
        by_threshold=_curves(evaluation.by_threshold, "threshold", shown),
        reliability=[charts.lines("Share right", "confidence", claimed, {"measured": found, "ideal": claimed})],
    )
    return page
