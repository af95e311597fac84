"""The base of the JSON that travels in `std_msgs/String`. Readers ignore unknown fields."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

Name = Annotated[str, Field(min_length=1, max_length=255)]
Count = Annotated[int, Field(ge=0, lt=2**62)]
Point2D = tuple[float, float]
Pose2D = tuple[float, float, float]  # x, y, heading

Self = TypeVar("Self", bound="Payload")


class Payload(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    format: Literal[1]

    @classmethod
    def read(cls: type[Self], text: str | bytes) -> Self | None:
        """The payload, or None for anything that is not one."""
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            return None


def string_in(data: bytes) -> bytes:
    """The UTF-8 in a serialised `std_msgs/String`, undecoded, since a peer may send any bytes."""
    return data[8:].rstrip(b"\0")
