"""Racing: many episodes for the few rivals that look good, and one for the rest."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from geese_swarm.evolution.evaluator import FITNESS, SCORE, BudgetSpent, Evaluator, Field, mean
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.roster import Team

_SURE = 3.0  # standard errors of lead that win a race early
_FEWEST_TO_BE_SURE = 6  # episodes


class Winner(NamedTuple):
    place: int  # among the entrants, where the holder is 0
    score: float
    fitness: float
    played: int


def rivals_of(pool: Pool, holder: int, rows: Indices) -> Indices:
    """Those of the rows that beat the holder, best first.

    Programs of one fitness almost surely behave alike, so the smallest runs for all.
    """
    rows = rows[pool.fitness[rows] > pool.fitness[holder]]
    if len(rows) < 2:
        return rows
    rows = rows[np.argsort(pool.used[rows], kind="stable")]
    return rows[np.unique(-pool.fitness[rows], return_index=True)[1]]


def stages_of(first: int, rounds: int) -> list[int]:
    """The episodes played after each round, where a round plays twice as many as the one before."""
    return [first * (2 ** (at + 2) - 2) for at in range(rounds)]


def race(evaluator: Evaluator, entrants: list[Team], stages: list[int]) -> Winner | None:
    """Successive halving against the holder, who is first. None unless a rival is strictly better.

    A rival that trails the holder after a round is out, so a race with no news is cheap.
    """
    winner = None

    def halve(field: Field) -> list[int]:
        nonlocal winner
        ahead = [place for place in field if mean(field[place]) > mean(field[0])]
        if not ahead:
            return []
        ahead.sort(key=lambda place: -mean(field[place]))
        record = field[ahead[0]]
        lead, played = record[:, FITNESS] - field[0][:, FITNESS], len(record)
        sure = played >= _FEWEST_TO_BE_SURE and lead.mean() * played**0.5 > _SURE * lead.std()
        if sure or played == stages[-1]:
            winner = Winner(ahead[0], mean(record, SCORE), mean(record), played)
            return []
        return [0, *ahead[: len(field) // 2]]

    with suppress(BudgetSpent):
        evaluator.race(entrants, stages, halve)
    return winner
