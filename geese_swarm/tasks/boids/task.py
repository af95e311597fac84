"""The boids task."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Code, Floats, Outcome
from geese_swarm.core.words import ProgramError
from geese_swarm.sim.settings import MAX_AGENTS, WorldSettings
from geese_swarm.sim.simd import WIDTH
from geese_swarm.sim.swarm import Arena, Intent, Percept, SwarmTask
from geese_swarm.tasks.boids import language
from geese_swarm.tasks.boids.assembly import assemble, count_tests
from geese_swarm.tasks.boids.behaviour import flock_of, steer
from geese_swarm.tasks.boids.english import sentence
from geese_swarm.tasks.boids.language import Rule, alive, read, with_less, write
from geese_swarm.tasks.boids.neighbour_blocks import SMALL_SWARM
from geese_swarm.tasks.boids.world import BEHAVIOURS, judge, scatter, simulate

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
    edge: Literal["wrap"] = "wrap"
    max_speed: float = Field(30.0, gt=0)

    @model_validator(mode="after")
    def _a_step_fits_in_the_world(self) -> "BoidsSettings":
        if self.max_speed * self.period > min(self.width, self.height):
            raise ValueError("a step, max_speed * period, is longer than the world")
        return self


class Boids(SwarmTask):
    Settings = BoidsSettings
    settings: BoidsSettings
    words = language.WORDS
    minimised = True
    #: For a particle swarm: the weights of cohesion, alignment and separation.
    weight_count = len(_REYNOLDS)

    @property
    def sight(self) -> float:
        return math.inf  # each rule has a range of its own

    @property
    def batch(self) -> int:
        return WIDTH if self.agents <= SMALL_SWARM else 1

    def parse(self, text: str) -> Code:
        rows = _from_known_rules(text) or b"".join(map(assemble, alive(read(text))))
        return np.frombuffer(bytearray(rows), np.uint32).reshape(-1, 4)

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        return self._play(team, np.arange(self.agents)[None] % len(team), episodes)

    def play_substitutes(
        self, team: Sequence[Code], substitutes: Sequence[tuple[int, Code]], episode: int
    ) -> Outcome:
        casts = np.tile(np.arange(self.agents) % len(team), (len(substitutes), 1))
        for row, (boid, _) in enumerate(substitutes):
            casts[row, boid] = len(team) + row
        programs = [*team, *(code for _, code in substitutes)]
        return self._play(programs, casts, np.full(len(casts), episode))

    def _play(
        self, programs: Sequence[Code], casts: NDArray[np.int64], episodes: Episodes
    ) -> Outcome:
        world = self.settings
        scores = simulate(
            np.concatenate(programs),
            np.fromiter(map(len, programs), np.int64, len(programs)),
            casts,
            episodes,
            world.ticks,
            self.body,
            BEHAVIOURS.index(world.behaviour),
        )
        merits = -scores
        return Outcome(scores[:, -1], merits[:, -1], merits[:, :-1])

    def arena(self, episode: int) -> Arena:
        world = self.settings
        return _Sky(self, scatter(episode, world.agents, world.width, world.height))

    def decide(self, code: Code, memory: Floats, percept: Percept, seed: int) -> Intent:
        poses = np.concatenate(([percept.pose], np.reshape(percept.neighbours, (-1, 3))))
        return Intent(*steer(code, poses, self.agents), float(self.body.step))

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        """`complexity` is McCabe's cyclomatic complexity: one more than the tests in a program."""
        return {"complexity": 1 + sum(map(count_tests, team)) / len(team)}

    def weighted(self, weights: Sequence[float]) -> str:
        """Reynolds' three rules, with these weights."""
        pairs = zip(weights, _REYNOLDS, strict=True)
        return write([Rule(round(weight, 4), reach, body) for weight, (body, reach) in pairs])

    def tidy(self, text: str) -> str:
        return write(alive(read(text)))

    def simpler(self, text: str) -> Iterator[str]:
        return map(write, with_less(read(text)))

    def rule_count(self, text: str) -> int:
        return len(read(text))

    def sentences(self, text: str) -> list[str]:
        return [sentence(rule, at == 0) for at, rule in enumerate(alive(read(text)))]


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


class _Sky(Arena):
    task: Boids

    def score(self, poses: Floats) -> float:
        world, scores = self.task.settings, np.empty(len(poses) + 1)
        diagonal = math.hypot(world.width, world.height)
        judge(flock_of(poses), diagonal, BEHAVIOURS.index(world.behaviour), scores)
        return float(scores[-1])
