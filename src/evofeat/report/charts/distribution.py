"""One histogram of a formula's values per class, all on the same axis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evofeat.report.charts.axis import Axis, axis_for
from evofeat.report.charts.classes import ClassSample

FEWEST_BINS, MOST_BINS = 20, 50
NARROWEST_BAR = 1.5


@dataclass(frozen=True)
class Histogram:
    name: str
    outline: str
    median: float
    median_position: float
    shares: list[tuple[float, float]]
    """If the formula takes only a few values: the position of each, and its share of the class."""


@dataclass(frozen=True)
class Distribution:
    axis: Axis
    histograms: list[Histogram]
    has_values_beyond: bool


def distribution(values: NDArray[np.float64], sample: ClassSample) -> Distribution:
    axis = axis_for(values)
    n_bins = int(np.clip(2 * np.sqrt(len(values) / len(sample.names)), FEWEST_BINS, MOST_BINS))
    edges = _bin_edges(axis.place(values), n_bins)
    histograms = []
    for code, name in enumerate(sample.names):
        own = values[sample.codes == code]
        heights, _ = np.histogram(axis.place(own), edges)
        median = float(np.quantile(own, 0.5, method="nearest"))
        outline, position = _outline(edges, heights), float(axis.place(median))
        histograms.append(Histogram(name, outline, median, position, _shares(own, axis)))
    return Distribution(axis, histograms, values.min() < axis.low or values.max() > axis.high)


def outline_of(values: NDArray[np.float64], axis: Axis) -> str:
    """One histogram of all the rows."""
    positions = axis.place(values)
    edges = _bin_edges(positions, MOST_BINS if len(values) > 1000 else FEWEST_BINS)
    return _outline(edges, np.histogram(positions, edges)[0])


def _shares(values: NDArray[np.float64], axis: Axis) -> list[tuple[float, float]]:
    levels = [level for level, _ in axis.marks] if axis.spacing else []
    return [(float(axis.place(level)), float(np.mean(values == level))) for level in levels]


def _bin_edges(positions: NDArray[np.float64], n_bins: int) -> NDArray[np.float64]:
    """Even bins, or a bar on each value when there are few, as even bins would show false gaps."""
    distinct = np.unique(positions)
    gap = np.diff(distinct).min(initial=100)
    if gap < NARROWEST_BAR:
        return np.linspace(0, 100, n_bins + 1)
    reach = min(2.0, 0.45 * gap)
    return np.column_stack([distinct - reach, distinct + reach]).ravel()


def _outline(edges: NDArray[np.float64], heights: NDArray[np.intp]) -> str:
    """An SVG path in a 100 by 100 box. Heights round up, so that a single row still shows."""
    tops = 100 - np.ceil(100 * heights / heights.max())
    steps = "".join(f"V{top:.0f}H{right:.3g}" for top, right in zip(tops, edges[1:], strict=True))
    return f"M{edges[0]:.3g} 100{steps}V100"
