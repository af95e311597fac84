"""A fleet file's `inputs` and `outputs`: a robot's own topics, beside those of its driver."""

from functools import reduce
from importlib import import_module
from typing import Annotated, Any

from pydantic import Field, model_validator

from geese_swarm.core.errors import unknown
from geese_swarm.core.payload import Payload, Point2D
from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.safety.guard import STALE
from geese_swarm.safety.profile import Topic

#: By local socket: from the guard to the robot node, and back.
READINGS, ECHOES, STATE = "readings", "echoes", "state"
PLACES = "geometry_msgs/msg/PoseArray"
_MAX_POINTS = 64


class Output(Settings):
    topic: Topic
    type: Annotated[str, Field(pattern=r"^[a-z]\w*/(msg/)?[A-Z]\w*$")]
    field: str = "data"  # as in `linear.x` or `ranges.0`

    @property
    def full_type(self) -> str:
        package, *_, name = self.type.split("/")
        return f"{package}/msg/{name}"

    @property
    def message_class(self) -> Any:
        package, _, name = self.full_type.split("/")
        try:
            return getattr(import_module(f"{package}.msg"), name)
        except (ImportError, AttributeError):
            raise SettingError(
                ("type",), f"{self.type} is no message type on this computer"
            ) from None

    def default(self) -> Any:
        """The field's value in a new message. Raises SettingError unless it is a bool or number."""
        value = self.message_class()
        for name in self.field.split("."):
            if name.isdecimal() and hasattr(value, "typecode") and not len(value):
                value = 0.0  # of a list of numbers, whose length only a message tells
                continue
            fields: dict[str, str] = getattr(value, "get_fields_and_field_types", dict)()
            if name not in fields:
                raise SettingError(("field",), unknown("field", name, fields))
            value = getattr(value, name)
        if not isinstance(value, int | float):
            raise SettingError(("field",), f"{self.field} is neither a number nor true or false")
        return value

    def message(self, on: bool) -> Any:
        message, (*path, name) = self.message_class(), self.field.split(".")
        holder = reduce(getattr, path, message)
        setattr(holder, name, type(getattr(holder, name))(on))
        return message


class Input(Output):
    below: float | None = None
    above: float | None = None
    #: Seconds for which a reading serves, for a slow topic such as a battery's.
    timeout: float = Field(STALE, ge=STALE, le=600)

    @model_validator(mode="after")
    def _can_hold(self) -> "Input":
        if self.below is not None and self.above is not None and self.below <= self.above:
            raise SettingError(("below",), f"nothing is below that and above {self.above:g}")
        return self

    def read(self, message: Any) -> bool | list[Point2D] | None:
        """None if the message holds no reading."""
        if self.full_type == PLACES:
            places = [(pose.position.x, pose.position.y) for pose in message.poses[:_MAX_POINTS]]
            return places if all(abs(x) + abs(y) < 1e9 for x, y in places) else None
        try:
            value = reduce(_part, self.field.split("."), message)
        except IndexError:
            return None
        if value != value:  # NaN
            return None
        if self.below is None and self.above is None:
            return bool(value)
        return bool(
            (self.below is None or value < self.below)
            and (self.above is None or value > self.above)
        )


def _part(value: Any, name: str) -> Any:
    return value[int(name)] if name.isdecimal() else getattr(value, name)


class Wiring(Settings):
    inputs: dict[str, Input] = {}  # by condition, or `signals`, `cues`, `light` or `neighbours`
    outputs: dict[str, Output] = {}  # by behaviour
    proximity: bool = False  # whether that comes from the profile's `ranging`


class Readings(Payload):
    """From a guard to its robot node, for as long as all of the robot's own senses are fresh."""

    inputs: dict[str, bool | list[Point2D]]
    echoes: list[tuple[float, float]]  # the bearing and the distance of each, from its centre
