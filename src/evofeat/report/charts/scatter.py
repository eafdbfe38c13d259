"""Two formulas against each other, a mark for each row."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evofeat.report.charts.axis import Axis, axis_for
from evofeat.report.charts.classes import ClassSample, at_most

MAX_POINTS = 1500
N_STYLES = 7  # The pairs of colour and shape that the templates define.


@dataclass(frozen=True)
class Cloud:
    """The points of one class, or, with no style, of all the classes left in the background."""

    name: str
    style: int | None
    points: list[list[float]]

    @property
    def size(self) -> int:
        return len(self.points)


@dataclass(frozen=True)
class Scatter:
    x_axis: Axis
    y_axis: Axis
    clouds: list[Cloud]
    n_points: int
    is_jittered: bool


def scatter(xs: NDArray[np.float64], ys: NDArray[np.float64], sample: ClassSample) -> Scatter:
    x_axis, y_axis = axis_for(xs), axis_for(ys)
    points = np.column_stack([x_axis.place(xs), 100 - y_axis.place(ys)])
    least = 1.2 if len(np.unique(points, axis=0)) < len(points) / 2 else 0.0
    reaches = np.array(
        [0.36 * axis.spacing if axis.spacing else least for axis in (x_axis, y_axis)]
    )
    points += reaches * np.random.default_rng(0).uniform(-1, 1, points.shape)
    quota = len(points) if len(points) <= MAX_POINTS else MAX_POINTS // len(sample.names)
    by_class = [
        points[at_most(np.flatnonzero(sample.codes == code), quota)].round(1)
        for code in range(len(sample.names))
    ]
    styled = _most_apart(by_class)
    clouds = [
        Cloud(sample.names[code], style, by_class[code].tolist())
        for style, code in enumerate(styled)
    ]
    if others := [own for code, own in enumerate(by_class) if code not in styled]:
        name = f"{len(others)} other classes" if len(others) > 1 else "1 other class"
        clouds.append(Cloud(name, None, np.concatenate(others).tolist()))
    return Scatter(x_axis, y_axis, clouds, sum(map(len, by_class)), bool(reaches.any()))


def _most_apart(by_class: list[NDArray[np.float64]]) -> list[int]:
    """The classes that get a style: those whose centres lie furthest from the common centre."""
    centres = np.array([np.median(own, axis=0) for own in by_class])
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    return sorted(np.argsort(-distances, kind="stable")[:N_STYLES].tolist())
