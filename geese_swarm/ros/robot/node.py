"""The robot node: the same in simulation, in Gazebo and on the floor."""

from rclpy.node import Node
from std_msgs.msg import String

from geese_swarm.evolution.pool import State
from geese_swarm.onboard.messages import Answer, Senses, Status
from geese_swarm.reporting.events import settings_text
from geese_swarm.ros.robot.adaptation import Adaptation
from geese_swarm.ros.robot.assigned import Assigned
from geese_swarm.ros.robot.clocks import Clock
from geese_swarm.ros.robot.drives import Drive, GuardedDrive
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import BEST_EFFORT, LATCHED, RELIABLE, JsonPublisher, listen


class RobotNode:
    """It answers each `senses` with an `intent`, once its clock lets it."""

    def __init__(
        self,
        container: NodeContainer,
        node: Node,
        run: Run,
        clock: Clock,
        adaptation: Adaptation,
        drive: Drive,
    ) -> None:
        self._clock, self._adaptation, self._drive = clock, adaptation, drive
        self._task, self._last_tick = run.task, run.config.swarm.ticks - 1
        self._fact_count = run.task.fact_count
        self._controller = adaptation.controller
        self._assigned = Assigned()
        self._tick = 0  # the latest that it has begun
        self._senses: Senses | None = None  # of a tick that is not answered yet
        self._answer: Answer | None = None

        self._answers: JsonPublisher[Answer] = JsonPublisher(node, "intent", RELIABLE)
        self._programs = node.create_publisher(String, "program", LATCHED)
        self._statuses: JsonPublisher[Status] = JsonPublisher(node, "status", LATCHED)
        listen(node, "senses", Senses, self._on_senses, BEST_EFFORT)
        if isinstance(drive, GuardedDrive):
            self._assigned.listen(node, run.folder, self.take_program)
        container.monitor(node, self._health)
        container.on_stop += self._report, drive.halt
        clock.start(self)

    def state(self) -> State:
        """All that it carries from one episode into the next."""
        return self._adaptation.state()

    def restore(self, state: State) -> None:
        self._adaptation.restore(state)

    def take_program(self) -> None:
        override = self._adaptation.override = self._assigned.program
        if self._controller.run(program := override or self._adaptation.source.program()):
            self._programs.publish(String(data=program))
            self._clock.note("program", str(program))
        self._clock.forecast()
        self._report()

    def _report(self) -> None:
        grammar, program = self._task.grammar.hash, self._controller.program
        figures = self._adaptation.figures()
        if self._assigned.program:  # its genome is that of another program
            figures |= {"assigned": True, "codons": None, "train": None}
        status = Status(format=1, tick=self._tick, grammar=grammar, program=program, **figures)
        self._statuses.send(status)
        self._clock.note("status", status)

    def _on_senses(self, senses: Senses) -> None:
        if len(senses.facts) != self._fact_count:
            return
        lost = self._answer and self._answer.tick == senses.tick
        if self._answer and (lost or self._senses):  # or it shows that it waits, and is alive
            self._answers.send(self._answer)
        if not lost:
            self._senses, self._tick = senses, senses.tick
            if senses.program != self._assigned.trial:
                self._assigned.trial = senses.program
                self.take_program()
            self._drive.locate(senses)
            self._adaptation.miss(senses.unheard)
            self._adaptation.hear_outcomes(senses.outcomes)
            self.act()

    def act(self) -> None:
        senses = self._senses
        percept = senses and self._drive.percept(senses)
        if not senses or not percept or not self._clock.ready(senses.tick):
            return
        self._senses = None
        self._controller.detour.blocked = self._drive.was_blocked()
        self._controller.detour.way_out = self._drive.way_out
        obeyed = self._drive.was_obeyed()
        intent, command = self._controller.act(senses.tick, senses.episode, percept, obeyed)
        if (echoes := self._drive.take_echoes()) is not None:
            self._controller.calibrator.note_echoes(echoes, percept)
        self._drive.show(self._task.states[intent.state])
        answer = Answer(
            format=1,
            tick=senses.tick,
            state=intent.state,
            emission=intent.emission,
            command=self._drive.follow(command, senses),
            **self._adaptation.outlook(senses.tick),
        )
        self._reply(answer)

    def _reply(self, answer: Answer) -> None:
        if answer.tick == self._last_tick:
            self._report()
        self._answer, answer.notes = answer, self._clock.notes()
        self._answers.send(answer)

    def _health(self) -> Health:
        figures = {"tick": self._tick, **self._adaptation.figures()}
        figures.pop("codons", None)
        figures["model"] = settings_text(figures["model"] | figures.pop("guess"))
        waiting = "" if self._controller.program else "no program yet, so standing still"
        return Health(figures, waiting, self._adaptation.fault())
