"""A score against a number of columns: one line per series, with an optional band."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evofeat.report.charts.axis import Axis, linear_axis, log_axis

WIDEST_LINEAR_RANGE = 20


@dataclass(frozen=True)
class Series:
    name: str
    counts: NDArray[np.float64]
    scores: NDArray[np.float64]
    spreads: NDArray[np.float64] | float = 0.0
    is_joined: bool = True


@dataclass(frozen=True)
class Line:
    name: str
    points: list[list[float]]
    path: str
    band: str


@dataclass(frozen=True)
class Lines:
    x_axis: Axis
    y_axis: Axis
    lines: list[Line]
    marker_position: float | None


def lines(series: Sequence[Series], marked_count: int | None = None) -> Lines:
    """Lay out the series, with a vertical rule at ``marked_count`` columns."""
    counts = np.concatenate([one.counts for one in series] + [[marked_count]] * bool(marked_count))
    x_axis = _count_axis(float(counts.min()), float(counts.max()))
    y_axis = linear_axis(
        min(float(np.min(one.scores - one.spreads)) for one in series),
        max(float(np.max(one.scores + one.spreads)) for one in series),
    )
    marker_position = float(x_axis.place(marked_count)) if marked_count else None
    return Lines(x_axis, y_axis, [_line(one, x_axis, y_axis) for one in series], marker_position)


def _count_axis(fewest: float, most: float) -> Axis:
    if most > WIDEST_LINEAR_RANGE * fewest:
        return log_axis(fewest * 0.85, most * 1.2, knee=0.01)
    return linear_axis(fewest, most, whole=True)


def _line(series: Series, x_axis: Axis, y_axis: Axis) -> Line:
    def points(scores: NDArray[np.float64]) -> list[list[float]]:
        placed = np.column_stack([x_axis.place(series.counts), 100 - y_axis.place(scores)])
        return placed.round(2).tolist()

    middle = points(series.scores)
    if not series.is_joined:
        return Line(series.name, middle, "", "")
    around = points(series.scores + series.spreads) + points(series.scores - series.spreads)[::-1]
    return Line(series.name, middle, _path(middle), _path(around))


def _path(points: list[list[float]]) -> str:
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in points)
