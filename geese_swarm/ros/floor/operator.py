"""Arm, stop, release and place. Each says what every robot did, and fails unless all obeyed."""

import time
from collections.abc import Sequence

from geese_swarm.core.errors import RunError
from geese_swarm.ros.floor.console import Console, Steps
from geese_swarm.safety.key import DIFFERS
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import HELD, RIVALS, Action

#: Seconds in which a guard that no arena speaks of may yet be found. DDS announces itself every 3.
_DISCOVERY = 7.0


def stop_or_release(action: Action, seconds: float, console: Console) -> Steps:
    order, began = console.order(action), time.monotonic()
    stopping, outcome = action == "stop", "stopped" if action == "stop" else "released"

    def faults() -> dict[str, str]:
        reports = console.hearsay | console.reports if stopping else console.reports
        return {
            name: f"not {outcome}" if report else _silence(name, console)
            for name in console.known
            for report in [reports.get(name)]
            if not report or report.order != order.id or (report.state == "stopped") != stopping
        }

    def done() -> bool:
        settled = console.heartbeats or time.monotonic() - began > _DISCOVERY
        agreed = all(beat.stopped == stopping for beat in console.heartbeats.values())
        return bool(settled and agreed and console.known) and not faults()

    yield from console.repeat(order, done, seconds)
    if not console.known:
        here = "holds" if stopping else "is released"
        raise RunError(f"no robot answered; the stop {here} on this computer. Check ROS_DOMAIN_ID")
    _conclude(dict.fromkeys(sorted(console.known), outcome), faults(), outcome)


def arm(members: Sequence[Member], absent: list[str], seconds: float, console: Console) -> Steps:
    def faults() -> dict[str, str]:
        found = {m.name: _mismatch(m, console) or _unfitness(m, console) for m in members}
        return {name: fault for name, fault in found.items() if fault}

    def refusal() -> str:
        arenas = console.heartbeats.values()
        if any(arena.stopped for arena in arenas):
            return HELD
        return RIVALS if len(arenas) > 1 or any(arena.rival for arena in arenas) else ""

    yield from console.wait(lambda: refusal() or (console.heartbeats and not faults()), seconds)
    if refusal():
        raise RunError(refusal())
    if not console.heartbeats:
        foreign = "the arena's key differs from this command's; give both the same ROS home"
        raise RunError(foreign if console.foreign_arena else "no arena is running; launch it first")
    (session,), unfit = console.heartbeats, faults()
    robots = {member.name: member.fingerprint for member in members if member.name not in unfit}
    order = console.order("arm", robots=robots, session=session, absent=absent)

    def done() -> bool:
        listed = console.heartbeats[session].robots.keys()
        agreed = listed >= robots.keys() and listed.isdisjoint(absent)
        return agreed and console.obeyed(order, robots)

    yield from console.repeat(order, lambda: refusal() or done(), seconds)
    for member in members:
        if member.name in robots and (refusal() or console.reports[member.name].state != "armed"):
            unfit[member.name] = refusal() or _unfitness(member, console) or "no answer"
    _conclude({m.name: _located("armed", m, console) for m in members}, unfit, "armed")


def place(members: Sequence[Member], seconds: float, console: Console) -> Steps:
    order = console.order("place", robots={m.name: m.fingerprint for m in members})
    yield from console.repeat(order, lambda: console.obeyed(order, order.robots), seconds)
    faults = {
        member.name: _mismatch(member, console) or "no answer"
        for member in members
        if not console.obeyed(order, [member.name])
    }
    _conclude(dict.fromkeys(order.robots, "placed"), faults, "placed")


def _silence(name: str, console: Console) -> str:
    return DIFFERS if name in console.strangers else "no answer"


def _mismatch(member: Member, console: Console) -> str:
    if not (report := console.reports.get(member.name)):
        return _silence(member.name, console)
    same = report.fingerprint == member.fingerprint
    return "" if same else "its fleet file or profile differs from this one"


def _unfitness(member: Member, console: Console) -> str:
    report = console.reports[member.name]
    return HELD if report.state == "stopped" else report.unready


def _located(outcome: str, member: Member, console: Console) -> str:
    report = console.reports.get(member.name)
    if not report or not report.pose:
        return outcome
    return f"{outcome} at [{', '.join(f'{value:.2f}' for value in report.pose)}]"


def _conclude(outcomes: dict[str, str], faults: dict[str, str], wanted: str) -> None:
    for name, outcome in (outcomes | faults).items():
        print(f"{name}: {outcome}")
    if faults:
        raise RunError(f"not {wanted}: {', '.join(sorted(faults))}")
