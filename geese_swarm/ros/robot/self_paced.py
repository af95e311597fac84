"""The node of a real robot without a pose. It needs nothing from the arena in order to act."""

import math
from typing import Any

from rclpy.node import Node

from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.messages import Answer, Recall, Senses
from geese_swarm.ros.robot.adaptation import Adaptation
from geese_swarm.ros.robot.clocks import Clock
from geese_swarm.ros.robot.drives import GuardedDrive
from geese_swarm.ros.robot.node import RobotNode
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import NEWEST, listen
from geese_swarm.ros.transport.world_time import world_time
from geese_swarm.safety.guard import UNHEARD

_SCATTER = "state scatter = explore(8); in scatter do 1.0 scatter;"


class SelfPacedNode(RobotNode):
    """It ticks by its own timer. The arena's `senses` name the episode, and ask how it is doing."""

    _drive: GuardedDrive

    def __init__(
        self,
        container: NodeContainer,
        node: Node,
        run: Run,
        clock: Clock,
        adaptation: Adaptation,
        drive: GuardedDrive,
    ) -> None:
        self._latest: Senses | None = None
        self._latest_at, self._scattering = -math.inf, False
        self._own_tick, self._state, self._counted = 0, 0, 0.0
        self._scatterer = Controller(run.task, run.config.seed + 1, adaptation.controller.number)
        self._scatterer.run(_SCATTER)
        self._terms: Any = () if drive.member.tracked else run.task.settings.score  # type: ignore[attr-defined]
        self._summed, self._virtual = 0.0, bool(drive.real.virtual)
        self._time = world_time(container, node)
        super().__init__(container, node, run, clock, adaptation, drive)
        self._fact_count *= self._virtual
        listen(node, "recall", Recall, self._on_recall, NEWEST)
        self._time.every(run.task.settings.period, self._step)

    def act(self) -> None:
        senses, self._senses, latest = self._senses, None, self._latest
        if not senses:
            return
        if not latest or latest.episode != senses.episode or latest.tick > senses.tick:
            self._own_tick, self._state, self._counted, self._summed = 0, 0, 0.0, 0.0
        self._latest, self._latest_at, self._scattering = senses, self._time.now(), False
        own: Any = {"state": self._state, "counted": self._counted}
        own |= self._adaptation.outlook(senses.tick)
        self._reply(Answer(format=1, tick=senses.tick, **own))

    def _on_recall(self, recall: Recall) -> None:
        self._scattering = True

    def _step(self) -> None:
        senses, drive = self._latest, self._drive
        stale = self._virtual and self._time.now() - self._latest_at > UNHEARD
        if not senses or (stale and not self._scattering):
            return drive.halt()
        if not drive.armed or not (percept := drive.percept(senses)):
            return drive.halt()
        controller = self._scatterer if self._scattering else self._controller
        intent, command = controller.act(self._own_tick, senses.episode, percept)
        drive.follow(command, senses)
        self._own_tick += 1
        if not self._scattering:
            self._state = intent.state
            drive.show(self._task.states[intent.state])
            held = [term for term in self._terms if drive.real.holds(term.zone, percept)]
            self._summed += sum(term.weight for term in held if term.term == "robot_ticks")
            self._counted = self._summed + sum(it.weight for it in held if it.term == "robots")
