"""The ant task and its settings."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from geese_swarm.core.arrays import Behaviours, Code, Floats
from geese_swarm.core.board import Board, BoardStep
from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Descriptor, Outcome, Scores, Task, TaskSettings
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Programs
from geese_swarm.tasks.santa_fe import dialects, language, reading
from geese_swarm.tasks.santa_fe.ant import INVALID, Ground, Walks, walk_programs
from geese_swarm.tasks.santa_fe.machines import machines
from geese_swarm.tasks.santa_fe.trail import Food, read_trail, santa_fe_trail

_NO_PATH = np.zeros(0, np.uint32)
_WINDOW = 25  # steps, for novelty1
_STATES = "moving", "eating", "turning left", "turning right"
_STATE_OF_TURN = {0: 0, 3: 2, 1: 3}  # by quarter turns clockwise


class AntSettings(TaskSettings):
    files = ("grammar", "trail")
    search_only = ("grammar", "tie_break", "haste")

    grammar: str = "santa_fe.bnf"
    trail: str | None = None  # a file; null for the Santa Fe trail
    steps: int = Field(600, ge=1, le=1_000_000)
    tie_break: Literal["none", "steps"] = "steps"  # between ants that ate as much
    haste: float = Field(0, ge=0, le=1e6)  # the units of food that one step is worth to evolution


class Walk(NamedTuple):
    """One ant's way, for a replay."""

    food: Food  # at the start, by row and column
    path: NDArray[np.int64]  # (row, column, heading) at the start and after each step
    meals: NDArray[np.int64]  # (step, row, column) for each unit eaten


class SantaFe(Task):
    """The score is the food eaten. Headings count clockwise from east."""

    Settings = AntSettings
    settings: AntSettings
    words = (*language.NAMES, "(", ",", ")", *dialects.WORDS)
    unit = "units of food"
    episodes_differ = False
    descriptors = {
        "novelty1": Descriptor(nearest=1),
        "novelty2": Descriptor(nearest=10),
        "novelty3": Descriptor(nearest=5, missing=500),
    }

    def __init__(self, settings: AntSettings) -> None:
        super().__init__(settings)
        trail = settings.trail
        self.food, start = read_trail(self.locate(trail)) if trail else (santa_fe_trail(), 0)
        self._ground = Ground.of(self.food, start, settings.steps)

    def parse(self, text: str) -> Code:
        """The kernel reads text, so that a generation's programs never pass through Python."""
        return Programs.of([str(reading.tree(text))]).data

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        score, fitness = self.evaluate(_alone(team[0]), episodes)
        return Outcome(score[0], fitness[0], fitness.T)

    def evaluate(self, programs: Programs, episodes: Episodes) -> Scores:
        walks = self._walks(programs, False)
        figures = np.maximum(walks.eaten, 0.0), self._fitness(walks)
        return Scores(*(column[:, None].repeat(len(episodes), 1) for column in figures))

    def _walks(self, programs: Programs, keep_meals: bool) -> Walks:
        """The kernel reads the task's own language. What it cannot read may be in a dialect."""
        walks = walk_programs(self._ground, programs, keep_meals, _NO_PATH)
        if np.count_nonzero(walks.eaten != INVALID) < np.count_nonzero(programs.used):
            translated = Programs.of(map(_translated, programs.texts()))
            return walk_programs(self._ground, translated, keep_meals, _NO_PATH)
        return walks

    def canonical(self, programs: Programs) -> Programs:
        return Programs(*machines(programs), programs.used)

    def _fitness(self, walks: Walks) -> Floats:
        fitness = np.where(walks.eaten == INVALID, -np.inf, walks.eaten)
        if self.settings.tie_break == "steps":
            fitness -= walks.last_meal / (self.settings.steps + 1)
        if self.settings.haste:
            fitness -= self.settings.haste * walks.waited / self._ground.total
        return fitness

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        return {"steps": len(self.walk(team[0]).path) - 1}

    def walk(self, code: Code) -> Walk:
        poses = np.full(self.settings.steps + 1, self._ground.start, np.uint32)
        walks = walk_programs(self._ground, _alone(code), True, poses[1:])
        if walks.eaten[0] == self._ground.total:
            poses = poses[: walks.last_meal[0] + 1]
        width, (steps, cells) = self.food.shape[1], walks.meals[0, : walks.eaten[0]].T
        path = np.column_stack((*divmod(poses // 4, width), poses % 4))
        meals = np.column_stack((steps, *divmod(cells, width)))
        return Walk(self.food, path.astype(np.int64), meals.astype(np.int64))

    def board(self, code: Code) -> Board:
        return Board(self.food.shape, "ant", _STATES, _steps(self.walk(code)))

    def describe(self, programs: Programs, episodes: Episodes, descriptor: str) -> Behaviours:
        """The food of each 25 steps; the eaten cells in order; or the step of each meal."""
        meals = self._walks(programs, True).meals
        steps, cells = meals[:, :, 0], meals[:, :, 1]
        rows: NDArray[Any]
        if descriptor == "novelty1":
            windows = (self.settings.steps - 1) // _WINDOW + 1
            ant, meal = np.nonzero(steps)
            bins = ant * windows + (steps[ant, meal] - 1) // _WINDOW
            rows = np.bincount(bins, minlength=len(steps) * windows).reshape(-1, windows)
        elif descriptor == "novelty2":
            rows = np.hstack(divmod(cells, self.food.shape[1]))
        else:
            rows = np.where(steps, steps, np.nan)
        return rows.astype(np.float32)

    def tidy(self, text: str) -> str:
        return reading.laid_out(reading.without_dead_branches(reading.tree(text)))

    def simpler(self, text: str) -> Iterator[str]:
        return map(str, reading.smaller(reading.tree(text)))

    def rule_count(self, text: str) -> int:
        """The number of actions."""
        return int((language.parse(text) < language.PROG2).sum())

    def sentences(self, text: str) -> list[str]:
        return [f"Again and again: {reading.english(reading.tree(text))}."]


def _steps(walk: Walk) -> Iterator[BoardStep]:
    food = [(row, column) for row, column in np.argwhere(walk.food).tolist()]
    meals, eaten, facing = set(walk.meals[:, 0].tolist()), 0, 0
    for step, (row, column, heading) in enumerate(walk.path.tolist()):
        state, facing = _STATE_OF_TURN[(heading - facing) % 4], heading
        things = dict.fromkeys([] if step else food, "food")
        if step in meals:
            state, eaten, things = _STATES.index("eating"), eaten + 1, {(row, column): "eaten"}
        yield BoardStep((row, column), -heading * np.pi / 2, state, eaten, things)


def _translated(text: str | None) -> str:
    try:
        return dialects.translate(text or "")
    except ProgramError:
        return ""


def _alone(code: Code) -> Programs:
    return Programs(code, np.array([0, len(code)], np.int64), np.ones(1, np.int32))
