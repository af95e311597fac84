"""Bags that were cut off."""

import pytest
from rosbags.highlevel import AnyReader
from support import geese, refusal

from geese_swarm.ros.transport.cdr import string
from geese_swarm.storage.bag import BagRecord, BagWriter, Channel, read_bag

PROGRAM = Channel("/robot_0/program", "std_msgs/msg/String", latched=True)
RECORDS = [BagRecord(PROGRAM, number, string(b"%d" % number)) for number in range(30)]


@pytest.fixture
def unfinished(tmp_path):
    writer = BagWriter(tmp_path / "bag")
    for record in RECORDS:
        writer.write(*record)
        if record.nanoseconds % 10 == 9:
            writer.flush()
    writer.abandon()
    return tmp_path / "bag"


def test_wherever_a_bag_is_cut_its_whole_chunks_are_read(unfinished):
    file = next(unfinished.glob("*.mcap"))
    whole, counts = file.read_bytes(), set()
    for length in [*range(0, len(whole), 7), len(whole)]:
        for tail in b"", bytes(500) * (length > 8):  # a power cut can leave zeros
            file.write_bytes(whole[:length] + tail)
            found = list(read_bag(unfinished))
            assert found == RECORDS[: len(found)]
            counts.add(len(found))
    assert counts == {0, 10, 20, 30}


def test_a_split_bag_is_read_in_the_order_of_its_numbers(tmp_path):
    for number, record in enumerate(RECORDS[:12]):
        writer = BagWriter(part := tmp_path / f"bag_{number}")
        writer.write(*record)
        writer.close()
        (part / f"{part.name}.mcap").rename(tmp_path / f"{part.name}.mcap")
    assert list(read_bag(tmp_path)) == RECORDS[:12]


def test_mending_makes_a_bag_that_other_tools_open(unfinished, tmp_path):
    assert geese("mend", unfinished, tmp_path / "whole").returncode == 0
    with AnyReader([tmp_path / "whole"]) as bag:
        texts = [bag.deserialize(data, to.msgtype).data for to, _, data in bag.messages()]
    assert texts == list(map(str, range(30)))
    assert "exists already" in refusal(geese("mend", unfinished, tmp_path / "whole"))
