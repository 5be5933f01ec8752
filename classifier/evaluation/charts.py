"""The geometry of the evaluation page's charts. The template turns it into SVG."""

from collections.abc import Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from classifier.model.tokens import Array
from classifier.training.metrics import BARS

LEFT, RIGHT, TOP, BOTTOM = 44, 288, 8, 168  # the plot's edges in a picture of 300 by 206

Ticks = list[tuple[float, str]]


class Series(NamedTuple):
    name: str
    marks: list[tuple[float, float, str]]  # x, y and what a pointer on it shows


class Chart(NamedTuple):
    title: str
    x_title: str
    x_ticks: Ticks
    y_ticks: Ticks
    series: list[Series]
    bar_width: float = 0  # zero for lines


def _x(share: float) -> float:
    return round(LEFT + float(share) * (RIGHT - LEFT), 1)


def _y(share: float) -> float:
    return round(BOTTOM - float(share) * (BOTTOM - TOP), 1)


_UNIT_TICKS = [(_x(step / 4), f"{step / 4:g}") for step in range(5)]


def bars(title: str, x_title: str, counts: dict[str, Array]) -> Chart:
    """Histograms side by side. The scale is logarithmic, or the peaks would hide the overlap."""
    top = max(1, ceil(log10(max(1, *(int(row.max()) for row in counts.values())))))

    def height(count: int) -> float:
        return _y((log10(count) + 0.3) / (top + 0.3))

    series = [
        Series(name, [
            (_x((bar + n / len(counts)) / BARS), height(count), f"{name}, from {bar / BARS:g}: {count:,}")
            for bar, count in enumerate(row.tolist())
            if count
        ])
        for n, (name, row) in enumerate(counts.items())
    ]  # fmt: skip
    y_ticks = [(height(10**power), f"{10 ** (power % 3)}{('', 'k', 'M', 'G')[power // 3]}") for power in range(top + 1)]
    return Chart(title, x_title, _UNIT_TICKS, y_ticks, series, (RIGHT - LEFT) / BARS / len(counts) - 0.7)


def lines(title: str, x_title: str, steps: Sequence[float], shares: Mapping[str, Sequence[float]]) -> Chart:
    """Shares against a probability, or against whole numbers on a logarithmic scale."""
    values = [value for row in shares.values() for value in row]
    unit = next(unit for unit in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if max(values) - min(values) <= 5 * unit)
    low = min(floor(min(values) / unit), round(1 / unit) - 1)
    high = max(ceil(max(values) / unit - 1e-9), low + 1)
    places, x_ticks = list(steps), _UNIT_TICKS
    if steps[-1] > 1:
        places = [log10(step) / log10(steps[-1]) for step in steps]
        x_ticks = [(_x(place), str(step)) for place, step in zip(places, steps, strict=True) if step != 3]
    series = [
        Series(name, [
            (_x(place), _y((value / unit - low) / (high - low)), f"{name}, {step:.3g}: {value:.1%}")
            for step, place, value in zip(steps, places, row, strict=True)
        ])
        for name, row in shares.items()
    ]  # fmt: skip
    y_ticks = [(_y((tick - low) / (high - low)), f"{100 * tick * unit:.3g}%") for tick in range(low, high + 1)]
    return Chart(title, x_title, x_ticks, y_ticks, series)
