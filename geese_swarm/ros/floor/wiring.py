"""A guard's end of `inputs` and `outputs`. Only it is sure to share a domain with the drivers."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node

from geese_swarm.ros.transport.mailbox import Mailbox
from geese_swarm.ros.transport.wire import NEWEST, RELIABLE
from geese_swarm.safety.guard import STALE, Guard, silence
from geese_swarm.safety.member import Member
from geese_swarm.safety.ranging import Rangefinder
from geese_swarm.safety.wiring import ECHOES, READINGS, STATE, Readings

_MOST_ECHOES = 720  # of one sensor, so that they fit in one datagram


class Wires:
    def __init__(
        self, node: Node, member: Member, guard: Guard, mailbox: Mailbox, now: Callable[[], float]
    ) -> None:
        self._wiring, self._guard, self._mailbox, self._now = member.wiring, guard, mailbox, now
        self._maps, self._mapped_at = member.pose != "none", -math.inf
        self._values: dict[str, Any] = {}
        self._heard = dict.fromkeys(self._wiring.inputs, -math.inf)
        self._state, self._state_at = "", -math.inf
        for name, each in self._wiring.inputs.items():
            hear = partial(self._on_input, name)
            node.create_subscription(each.message_class, member.topic(each.topic), hear, NEWEST)
        self._publishers = {
            name: node.create_publisher(each.message_class, member.topic(each.topic), RELIABLE)
            for name, each in self._wiring.outputs.items()
        }
        mailbox.handlers[STATE] = self._on_state

    @property
    def trouble(self) -> str:
        """Which input has fallen silent, if any."""
        inputs, now = self._wiring.inputs, self._now()
        silences = (silence(it.topic, now - self._heard[n], it.timeout) for n, it in inputs.items())
        return next(filter(None, silences), "")

    def send(self, running: bool) -> None:
        """Outputs are off unless the robot is `running`, and its node has just given its state."""
        wiring, guard, now = self._wiring, self._guard, self._now()
        state = self._state if running and now - self._state_at < STALE else ""
        for name, publisher in self._publishers.items():
            publisher.publish(wiring.outputs[name].message(name == state))
        if (wiring.inputs or wiring.proximity) and not (self.trouble or guard.blindness(now)):
            echoes = _echoes(guard.rangefinders.values() if wiring.proximity else ()).tolist()
            readings = Readings(format=1, inputs=self._values, echoes=list(map(tuple, echoes)))
            self._mailbox.send("robot node", READINGS, readings.model_dump_json().encode())
        sensors = [each for each in guard.rangefinders.values() if each.verified]
        if self._maps and running and any(each.heard > self._mapped_at for each in sensors):
            self._mapped_at = now
            self._mailbox.send("robot node", ECHOES, _echoes(sensors).tobytes())

    def _on_input(self, name: str, message: Any) -> None:
        if (value := self._wiring.inputs[name].read(message)) is not None:
            self._values[name], self._heard[name] = value, self._now()

    def _on_state(self, data: bytes) -> None:
        self._state, self._state_at = data.decode(), self._now()


def _echoes(sensors: Iterable[Rangefinder]) -> Any:
    thinned = [each.echoes[:: 1 + len(each.echoes) // _MOST_ECHOES] for each in sensors]
    return np.concatenate([np.empty((0, 2)), *thinned]).round(3)
