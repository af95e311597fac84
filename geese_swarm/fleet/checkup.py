"""What is wrong with a fleet, judged from what the doctor saw and heard, and its remedies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from geese_swarm.safety.guard import STALE
from geese_swarm.safety.key import DIFFERS
from geese_swarm.safety.member import Member
from geese_swarm.safety.motion import DISAGREES
from geese_swarm.safety.orders import REPORT, WISH, Report

SLOWEST_RATE = 4.0  # Hz. One lost message of a slower sensor goes stale.
MOST_SKEW = 1.0  # seconds
#: Seconds by which a scan's stamp may be old. Past the second figure, only a clock can be to blame.
LATEST_SCAN, MOST_LATE = 0.8, 30.0

_TWISTS = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


class Endpoint(NamedTuple):
    node: str
    type: str
    reliable: bool
    latched: bool


@dataclass
class TopicSurvey:
    """One topic, as the doctor found it."""

    publishers: list[Endpoint] = field(default_factory=list)
    subscribers: list[Endpoint] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)  # monotonic seconds
    skew: float = 0.0  # how far the latest stamp was ahead of the doctor's clock


@dataclass
class Survey:
    topics: defaultdict[str, TopicSurvey] = field(default_factory=lambda: defaultdict(TopicSurvey))
    reports: dict[str, Report] = field(default_factory=dict)
    grammars: dict[str, str] = field(default_factory=dict)
    strangers: set[str] = field(default_factory=set)  # robots whose key differs
    ended: float = 0.0  # monotonic seconds


class Finding(NamedTuple):
    problem: str
    remedy: str


def examine(member: Member, grammar: str, survey: Survey) -> list[Finding]:
    inputs = member.inputs()
    in_sight = member.driver_domain is None  # or only the guard can tell of the driver's topics
    if not in_sight:
        mocap = (member.pose == "mocap" or member.tracked) and member.topic(member.pose_topic)
        inputs = {topic: kind for topic, kind in inputs.items() if topic == mocap}
    command = member.topic(member.profile.command_topic)
    own = [member.topic(name) for name in ("pose", WISH, REPORT)]
    slow = {member.topic(it.topic) for it in member.wiring.inputs.values() if it.timeout > STALE}
    findings = [
        *(found for each in inputs.items() for found in _input(*each, survey, slow)),
        *(_base(member, command, survey.topics[command]) if in_sight else ()),
        *(found for topic in (*inputs, command, *own) for found in _qos(topic, survey)),
        *_nodes(member, grammar, survey),
    ]
    skews = {topic: survey.topics[topic].skew for topic in (*inputs, member.topic(REPORT))}
    for topic in {member.topic(ranger.topic) for ranger in member.profile.ranging} & inputs.keys():
        # The guard's report shows the clock of the robot, which also stamps its scans.
        late = skews[member.topic(REPORT)] - skews[topic]
        if member.name in survey.reports and LATEST_SCAN < late < MOST_LATE:
            del skews[topic]
            remedy = "restart its driver; if that runs on another computer, run chrony on both"
            findings.append(Finding(f"late scans: {topic} arrives {late:.1f} s old", remedy))
    topic = max(skews, key=lambda topic: abs(skews[topic]))
    if abs(skew := skews[topic]) > MOST_SKEW:
        side = "ahead of" if skew > 0 else "behind"
        problem = f"clock skew: {topic} is stamped {abs(skew):.1f} s {side} this computer"
        findings.append(Finding(problem, "run chrony on both, for the sake of RViz and AMCL"))
    return findings


def _input(topic: str, kind: str, survey: Survey, slow: set[str]) -> Iterator[Finding]:
    """A survey is too short to measure the rate of a `slow` topic."""
    traffic = survey.topics[topic]
    kinds = {publisher.type for publisher in traffic.publishers}
    times = traffic.arrivals
    if not kinds:
        bare = "/" + topic.split("/", 2)[-1]
        hint = f" (but {bare} is published)" if survey.topics[bare].publishers else ""
        yield Finding(
            f"missing topic: nothing publishes {topic}{hint}",
            "start its driver in the robot's namespace, with this computer's ROS_DOMAIN_ID",
        )
    elif wrong := kinds - {kind}:
        yield Finding(
            f"wrong type: {topic} carries {', '.join(sorted(wrong))}, not {kind}",
            "correct the topic in the profile or the fleet file",
        )
    elif kind.endswith("PoseWithCovarianceStamped"):  # AMCL speaks only after motion
        if not all(publisher.latched for publisher in traffic.publishers):
            yield Finding(
                f"QoS mismatch: {topic} is not latched, as the guard expects",
                "publish it as reliable and transient local, as Nav2's AMCL does",
            )
    elif topic not in slow:
        span = survey.ended - times[0] if times else 0.0
        rate = (len(times) - 0.5) / max(span, STALE) if times else 0.0
        if rate < SLOWEST_RATE:
            yield Finding(
                f"slow rate: {topic} arrives at {rate:.1f} Hz, under {SLOWEST_RATE:g} Hz",
                "raise the driver's rate; if it is fast on the robot, the Wi-Fi is losing it",
            )


def _base(member: Member, topic: str, traffic: TopicSurvey) -> Iterator[Finding]:
    kinds = {subscriber.type for subscriber in traffic.subscribers}
    named = member.profile.command_type
    usable = kinds & (set(_TWISTS) if named == "detect" else {f"geometry_msgs/msg/{named}"})
    if not kinds:
        yield Finding(
            f"missing topic: no base listens to {topic}",
            "start the base's driver in the robot's namespace, or set the profile's command_topic",
        )
    elif len(usable) != 1:
        yield Finding(
            f"wrong type: {topic} is read as {', '.join(sorted(kinds))}; command_type is {named}",
            "set the profile's command_type to the Twist or TwistStamped that the base reads",
        )
    if [publisher.node for publisher in traffic.publishers].count(member.topic("guard")) > 1:
        yield Finding(f"two guards publish {topic}", f"launch {member.name} on one robot only")
    for publisher in traffic.publishers:
        if publisher.node not in (member.topic("guard"), member.topic("watchdog")):
            yield Finding(
                f"{publisher.node} publishes {topic}, past the guard",
                "end that node, or keep the driver to itself with driver_domain",
            )


def _qos(topic: str, survey: Survey) -> Iterator[Finding]:
    traffic = survey.topics[topic]
    for sender, receiver in product(traffic.publishers, traffic.subscribers):
        deaf = f"QoS mismatch: {receiver.node} cannot hear {sender.node} on {topic}"
        if receiver.reliable and not sender.reliable:
            yield Finding(deaf, "make the subscriber best effort, as the publisher is")
        elif receiver.latched and not sender.latched:
            yield Finding(deaf, "make the subscriber volatile, as the publisher is")


def _nodes(member: Member, grammar: str, survey: Survey) -> Iterator[Finding]:
    launch = f"on the robot: ros2 launch geese_swarm robot.launch.py fleet:=... name:={member.name}"
    copy = "copy this computer's {} to the robot, and launch it again"
    report, theirs = survey.reports.get(member.name), survey.grammars.get(member.name)
    if member.name in survey.strangers:
        yield Finding(*DIFFERS.split(": "))
        return
    if report is None:
        yield Finding(f"missing topic: no guard reports on {member.topic(REPORT)}", launch)
    elif report.fingerprint != member.fingerprint:
        yield Finding("its fleet file or profile differs from this one", copy.format("files"))
    elif report.state == "stopped":
        yield Finding("it holds a stop", "when the floor is safe, run geese release")
    elif report.unready:
        yield Finding(f"its guard is not ready: {report.unready}", "see docs/safety.md")
    elif report.reason.startswith(DISAGREES):
        yield Finding(f"its guard stopped it: {report.reason}", "see to that, then run geese arm")
    if report and report.low_battery:
        yield Finding(report.low_battery, "charge it, or change it")
    if theirs is None:
        yield Finding(f"missing topic: no robot node reports on {member.topic('status')}", launch)
    elif theirs != grammar:
        yield Finding(
            f"grammar mismatch: it has {theirs}, not {grammar}, so it shares no genomes",
            copy.format("grammar"),
        )
