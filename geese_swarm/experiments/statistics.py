"""Describing the runs of one method, and testing whether methods differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

#: Beyond this many methods, only Kruskal-Wallis is run: the pairs would fill pages.
MAX_METHODS_IN_PAIRS = 30


class Descriptives(NamedTuple):
    mean: float
    sd: float | None  # of a sample, so one run has none
    min: float
    median: float
    max: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Descriptives":
        sd = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return cls(float(np.mean(values)), sd, min(values), float(np.median(values)), max(values))


class Difference(NamedTuple):
    """The result of one test."""

    test: str
    methods: tuple[str, ...]
    statistic: float
    p: float
    corrected_p: float  # by Holm's method, over the pairs that were tested together
    larger: float | None  # the chance that a run of the first exceeds one of the second (A12)


def differences(samples: Mapping[str, Sequence[float]]) -> list[Difference]:
    """Kruskal-Wallis over three or more samples, and a two-sided Mann-Whitney for each pair."""
    from scipy.stats import kruskal, mannwhitneyu  # slow to import, and one method needs neither

    samples = {name: values for name, values in samples.items() if len(values) > 1}
    found = []
    if len(samples) > 2:
        varied = len({value for values in samples.values() for value in values}) > 1
        h, p = map(float, kruskal(*samples.values())) if varied else (0.0, 1.0)
        found.append(Difference("Kruskal-Wallis", tuple(samples), h, p, p, None))
    pairs = list(combinations(samples, 2)) if len(samples) <= MAX_METHODS_IN_PAIRS else []
    results = [mannwhitneyu(samples[first], samples[second]) for first, second in pairs]
    raw = [float(np.nan_to_num(result.pvalue, nan=1.0)) for result in results]  # NaN: all tied
    for pair, result, p, corrected in zip(pairs, results, raw, holm(raw), strict=True):
        u = float(result.statistic)
        larger = u / len(samples[pair[0]]) / len(samples[pair[1]])
        found.append(Difference("Mann-Whitney", pair, u, p, corrected, larger))
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding in the family stays at the chosen level."""
    order = np.argsort(p_values)
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected.tolist()
