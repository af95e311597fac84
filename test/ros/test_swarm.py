"""Whole simulated swarms, on real nodes over real DDS."""

import json
import os
import signal
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from lab import is_gone, node_of, until
from rosbags.highlevel import AnyReader
from support import geese, refusal
from swarms import BRISK, ENDLESS, HAND_CODED, Swarm

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.bringup.plans.simulated_swarm import swarm_plan
from geese_swarm.ros.transport.network import claim_domain
from geese_swarm.sim.rehearsal import rehearse

#: What a base or a guard acts on.
OBEYED = "cmd_vel", "cmd_wish", "orders", "heartbeat"


def scores_without_ros(config, program, count):
    task = config.make_task()
    for episode in episodes(Use.LIVE, config.seed, count).tolist():
        *_, last = rehearse(task, [task.compile(program)], episode)
        yield last.arena.score(last.poses)


@pytest.mark.ros
def test_a_fixed_program_scores_the_same_on_ros_and_leaves_a_standard_bag(computer):
    program = HAND_CODED.read_text() + "in sendsignals do 0.1 dropcues; in dropcues do 1.0 tonest;"
    (computer.folder / "program.txt").write_text(program)
    world = {"task.agents": 6, "task.ticks": 250, "task.source_radius": 1.0}
    swarm = Swarm(computer, "run", "demo", "--ticks=500", "--program=program.txt", settings=world)
    assert swarm.end() == 0
    expected = list(scores_without_ros(load_config("demo", world), program, 2))
    assert [episode["score"] for episode in swarm.summary["episodes"]] == expected
    assert max(expected) > 0

    with AnyReader([swarm.folder / "bag"]) as bag:
        messages = [
            (connection.topic, bag.deserialize(data, connection.msgtype))
            for connection, _, data in bag.messages()
        ]
    counts = Counter(topic for topic, _ in messages)
    assert counts["/robot_5/pose"] == counts["/robot_5/cmd_sim"] == counts["/scene"] == 500
    assert counts["/clock"] == counts["/tf"] == counts["/score"] == 500 and counts["/map"] == 1
    last = dict(messages)
    assert last["/score"].data == expected[-1]
    assert last["/prediction"].data == swarm.summary["episodes"][-1]["predicted"]
    room, frame = last["/map"], last["/tf"].transforms[5]
    assert (room.data == 0).sum() * room.info.resolution**2 == pytest.approx(36)
    assert (frame.header.frame_id, frame.child_frame_id) == ("map", "robot_5/base_link")
    place = frame.transform.translation
    assert [place.x, place.y] == swarm.payloads("/scene")[-1]["poses"][5][:2]
    assert counts["/robot_5/program"] == 1
    assert all(topic.count("robot_") <= 1 for topic in counts)  # none is for a pair of robots
    for kind in "/signals", "/cues":
        place = next(message for topic, message in messages if topic.endswith(kind)).poses[0]
        assert np.hypot(place.position.x, place.position.y) == pytest.approx(2.2)
    speeds = [message.twist.linear.x for topic, message in messages if topic.endswith("cmd_sim")]
    assert max(speeds) == pytest.approx(0.22)


@pytest.mark.ros
@pytest.mark.slow
def test_robots_evolve_alike_however_they_are_spread_over_processes(computer):
    options = "demo", "--robots=4", "--ticks=300", "--seed=3"
    one = Swarm(computer, "one", *options, "--processes=1")
    assert one.end() == 0
    three = Swarm(computer, "three", *options, "--processes=3")
    assert three.end() == 0
    summary = three.summary
    assert {**one.summary, "wall_seconds": 0} == {**summary, "wall_seconds": 0}
    assert (one.folder / "champion.json").read_text() == (
        three.folder / "champion.json"
    ).read_text()

    assert one.messages() == three.messages()
    assert [progress["ticks"] for progress in three.payloads("/progress")][:3] == [1, 10, 20]

    assert summary["ticks"] == 300 and len(summary["episodes"]) == 3 and summary["complete"]
    assert sum(robot["adoptions"] for robot in summary["robots"]) > 0
    for robot in summary["robots"]:
        assert robot["generations"] > 0 and robot["genomes_received"] > 0
        reported = [status["program"] for status in three.payloads(f"/{robot['name']}/status")]
        changes = [now for before, now in zip([None, *reported], reported) if now != before]  # noqa: B905
        assert three.texts(f"/{robot['name']}/program") == changes
        assert changes[-1] == robot["program"]
    announcements = three.payloads("/genomes")
    assert {each["sender"] for each in announcements} == {f"robot_{n}" for n in range(4)}
    assert {"format", "sender", "position", "grammar", "codons"} <= set(announcements[0])

    champion = json.loads((three.folder / "champion.json").read_text())
    again = geese("eval", three.folder / "config.yaml", three.folder / "champion.json", "--json")
    assert json.loads(again.stdout)["score"] == champion["held_out"]
    assert champion["programs"][0] in computer.log


