"""Each tick's messages, straight to and from their bytes.

rclpy's message objects cost more than all of a robot's thinking. Readers raise `struct.error` for
bytes that are cut short.
"""

import math
import struct
from collections.abc import Sequence

from geese_swarm.core.payload import Point2D, Pose2D

FRAME = "map"

_LITTLE_ENDIAN = b"\0\1\0\0"
_START = len(_LITTLE_ENDIAN)  # alignment counts from here


def string(text: bytes) -> bytes:
    return b"%b%b%b\0" % (_LITTLE_ENDIAN, struct.pack("<I", len(text) + 1), text)


def pose_stamped(nanoseconds: int, placement: Sequence[float], frame: str = FRAME) -> bytes:
    return _padded(_header(nanoseconds, frame), 8) + _pose(*placement)


def pose_array(nanoseconds: int, places: Sequence[Point2D], frame: str = FRAME) -> bytes:
    start = _padded(_header(nanoseconds, frame), 4) + struct.pack("<I", len(places))
    return _padded(start, 8 if places else 4) + b"".join(_pose(x, y, 0.0) for x, y in places)


def twist(speed: float, turn_rate: float) -> bytes:
    return _LITTLE_ENDIAN + struct.pack("<d32xd", speed, turn_rate)


def twist_stamped(nanoseconds: int, robot: str, speed: float, turn_rate: float) -> bytes:
    return _padded(_header(nanoseconds, f"{robot}/base_link"), 8) + twist(speed, turn_rate)[_START:]


def read_pose_stamped(data: bytes) -> tuple[int, Pose2D]:
    order, nanoseconds, at = _read_header(data)
    x, y, *turn = struct.unpack_from(order + "dd8x4d", data, _aligned(at, 8))
    return nanoseconds, (x, y, yaw(*turn))


def yaw(x: float, y: float, z: float, w: float) -> float:
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def _header(nanoseconds: int, frame: str) -> bytes:
    name = frame.encode() + b"\0"
    return _LITTLE_ENDIAN + struct.pack("<iII", *divmod(nanoseconds, 10**9), len(name)) + name


def _read_header(data: bytes) -> tuple[str, int, int]:
    """The byte order, the stamp, and where the header ends."""
    order = "<" if data[:2] == _LITTLE_ENDIAN[:2] else ">"
    seconds, nanoseconds, length = struct.unpack_from(order + "iII", data, _START)
    return order, seconds * 10**9 + nanoseconds, _START + 12 + length


def _pose(x: float, y: float, heading: float) -> bytes:
    return struct.pack("<dd24xdd", x, y, math.sin(heading / 2), math.cos(heading / 2))


def _aligned(at: int, size: int) -> int:
    return at + (_START - at) % size


def _padded(data: bytes, size: int) -> bytes:
    return data.ljust(_aligned(len(data), size), b"\0")
