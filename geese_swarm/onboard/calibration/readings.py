"""Fits the noise and the loss of a robot's own sensors, from their readings alone.

The world changes little from tick to tick, and noise and loss are new in each. So a reading
between two quiet ones shows the noise, and a quiet one between two strong ones was lost.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.tasks.parts.ground import GREY

#: What each sensor reads when it senses nothing.
_QUIET = {"proximity": 0.0, "light": 0.0, "ground": GREY}
_MIN_SAMPLES, _MIN_PACKETS = 150, 400
#: An estimate that is nearer than this to the model changes nothing.
_TOLERANCES = {"noise": 0.03, "loss": 0.25}
_MAX_LOSS = 0.9  # beyond that, too little arrives to tell


def fit_readings(nominal: Any, believed: Any, facts: Floats) -> Model:
    """`facts` has a row for each of the robot's latest ticks."""
    found = Model()
    for sensor, name, value in _estimates(nominal, facts):
        path, tolerance = f"sensors.{sensor}.{name}", _TOLERANCES[name]
        if (
            abs(value - believed.settings.value_at(path))
            > tolerance + (name == "noise") * value / 4
        ):
            given = nominal.settings.value_at(path)
            found[path] = given if abs(value - given) < tolerance else round(value, 2)
    return found


def _estimates(task: Any, facts: Floats) -> Iterator[tuple[str, str, float]]:
    for sensor, quiet in _QUIET.items():
        if not task.settings.value_at(f"sensors.{sensor}"):
            continue
        readings = facts[:, task.rows[sensor]] - np.float32(quiet)
        before, now, after = readings[:-2], readings[1:-1], readings[2:]
        low, high = np.minimum(before, after), np.maximum(before, after)
        noise = task.settings.value_at(f"sensors.{sensor}.noise")
        if len(calm := now[(high <= 0) & (low > -quiet / 2 - 1e-6)]) >= _MIN_SAMPLES:
            # Uniform noise lifts half of the readings, and its median lift is half of its size.
            noise = 2 * float(np.median(calm[calm > 0])) if np.mean(calm > 0) > 0.2 else 0.0
            yield sensor, "noise", noise
        strong = (low > noise + 0.1) | (high < -noise - 0.1)
        if np.count_nonzero(strong) >= _MIN_SAMPLES:
            yield sensor, "loss", min(float(np.mean(abs(now[strong]) <= noise)), _MAX_LOSS)
    if task.settings.value_at("sensors.neighbours"):
        packets = facts[:, task.rows["packets"]]
        if packets.sum() >= _MIN_PACKETS:  # a binomial count's variance is its mean times the loss
            loss = np.mean(np.diff(packets) ** 2) / (2 * packets.mean())
            yield "neighbours", "loss", min(float(loss), _MAX_LOSS)
