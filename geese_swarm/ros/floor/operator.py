"""Arm, stop, release and place. Each says what every robot did, and fails unless all obeyed."""

import time
from collections.abc import Sequence

from geese_swarm.core.errors import RunError
from geese_swarm.ros.floor.console import Console, Steps
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import HELD, Action

#: Seconds in which a guard that no arena speaks of may yet be found. DDS announces itself every 3.
_DISCOVERY = 7.0


def stop_or_release(action: Action, seconds: float, console: Console) -> Steps:
    order, began = console.order(action), time.monotonic()

    def done() -> bool:
        settled = console.heartbeats or time.monotonic() - began > _DISCOVERY
        agreed = all(beat.stopped == (action == "stop") for beat in console.heartbeats.values())
        return bool(settled and agreed and console.known) and console.obeyed(order, console.known)

    yield from console.repeat(order, done, seconds)
    if not console.known:
        here = "holds" if action == "stop" else "is released"
        raise RunError(f"no robot answered; the stop {here} on this computer. Check ROS_DOMAIN_ID")
    outcome = "stopped" if action == "stop" else "released"
    faults = {
        name: "no answer" if name not in console.reports else f"not {outcome}"
        for name in console.known
        if not console.obeyed(order, [name])
        or (console.reports[name].state == "stopped") != (action == "stop")
    }
    _conclude(dict.fromkeys(sorted(console.known), outcome), faults, outcome)


def arm(members: Sequence[Member], absent: list[str], seconds: float, console: Console) -> Steps:
    def faults() -> dict[str, str]:
        found = {m.name: _mismatch(m, console) or _unfitness(m, console) for m in members}
        return {name: fault for name, fault in found.items() if fault}

    def stopped() -> bool:
        return any(heartbeat.stopped for heartbeat in console.heartbeats.values())

    yield from console.wait(lambda: stopped() or (console.heartbeats and not faults()), seconds)
    if stopped():
        raise RunError(HELD)
    if len(console.heartbeats) != 1:
        many = "more than one arena is running; end all but one"
        raise RunError(many if console.heartbeats else "no arena is running; launch it first")
    (session,), unfit = console.heartbeats, faults()
    robots = {member.name: member.fingerprint for member in members if member.name not in unfit}
    order = console.order("arm", robots=robots, session=session, absent=absent)

    def done() -> bool:
        listed = console.heartbeats[session].robots.keys()
        agreed = listed >= robots.keys() and listed.isdisjoint(absent)
        return agreed and console.obeyed(order, robots)

    yield from console.repeat(order, done, seconds)
    for name in robots:
        if name not in console.heartbeats[session].robots:
            unfit[name] = "the arena was launched with a fleet file that lacks it"
        elif console.reports[name].state != "armed":
            unfit[name] = "no answer"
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


def _mismatch(member: Member, console: Console) -> str:
    if not (report := console.reports.get(member.name)):
        return "no answer"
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
