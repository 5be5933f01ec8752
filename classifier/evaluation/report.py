"""An evaluation as one HTML page that needs no other file."""

import csv
import io
import re
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import jinja2

from classifier.corpus.given import FORMULA_STARTS
from classifier.evaluation import charts, figure_text
from classifier.evaluation.charts import Chart
from classifier.evaluation.results import Curve, Evaluation, Mistake
from classifier.model.tokens import Array

MOST_LINES = 8  # as many as can be told apart
MOST_PANELS = 24
DROP = "-"  # as a label in a corrections file

_ADDRESS = re.compile(r"(https?://)?[^\s/:@]+\.[^\s/:@]+(?::\d+)?(?:[/?#]\S*)?", re.IGNORECASE)

Shown = dict[str, int]  # the labels that are drawn, and their columns


def _confidences(counts: Array, shown: Shown) -> list[Chart]:
    return [
        charts.bars(label, "probability", {"its pages": counts[n, 0], "other pages": counts[n, 1]})
        for label, n in shown.items()
        if counts[n].any()
    ]


def _curves(curve: Curve | None, x_title: str, present: Shown) -> list[Chart]:
    if curve is None:
        return []

    def series(values: Array, worst: int) -> dict[str, list[float]]:
        if len(present) <= MOST_LINES:
            return {label: values[:, n].tolist() for label, n in present.items()}
        ranked = values[:, list(present.values())]
        ranked.sort(axis=1)
        return {"mean of the labels": ranked.mean(axis=1).tolist(), "worst label": ranked[:, worst].tolist()}

    panels = zip(("Accuracy", "False positives", "False negatives"), curve[1:], (0, -1, -1), strict=True)
    return [charts.lines(title, x_title, curve.steps, series(values, worst)) for title, values, worst in panels]


def _link(address: str) -> str:
    """Only ever to a web page."""
    found = _ADDRESS.fullmatch(address)
    return "" if not found else address if found[1] else f"http://{address}"


def _correction(address: str, label: str) -> str:
    """One line of a corrections file, safe to open in a spreadsheet."""
    cells = (" ".join(cell.split()) for cell in (address, label))
    line = io.StringIO()
    csv.writer(line).writerow(f"'{cell}" if cell[:1] in FORMULA_STARTS and cell != DROP else cell for cell in cells)
    return line.getvalue().rstrip()


def _correctable(mistakes: Iterable[Mistake]) -> list[Mistake]:
    """One for each address, because a site has one line in the file."""
    first: dict[str, Mistake] = {}
    for mistake in mistakes:
        first.setdefault(mistake.url or mistake.source, mistake)
    return list(first.values())


def html(evaluation: Evaluation) -> str:
    figures, here = evaluation.figures, Path(__file__).parent
    weakest = figure_text.weakest_first(figures)
    present = {one.label: n for n, one in enumerate(figures.labels) if one.pages}
    shown = {label: present[label] for label in sorted(one.label for one in weakest[:MOST_PANELS] if one.pages)}
    claimed, found, _ = zip(*evaluation.reliability, strict=True)
    words, script = evaluation.word_confidence, (here / "report.js").read_text("utf-8")
    template = jinja2.Template((here / "report.html").read_text("utf-8"), autoescape=True, trim_blocks=True)
    page: str = template.render(
        evaluation=evaluation,
        figures=figures,
        tables=figure_text,
        edges=charts,
        style=(here / "report.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        weakest=weakest,
        mistakes=_correctable(evaluation.mistakes),
        link=_link,
        correction=_correction,
        drop=DROP,
        hidden=len(present) - len(shown),
        training=_confidences(evaluation.training_confidence, shown),
        test=_confidences(evaluation.test_confidence, shown),
        words=[charts.bars(label, "probability", {"words": words[n]}) for label, n in shown.items()],
        by_k=_curves(evaluation.by_k, "k", present),
        by_threshold=_curves(evaluation.by_threshold, "threshold", present),
        reliability=[charts.lines("Share right", "confidence", claimed, {"measured": found, "ideal": claimed})],
    )
    return page
