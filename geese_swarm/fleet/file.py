"""The fleet file: a lab's robots, where they start, and their arena."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, ValidationError, field_validator, model_validator

from geese_swarm.config import Config, load_config
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import read_text, user_path
from geese_swarm.core.settings import SettingError, Settings, explain, flattened, line_of, read_yaml
from geese_swarm.fleet.senses import check_wiring, check_without_a_pose, proximity_without_a_pose
from geese_swarm.rooms import Room
from geese_swarm.safety.guard import BRAKING, STALE, TURN_BRAKING, Limits
from geese_swarm.safety.member import Member, PoseSource
from geese_swarm.safety.profile import Placement, Profile, Topic, find, load_profile
from geese_swarm.safety.wiring import Input, Output, Wiring
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.tasks import task_class

MAX_ROBOTS = 100

_POSE_TOPICS = {"mocap": "/vrpn_mocap/{}/pose", "amcl": "amcl_pose"}
_SENSES = "pose", "tracker", "inputs", "outputs"
#: The settings that follow from the rest of the file, and from which part.
_DERIVED = {
    **dict.fromkeys(["task.agents", "swarm.names"], "the list of robots"),
    **dict.fromkeys(["task.edge", "task.width", "task.height", "task.map"], "the arena"),
    **dict.fromkeys(["task.robot_radius", "task.max_speed", "task.max_turn_rate"], "the profiles"),
    **dict.fromkeys(["task.track", "task.max_wheel_speed"], "the profiles"),
    **dict.fromkeys(["swarm.mode", "swarm.loopback"], "running on real robots"),
}


class _Robot(Settings):
    name: str = Field(max_length=60)
    start: Placement | None = None
    profile: str | None = None
    pose: PoseSource | None = None
    pose_topic: Topic | None = None

    @field_validator("name")
    @classmethod
    def _is_a_namespace(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
            raise ValueError(
                f"{name!r} cannot be a ROS namespace: start with a letter, "
                "and go on with letters, digits and single underscores"
            )
        return name


class _Arena(Settings):
    width: float | None = Field(None, gt=0, le=1000)
    height: float | None = Field(None, gt=0, le=1000)
    map: str | None = None
    centre: Placement = (0.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _has_one_shape(self) -> "_Arena":
        if not bool(self.width) == bool(self.height) != bool(self.map):
            raise ValueError("give its width and height, or else a map")
        return self


class _Guard(Settings):
    margin: float = Field(default=0.02, ge=0.005, le=10)
    reaction: float = Field(default=0.25, ge=0.1, le=5)


class _File(Settings):
    config: str = "demo"
    settings: dict[str, Any] | None = None
    profile: str | None = None
    pose: PoseSource = "odometry"
    tracker: Literal["mocap"] | None = None
    inputs: dict[str, Input] | None = None
    outputs: dict[str, Output] | None = None
    driver_domain: int | None = Field(None, ge=0, le=232)
    arena: _Arena
    guard: _Guard = _Guard()
    robots: tuple[_Robot, ...] = Field(min_length=1, max_length=MAX_ROBOTS)

    @model_validator(mode="after")
    def _all_have_a_pose_or_none_has(self) -> "_File":
        if self.tracker and self.pose != "none":
            raise SettingError(("tracker",), "it is for `pose: none`; otherwise say `pose: mocap`")
        for number, robot in enumerate(self.robots):
            if robot.pose and (robot.pose == "none") != (self.pose == "none"):
                raise SettingError(("robots", number, "pose"), "`none` is for a whole fleet")
            if not robot.start and self.pose != "none":
                raise SettingError(("robots", number, "start"), "Field required")
        return self


class Fleet(NamedTuple):
    config: Config  # the onboard model, fitted to these robots and this arena
    members: tuple[Member, ...]
    room: Room | None = None

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def shared_settings(self) -> dict[str, str]:
        """What a robot and its arena must agree on."""
        every = self.config.by_path().items()
        shared = {name: str(it) for name, it in every if name.startswith(("task.", "algorithm"))}
        return shared | {"the fleet file": "".join(member.fingerprint for member in self.members)}

    def member(self, name: str) -> Member:
        if name not in self.names:
            raise UserError(unknown("robot", name, self.names))
        return self.members[self.names.index(name)]


def load_fleet(name: str | Path, changes: Mapping[str, Any] | None = None) -> Fleet:
    """A fleet that we ship or a YAML file, with `changes` to its config as `load_config` takes."""
    path = find("fleet", str(name), Path())
    values = read_yaml(path)
    try:
        file = _validated(values)
        profiles = [_profile(robot, file, path.parent) for robot in file.robots]
        config = _config(file, profiles, path.parent, changes or {})
        task: Any = task_class(config.task.name)(config.task)
        limits = _limits(task, profiles, file.guard)
        members = tuple(
            _member(robot, file, profile, limits, _wiring(file, profile, task))
            for robot, profile in zip(file.robots, profiles, strict=True)
        )
        _check_places([robot for robot in file.robots if robot.start], limits, task.room)
        _check_topics(members)
    except UserError as error:
        ours = isinstance(error, SettingError) and error.path and error.path[0] in _SENSES
        line = isinstance(error, SettingError) and ours and _line_of(error.path, read_text(path))
        raise UserError(f"{path}:{line}: {error}" if line else f"{path}: {error}") from None
    return Fleet(config, members, task.room)


def _validated(values: dict[str, Any]) -> _File:
    try:
        return _File.model_validate(values)
    except ValidationError as error:
        raise explain(error) from None


def _line_of(path: tuple[str | int, ...], text: str) -> int | None:
    """Of a setting that was left out, the line of its group."""
    return line_of(path, text) or line_of(path[:-1], text)


def _wiring(file: _File, profile: Profile, task: Any) -> Wiring:
    senses_proximity = "proximity" in getattr(task, "readings", ())
    wiring = Wiring(
        inputs=file.inputs or {},
        outputs=file.outputs or {},
        proximity=senses_proximity and bool(profile.ranging),
    )
    check_wiring(task, wiring)
    if file.pose == "none":
        check_without_a_pose(task, wiring, bool(file.tracker))
    return wiring


def _profile(robot: _Robot, file: _File, folder: Path) -> Profile:
    if not (name := robot.profile or file.profile):
        raise UserError(f"{robot.name} has no profile: give one for it, or one for the fleet")
    return load_profile(name, folder)


def _config(
    file: _File, profiles: list[Profile], folder: Path, changes: Mapping[str, Any]
) -> Config:
    """One genome must suit all, so each is as wide as the widest and as slow as the slowest."""
    own = flattened(file.settings, keep_empty=True)  # as in `sensors: {ground: {}}`
    for name, source in _DERIVED.items():
        if name in own or name in changes:
            raise UserError(f"{name} follows from {source}, and cannot be set")
    world = load_config(file.config, within=({}, folder)).task
    if not isinstance(world, WorldSettings):
        raise UserError(f"config: robots cannot run the task of {file.config!r}")
    fitted = {
        "swarm.names": [robot.name for robot in file.robots],
        "swarm.mode": "realtime",
        "swarm.loopback": False,
        "task.agents": len(profiles),
        "task.edge": "wall",
        **_shape(file, world, folder),
        "task.robot_radius": max(profile.radius for profile in profiles),
        "task.max_speed": min(profile.max_speed for profile in profiles),
        "task.max_turn_rate": min(profile.max_turn_rate for profile in profiles),
        "task.max_wheel_speed": (slowest := min(profile.wheels[1] for profile in profiles)),
        # With the slowest wheels, this track turns as fast as the base that turns slowest.
        "task.track": max(slowest / speed * track for track, speed in (p.wheels for p in profiles)),
    }
    if file.pose == "none":
        fitted["task.pose"] = "none"
        proximity = proximity_without_a_pose(world, profiles, file.guard.margin)
        own = (
            proximity | own | {name: it for name, it in proximity.items() if name.endswith("keep")}
        )
    dynamics = {f"task.{name}": value for name, value in _dynamics(profiles).items() if value}
    dynamics["task.guard_reaction"] = file.guard.reaction
    config = load_config(file.config, {**changes, **fitted}, within=(dynamics | own, folder))
    if config.task.period > STALE * 0.75:  # type: ignore[attr-defined]
        raise UserError(f"task.period must be at most {STALE * 0.75:g} s, or commands go stale")
    return config


def _shape(file: _File, world: WorldSettings, folder: Path) -> dict[str, Any]:
    if file.arena.map:
        return {"task.map": str(user_path(file.arena.map, folder).resolve())}
    if world.map:
        raise UserError(f"{file.config!r} has a map, so the arena needs one too, not a width")
    return {"task.width": file.arena.width, "task.height": file.arena.height}


def _dynamics(bases: Sequence[Any]) -> dict[str, Any]:
    """The worst of each, from profiles or a task's settings."""
    flaws = "delay", "slip", "pose_noise", "heading_noise"
    return {name: max(getattr(base, name) for base in bases) for name in flaws} | {
        name: min(filter(None, (getattr(base, name) for base in bases)), default=None)
        for name in ("max_acceleration", "max_turn_acceleration")
    }


