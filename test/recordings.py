"""Swarm folders with real bags, written without ROS so that a test knows what is in them."""

import json
import math
import struct
import zlib
from base64 import b64decode

from geese_swarm.config import load_config
from geese_swarm.onboard.messages import Scene, Status
from geese_swarm.sim.swarm import Box, Disc
from geese_swarm.storage.bag import BagWriter, Channel
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.episodes import EpisodeSummary
from geese_swarm.storage.folder import (
    RobotSummary,
    SwarmSummary,
    write_config,
    write_json,
)

MARKUP = "<img src=x onerror=document.title=1>"
ROBOTS = ["robot_0", "robot_1", f"={MARKUP}"]
GENERATION = 20
FOUND = {"obstacles.added": [{"circle": [2.0, -2.0, 0.1]}]}  # by the second robot, late in the run
CHAMPION = "in randwalk do 0.5 tonest;\nin tonest do 0.5 randwalk;"


def program_at(robot, tick):
    """Robot n adopts a new program from robot n - 1 in every generation."""
    chance = (tick // GENERATION * 3 + robot + 1) / 10_000
    return f"in randwalk do {chance} tonest;\nin tosource if has_food do 1.0 tonest; # </script>"


def place_at(robot, tick):
    angle = tick / 50 + 2 * robot
    return round(3 * math.cos(angle), 3), round(3 * math.sin(angle), 3), 0.0


EVENTS = [{"tick": 100, "reality": {"signal_range": 0}}, {"tick": 250, "fail": ["robot_1"]}]


def write_swarm(folder, ticks, seed=1, events=(), episodes=()):
    """After `events`, the robots believe for a while that their signals carry nowhere."""
    folder.mkdir()
    config = load_config(
        "demo",
        {"task.width": 8, "task.height": 8, "task.agents": 3, "task.ticks": 100, "seed": seed},
    )
    write_config(folder, config.changed({"swarm.events": list(events)}))
    summary = SwarmSummary(
        ticks=ticks,
        wall_seconds=1,
        episodes=episodes or [EpisodeSummary(score=number) for number in range(ticks // 100)],
        robots=[RobotSummary(name=name, simulations=10) for name in ROBOTS],
        complete=True,
    )
    write_json(folder / "summary.json", summary)
    scores = {"held_out": seed, "held_out_sd": 1, "held_out_episodes": 200, "rules": 2}
    champion = Champion(task="foraging", programs=[CHAMPION], seed=seed, grammar="g", **scores)
    write_json(folder / "champion.json", champion)

    bag = BagWriter(folder / "bag")
    for tick in range(ticks):
        for topic, payload in _messages(tick, bool(events) and 140 <= tick < 260):
            text = payload.model_dump_json().encode() + b"\0"
            data = b"\0\1\0\0" + struct.pack("<I", len(text)) + text
            bag.write(Channel(topic, "std_msgs/msg/String"), tick, data)
        if tick % 100 == 99:
            bag.flush()
    bag.close()
    return folder


def _messages(tick, deaf):
    for robot, name in enumerate(ROBOTS) if tick % GENERATION == 0 else []:
        status = Status(
            format=1,
            tick=tick,
            grammar="g",
            program=program_at(robot, tick),
            adoptions=tick // GENERATION,
            train=float(tick + robot),
            donors=[ROBOTS[robot - 1]],
            model=({"signal_range": 0} if deaf else {})
            | (FOUND if robot == 1 and tick >= 280 else {}),
        )
        yield f"/{name}/status", status
    scene = Scene(
        format=1,
        tick=tick,
        episode=tick // 100,
        score=float(tick % 100),
        robots=ROBOTS,
        poses=[place_at(robot, tick) for robot in range(3)],
        states=["randwalk", "tosource", "tonest"],
        discs=[
            Box("red", -1.0, -1.5, 0.8, 0.3),
            Disc("nest", 0.0, 0.0, 0.7),
            Disc(MARKUP, 1.0, 1.0, 0.2),
        ],
    )
    yield "/scene", scene


def unpacked(replay):
    """A packed replay's head, frames and programs."""
    return json.loads(zlib.decompress(b64decode(replay)))
