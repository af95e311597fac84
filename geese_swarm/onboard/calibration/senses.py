"""Fits how far and how long a sense carries, and how often it fails.

The robot replays the task's own world over its trace and a neighbour's, with one value of the
setting after another. The least value at which it would have sensed something is that tick's
*level*. The setting is the threshold that best parts the levels where it did from the rest.
"""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Floats
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.sim.steps import StepTask
from geese_swarm.sim.swarm import Fit

Levels = NDArray[np.int64]
Flags = NDArray[np.bool_]

#: The values that are tried, as shares of the one that the robot was told.
_SHARES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.25, 1.5, 2)
_TOLD = _SHARES.index(1)
#: The log of the likelihood ratio that a correction needs. Ticks are far from independent.
_EVIDENCE = 20.0
_MATCHED_EDGES = 8
_LOSS_STEP = 0.15


class SenseFitter:
    def __init__(self, told: StepTask, fit: Fit) -> None:
        self._fit, self._told_loss = fit, getattr(told.settings, fit.loss) if fit.loss else 0.0
        self._sense = (
            fit.sense
            if isinstance(fit.sense, int)
            else told.fact_count + told.beacons.index(fit.sense)
        )
        value = getattr(told.settings, fit.setting)
        self._values = [
            value if share == 1 else type(value)(round(value * share, 6)) for share in _SHARES
        ]
        pair = {"agents": 2, "failed": 0} | ({fit.loss: 0} if fit.loss else {})
        self._worlds = {}
        for level, trial in enumerate(self._values if value else ()):
            with suppress(UserError):  # a value that the task does not allow
                self._worlds[level] = told.changed(pair | {fit.setting: trial})

    def corrections(
        self, believed: StepTask, pairs: Sequence[Floats], ticks: Levels, sensed: Flags
    ) -> Model:
        """`pairs` are the robot's trace alone, and then beside each neighbour's. `sensed` has a
        row for each of the `ticks` of those that it lived.

        A correction must stand without any one neighbour, so that one liar cannot cause it.
        """
        if not self._worlds:
            return {}
        fit, sensed = self._fit, sensed[:, self._sense]
        level = int(
            np.argmin(abs(np.array(self._values) - getattr(believed.settings, fit.setting)))
        )
        loss = getattr(believed.settings, fit.loss) if fit.loss else 0.0
        levels = np.array([self._levels(pair)[ticks] for pair in pairs])
        doubted = [n for n in range(1, len(levels)) if (levels[n] < levels[0]).any()]
        juries = [np.delete(levels, n, axis=0) for n in doubted] or [levels]
        verdicts = [_threshold(jury.min(axis=0), sensed, level, loss) for jury in juries]
        least = _least_change(level, [verdict[0] for verdict in verdicts])
        found: Model = {fit.setting: self._values[min(self._worlds, key=lambda k: abs(k - least))]}
        if fit.loss:
            loss = _least_change(loss, [verdict[1] for verdict in verdicts])
            found[fit.loss] = self._told_loss if abs(loss - self._told_loss) < _LOSS_STEP else loss
        return found

    def _levels(self, pair: Floats) -> Levels:
        levels = np.full(len(pair), len(_SHARES))
        for level, world in reversed(self._worlds.items()):
            if not (fires := world.retrace(pair)[:, self._sense]).any():
                break
            levels[fires] = level
        return levels


def _least_change(current: float, proposals: Sequence[float]) -> float:
    return min(max(current, min(proposals)), max(proposals))


def _threshold(levels: Levels, sensed: Flags, level: int, loss: float) -> tuple[int, float]:
    """A new level and loss, or those that were given if the evidence is weak."""
    # Beyond what it was told, what it senses may well come from a robot that it has not heard.
    top = max(level, _TOLD)
    ticks = np.bincount(levels, minlength=len(_SHARES)).cumsum()[: top + 1]
    hits = np.bincount(levels, sensed, len(_SHARES)).cumsum()[: top + 1]

    def likelihood(level: int, rate: float) -> float:
        beyond = hits[-1] - hits[level], ticks[-1] - ticks[level]
        stray = min(max(beyond[0] / max(beyond[1], 1), 0.01), rate / 2)
        return _binomial(hits[level], ticks[level], rate) + _binomial(*beyond, stray)

    rates = np.clip(hits / np.maximum(ticks, 1), 0.15, 0.97).tolist()
    # Of levels that fit about as well, the nearest to what it was told.
    best = max(range(top + 1), key=lambda k: likelihood(k, rates[k]) - abs(k - _TOLD) / 2)
    if (
        likelihood(best, rates[best]) - likelihood(level, min(max(1 - loss, 0.15), 0.97))
        > _EVIDENCE
    ):
        if not hits[best]:
            return 0, loss
        missed = round(1 - hits[best] / ticks[best], 2)
        return best, missed if abs(missed - loss) > _LOSS_STEP else loss

    # So a longer reach needs the sense to come and go on the very ticks that it would predict.
    def edges(level: int) -> int:
        predicted = np.diff((levels <= level).astype(int))
        return int(np.count_nonzero((predicted != 0) & (predicted == np.diff(sensed.astype(int)))))

    farther = max(range(top, len(_SHARES)), key=edges)
    band = sensed[(levels > level) & (levels <= farther)]
    if edges(farther) >= edges(level) + _MATCHED_EDGES and band.mean() > 0.9 * (1 - loss):
        return farther, loss
    return level, loss


def _binomial(hits: float, trials: float, rate: float) -> float:
    return hits * math.log(rate) + (trials - hits) * math.log(1 - rate)
