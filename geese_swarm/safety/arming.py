"""Which orders and heartbeats a guard obeys."""

import math
from collections import deque
from collections.abc import Callable, Mapping

from geese_swarm.safety.guard import OPERATOR_STALE, Guard
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import (
    RIVALS,
    ArmingState,
    Heartbeat,
    Latch,
    Order,
    differences,
    digest,
)


class Arming:
    """Anyone can stop a robot. It is armed only for one arena, and only when it is ready.

    Give `hear_order` and `hear_heartbeat` only what is sealed and new, and `stop` any stop.
    """

    def __init__(
        self,
        member: Member,
        settings: Mapping[str, str],
        guard: Guard,
        latch: Latch,
        place: Callable[[], None],
    ) -> None:
        """`settings` are those that the arena must share."""
        self._name, self._fingerprint = member.name, member.fingerprint
        self._settings, self._digest = settings, digest(settings)
        self._guard, self._latch, self._place = guard, latch, place
        self._heartbeat: Heartbeat | None = None
        self._heard_at = self._rival_at = -math.inf
        self._obeyed: deque[str] = deque(maxlen=100)
        #: The id of the last order that was carried out.
        self.done = ""
        self.keep_stop()

    @property
    def state(self) -> ArmingState:
        return "stopped" if self._guard.stopped else "armed" if self._guard.armed else "disarmed"

    def trouble(self, now: float) -> str:
        """Why it would not be armed for the arena that it hears, or nothing."""
        if now - self._rival_at < OPERATOR_STALE:
            return RIVALS
        if (arena := self._arena(now)) and self._name in arena.twins:
            return f"two robots were launched as {self._name}"
        if arena and arena.settings != self._digest:
            return f"it differs from the arena in {differences(self._settings, arena.settings)}"
        return ""

    def stop(self, order: Order | None = None) -> None:
        self._guard.stop()
        self.done = order.id if order else self.done

    def hear_heartbeat(self, now: float, heartbeat: Heartbeat) -> None:
        if heartbeat.rival or (self._heartbeat and self._heartbeat.session != heartbeat.session):
            self._guard.disarm()  # a new arena, or a second one
            self._rival_at = now if heartbeat.rival else self._heard_at
        if self._name in heartbeat.twins:
            self._guard.disarm()
        self._heartbeat, self._heard_at = heartbeat, now
        self._guard.built = heartbeat.blocks
        if self._name in heartbeat.robots:  # or the others would not keep clear of this robot
            others = [place for name, place in heartbeat.robots.items() if name != self._name]
            self._guard.hear_operator(now, others, heartbeat.robots[self._name][2])

    def hear_order(self, now: float, order: Order, ready: bool) -> None:
        """An order that cannot be carried out yet is left unacknowledged, so it comes again."""
        arena = self._arena(now)
        addressed = order.robots.get(self._name) == self._fingerprint
        if order.id in self._obeyed:  # a release that is still repeated must not undo a later stop
            return
        if order.action == "release" and not (arena and arena.stopped):
            self._guard.disarm()
            self._latch.release()
            if not self._latch.held:
                self._guard.release()
        elif order.action == "place" and addressed:
            self._guard.disarm()
            self._place()
        elif order.action == "arm" and self._name in order.absent:
            self._guard.disarm()
        elif order.action == "arm" and addressed and ready and not self.trouble(now):
            if not arena or arena.session != order.session:
                return
            self._guard.arm()
        else:
            return
        self._obeyed.append(order.id)
        self.done = order.id

    def keep_stop(self) -> None:
        """Call this after the base has been sent its zero, since a disk can be slow."""
        if self._guard.stopped:
            self._latch.hold()
        elif self._latch.held:  # from before a restart, or by `geese stop` on this computer
            self._guard.stop()

    def _arena(self, now: float) -> Heartbeat | None:
        return self._heartbeat if now - self._heard_at < OPERATOR_STALE else None
