"""Arm, stop, release and place. Each says what every robot did, and fails unless all obeyed."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from geese_swarm.core.errors import RunError
from geese_swarm.onboard.messages import Override, Status
from geese_swarm.ros.floor.link import DISCOVERY, Dialogue, OperatorLink
from geese_swarm.ros.transport.wire import LATCHED, RELIABLE, JsonPublisher, listen
from geese_swarm.safety.key import DIFFERS
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import HELD, RIVALS, OrderKind


def stop_or_release(action: OrderKind, seconds: float, link: OperatorLink) -> Dialogue:
    order, began = link.order(action), time.monotonic()
    stopping, outcome = action == "stop", "stopped" if action == "stop" else "released"

    def faults() -> dict[str, str]:
        reports = link.unsealed_reports | link.reports if stopping else link.reports
        return {
            name: f"not {outcome}" if report else _silence(name, link)
            for name in link.known
            for report in [reports.get(name)]
            if not report or report.order != order.id or (report.state == "stopped") != stopping
        }

    def done() -> bool:
        hopeless = set() if stopping else link.strangers
        settled = link.heartbeats or time.monotonic() - began > DISCOVERY
        agreed = all(beat.stopped == stopping for beat in link.heartbeats.values())
        return bool(settled and agreed and link.known) and faults().keys() <= hopeless

    yield from link.repeat(order, done, seconds)
    if not link.known:
        here = "holds" if stopping else "is released"
        raise RunError(f"no robot answered; the stop {here} on this computer. Check ROS_DOMAIN_ID")
    _conclude(link, dict.fromkeys(sorted(link.known), outcome), faults(), outcome)


def arm(
    members: Sequence[Member], absent: list[str], seconds: float, link: OperatorLink
) -> Dialogue:
    def faults() -> dict[str, str]:
        found = {
            m.name: _mismatch(m, link) or _unfitness(m, link) or _idle(m, link) for m in members
        }
        return {name: fault for name, fault in found.items() if fault}

    def refusal() -> str:
        arenas = link.heartbeats.values()
        if any(arena.stopped for arena in arenas):
            return HELD
        return RIVALS if len(arenas) > 1 or any(arena.rival for arena in arenas) else ""

    yield from link.wait(lambda: refusal() or (link.heartbeats and not faults()), seconds)
    if refusal():
        raise RunError(refusal())
    if not link.heartbeats:
        foreign = "the arena's key differs from this command's; give both the same ROS home"
        raise RunError(foreign if link.foreign_arena else "no arena is running; launch it first")
    (session,), unfit = link.heartbeats, faults()
    robots = {member.name: member.fingerprint for member in members if member.name not in unfit}
    order = link.order("arm", robots=robots, session=session, absent=absent)

    def done() -> bool:
        listed = link.heartbeats[session].robots.keys() if session in link.heartbeats else set()
        agreed = listed >= robots.keys() and listed.isdisjoint(absent)
        return agreed and link.obeyed(order, robots)

    yield from link.repeat(order, lambda: refusal() or done(), seconds)
    for member in members:
        report = link.reports.get(member.name)
        if member.name in robots and (refusal() or not report or report.state != "armed"):
            unfit[member.name] = refusal() or (report and report.unready) or "no answer"
    _conclude(link, {m.name: _located("armed", m, link) for m in members}, unfit, "armed")


def place(members: Sequence[Member], seconds: float, link: OperatorLink) -> Dialogue:
    order = link.order("place", robots={m.name: m.fingerprint for m in members})
    yield from link.repeat(order, lambda: link.obeyed(order, order.robots), seconds)
    faults = {
        member.name: _mismatch(member, link) or "no answer"
        for member in members
        if not link.obeyed(order, [member.name])
    }
    _conclude(link, dict.fromkeys(order.robots, "placed"), faults, "placed")


def assign(programs: Mapping[str, str | None], seconds: float, link: OperatorLink) -> Dialogue:
    """None gives a robot its own program again."""
    statuses: dict[str, Status] = {}
    publishers: dict[str, JsonPublisher[Override]] = {}
    for name in programs:
        publishers[name] = JsonPublisher(link.node, f"/{name}/override", RELIABLE)
        listen(link.node, f"/{name}/status", Status, partial(statuses.__setitem__, name), LATCHED)

    def faults() -> dict[str, str]:
        return {
            name: "it still runs another; is its task this one?" if status else _silence(name, link)
            for name, program in programs.items()
            for status in [statuses.get(name)]
            if not status or (status.program if status.assigned else None) != program
        }

    for _ in link.wait(lambda: not faults(), seconds):
        for name in faults():
            publishers[name].send(Override(format=1, program=programs[name]))
        yield
    done = {name: "assigned" if text else "runs its own program" for name, text in programs.items()}
    _conclude(link, done, faults(), "assigned")


def _silence(name: str, link: OperatorLink) -> str:
    return DIFFERS if name in link.strangers else "no answer"


def _mismatch(member: Member, link: OperatorLink) -> str:
    if not (report := link.reports.get(member.name)):
        return _silence(member.name, link)
    same = report.fingerprint == member.fingerprint
    return "" if same else "its fleet file or profile differs from this one"


def _unfitness(member: Member, link: OperatorLink) -> str:
    report = link.reports[member.name]
    return HELD if report.state == "stopped" else report.unready


def _idle(member: Member, link: OperatorLink) -> str:
    running = link.node.count_publishers(member.topic("status"))
    return (
        "" if running else "its robot node is not running yet; a first start compiles for a minute"
    )


def _located(outcome: str, member: Member, link: OperatorLink) -> str:
    report = link.reports.get(member.name)
    if not report or not report.pose:
        return outcome
    located = f"{outcome} at [{', '.join(f'{value:.2f}' for value in report.pose)}]"
    return f"{located}; {report.low_battery}" if report.low_battery else located


def _conclude(
    link: OperatorLink, outcomes: dict[str, str], faults: dict[str, str], wanted: str
) -> None:
    for name, outcome in (outcomes | faults).items():
        link.say(f"{name}: {outcome}")
    if faults:
        raise RunError(f"not {wanted}: {', '.join(sorted(faults))}")
