"""What a robot keeps of what it hears, and what it keeps when its program changes."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.gossip import Gossip
from geese_swarm.sim.swarm import Percept, Pose

CONFIG = load_config("demo", {"swarm.max_neighbours": 3})
ROSTER = [f"robot_{n}" for n in range(6)]


def listener(roster=ROSTER):
    return Gossip(CONFIG, "hash", "robot_0", roster)


def said(sender="robot_1", **changes):
    fields = {"format": 1, "sender": sender, "position": [1, 0], "grammar": "hash", "codons": [7]}
    return json.dumps(fields | changes).encode()


def senders(gossip):
    return [offer.sender for offer in gossip.take()]


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff\xfe",
        b"[" * 5000,
        said(format=2),
        said(grammar="other"),
        said(codons=[]),
        said(codons=[-1]),
        said(codons=[2**70]),
        said(codons=["1"]),
        said(codons=[1] * (CONFIG.genome.max_length + 1)),
        said(position=[float("nan"), 0]),
        said(padding="x" * 100_000),
    ],
    ids=lambda text: repr(text[-30:]),
)
def test_a_bad_announcement_is_dropped_and_counted(text):
    gossip = listener()
    gossip.hear(text)
    assert (senders(gossip), gossip.dropped, gossip.received) == ([], 1, 0)


@given(st.binary(max_size=30), st.integers(0, 90))
def test_no_bytes_can_raise(noise, at):
    gossip = listener()
    gossip.hear(said()[:at] + noise + said()[at:])
    assert len(gossip.take()) + gossip.dropped <= 1


def test_the_receiver_decides_who_is_a_neighbour_and_uses_each_offer_once():
    gossip = listener()
    for text in (
        said(codons=[1]),
        said(fitness=1e9),
        said("robot_2", position=[3, 1]),
        said("robot_0"),
    ):
        gossip.hear(text)
    assert [(offer.sender, offer.genome.tolist()) for offer in gossip.take()] == [("robot_1", [7])]
    assert senders(gossip) == []


def test_the_order_of_arrival_changes_nothing():
    first, second = listener(), listener()
    for gossip, names in (first, ROSTER), (second, reversed(ROSTER)):
        for name in names:
            gossip.hear(said(name))
    assert senders(first) == senders(second) != []


def test_invented_names_neither_fill_memory_nor_crowd_out_the_swarm():
    gossip = listener()
    for name in [*map(str, range(5000)), "robot_1", "robot_2"]:
        gossip.hear(said(name))
    assert {"robot_1", "robot_2"} < set(senders(gossip))
    assert gossip.received <= 10 and gossip.dropped >= 4990


@pytest.mark.parametrize("size", [20, 100, 1000])
def test_however_large_the_swarm_few_announce_at_once_and_all_get_a_turn(size):
    roster = [f"robot_{n}" for n in range(size)]
    gossip = listener(roster)
    turns = [set(gossip.announcers(at)) for at in range(gossip.turns)]
    assert max(map(len, turns)) <= CONFIG.swarm.announcers
    assert set.union(*turns) == set(roster)


def test_a_robot_knows_the_source_after_a_change_of_program_but_not_in_the_next_episode():
    mind, alone = Controller(CONFIG.make_task(), 1, 0), np.empty((0, 3))
    mind.run("in randwalk do 1.0 tonest;")
    mind.act(0, 0, Percept(Pose(2, 0.1, 0), alone, [1, 0, 1, 2, 0]))
    assert not mind.run("not a program")
    mind.run("in tonest if has_food do 1.0 sendsignals; in randwalk do 1.0 sendsignals;")
    away = Percept(Pose(1, 0, 0), alone, [1, 0, 0, 0, 0])
    assert mind.act(1, 0, away)[0].emission == (2, 0)
    assert mind.act(2, 1, away)[0].emission is None
