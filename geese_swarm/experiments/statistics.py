"""Describing the runs of one method, and testing whether methods differ."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from geese_swarm.core.arrays import Floats

#: Beyond this many methods, only Kruskal-Wallis is run: the pairs would fill pages.
MAX_METHODS_IN_PAIRS = 30
#: With ties, every split of the runs is tried up to 10 against 10. That takes a second.
_ALL_SPLITS, _SOME_SPLITS = 200_000, 30_000
_LARGE = 30  # runs in each of two samples, from which the normal approximation is close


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


def margin(values: Floats) -> float:
    """Half the width of the 95% interval of their mean, by Student's t."""
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))


class Difference(NamedTuple):
    """The result of one test."""

    test: str
    methods: tuple[str, ...]
    statistic: float
    p: float
    corrected_p: float  # by Holm's method, over the pairs of its family
    larger: float | None  # the chance that a run of the first exceeds one of the second (A12)
    least_p: float  # the corrected p that so many runs would give, if they did not overlap at all
    like_for_like: bool = True


def differences(
    samples: Mapping[str, Sequence[float]],
    like_for_like: Callable[[str, str], bool] = lambda first, second: True,
) -> list[Difference]:
    """Kruskal-Wallis over three or more samples, and a two-sided Mann-Whitney for each pair.

    Pairs that are not like for like are a second family, and so do not weaken the first's tests.
    """
    from scipy.stats import kruskal  # slow to import, and one method needs no test

    samples = {name: values for name, values in samples.items() if len(values) > 1}
    found = []
    if len(samples) > 2:
        varied = len({value for values in samples.values() for value in values}) > 1
        h, p = map(float, kruskal(*samples.values())) if varied else (0.0, 1.0)
        ends = np.cumsum([len(values) for values in samples.values()])
        least_p = float(kruskal(*np.split(np.arange(ends[-1]), ends[:-1])).pvalue)
        found.append(Difference("Kruskal-Wallis", tuple(samples), h, p, p, None, least_p))
    pairs = list(combinations(samples, 2)) if len(samples) <= MAX_METHODS_IN_PAIRS else []
    for alike in True, False:
        family = [pair for pair in pairs if like_for_like(*pair) == alike]
        tests = [_mann_whitney(samples[first], samples[second]) for first, second in family]
        for pair, (u, p), corrected in zip(family, tests, holm([p for _, p in tests]), strict=True):
            ours, theirs = (len(samples[name]) for name in pair)
            larger, least_p = u / ours / theirs, 2 * len(family) / math.comb(ours + theirs, ours)
            found.append(Difference("Mann-Whitney", pair, u, p, corrected, larger, least_p, alike))
    return found


def _mann_whitney(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """U and its p. SciPy's default approximates p where there are ties, which turns verdicts."""
    from scipy.stats import mannwhitneyu, permutation_test, rankdata

    ranks, sizes = rankdata([*first, *second]), (len(first), len(second))
    u = float(ranks[: len(first)].sum() - len(first) * (len(first) + 1) / 2)
    if len(set(ranks)) == 1:
        return u, 1.0
    if min(sizes) >= _LARGE or sum(sizes) > 10 * _LARGE:
        return u, float(mannwhitneyu(first, second, method="asymptotic").pvalue)
    if len(set(ranks)) == len(ranks):
        return u, float(mannwhitneyu(first, second, method="exact").pvalue)
    splits = math.comb(len(ranks), len(first))
    result = permutation_test(
        np.split(ranks, [len(first)]),
        lambda ours, theirs, axis: ours.sum(axis),
        n_resamples=splits if splits <= _ALL_SPLITS else _SOME_SPLITS,
        batch=10_000,
        random_state=0,
    )
    return u, float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding in the family stays at the chosen level."""
    order = np.argsort(p_values)
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected.tolist()
