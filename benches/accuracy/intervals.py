"""Means over seeds, with 95% intervals that count both the seeds and the choice of scored scans."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from results import Result

# One arm's scores, by seed.
Seeds = dict[int, Result]


class Estimate(NamedTuple):
    """A mean with half the width of its 95% interval."""

    mean: float
    margin: float

    def __str__(self) -> str:
        text = f"{self.mean:+.1f} ({self.mean - self.margin:+.1f}, {self.mean + self.margin:+.1f})"
        return text.replace("-", "−")

    def excludes_zero(self) -> bool:
        return abs(self.mean) > self.margin


def gain(arm: Seeds, reference: Seeds) -> Estimate:
    """Return the mean difference in AP between runs of the same seed."""
    return _estimate(np.array([_aps(arm[seed]) - _aps(reference[seed]) for seed in arm]))


def _aps(run: Result) -> NDArray[np.float64]:
    return np.array([run["ap"], *run["resampled"]])


def _estimate(table: NDArray[np.float64]) -> Estimate:
    """Each row is a seed: its value on the scored scans, and then on each resample of them.

    The variance is that over seeds plus that over resamples, with Satterthwaite's degrees of freedom.
    """
    by_seed = table[:, 0]
    by_resample = table[:, 1:].mean(0)
    over_seeds = by_seed.var(ddof=1) / len(by_seed)
    over_scans = by_resample.var(ddof=1)
    variance = over_seeds + over_scans
    if variance == 0:
        return Estimate(float(by_seed.mean()), 0)
    freedom = variance**2 / (over_seeds**2 / (len(by_seed) - 1) + over_scans**2 / (len(by_resample) - 1))
    return Estimate(float(by_seed.mean()), float(stats.t.ppf(0.975, freedom) * np.sqrt(variance)))
