"""Robots on a bad network, each a process on a computer of its own."""

import json
import time

import numpy as np
import pytest
from lab import until
from namespaces import Network, wrong_clock
from stand_ins import write_champion, write_fleet
from support import GEESE

from geese_swarm.core.streams import Use, episodes
from geese_swarm.fleet.file import load_fleet
from geese_swarm.grammar import Genomes
from geese_swarm.onboard.checkpoint import read_checkpoint
from geese_swarm.ros.bringup.plans.real_robot import robot_processes
from geese_swarm.storage.bag import read_bag

pytestmark = pytest.mark.ros

#: Two small generations a second, so that no robot finds by itself what another must bring it.
BRISK = {
    "swarm": {"generation_ticks": 2, "genome_range": 99, "cpu_share": 1, "return_seconds": 0},
    "geese": {"children": 1, "scouting": 0},
    "variation": {"operators": "linear", "crossover": 0, "mutation": 0},
}


@pytest.fixture
def network(tmp_path):
    with Network(tmp_path) as network:
        yield network


def score(task, program, count=20):
    return task.play([task.compile(program)], episodes(Use.VALIDATION, 1000, count)).score.mean()


def random_genomes(task):
    """By their programs."""
    genomes = np.random.default_rng(1).integers(0, 1000, (300, 100))
    texts = task.grammar.map(Genomes.of(list(genomes)), wraps=0).texts()
    return {text: genome for text, genome in zip(texts, genomes.tolist(), strict=True) if text}


def wanderer(task):
    """A genome that keeps its robot moving, and never heads for the nest."""
    return next(genome for text, genome in random_genomes(task).items() if "tonest" not in text)


class Swarm:
    """Four robot nodes. A puppet on the laptop gives them poses, and hears what they report."""

    def __init__(self, network, folder):
        self.network, self.fleet = network, load_fleet(write_fleet(folder, 4, settings=BRISK))
        self.task = self.fleet.config.make_task()
        genomes = random_genomes(self.task)
        ranked = sorted((score(self.task, text), text) for text in genomes)
        useless = next(text for _, text in ranked if not score(self.task, text, 1000))
        self.good_score, best = ranked[-1]
        self.good, self.bad = genomes[best], genomes[useless]
        self.computers = {name: network.computer(name) for name in self.fleet.names}
        self.puppet, self.processes = network.computer("laptop").puppet(), {}
        self.puppet.do("listen", "/diagnostics", "diagnostic_msgs/DiagnosticArray")
        for name in self.fleet.names:
            self.puppet.do("say", f"/{name}/pose", "geometry_msgs/PoseStamped", {}, 4)
            self.puppet.do("listen", f"/{name}/status", "std_msgs/String", "latched")

    def start(self, name, genome):
        computer = self.computers[name]
        node = robot_processes(self.fleet, name, computer.state, [genome])[-1]
        self.processes[name] = computer.node(node)
        return type(computer.state)(node.arguments[0].removeprefix("--folder=")) / f"{name}.json"

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def status(self, name, wanted=lambda status: True):
        return self.puppet.next(f"/{name}/status", wanted)[1]

    def evolves(self, *names, generations=4):
        before = {name: self.status(name)["generations"] + generations for name in names}
        return [self.status(n, lambda s, n=n: s["generations"] >= before[n]) for n in names]

    def is_good(self, status):
        return score(self.task, status["program"]) > self.good_score / 2


@pytest.mark.slow
def test_evolution_survives_a_partition_loss_crashes_and_a_flood(network, tmp_path):
    swarm = Swarm(network, tmp_path)
    for step in partition, loss_and_a_crash, damaged_checkpoint, flood:
        began = time.monotonic()
        step(swarm)
        print(f"{step.__name__}: {time.monotonic() - began:.1f} s")


def partition(swarm):
    """r0 joins one half late, with the better genome."""
    r0, r1, r2, r3 = swarm.computers.values()
    swarm.checkpoints = {name: swarm.start(name, swarm.bad) for name in ("r1", "r2", "r3")}
    swarm.evolves("r1", "r2", "r3", generations=1)
    swarm.network.split([r0, r1], [r2, r3])
    swarm.start("r0", swarm.good)
    swarm.status("r1", swarm.is_good)
    halves = swarm.evolves("r0", "r1", "r2", "r3")
    assert list(map(swarm.is_good, halves)) == [True, True, False, False]
    assert swarm.network.lost(r2) > 0

    swarm.network.heal()
    for name in "r2", "r3":
        assert swarm.status(name, swarm.is_good)["donors"]


def loss_and_a_crash(swarm):
    swarm.network.lose(30)
    swarm.kill("r3")
    saved = read_checkpoint(swarm.checkpoints["r3"])
    swarm.evolves("r0", "r1", "r2", generations=6)
    assert swarm.network.lost(swarm.computers["r0"]) > 5
    swarm.network.heal()

    others = [swarm.computers[name] for name in ("r0", "r1", "r2")]
    swarm.network.split([swarm.computers["r3"]], others)  # so that no neighbour can remind it
    swarm.start("r3", swarm.bad)
    back = swarm.status("r3", lambda status: status["genomes_received"] == 0)
    assert (back["codons"], back["generations"]) == (saved.codons, saved.generations)
    assert swarm.is_good(back)
    swarm.network.heal()