@pytest.mark.ros
def test_with_no_range_nothing_is_received_and_each_robot_searches_alone(computer):
    options = "demo", "--robots=3", "--ticks=100", "--processes=1", "--no-record"
    swarm = Swarm(computer, "run", *options, settings=BRISK | {"swarm.genome_range": 0})
    assert swarm.end() == 0
    for robot in swarm.summary["robots"]:
        assert robot["genomes_received"] == 0 < robot["generations"]


@pytest.mark.ros
def test_in_real_time_it_keeps_to_loopback_drops_rubbish_and_ends_well_on_ctrl_c(computer):
    computer.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    options = "demo", "--robots=3", f"--ticks={ENDLESS}", "--processes=1", "--mode=realtime"
    settings = BRISK | {"task.ticks": 10, "swarm.generation_ticks": 2}
    settings |= {"swarm.names": "[robot_0, b, c]", "swarm.loopback": False}  # as on the floor
    swarm = Swarm(computer, "run", *options, settings=settings)
    computer.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
    puppet = computer.puppet()
    puppet.do("listen", "/robot_0/status", "std_msgs/String", "latched")
    for topic in "cmd_vel", "cmd_sim":
        puppet.do("listen", f"/robot_0/{topic}", "geometry_msgs/TwistStamped")
    for node in swarm.running():
        bound = {socket.laddr.ip for socket in node.net_connections("inet")}
        assert bound == {"127.0.0.1"}

    grammar = puppet.latest("/robot_0/status")["grammar"]
    good = {"format": 1, "sender": "x", "position": [0, 0], "grammar": grammar, "codons": [1]}
    for fault in {"format": 2}, {"grammar": "other"}, {"codons": [1] * 20_000}, {"position": 3}:
        dropped = puppet.next("/robot_0/status")[1]["genomes_dropped"]
        puppet.do("say", "/genomes", "std_msgs/String", {"data": json.dumps(good | fault)}, 1)
        puppet.next("/robot_0/status", lambda now, then=dropped: now["genomes_dropped"] > then + 3)

    puppet.next("/robot_0/cmd_sim")
    os.killpg(swarm.process.pid, signal.SIGINT)  # as a terminal does
    assert swarm.end() == 130
    summary = swarm.summary
    assert not summary["complete"] and summary["robots"][0]["genomes_dropped"] > 12
    assert summary["robots"][0]["generations"] > 0
    assert summary["wall_seconds"] >= 0.9 * 0.2 * (summary["ticks"] - 3)
    with AnyReader([swarm.folder / "bag"]) as bag:
        assert bag.topics["/robot_0/pose"].msgcount >= summary["ticks"] - 1
        assert not [topic for topic in bag.topics if topic.endswith(OBEYED)]
    assert not puppet.heard["/robot_0/cmd_vel"]


@pytest.mark.ros
def test_sigterm_leaves_a_bag_a_summary_and_a_champion(computer):
    swarm = Swarm(computer, "run", "demo", "--robots=2", f"--ticks={ENDLESS}", "--processes=1")
    swarm.running()
    swarm.process.terminate()
    assert swarm.end() == 143
    assert swarm.summary["ticks"] >= 100 and (swarm.folder / "champion.json").exists()
    with AnyReader([swarm.folder / "bag"]) as bag:
        assert bag.topics["/robot_1/cmd_sim"].msgcount >= 100


