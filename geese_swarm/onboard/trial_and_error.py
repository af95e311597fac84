"""When the live score departs from the model, and nothing explains it, the live score decides.

Robots then evolve for one guess about their world after another, run the result for an episode,
and keep to the guess that really scores best (after Cully and others, 2015). All hear the same
scores, and the choice follows from those alone, so they try the same guess at the same time.
"""

from collections.abc import Sequence
from statistics import fmean, median_high, median_low
from typing import NamedTuple

from geese_swarm.onboard.calibration.calibrator import world_with
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.episodes import Departure

_REMEMBERED = 4  # episodes of each guess


class Choice(NamedTuple):
    guess: int = 0  # its number. The first is that the model is right.
    #: The latest live scores under it. None for as long as the model has the last word.
    scores: Sequence[float] | None = None


def guesses_for(nominal: SwarmTask) -> list[Model]:
    parts = nominal.parts if isinstance(nominal, PartTask) else ()
    offered = [guess for part in parts for guess in part.guesses()]
    new = [it for it in offered if any(nominal.settings.value_at(k) != v for k, v in it.items())]
    return [{}, *(guess for guess in new if world_with(nominal, guess))]


def departure(
    score: float, expected: Sequence[tuple[float, float]], minimised: bool
) -> Departure | None:
    """Whether a live score lies beyond the range that most robots expected."""
    if not expected:
        return None
    lows, highs = zip(*expected, strict=True)
    if median_low(lows) <= score <= median_high(highs):
        return None
    return "worse" if (score < median_low(lows)) != minimised else "better"


def choose(outcomes: Sequence[tuple[float, Departure | None]], count: int, sign: int) -> Choice:
    """Among so many guesses, for the episode that follows these. `sign` is that of a gain."""
    guess, untried, before = 0, list[int](), None
    lived: dict[int, list[float]] | None = None
    for score, how in outcomes:
        if how and how == before:
            # The present guess comes last, so that the model has had time to find the cause.
            turns = [(guess + 1 + each) % count for each in range(count)]
            lived, untried = ({}, turns) if how == "worse" else ({guess: [score]}, [])
        elif lived is not None:
            lived[guess] = [*lived.get(guess, []), score][-_REMEMBERED:]
        before = how
        if untried:
            guess = untried.pop(0)
        elif lived:
            means = {each: sign * fmean(lived[each]) for each in sorted(lived)}
            guess = max(means, key=means.__getitem__)
    return Choice(guess, None if lived is None else lived.get(guess, []))
