"""Fits how far and how long a sense carries, and how often it fails.

The robot replays the task's own world over its trace and a neighbour's, with one value of the
setting after another. The least value at which it would have sensed something is that tick's
*level*. The setting is the threshold that best parts the levels where it did from the rest.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.errors import UserError
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.swarm import Fit

Levels = NDArray[np.int64]
Flags = NDArray[np.bool_]
Votes = dict[str, tuple[int, float]]  # by neighbour: a level, and a loss

#: The values that are tried, as shares of the one that the robot was told.
_SHARES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.25, 1.5, 2)
_NOMINAL = _SHARES.index(1)
#: The log of the likelihood ratio that a correction needs. Ticks are far from independent.
_EVIDENCE = 20.0
_FEWEST_TICKS, _MATCHED_EDGES, _RECENT_TICKS = 10, 8, 150
_LOSS_STEP = 0.15
_WALL_MARGIN = 10  # in radii of a found cell, since a wall goes on beyond the cells that were met


class SenseFitter:
    def __init__(self, nominal: PartTask, fit: Fit) -> None:
        self._fit, self._nominal_loss = (
            fit,
            getattr(nominal.settings, fit.loss) if fit.loss else 0.0,
        )
        self._sense = nominal.sense_of(fit)
        value = getattr(nominal.settings, fit.setting)
        self._values = [
            value if share == 1 else type(value)(round(value * share, 6)) for share in _SHARES
        ]
        pair = {"agents": 2, "failed": 0} | ({fit.loss: 0} if fit.loss else {})
        self._worlds = {}
        for level, trial in enumerate(self._values if value else ()):
            with suppress(UserError):  # a value that the task does not allow
                self._worlds[level] = nominal.changed(pair | {fit.setting: trial})

    def corrections(
        self,
        believed: PartTask,
        pairs: Mapping[str, Floats],
        ticks: Levels,
        sensed: Flags,
        votes: Votes,
    ) -> Model:
        """`pairs` are the robot's trace beside each neighbour's. `sensed` has a row for each of the
        `ticks` of those that it lived.

        Each neighbour's evidence makes one of the `votes`, which stands until it gives more. A
        correction needs two, so that one liar cannot cause it.
        """
        if not self._worlds:
            return {}
        fit, sensed, world = self._fit, sensed[:, self._sense], believed.settings
        level = int(np.argmin(abs(np.array(self._values) - getattr(world, fit.setting))))
        loss = getattr(world, fit.loss) if fit.loss else 0.0
        for name, pair in pairs.items():
            levels = self._levels(pair)[ticks]
            if np.count_nonzero(levels <= max(level, _NOMINAL)) >= _FEWEST_TICKS:
                votes[name] = _threshold(levels, sensed, level, loss)
        proposals = [vote[0] for vote in votes.values()]
        # A recent reading proves that the sense works, whatever neighbours behind a wall suggest.
        if np.count_nonzero(sensed[-_RECENT_TICKS:]) >= _FEWEST_TICKS:
            proposals = [each for each in proposals if each]
            if not level:
                proposals += [_NOMINAL, _NOMINAL]  # the reading counts as both votes
        new_level = _seconded(level, proposals)
        new_loss = _seconded(loss, [vote[1] for vote in votes.values()])
        if (new_level, new_loss) == (level, loss):
            return {}
        votes.clear()
        nearest = min(self._worlds, key=lambda allowed: abs(allowed - new_level))
        found: Model = {fit.setting: self._values[nearest]}
        if fit.loss:
            as_nominal = abs(new_loss - self._nominal_loss) < _LOSS_STEP or not new_level
            found[fit.loss] = self._nominal_loss if as_nominal else new_loss
        return found

    def _levels(self, pair: Floats) -> Levels:
        levels = np.full(len(pair), len(_SHARES))
        for level, world in reversed(self._worlds.items()):
            if not (fires := world.retrace(pair)[:, self._sense]).any():
                break
            levels[fires] = level
        return levels


def behind_walls(pair: Floats, walls: Sequence[Sequence[float]]) -> Flags:
    """The ticks in which one of the found `walls` is between the two. The replay has none."""
    x, y, radius = np.reshape(walls, (-1, 3)).T
    own, other = (pair[:, :, 0] + 1j * pair[:, :, 1]).T[:, :, None]
    line, wall = other - own, x + 1j * y - own
    along = (wall / (line + 1e-9)).real.clip(0, 1)
    return np.count_nonzero(abs(wall - along * line) < _WALL_MARGIN * radius, axis=1) > 0


def _seconded(current: float, proposals: Sequence[float]) -> float:
    """The greatest change that two proposals go as far as."""
    ranked = sorted([current, current, *proposals])
    changes = ranked[1] - current, ranked[-2] - current
    return current if all(changes) else ranked[1] if changes[0] else ranked[-2]


def _threshold(levels: Levels, sensed: Flags, level: int, loss: float) -> tuple[int, float]:
    """A new level and loss, or those that were given if the evidence is weak."""
    # Beyond what it was told, what it senses may well come from a robot that it has not heard.
    top = max(level, _NOMINAL)
    ticks = np.bincount(levels, minlength=len(_SHARES)).cumsum()[: top + 1]
    hits = np.bincount(levels, sensed, len(_SHARES)).cumsum()[: top + 1]

    def likelihood(level: int, rate: float) -> float:
        beyond = hits[-1] - hits[level], ticks[-1] - ticks[level]
        stray = min(max(beyond[0] / max(beyond[1], 1), 0.01), rate / 2)
        return _binomial(hits[level], ticks[level], rate) + _binomial(*beyond, stray)

    rates = np.clip(hits / np.maximum(ticks, 1), 0.15, 0.97).tolist()
    # Of levels that fit about as well, the nearest to what it was told.
    best = max(range(top + 1), key=lambda k: likelihood(k, rates[k]) - abs(k - _NOMINAL) / 2)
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
    if edges(farther) >= edges(level) + _MATCHED_EDGES and band.mean() > 0.95 * (1 - loss):
        # Among many senders, edges match by chance.
        alone = (levels[sensed] <= farther).mean() > 0.5
        return farther if alone else level, loss
    return level, loss


def _binomial(hits: float, trials: float, rate: float) -> float:
    return hits * math.log(rate) + (trials - hits) * math.log(1 - rate)