def _limits(task: Any, profiles: list[Profile], guard: _Guard) -> Limits:
    """Settings can make the guard allow for worse bases than the profiles', and never better."""
    world, (x0, y0, x1, y1) = task.settings, task.bounds
    worst = _dynamics([world, *profiles])
    return Limits(
        *(world.max_speed, world.max_turn_rate, world.robot_radius),
        *(max(-x0, x1), max(-y0, y1)),
        margin=guard.margin,
        reaction=max(guard.reaction, worst["delay"]),
        braking=min(worst["max_acceleration"] or BRAKING, BRAKING),
        turn_braking=min(worst["max_turn_acceleration"] or TURN_BRAKING, TURN_BRAKING),
        track=world.track,
        max_wheel_speed=world.max_wheel_speed,
    )


def _member(robot: _Robot, file: _File, profile: Profile, limits: Limits, wiring: Wiring) -> Member:
    pose = robot.pose or file.pose
    source = _POSE_TOPICS.get(file.tracker or pose)
    if robot.pose_topic and not source:
        raise UserError(f"{robot.name} has a pose_topic, so its pose should be mocap or amcl")
    usual = source.format(robot.name) if source else profile.odometry.topic
    member = Member(
        name=robot.name,
        start=robot.start or (0.0, 0.0, 0.0),
        profile=profile,
        pose=pose,
        pose_topic=robot.pose_topic or usual,
        centre=file.arena.centre,
        limits=limits,
        driver_domain=file.driver_domain,
        mapped=bool(file.arena.map),
        tracked=bool(file.tracker),
        wiring=wiring,
    )
    if member.topic(member.pose_topic) == member.topic("pose"):
        raise UserError(f"{robot.name}: the guard publishes `pose`; give the source another topic")
    for name, output in wiring.outputs.items():
        if [*member.outputs(), *member.inputs()].count(member.topic(output.topic)) > 1:
            raise SettingError(("outputs", name, "topic"), f"{output.topic} has another use")
    return member


