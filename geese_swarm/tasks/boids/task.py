"""The boids task."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from geese_swarm.core.arrays import Code
from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Outcome, Scores, Task
from geese_swarm.core.words import ProgramError
from geese_swarm.sim.body import F
from geese_swarm.sim.floor import check_room_to_start
from geese_swarm.sim.settings import MAX_AGENTS, WorldSettings
from geese_swarm.sim.simd import WIDTH
from geese_swarm.sim.steps import Steps, StepTask
from geese_swarm.tasks.boids import language
from geese_swarm.tasks.boids.assembly import assemble, count_tests
from geese_swarm.tasks.boids.behaviour import act
from geese_swarm.tasks.boids.english import sentence
from geese_swarm.tasks.boids.language import SteeringRule, alive, read, with_less, write
from geese_swarm.tasks.boids.neighbour_blocks import SMALL_SWARM
from geese_swarm.tasks.boids.world import (
    BEHAVIOURS,
    PAPER_DIAGONAL,
    BoidsConstants,
    score,
    simulate,
    start,
)

_REYNOLDS = (("toward(centre)", 400.0), ("match(centre)", 400.0), ("away(centre)", 100.0))
_RULES_KEPT = 8192


class BoidsSettings(WorldSettings):
    """The defaults are the paper's world, at ten ticks a second."""

    grammar: str = "boids.bnf"
    behaviour: Literal["alignment", "avoidance", "cohesion", "flocking"] = "flocking"
    agents: int = Field(30, ge=1, le=MAX_AGENTS)
    ticks: int = Field(300, ge=1, le=10_000_000)
    period: float = Field(0.1, ge=0.001, le=3600)
    width: float = Field(850.0, gt=0, le=1e6)
    height: float = Field(850.0, gt=0, le=1e6)
    edge: Literal["wrap", "wall"] = "wrap"
    max_speed: float = Field(30.0, gt=0)

    @model_validator(mode="after")
    def _fits(self) -> "BoidsSettings":
        if self.max_speed * self.period > min(self.width, self.height):
            raise ValueError("a step, max_speed * period, is longer than the world")
        return self


class Boids(StepTask):
    Settings = BoidsSettings
    settings: BoidsSettings
    words = language.WORDS
    minimised = True
    #: For a particle swarm: the weights of cohesion, alignment and separation.
    weight_count = len(_REYNOLDS)
    steps = Steps(start, act, score)
    curious = Task.curious  # a boid is always in the same situation

    @cached_property
    def constants(self) -> BoidsConstants:
        """Robots take their arena for the paper's world, so that a program carries over."""
        given = self.settings
        x0, y0, x1, y1 = self.bounds
        diagonal = math.hypot(x1 - x0, y1 - y0)
        unit = diagonal / PAPER_DIAGONAL if given.edge == "wall" else 1
        behaviour = BEHAVIOURS.index(given.behaviour)
        return BoidsConstants(
            given.agents, behaviour, diagonal, F(unit), self.body.sight, self.body.walls
        )

    def check(self) -> None:
        super().check()
        check_room_to_start(self.body, self.agents)

    @property
    def sight(self) -> float:
        return math.inf  # each rule has a range of its own

    @property
    def batch(self) -> int:
        return WIDTH if self.body.free and self.agents <= SMALL_SWARM else 1

    def parse(self, text: str) -> Code:
        rows = _from_known_rules(text) or b"".join(map(assemble, alive(read(text))))
        return np.frombuffer(bytearray(rows), np.uint32).reshape(-1, 4)

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        if not self.body.free:
            return super().play(team, episodes)
        return self._fly(team, np.arange(self.agents)[None] % len(team), episodes)

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Scores:
        return (Task if self.body.free else StepTask).play_each(self, codes, episodes)

    def play_substitutes(
        self, team: Sequence[Code], substitutes: Sequence[tuple[int, Code]], episode: int
    ) -> Outcome:
        casts = np.tile(np.arange(self.agents) % len(team), (len(substitutes), 1))
        for row, (boid, _) in enumerate(substitutes):
            casts[row, boid] = len(team) + row
        programs = [*team, *(code for _, code in substitutes)]
        return self._fly(programs, casts, np.full(len(casts), episode))

    def _fly(
        self, programs: Sequence[Code], casts: NDArray[np.int64], episodes: Episodes
    ) -> Outcome:
        sizes = np.fromiter(map(len, programs), np.int64, len(programs))
        world = self.constants, self.body, self.settings.ticks
        scores, local = simulate(*world, np.concatenate(programs), sizes, casts, episodes)
        return Outcome(scores, -scores, local)

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        """`complexity` is McCabe's cyclomatic complexity: one more than the tests in a program."""
        return {"complexity": 1 + sum(map(count_tests, team)) / len(team)}

    def weighted(self, weights: Sequence[float]) -> str:
        """Reynolds' three rules, with these weights."""
        pairs = zip(weights, _REYNOLDS, strict=True)
        return write(
            [SteeringRule(round(weight, 4), reach, body) for weight, (body, reach) in pairs]
        )

    def tidy(self, text: str) -> str:
        return write(alive(read(text)))

    def simpler(self, text: str) -> Iterator[str]:
        return map(write, with_less(read(text)))

    def rule_count(self, text: str) -> int:
        return len(read(text))

    def sentences(self, text: str) -> list[str]:
        rules = alive(read(text))
        if self.settings.edge == "wall":
            unit = float(self.constants.range_unit)
            rules = [rule._replace(range=round(rule.range * unit, 2)) for rule in rules]
        return [sentence(rule, at == 0) for at, rule in enumerate(rules)]


def _from_known_rules(text: str) -> bytes | None:
    """A child shares most rules with its parent. None leaves the text to the whole parser."""
    if "#" in text or len(parts := text.split("+")) > language.MAX_RULES:
        return None
    try:
        return b"".join([_rule_rows(part.strip()) for part in parts])
    except ProgramError:
        return None


@lru_cache(_RULES_KEPT)
def _rule_rows(text: str) -> bytes:
    (rule,) = alive(read(text))
    return assemble(rule) if rule.weight else b""
