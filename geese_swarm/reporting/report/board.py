"""One agent's way over a board, as a replay."""

from collections import Counter
from itertools import pairwise

from geese_swarm.core.board import Board, Square
from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting.report.rehearsal import Rehearsal
from geese_swarm.reporting.report.replay import Replay, Stage
from geese_swarm.sim.swarm import Disc

_STEP_SECONDS = 0.125


def follow(board: Board, program: str, title: str, share: float) -> Rehearsal:
    (rows, columns), steps = board.shape, list(board.steps)
    stage = Stage(columns, rows, 0.48, _STEP_SECONDS, len(steps), board.states, cells=True)
    replay = Replay(f"{title}: the champion", stage, share)
    replay.change(0, board.agent, program)

    def centre(square: Square) -> tuple[float, float]:
        return square[1] + 0.5 - columns / 2, rows / 2 - square[0] - 0.5

    discs: dict[Square, Disc] = {}
    for tick, step in enumerate(steps):
        discs |= {at: Disc(kind, *centre(at), 0.32) for at, kind in step.things.items()}
        if replay.wants(tick):
            scene = Scene.model_construct(
                format=1,
                tick=tick,
                episode=0,
                score=step.score,
                robots=[board.agent],
                poses=[(*centre(step.square), step.heading)],
                states=[board.states[step.state]],
                discs=[*discs.values()],
            )
            replay.add(scene)
    return Rehearsal(replay, Counter(pairwise(step.state for step in steps[1:])), 1)