def _check_places(members: Sequence[Any], limits: Limits, room: Room | None) -> None:
    for member in members:
        x, y, _ = member.start
        if room and room.walls_near(x, y, limits.radius):
            raise UserError(
                f"{member.name} starts at [{x:g}, {y:g}], which is inside a wall, "
                f"off the map, or less than its radius of {limits.radius:g} m from either"
            )
        if max(abs(x) - limits.half_width, abs(y) - limits.half_height) > -limits.radius:
            raise UserError(
                f"{member.name} starts outside the arena, which reaches {limits.half_width:g} m "
                f"along x and {limits.half_height:g} m along y from its centre at [0, 0]"
            )
    for one, other in combinations(members, 2):
        if one.name != other.name and math.dist(one.start[:2], other.start[:2]) < 2 * limits.radius:
            raise UserError(
                f"{one.name} and {other.name} start less than {2 * limits.radius:g} m apart"
            )


def _check_topics(members: tuple[Member, ...]) -> None:
    for one, other in combinations(members, 2):
        if one.name == other.name:
            raise UserError(f"two robots are called {one.name}")
        shared = one.driver_domain is None or one.pose == "mocap" or one.tracked
        if shared and one.topic(one.pose_topic) == other.topic(other.pose_topic):
            raise UserError(f"{one.name} and {other.name} both take their pose from one topic")
        ours, theirs = ({*m.inputs(), *m.outputs()} for m in (one, other))
        if one.driver_domain is None and ours & theirs:
            raise UserError(f"{one.name} and {other.name} would share {min(ours & theirs)}")
