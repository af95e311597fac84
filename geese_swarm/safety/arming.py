"""Which orders and heartbeats a guard obeys."""

from collections.abc import Callable

from geese_swarm.safety.guard import OPERATOR_STALE, Guard
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import Heartbeat, Latch, Order, State


class Arming:
    """Anyone can stop a robot. It is armed only for one arena, and only when it is ready."""

    def __init__(
        self, member: Member, guard: Guard, latch: Latch, place: Callable[[], None]
    ) -> None:
        self._name, self._fingerprint = member.name, member.fingerprint
        self._guard, self._latch, self._place = guard, latch, place
        self._heartbeat: Heartbeat | None = None
        self._heard_at = 0.0
        #: The id of the last order that was carried out.
        self.done = ""
        if latch.held:
            guard.stop()

    @property
    def state(self) -> State:
        return "stopped" if self._guard.stopped else "armed" if self._guard.armed else "disarmed"

    def hear_heartbeat(self, now: float, heartbeat: Heartbeat) -> None:
        if heartbeat.stopped:
            self._guard.stop()
        if self._heartbeat and self._heartbeat.session != heartbeat.session:
            self._guard.disarm()  # a new arena, or a second one
        self._heartbeat, self._heard_at = heartbeat, now
        if self._name in heartbeat.robots:  # or the others would not keep clear of this robot
            others = [place for name, place in heartbeat.robots.items() if name != self._name]
            self._guard.hear_operator(now, others, heartbeat.robots[self._name][2])

    def hear_order(self, now: float, order: Order, ready: bool) -> None:
        """An order that cannot be carried out yet is left unacknowledged, so it comes again."""
        arena = self._heartbeat if now - self._heard_at < OPERATOR_STALE else None
        addressed = order.robots.get(self._name) == self._fingerprint
        if order.action == "stop":
            self._guard.stop()
        elif order.id == self.done:
            return
        elif order.action == "release" and not (arena and arena.stopped):
            self._latch.release()
            if not self._latch.held:
                self._guard.release()
        elif order.action == "place" and addressed:
            self._guard.disarm()
            self._place()
        elif order.action == "arm" and self._name in order.absent:
            self._guard.disarm()
        elif order.action == "arm" and addressed and ready and arena:
            if arena.session != order.session:
                return
            self._guard.arm()
        else:
            return
        self.done = order.id

    def keep_stop(self) -> None:
        """Call this after the base has been sent its zero, since a disk can be slow."""
        if self._guard.stopped:
            self._latch.hold()
