"""The ant's way along its trail, as a film."""

import math
from collections import Counter

from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting.report.diagram import Transitions
from geese_swarm.reporting.report.rehearsal import Rehearsal
from geese_swarm.reporting.report.replay import Replay, Stage
from geese_swarm.sim.swarm import Disc
from geese_swarm.tasks.santa_fe.task import SantaFe

_STATES = "moving", "eating", "turning left", "turning right"
_STATE_OF_TURN = {0: 0, 3: 2, 1: 3}  # by quarter turns clockwise
_EATING = 1
_STEP_SECONDS = 0.125


def follow_ant(task: SantaFe, program: str, title: str, share: float) -> Rehearsal:
    food, path, meals = task.walk(task.compile(program))
    rows, columns = food.shape
    stage = Stage(columns, rows, 0.48, _STEP_SECONDS, len(path), _STATES, cells=True)
    film = Replay(f"{title}: the champion, on its trail", stage, share)
    film.change(0, "ant", program)

    def disc(kind: str, row: int, column: int) -> Disc:
        return Disc(kind, column + 0.5 - columns / 2, rows / 2 - row - 0.5, 0.32)

    discs = {cell: disc("food", *cell) for cell in zip(*food.nonzero(), strict=True)}
    meal_at = {step: (row, column) for step, row, column in meals.tolist()}
    transitions: Transitions = Counter()
    eaten, state, facing = 0, 0, path[0, 2]
    for step, (row, column, heading) in enumerate(path.tolist()):
        before, state, facing = state, _STATE_OF_TURN[(heading - facing) % 4], heading
        if step in meal_at:
            discs[meal_at[step]] = disc("eaten", *meal_at[step])
            eaten, state = eaten + 1, _EATING
        if step > 1:
            transitions[before, state] += 1
        if film.wants(step):
            _, x, y, _ = disc("", row, column)
            scene = Scene.model_construct(
                format=1,
                tick=step,
                episode=0,
                score=eaten,
                robots=["ant"],
                poses=[(x, y, -heading * math.pi / 2)],
                states=[_STATES[state]],
                discs=[*discs.values()],
            )
            film.add(scene)
    return Rehearsal(film, transitions, 1)
