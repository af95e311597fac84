"""rosbag2 MCAP bags that survive a crash of their recorder."""

import os
import re
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import BinaryIO, NamedTuple

import yaml
from mcap import records
from mcap.exceptions import InvalidMagic, McapError
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore
from zstandard import ZstdError

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import write_atomically

_QOS = "offered_qos_profiles"
#: Reliable and transient local, so that a player latches the topic too.
_LATCHED = (
    "- {history: 1, depth: 1, reliability: 1, durability: 1, deadline: {sec: 0, nsec: 0}, "
    "lifespan: {sec: 0, nsec: 0}, liveliness: 1, liveliness_lease_duration: {sec: 0, nsec: 0}, "
    "avoid_ros_namespace_conventions: false}"
)
_DAMAGE = McapError, ZstdError, struct.error, ValueError, MemoryError, OverflowError


class Channel(NamedTuple):
    topic: str
    type: str  # such as "std_msgs/msg/String"
    latched: bool = False


class BagRecord(NamedTuple):
    channel: Channel
    nanoseconds: int
    data: bytes  # CDR


class BagWriter:
    """All that was written before the latest `flush` can be read, whatever happens next."""

    def __init__(self, path: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._schemas: dict[str, int] = {}
        self._channels: dict[Channel, int] = {}
        self._counts: Counter[int] = Counter()
        self._first, self._last = 2**63, 0
        path.mkdir(parents=True)
        self._path = path / f"{path.name}.mcap"
        self._file = self._path.open("wb")
        self._writer = Writer(self._file)
        self._writer.start("ros2")

    def add(self, channel: Channel) -> int:
        """List a topic in the bag, even if nothing is ever published on it."""
        topic, kind, latched = channel
        if kind not in self._schemas:
            text = self._types.generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", text.encode())
        if channel not in self._channels:
            self._channels[channel] = self._writer.register_channel(
                topic, "cdr", self._schemas[kind], {_QOS: _LATCHED * latched}
            )
        return self._channels[channel]

    def write(self, channel: Channel, nanoseconds: int, data: bytes) -> None:
        number = self._channels.get(channel) or self.add(channel)
        self._writer.add_message(number, nanoseconds, data, nanoseconds)
        self._counts[number] += 1
        self._first, self._last = min(self._first, nanoseconds), max(self._last, nanoseconds)

    def flush(self) -> None:
        self._writer.flush()
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self._writer.finish()
        hashes = {kind: self._types.hash_rihs01(kind) for kind in self._schemas}
        topics = [
            {
                "message_count": self._counts[number],
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    _QOS: _LATCHED * latched,
                    "type_description_hash": hashes[kind],
                },
            }
            for (topic, kind, latched), number in self._channels.items()
        ]
        span = {
            "starting_time": {"nanoseconds_since_epoch": min(self._first, self._last)},
            "duration": {"nanoseconds": max(self._last - self._first, 0)},
            "message_count": self._counts.total(),
        }
        metadata = span | {
            "version": 8,  # which opens in every ROS release since Iron
            "storage_identifier": "mcap",
            "relative_file_paths": [self._path.name],
            "files": [deepcopy(span) | {"path": self._path.name}],
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "custom_data": None,
            "ros_distro": "",
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": metadata})
        write_atomically(self._path.with_name("metadata.yaml"), text)

    def abandon(self) -> None:
        """Let go of the file without writing its index."""
        with suppress(OSError):
            self._file.close()


def read_bag(path: Path, wanted: Callable[[str], bool] = lambda topic: True) -> Iterator[BagRecord]:
    """The wanted topics' messages as they were received, a chunk at a time.

    It needs no index, so it reads an unfinished bag up to the place where it was cut.
    """
    files = sorted(path.glob("*.mcap"), key=_in_recorded_order)
    if not files:
        raise UserError(f"{path}: no MCAP file")
    for name in files:
        types: dict[int, str] = {}
        channels: dict[int, Channel] = {}
        with name.open("rb") as file:
            for record in _whole_records(file):
                if isinstance(record, records.Message):
                    if channel := channels.get(record.channel_id):
                        yield BagRecord(channel, record.log_time, record.data)
                elif isinstance(record, records.Schema):
                    types[record.id] = record.name
                elif isinstance(record, records.Channel) and record.schema_id in types:
                    latched = "durability: 1" in record.metadata.get(_QOS, "")
                    if wanted(record.topic):
                        channels[record.id] = Channel(
                            record.topic, types[record.schema_id], latched
                        )


def _in_recorded_order(file: Path) -> list[int | str]:
    """A split bag's `bag_10` comes after its `bag_9`."""
    parts = re.split("([0-9]+)", file.stem)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _whole_records(file: BinaryIO) -> Iterator[records.McapRecord]:
    try:
        for record in StreamReader(file, emit_chunks=True).records:
            if isinstance(record, records.Chunk):
                with suppress(*_DAMAGE):
                    yield from breakup_chunk(record, validate_crc=True)
            else:
                yield record
    except InvalidMagic:
        if file.tell() <= 8:
            raise UserError(f"{file.name}: not an MCAP file") from None
    except _DAMAGE:  # it was cut here
        return
