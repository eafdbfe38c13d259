"""The fitness measures. Each has its arithmetic in the like-named file of ``kernels/measures``."""

from evofeat.engine.measures.base import Measure
from evofeat.engine.measures.correlation import ClassSeparation, Correlation
from evofeat.engine.measures.gain import Gain
from evofeat.engine.measures.histogram import HistogramGain
from evofeat.engine.measures.interval import IntervalCount, IntervalEntropy
from evofeat.engine.measures.sign import SignAccuracy

__all__ = [
    "ClassSeparation",
    "Correlation",
    "Gain",
    "HistogramGain",
    "IntervalCount",
    "IntervalEntropy",
    "Measure",
    "SignAccuracy",
]
