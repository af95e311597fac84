"""Our packing of each tick's messages, against rclpy's own."""

import math
import struct

import pytest
from geometry_msgs.msg import Pose, PoseArray, PoseStamped, Twist, TwistStamped
from hypothesis import given
from hypothesis import strategies as st
from puppet import put_pose2d
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.typesys import Stores, get_typestore
from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.wire import pose2d_of

pytestmark = pytest.mark.ros

TYPES = get_typestore(Stores.ROS2_JAZZY)
lengths, headings = st.floats(-1e6, 1e6), st.floats(-3.14, 3.14)
stamps, frames = st.integers(0, 2 * 10**18), st.text("abc/_", max_size=20)


def stamped(message, nanoseconds, frame):
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
    message.header.frame_id = frame
    return message


@given(stamps, frames, st.tuples(lengths, lengths, headings))
def test_poses(nanoseconds, frame, placement):
    ours = deserialize_message(cdr.pose_stamped(nanoseconds, placement), PoseStamped)
    assert ours.header == stamped(PoseStamped(), nanoseconds, "map").header
    assert pose2d_of(ours.pose) == pytest.approx(placement)
    theirs = serialize_message(stamped(ours, nanoseconds, frame))
    assert cdr.read_pose_stamped(theirs) == pytest.approx(placement)
    assert cdr.read_stamp(theirs) == cdr.read_stamp(cdr.clock(nanoseconds)) == nanoseconds


@given(stamps, st.lists(st.tuples(lengths, lengths), max_size=3))
def test_pose_arrays(nanoseconds, places):
    message = stamped(PoseArray(poses=[Pose() for _ in places]), nanoseconds, "map")
    for pose, place in zip(message.poses, places, strict=True):
        put_pose2d(pose, (*place, 0.0))
    assert deserialize_message(cdr.pose_array(nanoseconds, places), PoseArray) == message


@given(stamps, frames, lengths, lengths)
def test_commands(nanoseconds, robot, speed, turn_rate):
    message = stamped(TwistStamped(), nanoseconds, f"{robot}/base_link")
    message.twist.linear.x, message.twist.angular.z = speed, turn_rate
    ours = cdr.twist_stamped(nanoseconds, robot, speed, turn_rate)
    assert deserialize_message(ours, TwistStamped) == message
    assert deserialize_message(cdr.twist(speed, turn_rate), Twist) == message.twist


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_strings(text):
    assert deserialize_message(cdr.string(text.encode()), String).data == text
    assert string_in(serialize_message(String(data=text))).decode() == text


@given(stamps, frames, st.lists(st.tuples(frames, st.tuples(lengths, lengths, headings))))
def test_transforms(nanoseconds, frame, robots):
    data = cdr.transforms(nanoseconds, frame, [n for n, _ in robots], [p for _, p in robots])
    read = TYPES.deserialize_cdr(data, "tf2_msgs/msg/TFMessage").transforms
    assert [(it.header.frame_id, it.child_frame_id, it.transform.translation.y) for it in read] == [
        (frame, f"{name}/base_link", pose[1]) for name, pose in robots
    ]


def test_a_big_endian_peer_is_understood():
    data = b"\0\0\0\0" + struct.pack(">iII4s7d", 2, 5, 4, b"map", 1, 2, 0, 0, 0, 1, 1)
    assert cdr.read_stamp(data) == 2_000_000_005
    assert cdr.read_pose_stamped(data) == (1, 2, pytest.approx(math.pi / 2))


@given(st.binary(max_size=40))
def test_bytes_that_are_cut_short_raise_one_kind_of_error(data):
    with pytest.raises(struct.error):
        cdr.read_pose_stamped(data)
