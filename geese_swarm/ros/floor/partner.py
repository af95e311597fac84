"""A guard and its watchdog watch each other, and either can stop the base alone."""

import math
import os
import signal
import time
from contextlib import suppress

from geese_swarm.ros.transport.mailbox import Mailbox

#: Pulses of ours with none of its, after which it is killed so that the plan starts another.
_FROZEN = 40


class Partner:
    """The other of the two. Call `pulse` every PERIOD."""

    def __init__(self, mailbox: Mailbox, role: str) -> None:
        self._mailbox, self._role = mailbox, role
        self._pid = self._unanswered = 0
        self.heard_at = -math.inf
        #: Whether it says that it can reach the base.
        self.ready = False
        self.has_left = False
        mailbox.handlers |= {"pulse": self._on_pulse, "goodbye": self._on_goodbye}

    def silent_for(self, seconds: float) -> bool:
        return not self._pid or time.monotonic() - self.heard_at > seconds

    def pulse(self, ready: bool = True) -> None:
        self._unanswered += 1  # counted and not timed, in case we were frozen as well
        if not self._mailbox.send(self._role, "pulse", bytes([ready])):
            self._pid = 0
        elif self._pid and self._unanswered > _FROZEN:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def goodbye(self) -> None:
        self._mailbox.send(self._role, "goodbye")

    def _on_pulse(self, ready: bytes) -> None:
        self._pid, self._unanswered, self.heard_at = self._mailbox.sender, 0, time.monotonic()
        self.ready = any(ready)

    def _on_goodbye(self, _: bytes) -> None:
        self._pid, self.has_left = 0, True
