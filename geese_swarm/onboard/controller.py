"""A robot's control: from what it senses to the speeds that it wants."""

from geese_swarm.core.arrays import Code
from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.onboard.calibration.calibrator import Calibrator
from geese_swarm.onboard.detour import Detour
from geese_swarm.sim.drive import Command, Steering
from geese_swarm.sim.swarm import Intent, Percept, SwarmTask
from geese_swarm.sim.tick import agent_seed

_STILL = Intent(1.0, 0.0, 0.0), Command(0.0, 0.0)


class Controller:
    """Its state and what it has learnt last an episode, whatever programs come and go."""

    def __init__(self, task: SwarmTask, seed: int, number: int) -> None:
        self._seed, self.number = seed, number
        #: It holds the model by which the robot steers.
        self.calibrator = Calibrator(task, number)
        self._code: Code | None = None
        self._episode = self._tick = -1
        self.detour = Detour()
        self.program: str | None = None

    def run(self, program: str | None) -> bool:
        """Change program. False, and no change, for text that is not a program or is not new."""
        if program is None or program == self.program:
            return False
        try:
            self._code = self.calibrator.task.compile(program)
        except ProgramError:
            return False
        self.program = program
        return True

    def act(
        self, tick: int, episode: int, percept: Percept, obeyed: tuple[bool, bool] = (True, True)
    ) -> tuple[Intent, Command]:
        """With no program yet, the robot stands still. `obeyed` is as the calibrator takes it."""
        task = self.calibrator.steering
        if episode != self._episode or tick < self._tick:  # or the arena has started anew
            self._memory, self._steering = task.blank_memory(), Steering()
            self._stream = int(episodes(Use.LIVE, self._seed, 1, episode)[0])
        self._episode, self._tick = episode, tick
        if self._code is None:
            return _STILL
        expected = self._steering.predicted(task, percept)
        seed = agent_seed(self._stream, tick % task.settings.ticks, self.number)
        intent = task.decide(self._code, self._memory, expected, seed)
        if task.settings.has_pose:
            command = self._with_detours(task, percept, intent, expected.pose.heading)
        else:
            command = self._steering.command(task, percept, intent)
        self.calibrator.note(tick, episode, percept, intent, command, obeyed)
        return intent, command

    def _with_detours(
        self, task: SwarmTask, percept: Percept, intent: Intent, heading: float
    ) -> Command:
        desired = self.detour.steer(intent, heading)
        if command := self.detour.escape(intent, percept.pose, task.settings):
            self._steering = Steering()  # which no longer knows what the wheels were told
            return command
        return self.calibrator.probing(self._steering.command(task, percept, desired))