def damaged_checkpoint(swarm):
    for name in "r0", "r2", "r3":  # r1 is left alone with its good genome
        swarm.kill(name)
    path = swarm.checkpoints["r2"]
    path.write_bytes(damaged := path.read_bytes()[:40] + b"\0\xff")
    swarm.start("r2", swarm.bad)
    swarm.puppet.next("/diagnostics", lambda report: "is damaged" in report["status"][0]["message"])
    assert path.with_name("r2.json.set-aside-1").read_bytes() == damaged
    until(lambda: "set aside as" in swarm.computers["r2"].log, "the log")
    swarm.status("r2", swarm.is_good)


def flood(swarm):
    """A peer sends 2,000 bad genomes a second, under many names, each with a splendid fitness."""
    claim = {"format": 1, "position": [0, 0], "grammar": swarm.task.grammar.hash}
    claim |= {"codons": swarm.bad, "fitness": 1e9, "train": 1e9}
    senders = ["r0", *(f"liar{number}" for number in range(50))]
    texts = [json.dumps(claim | {"sender": sender}) for sender in senders]
    flooder, puppet = swarm.network.computer("flooder").puppet(), swarm.puppet
    flooder.do("flood", "/genomes", [*texts, "{", "[" * 2000], 2000)
    flooded_from = time.monotonic()
    swarm.status("r1", lambda status: status["genomes_dropped"] > 100)

    swarm.checkpoints["r3"].unlink()
    swarm.start("r3", swarm.bad)
    swarm.status("r3", lambda status: status["genomes_dropped"] > 100)
    assert swarm.status("r3", swarm.is_good)["donors"][0] in ("r1", "r2")

    puppet.do("listen", "/r1/intent")
    for tick in range(20):  # it goes on answering; test_polling.py bounds what the flood can take
        puppet.say("/r1/senses", every=1, tick=tick, episode=0, facts=[0.0] * 5)
        puppet.next("/r1/intent", lambda answer, tick=tick: answer["tick"] == tick, puppet.sync())
    programs = {status["program"] for _, status in puppet.since("/r1/status", flooded_from)}
    assert all(swarm.is_good({"program": program}) for program in programs)


@pytest.mark.slow
def test_a_fleet_runs_with_wrong_clocks_lost_packets_and_a_recorder_that_fails(network, tmp_path):
    """The whole floor: each robot's computer has its base, its guard and its robot node."""
    path = write_fleet(tmp_path, 2, settings=BRISK | {"task": {"ticks": 20}})
    fleet, laptop, computers, bases = load_fleet(path), network.computer("laptop"), {}, {}
    task = fleet.config.make_task()
    champion = write_champion(tmp_path, task, wanderer(task))
    for member, skew in zip(fleet.members, [3600, -3600], strict=True):
        computers[member.name] = computer = network.computer(
            member.name, wrong_clock(tmp_path, skew)
        )
        bases[member.name] = base = computer.puppet()
        base.bases([member])
        base.do("listen", member.topic("guard"))
        base.do("listen", member.topic("status"), "std_msgs/String", "latched")
        computer.start(*GEESE, "robot", path, member.name, "--program", champion, "--evolve")
    watcher = laptop.puppet()
    watcher.do("listen", "/scene")
    watcher.do("listen", "/diagnostics", "diagnostic_msgs/DiagnosticArray")
    disk = network.small_disk(laptop, tmp_path / "disk", "1m")
    laptop.start(*GEESE, "arena", path, "--out", tmp_path / "disk" / "run")

    def goes_on(metres):
        def progress():
            driven = [base.latest("truth")["driven"][0] for base in bases.values()]
            statuses = [base.latest(f"/{name}/status") for name, base in bases.items()]
            return np.array([driven, [status["generations"] for status in statuses]])

        began, before = time.monotonic(), progress()
        until(lambda: (progress() - before > [[metres], [2]]).all(), "driving and evolution")
        print(f"{(progress() - before)[0] / (time.monotonic() - began)} m/s")

    def hears(words):
        watcher.next("/diagnostics", lambda report: words in json.dumps(report))

    hears("/arena")
    code, output = laptop.geese("arm", path, "--seconds", 60)
    assert code == 0, output
    goes_on(0.2)
    skews = [base.latest(f"/{name}/guard")["clock"] - time.time() for name, base in bases.items()]
    assert skews == pytest.approx([3600, -3600], abs=60)

    network.lose(30)
    with pytest.raises(OSError, match="No space"), (disk / "ballast").open("wb", 0) as ballast:
        while True:
            ballast.write(bytes(4096))
    hears("recording stopped: No space left on device")
    goes_on(0.3)
    assert any(record.channel.topic == "/r0/pose" for record in read_bag(disk / "run" / "bag"))

    assert network.lost(laptop) > 20

    network.jam(computers["r1"])
    unheard = {"reason": "the arena does not hear it", "speed": 0}.items()
    bases["r1"].next("/r1/guard", lambda report: unheard <= report.items())
    until(lambda: bases["r1"].latest("/r1/cmd_vel") == [0, 0], "the jammed robot to stop")

    laptop.geese("stop", "--seconds", 3)  # it fails, since r1 cannot answer
    bases["r0"].next("/r0/guard", lambda report: report["state"] == "stopped")
    assert bases["r0"].next("/r0/cmd_vel")[1] == [0, 0]
    until(lambda: "stopped by the operator" in computers["r1"].log, "the jammed robot's stop")
