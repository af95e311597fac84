"""The bytes of the messages that are for viewers: markers, transforms and maps.

These are many times quicker to pack than rclpy's objects are to fill, they need no `tf2_msgs`,
and their padding is always zero, so that one seed gives one bag.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.payload import Pose2D

Spot = tuple[float, float, float]

_ENCAPSULATION = b"\0\1\0\0"  # little-endian CDR


class Shape(NamedTuple):
    """The fields of a `visualization_msgs/Marker` that we use."""

    namespace: str
    number: int
    type: int
    colour: tuple[float, float, float, float]
    scale: Spot
    position: Spot = (0.0, 0.0, 0.0)
    points: Sequence[Spot] = ()
    text: str = ""
    action: int = 0


class _Packer:
    def __init__(self) -> None:
        self._body = bytearray()

    def put(self, code: str, *values: float) -> None:
        """Values of the one type that `struct` knows by this code."""
        if values:
            self._body += bytes(-len(self._body) % struct.calcsize(code))
            self._body += struct.pack(f"<{len(values)}{code}", *values)

    def blob(self, data: bytes) -> None:
        self.put("I", len(data))
        self._body += data

    def text(self, text: str) -> None:
        self.blob(text.encode() + b"\0")

    def header(self, nanoseconds: int, frame: str) -> None:
        self.put("i", *divmod(nanoseconds, 10**9))
        self.text(frame)

    def pose(self, x: float, y: float, heading: float, z: float = 0.0) -> None:
        self.put("d", x, y, z, 0, 0, math.sin(heading / 2), math.cos(heading / 2))

    def done(self) -> bytes:
        return _ENCAPSULATION + self._body


def float64(value: float) -> bytes:
    return _ENCAPSULATION + struct.pack("<d", value)


def clock(nanoseconds: int) -> bytes:
    return _ENCAPSULATION + struct.pack("<iI", *divmod(nanoseconds, 10**9))


def transforms(
    nanoseconds: int, frame: str, robots: Sequence[str], poses: Sequence[Pose2D]
) -> bytes:
    """A `tf2_msgs/TFMessage`."""
    packer, placed = _Packer(), list(zip(robots, poses, strict=False))
    packer.put("I", len(placed))
    for robot, pose in placed:
        packer.header(nanoseconds, frame)
        packer.text(f"{robot}/base_link")
        packer.pose(*pose)
    return packer.done()


def occupancy_grid(
    nanoseconds: int, frame: str, cells: NDArray[np.int8], resolution: float, origin: Pose2D
) -> bytes:
    """`cells` has its lowest row first."""
    packer = _Packer()
    packer.header(nanoseconds, frame)
    packer.put("i", 0, 0)  # when it was loaded
    packer.put("f", resolution)
    packer.put("I", *cells.shape[::-1])
    packer.pose(*origin)
    packer.blob(cells.tobytes())
    return packer.done()


def marker_array(nanoseconds: int, frame: str, shapes: Sequence[Shape]) -> bytes:
    packer = _Packer()
    packer.put("I", len(shapes))
    for shape in shapes:
        packer.header(nanoseconds, frame)
        packer.text(shape.namespace)
        packer.put("i", shape.number, shape.type, shape.action)
        packer.put("d", *shape.position, 0, 0, 0, 1, *shape.scale)
        packer.put("f", *shape.colour)
        packer.put("i", 0, 0)  # its lifetime
        packer.put("B", 0)  # not locked to its frame
        packer.put("I", len(shape.points))
        packer.put("d", *(value for point in shape.points for value in point))
        packer.blob(b"")  # no colours of its points,
        packer.text("")  # no texture: its resource, header, format, data and coordinates,
        packer.header(0, "")
        packer.text("")
        packer.put("I", 0, 0)
        packer.text(shape.text)
        packer.text("")  # and no mesh: its resource, file name, data and materials
        packer.text("")
        packer.blob(b"")
        packer.put("B", 0)
    return packer.done()
