"""Sends zero whenever a robot's guard is silent, since many bases keep their last velocity.

It writes no log, because a terminal can block whatever writes to it.
"""

import math
import os
from contextlib import suppress

from pydantic import Json

from geese_swarm.ros.floor.base import Base
from geese_swarm.ros.floor.partner import Partner
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.mailbox import Mailbox
from geese_swarm.safety.guard import PERIOD
from geese_swarm.safety.member import Member

_SILENCE = 0.25  # seconds. With a PERIOD to hear the last pulse and one to act, it is under 0.5.


class Watchdog:
    def __init__(self, container: NodeContainer, member: Json[Member]) -> None:
        self._container, self._mailbox = container, Mailbox(member.name, "watchdog")
        self._guard = Partner(self._mailbox, "guard")
        self._base = Base(container.node("watchdog", member.name, self._health), member)
        container.every(PERIOD, self._watch)
        container.every(0.5, self._base.look)
        container.on_stop += self._base.halt, self._guard.goodbye

    def _watch(self) -> None:
        self._mailbox.read()
        if not self._container.stopping:
            self._guard.pulse(self._base.listens)
        if self._guard.silent_for(_SILENCE):
            self._base.send(0.0, 0.0)
        # Leave the terminal's signals behind, such as Ctrl-Z. For Ctrl-C, end with the guard.
        if math.isfinite(self._guard.heard_at) and os.getsid(0) != os.getpid():
            with suppress(PermissionError):  # the leader of a group, started by hand
                os.setsid()
        if self._guard.has_left:
            self._container.stop()

    def _health(self) -> Health:
        return Health(warning="no guard, so sending zero" * self._guard.silent_for(_SILENCE))


start = Watchdog