@pytest.mark.ros
@pytest.mark.parametrize(
    ("deaf", "topic"),
    [
        ("observer", "/robot_1/status"),
        ("simulation_recorder", "/robot_1/status"),
        ("simulation_recorder", "/traffic"),
    ],
)
def test_the_first_tick_waits_until_every_node_is_heard(computer, deaf, topic):
    """DDS finds each pair of ends apart, so a short run could leave no champion, or no bag."""
    settings = {"task.agents": 2, "swarm.processes": 1, "swarm.mode": "realtime"}
    run = prepare_simulation(load_config("demo", settings), "demo", None, computer.folder / "run")
    unheard = ["--ros-args", "-r", f"{topic}:=/elsewhere"]
    for process in swarm_plan(run).processes:
        computer.start(*process.command, *unheard * (process.kind == deaf))
    puppet = computer.puppet()
    puppet.do("listen", "/diagnostics", "diagnostic_msgs/DiagnosticArray")
    puppet.do("listen", "/progress", "std_msgs/String", "latched")
    for node in "/robot_0/robot", "/observer", "/recorder", "/simulation", "/simulation":
        puppet.next("/diagnostics", lambda report, node=node: report["status"][0]["name"] == node)
    assert puppet.latest("/progress")["ticks"] == 0


@pytest.mark.ros
@pytest.mark.parametrize(
    ("kind", "number", "message"),
    [
        ("robots", signal.SIGKILL, "robot_0 was killed by signal 9"),
        ("robots", signal.SIGSTOP, "no answer from robot_0 for 8 s"),
        ("simulation", signal.SIGSTOP, "no word from the simulation"),
        ("observer", signal.SIGSTOP, "no word from the observer"),
    ],
)
@pytest.mark.slow
def test_a_node_that_dies_or_freezes_ends_the_run_by_name(computer, kind, number, message):
    options = "demo", "--robots=2", f"--ticks={ENDLESS}", "--no-record"
    swarm = Swarm(computer, "run", *options, settings=BRISK | {"swarm.timeout": 8})
    swarm.running()
    node_of(swarm.process, kind).send_signal(number)
    assert swarm.end() == 1
    assert message in computer.log and not swarm.summary["complete"]


@pytest.mark.ros
def test_no_node_outlives_a_command_that_is_killed(computer):
    options = "demo", "--robots=1", f"--ticks={ENDLESS}", "--no-record", f"--program={HAND_CODED}"
    swarm = Swarm(computer, "run", *options, settings={"task.ticks": 100})
    nodes = swarm.running()
    swarm.process.kill()
    for node in nodes:  # a parent with many threads, such as `ros2 launch`, dies with such a burst
        with suppress(ProcessLookupError):
            for _ in range(2000):
                os.kill(node.pid, signal.SIGTERM)
    until(lambda: all(map(is_gone, nodes)), "the nodes to end")
    assert swarm.summary["ticks"] >= 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--set", "swarm.genome_rang=1"], "did you mean 'genome_range'?"),
        (["demo", "--robots", "0"], "task.agents: should be greater than or equal to 1"),
        (["demo", "--robots", "400"], "400 robots do not fit in the arena"),
        (["demo", "--mode", "fast"], "should be 'lockstep' or 'realtime'"),
        (["demo", "--program", "missing.txt"], "missing.txt: No such file"),
        (["demo", "--set", "swarm.programs=[in]"], "swarm.programs.0: line 1: expected a state"),
        (["demo", "--set", "swarm.names=[9a]"], "'9a' should be a letter, then letters"),
        (["santa_fe"], "has no swarm to run on robots"),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(tmp_path, ros_domain, arguments, message):
    assert message in refusal(geese("swarm", *arguments, "--out", tmp_path / "run"))
    assert not (tmp_path / "run").exists()


def test_an_earlier_run_is_never_overwritten(tmp_path, ros_domain):
    (tmp_path / "summary.json").write_text("precious")
    assert "is not empty" in refusal(geese("swarm", "demo", "--out", tmp_path))
    assert (tmp_path / "summary.json").read_text() == "precious"


def test_two_swarms_never_share_a_domain(tmp_path, ros_domain):
    with claim_domain():
        result = geese("swarm", "demo", "--out", tmp_path / "run")
    assert f"another swarm is running in ROS domain {ros_domain}" in refusal(result)
