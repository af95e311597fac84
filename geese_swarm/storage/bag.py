"""rosbag2 MCAP bags that survive a crash of their recorder."""

import os
import struct
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import decompress, read_string
from rosbags.typesys import Stores, get_typestore

from geese_swarm.core.errors import UserError

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 0x03, 0x04, 0x05, 0x06, 0x0F
_DEFAULT = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL,
    _DEFAULT, _DEFAULT, QosLiveliness.AUTOMATIC, _DEFAULT, False,
)  # fmt: skip


class Channel(NamedTuple):
    topic: str
    type: str  # such as "std_msgs/msg/String"
    latched: bool = False


class Record(NamedTuple):
    channel: Channel
    nanoseconds: int
    data: bytes  # CDR


class BagWriter:
    """All that was written before the latest `flush` can be read, whatever happens next."""

    def __init__(self, path: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[Channel, Connection] = {}
        # Version 8 opens in every ROS release since Iron.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()

    def add(self, channel: Channel) -> None:
        """List a topic in the bag, even if nothing is ever published on it."""
        self._connections[channel] = self._writer.add_connection(
            channel.topic,
            channel.type,
            typestore=self._types,
            offered_qos_profiles=[_LATCHED] if channel.latched else [],
        )

    def write(self, channel: Channel, nanoseconds: int, data: bytes) -> None:
        if channel not in self._connections:
            self.add(channel)
        self._writer.write(self._connections[channel], nanoseconds, data)

    def flush(self) -> None:
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()
        os.fsync(storage.bio.fileno())

    def close(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        """Let go of the file without writing its index."""
        self._writer.abort()


def read_bag(path: Path, wanted: Callable[[str], bool] = lambda topic: True) -> Iterator[Record]:
    """The wanted topics' messages as they were received, a chunk at a time.

    It needs no index, so it reads an unfinished bag up to the place where it was cut.
    """
    files = sorted(path.glob("*.mcap"))
    if not files:
        raise UserError(f"{path}: no MCAP file")
    for name in files:
        types: dict[int, str] = {}
        channels: dict[int, Channel] = {}
        with name.open("rb") as file:
            if not _MAGIC.startswith(file.read(len(_MAGIC))):
                raise UserError(f"{name}: not an MCAP file")
            for kind, body in _records(file, name.stat().st_size):
                number = int.from_bytes(body[:2], "little")
                if kind == _MESSAGE and number in channels:
                    yield Record(channels[number], int.from_bytes(body[6:14], "little"), body[22:])
                elif kind == _SCHEMA:
                    types[number] = read_string(BytesIO(body[2:]))
                elif kind == _CHANNEL and wanted(topic := read_string(BytesIO(body[4:]))):
                    schema = int.from_bytes(body[2:4], "little")
                    channels[number] = Channel(topic, types[schema], b"durability: 1" in body)


def _records(file: BinaryIO, size: int) -> Iterator[tuple[int, bytes]]:
    while file.tell() + 9 <= size:
        kind, length = struct.unpack("<BQ", file.read(9))
        if kind in (0, _DATA_END) or file.tell() + length > size:  # a power cut can leave zeros
            return
        body = file.read(length)
        if kind != _CHUNK:
            yield kind, body
            continue
        plain_size, checksum = struct.unpack_from("<QI", body, 16)
        rest = BytesIO(body[28:])
        try:
            compression = read_string(rest)
            plain = decompress(rest.read()[8:], compression, plain_size, checksum)
        except Exception:  # each decompressor has errors of its own
            continue
        yield from _records(BytesIO(plain), len(plain))
