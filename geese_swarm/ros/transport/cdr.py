"""The messages of every tick, straight to and from their bytes. rosbags writes the rarer ones.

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


def float64(value: float) -> bytes:
    return _LITTLE_ENDIAN + struct.pack("<d", value)


def clock(nanoseconds: int) -> bytes:
    return _LITTLE_ENDIAN + struct.pack("<iI", *divmod(nanoseconds, 10**9))


def transforms(
    nanoseconds: int, frame: str, robots: Sequence[str], poses: Sequence[Pose2D]
) -> bytes:
    """A `tf2_msgs/TFMessage`, which needs no `tf2_msgs` to be installed."""
    header = _padded(_header(nanoseconds, frame), 4)[_START:]
    data = bytearray(_LITTLE_ENDIAN + struct.pack("<I", min(len(robots), len(poses))))
    for robot, pose in zip(robots, poses, strict=False):
        data += header + string(f"{robot}/base_link".encode())[_START:]
        data += bytes(_aligned(len(data), 8) - len(data)) + _pose(*pose)
    return bytes(data)


def pose_stamped(nanoseconds: int, placement: Sequence[float], frame: str = FRAME) -> bytes:
    return _padded(_header(nanoseconds, frame), 8) + _pose(*placement)


def pose_array(nanoseconds: int, places: Sequence[Point2D], frame: str = FRAME) -> bytes:
    start = _padded(_header(nanoseconds, frame), 4) + struct.pack("<I", len(places))
    return _padded(start, 8 if places else 4) + b"".join(_pose(x, y, 0.0) for x, y in places)


def twist(speed: float, turn_rate: float) -> bytes:
    return _LITTLE_ENDIAN + struct.pack("<d32xd", speed, turn_rate)


def twist_stamped(nanoseconds: int, robot: str, speed: float, turn_rate: float) -> bytes:
    return _padded(_header(nanoseconds, f"{robot}/base_link"), 8) + twist(speed, turn_rate)[_START:]


def read_stamp(data: bytes) -> int:
    """In nanoseconds, of a `Clock` or of any message that begins with a header."""
    seconds, nanoseconds = struct.unpack_from(_order(data) + "iI", data, _START)
    return int(seconds * 10**9 + nanoseconds)


def read_pose_stamped(data: bytes) -> Pose2D:
    (frame_length,) = struct.unpack_from(_order(data) + "8xI", data, _START)
    at = _aligned(_START + 12 + frame_length, 8)  # after the stamp, that length and the frame
    x, y, *turn = struct.unpack_from(_order(data) + "dd8x4d", data, at)
    return x, y, yaw(*turn)


def yaw(x: float, y: float, z: float, w: float) -> float:
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def _header(nanoseconds: int, frame: str) -> bytes:
    name = frame.encode() + b"\0"
    return _LITTLE_ENDIAN + struct.pack("<iII", *divmod(nanoseconds, 10**9), len(name)) + name


def _order(data: bytes) -> str:
    return "<" if data[:2] == _LITTLE_ENDIAN[:2] else ">"


def _pose(x: float, y: float, heading: float) -> bytes:
    return struct.pack("<dd24xdd", x, y, math.sin(heading / 2), math.cos(heading / 2))


def _aligned(at: int, size: int) -> int:
    return at + (_START - at) % size


def _padded(data: bytes, size: int) -> bytes:
    return data.ljust(_aligned(len(data), size), b"\0")
