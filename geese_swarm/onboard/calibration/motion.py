"""Fits a robot's delay and limits: its model's wheels replay its commands, against its poses."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.sim.body import INSTANT, Body, F
from geese_swarm.sim.crowd import COMMAND, ROWS
from geese_swarm.sim.motion import respond
from geese_swarm.sim.settings import MAX_DELAY_TICKS, WorldSettings
from geese_swarm.sim.simd import WIDTH, aligned, store

DISTANCE, TURN = range(2)
#: The fields of Body that are fitted, each with its setting and the moves in which it shows.
_FITTED = {
    "turn_acceleration": ("max_turn_acceleration", TURN),
    "delay": ("delay", TURN),
    "turn": ("max_turn_rate", TURN),
    "step": ("max_speed", DISTANCE),
    "acceleration": ("max_acceleration", DISTANCE),
}
#: Moves are compared three ticks at a time, over which a tracker's noise is no greater than in one.
_SPAN = 3
_FEWEST_SAMPLES = 15
#: The log of the likelihood ratio, under Laplace's distribution, that a correction needs.
_EVIDENCE = 12.0
#: Misfits under this share of a limit are rounding. Corrections under that share are slip.
_ROUNDING, _SLIP = 0.015, 0.12
#: What is tried: accelerations and speeds, as shares of a limit, and small changes.
_RAMPS, _SHARES, _NUDGES = np.geomspace(0.04, 4, 7), np.linspace(0.1, 1, 31), np.linspace(-1, 1, 5)
#: Over so many ticks, an obstructed robot makes under this share of its way, or slides this much.
_WINDOW, _STUCK, _SLIDING = 11, 0.1, 0.3

Misfit = Callable[[Body], Floats]


def fit_motion(
    nominal: WorldSettings, believed: WorldSettings, commands: Floats, poses: Floats, obeyed: Floats
) -> dict[str, float | None]:
    """The settings to correct. Each array has a row for each of some ticks in a row.

    `obeyed` is 1 for a speed or a turn rate that reached the base whole, and otherwise 0.
    """
    model, limits = Body.of(believed), Body.of(nominal)
    asked, seen = commands[:-1] * nominal.period, _moves(poses)
    usable = np.ascontiguousarray(obeyed[:-1] > 0)
    if nominal.edge != "wall":  # a bounce or a wrap is no move of the wheels
        usable[
            (abs(poses[:-1, :2]) + limits.step > (nominal.width / 2, nominal.height / 2)).any(1)
        ] = 0
    usable[obstructions(nominal, commands, poses) != 0, DISTANCE] = False
    floors = _ROUNDING * np.array([limits.step, limits.turn])

    def misfit(body: Body) -> Floats:
        errors, samples = _misfit(body, asked, seen, usable, int(model.delay) + _SPAN)
        return np.where(
            samples < _FEWEST_SAMPLES, 0, samples * np.log(np.maximum(errors / floors, 1))
        )

    if misfit(model).max() < _EVIDENCE:
        return {}
    best, corrections = _search(model, limits, misfit), {}
    for field, (setting, channel) in _FITTED.items():
        # A value that it knows is kept if it fits nearly as well: first of all, its present one.
        known = [best._replace(**{field: getattr(body, field)}) for body in (model, limits)]
        if field == "turn_acceleration":
            known = [_refined(body, misfit, inertia=False) for body in known]
        losses = [misfit(body)[channel] - misfit(best)[channel] for body in known]
        if min(losses) < _EVIDENCE:
            best = known[int(losses[1] + 1 < losses[0])]
        found = _as_setting(field, float(getattr(best, field)), nominal.period)
        for value in getattr(believed, setting), getattr(nominal, setting):
            found = value if _alike(found, value, field, nominal.period) else found
        corrections[setting] = found
    return corrections


def obstructions(world: WorldSettings, commands: Floats, poses: Floats) -> NDArray[np.complex128]:
    """Where something held the robot fast, or made it slide: the way that it lost, and else 0.

    Each move's is in the robot's own frame, over the ticks round it. It says nothing of the wheels.
    """
    shifts, headings = np.diff(poses[:, :2], axis=0) @ (1, 1j), np.unwrap(poses[:, 2])
    along = shifts * np.exp(-1j * (headings[1:] - np.diff(headings) / 4))
    made, asked = (
        np.convolve(each, np.ones(_WINDOW))[_WINDOW // 2 :][: len(each)]
        for each in (along, commands[:-1, 0] * world.period)
    )
    pressing = asked > _WINDOW * world.max_speed * world.period / 4
    stuck, sliding = made.real < _STUCK * asked, abs(made.imag) > _SLIDING * made.real
    return np.where(pressing & (stuck | sliding) & (world.edge == "wall"), asked - made, 0)


def contacts(world: WorldSettings, commands: Floats, poses: Floats, obeyed: Floats) -> Any:
    """For each move, the direction of what the robot surely pressed against, or else 0."""
    lost = obstructions(world, np.minimum(commands, world.max_speed), poses)
    whole = np.convolve(obeyed[:-1, 0], np.ones(_WINDOW))[_WINDOW // 2 :][: len(lost)] == _WINDOW
    sure = whole & (abs(lost) > _WINDOW * world.max_speed * world.period / 5)
    return np.where(sure, np.exp(1j * (np.angle(lost) + poses[:-1, 2])), 0)


def _moves(poses: Floats) -> Floats:
    shifts = np.diff(poses, axis=0)
    turns = (shifts[:, 2] + math.pi) % math.tau - math.pi
    courses = poses[1:, 2] - turns / 4  # between a simulated turn-then-go and a real arc
    return np.stack((shifts[:, 0] * np.cos(courses) + shifts[:, 1] * np.sin(courses), turns), 1)


def _search(best: Body, limits: Body, misfit: Misfit) -> Body:
    """Delay and inertia look alike, so they are tried in pairs."""
    turning = INSTANT, *_RAMPS * limits.turn
    best = _best(best, misfit, TURN, delay=(0, 0.5, 1, 1.5, 2, 3, 4, 6), turn_acceleration=turning)
    best = _refined(_best(best, misfit, TURN, turn=_SHARES * limits.turn), misfit, inertia=True)
    best = _best(best, misfit, DISTANCE, step=_SHARES * limits.step)
    best = _best(best, misfit, DISTANCE, acceleration=(INSTANT, *_RAMPS * limits.step))
    best = _best(best, misfit, DISTANCE, acceleration=_nudged(best.acceleration, 0.4 * _NUDGES))
    return _best(best, misfit, DISTANCE, step=_SHARES * limits.step)


def _refined(best: Body, misfit: Misfit, inertia: bool) -> Body:
    for width in 0.5, 0.2, 0.08:
        delays = np.clip(best.delay + width * _NUDGES, 0, MAX_DELAY_TICKS)
        turning = _nudged(best.turn_acceleration, width * _NUDGES if inertia else np.zeros(1))
        best = _best(best, misfit, TURN, delay=delays, turn_acceleration=turning)
    return best


def _best(body: Body, misfit: Misfit, channel: int, **grid: Any) -> Body:
    trials: Any = (dict(zip(grid, map(F, each), strict=True)) for each in product(*grid.values()))
    bodies = [body, *(body._replace(**trial) for trial in trials)]
    return min(bodies, key=lambda each: misfit(each)[channel])


def _nudged(acceleration: float, nudges: Floats) -> Any:
    return [INSTANT] if acceleration == INSTANT else acceleration * np.exp(nudges)


def _as_setting(field: str, value: float, period: float) -> float | None:
    if value == INSTANT:
        return None
    power = 1 if field == "delay" else -2 if field.endswith("acceleration") else -1
    return float(f"{value * period**power:.3g}")


def _alike(found: float | None, known: float | None, field: str, period: float) -> bool:
    if found is None or known is None:
        return found == known
    return abs(found - known) <= _SLIP * (period if field == "delay" else known)


@kernel
def _misfit(
    body: Body, asked: Floats, seen: Floats, usable: Any, settling: int
) -> tuple[Floats, Floats]:
    """The mean absolute error of distances and of turns, and the number of samples of each."""
    rows, lanes = aligned(ROWS, 1), np.empty(WIDTH, np.float32)
    made, ticks = np.empty((2, len(asked))), len(asked)
    for tick in range(ticks):
        rows[COMMAND, 0], rows[COMMAND + 1, 0] = asked[tick, 0], asked[tick, 1]
        for channel, move in enumerate(respond(body, rows, 0)):
            store(lanes, 0, move)
            made[channel, tick] = lanes[0]
    errors, samples = np.zeros(2), np.zeros(2)
    for channel in range(2):
        misses = (seen[:, channel] - made[channel]) * usable[:, channel]
        for cause in made[: 2 * channel]:  # slip turns a robot as it goes, and scales its turns
            share = (misses * cause).sum() / ((cause * cause).sum() + 1e-30)
            most = _SLIP * body.turn / (np.abs(cause).max() + 1e-30)
            misses -= min(max(share, -most), most) * cause
        sound = 0  # usable ticks in a row
        for tick in range(ticks):
            sound = (sound + 1) * usable[tick, channel]
            if sound > settling:
                errors[channel] += abs(misses[tick - _SPAN + 1 : tick + 1].sum())
                samples[channel] += 1
    return errors / np.maximum(samples, 1), samples
