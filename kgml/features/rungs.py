"""The few thresholds, all of which read well, that a measure may be compared with."""

from fractions import Fraction

from kgml.conditions.candidates import Measure

_COUNTS = (1, 2, 3, 4, 6, 10, 15, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000, 100_000)
_PERCENTS = """0.001 0.003 0.005 0.01 0.015 0.02 0.03 0.05 0.07 0.1 0.15 0.2 0.3 0.4 0.5 0.7
    1 1.5 2 3 4 5 7 10 12 15 20 25 30 35 40 45 50 55 60 65 70 75 80 85 90 95 100"""

# A column holds the number of rungs that its measure reaches.
RUNGS = {
    measure: tuple(Fraction(percent) / 100 for percent in _PERCENTS.split())
    if measure.is_share
    else tuple(map(Fraction, _COUNTS))
    for measure in Measure
}
