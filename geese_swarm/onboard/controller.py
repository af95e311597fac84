"""A robot's control: from what it senses to the speeds that it wants."""

from geese_swarm.core.streams import draw
from geese_swarm.core.task import Code
from geese_swarm.core.words import ProgramError
from geese_swarm.onboard.detour import Detour
from geese_swarm.sim.motion import Command
from geese_swarm.sim.swarm import Intent, Percept, SwarmTask

_STILL = Intent(1.0, 0.0, 0.0), Command(0.0, 0.0)


class Controller:
    """Its state and what it has learnt last an episode, whatever programs come and go."""

    def __init__(self, task: SwarmTask, seed: int, number: int) -> None:
        self._task = task
        self._stream = draw(seed, number)
        self._code: Code | None = None
        self._memory = task.blank_memory()
        self._episode = self._tick = 0
        self.detour = Detour()
        self.program: str | None = None

    def run(self, program: str | None) -> bool:
        """Change program. False, and no change, for text that is not a program or is not new."""
        if program is None or program == self.program:
            return False
        try:
            self._code = self._task.compile(program)
        except ProgramError:
            return False
        self.program = program
        return True

    def act(self, tick: int, episode: int, percept: Percept) -> tuple[Intent, Command]:
        """With no program yet, the robot stands still."""
        if episode != self._episode or tick < self._tick:  # or the arena has started anew
            self._memory = self._task.blank_memory()
        self._episode, self._tick = episode, tick
        if self._code is None:
            return _STILL
        intent = self._task.decide(self._code, self._memory, percept, draw(self._stream, tick))
        return intent, self._task.command(percept, self.detour.steer(intent, percept.pose.heading))
