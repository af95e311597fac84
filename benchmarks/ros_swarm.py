"""`ros_swarm.py [PART...]`: what whole swarms cost on ROS. It needs an idle machine."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import psutil
from measuring import compare, first_release, report
from rosbags.typesys import Stores, get_typestore

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped
from geese_swarm.onboard.calibration.evidence import MAX_TRACE
from geese_swarm.onboard.gossip import Gossip
from geese_swarm.onboard.pace import exchange_ticks
from geese_swarm.ros.transport.network import claim_domain, loopback_environment
from geese_swarm.storage.bag import read_bag

HAND_CODED = shipped("config") / "programs" / "hand_coded.txt"
MB = 1e6


def spacious(robots: int) -> list[str]:
    """The lab world, with as much floor and food for each robot as each of its 12 has."""
    sizes = {"width": 6, "height": 6, "nest_radius": 0.7, "source_radius": 0.5}
    sizes["source_distance"] = 2.2
    changes = [f"{name}={size * (robots / 12) ** 0.5:.1f}" for name, size in sizes.items()]
    changes += f"agents={robots}", f"food={8 * robots}"
    return [f"--set=task.{change}" for change in changes]


class Swarm(NamedTuple):
    process: psutil.Popen
    folder: Path

    def summary(self) -> dict:
        file = self.folder / "summary.json"
        return json.loads(file.read_text()) if file.exists() else {"ticks": 0}

    def reach(self, ticks: int) -> list[psutil.Process]:
        """Wait for the end of the episode that holds this tick. Returns every process."""
        while self.summary()["ticks"] < ticks:
            assert self.process.poll() is None, "the swarm has ended"
            time.sleep(0.2)
        return [self.process, *self.process.children()]

    def finish(self) -> dict:
        assert self.process.wait() == 0, "the swarm failed"
        return self.summary()

    def figures(self, node: str) -> dict[str, str]:
        """The node's last diagnostics."""
        types, last = get_typestore(Stores.ROS2_JAZZY), {}
        for channel, _, data in read_bag(self.folder / "bag", "/diagnostics".__eq__):
            for status in types.deserialize_cdr(data, channel.type).status:
                last[status.name] = {pair.key: pair.value for pair in status.values}
        return last[node]


@contextmanager
def swarm(*arguments: str, code: Path | None = None) -> Iterator[Swarm]:
    """`code` is a folder with another version of the package."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "geese_swarm", "swarm", "demo"]
        command += ["--set=prune=0"] * ("--program" not in "".join(arguments))
        process = psutil.Popen(
            [*command, *arguments, "--out", folder],
            stdout=subprocess.DEVNULL,
            cwd=code,
            env=os.environ | {"PYTHONPATH": str(code)} if code else None,
        )
        try:
            yield Swarm(process, Path(folder))
        finally:
            if process.poll() is None:
                process.terminate()
            process.wait()


@contextmanager
def own_domain() -> Iterator[dict[str, str]]:
    with claim_domain():
        yield os.environ | loopback_environment()


def a_robot(processes: list[psutil.Process]) -> psutil.Process:
    return next(process for process in processes if "robots" in process.cmdline())


def lockstep() -> None:
    with own_domain() as environment:
        command = [sys.executable, Path(__file__).with_name("bare_loop.py"), "100", "5"]
        bare = float(subprocess.check_output(command, env=environment))
    for name, record in ("recorded", "--record"), ("not recorded", "--no-record"):
        with swarm(*spacious(100), "--ticks=600", f"--program={HAND_CODED}", record) as run:
            summary = run.finish()
        speed = (summary["ticks"] - 1) / summary["wall_seconds"]
        compare(f"Lock-step, 100 robots, {name}", speed, "ticks/s", bare, "bare rclpy", 0.25)


def evolving() -> None:
    """The start of `geese swarm demo --robots 100`, at the pace of earlier releases."""
    rates = []
    with first_release() as release:
        for code, options in (None, ["--set=swarm.simulations_per_second=3"]), (release, []):
            with swarm("--robots=100", "--ticks=161", *options, code=code) as run:
                summary = run.finish()
            rates.append((summary["ticks"] - 1) / summary["wall_seconds"])
    compare("Lock-step, 100 robots that evolve", rates[0], "ticks/s", rates[1], "0.1.0", 3)


def realtime() -> None:
    """A minute of it."""
    with swarm(*spacious(300), "--mode=realtime", "--ticks=300") as run:
        memory = 0
        while not run.summary()["ticks"] and run.process.poll() is None:
            with suppress(psutil.Error):
                family = [run.process, *run.process.children()]
                memory = max(memory, sum(process.memory_info().rss for process in family))
            time.sleep(2)
        summary, figures = run.finish(), run.figures("/simulation")
    work, robots = "Real time, 300 evolving robots", summary["robots"]
    report(work, (summary["ticks"] - 1) / summary["wall_seconds"], "ticks/s", "5")
    missed = 100 * int(figures["missed_answers"]) / int(figures["tick"]) / len(robots)
    report(f"{work}: answers that missed their tick", missed, "%", "under 1")
    generations = [robot["generations"] for robot in robots]
    report(
        f"{work}: had a generation within a minute", sum(map(bool, generations)), "robots", "300"
    )
    report(f"{work}: generations a robot in that minute", sum(generations) / len(robots), "")
    report(f"{work}: peak memory of all processes", memory / MB, "MB", "at most 2,000")


def processes() -> None:
    started = time.monotonic()
    with swarm("--robots=40", "--processes=40", "--ticks=90") as run:
        heard = sum(robot["genomes_received"] > 0 for robot in run.finish()["robots"])
    work = f"40 robots in 40 processes: {heard} heard another, and all exited, in"
    report(work, time.monotonic() - started, "s")


def control() -> None:
    """Each robot always has a generation to work on, with the demo's onboard model."""
    options = "--mode=realtime", "--ticks=330", "--set=swarm.generation_ticks=1"
    busy = "--set=geese.children=2000", "--set=swarm.genome_range=9", "--set=task.ticks=150"
    with swarm("--robots=2", *options, *busy, "--set=swarm.cpu_share=0.3") as run:
        robot = a_robot(run.reach(150))
        robot.cpu_percent()
        run.reach(300)
        share = robot.cpu_percent() / 100
        run.finish()
        figures = run.figures("/simulation")
    late = (int(figures["slow_answers"]) + int(figures["missed_answers"])) / int(figures["tick"])
    report("One evolving robot: answers later than a tenth of a tick", 50 * late, "%", "at most 1")
    report("One evolving robot: whole process, with `cpu_share` 0.3", share, "cores", "about 0.3")


def memory() -> None:
    options = "--robots=2", "--ticks=200000", "--no-record", "--set=swarm.marker_ticks=0"
    with swarm(*options, "--set=swarm.genome_range=9", "--set=swarm.generation_ticks=100") as run:
        early, late = (a_robot(run.reach(at)).memory_info().rss for at in (10_000, 110_000))
    report("One evolving robot: memory", late / MB, "MB", "at most 250")
    report("One evolving robot: growth over 100,000 ticks", (late - early) / MB, "MB", "none")


def start() -> None:
    """From a robot process's start to when it sends its `program`, and when that is heard."""
    with swarm("--robots=1", "--ticks=1", "--no-record") as run, ExitStack() as claims:
        run.finish()
        os.environ.update(claims.enter_context(own_domain()))
        import rclpy
        from std_msgs.msg import String

        from geese_swarm.ros.transport.wire import LATCHED

        rclpy.init()
        node, stamps, ours, found, imports = rclpy.create_node("stopwatch"), [], [], [], []
        node.create_subscription(
            String, "/robot_0/program", lambda _, of: stamps.append(of["source_timestamp"]), LATCHED
        )
        robot = [
            sys.executable,
            "-m",
            "geese_swarm.ros.bringup.process",
            "robots",
            f"--run={run.folder}/robots",
            '--names=["robot_0"]',
        ]
        for turn in range(7):
            began = time.monotonic()
            subprocess.run([sys.executable, "-c", "import rclpy, numba"], check=True)
            imports.append(time.monotonic() - began)
            began = time.time()
            with subprocess.Popen(robot) as process:
                while len(stamps) <= turn:
                    assert process.poll() is None, "the robot has ended"
                    rclpy.spin_once(node, timeout_sec=1)
                ours.append(stamps[turn] / 1e9 - began)
                found.append(time.time() - began)
                process.terminate()
        rclpy.shutdown()
        del os.environ["ROS_DOMAIN_ID"]
    work = f"One robot: a warm start, {median(ours):.2f} s"
    report(work, median(ours) / median(imports), "x importing rclpy and Numba", "at most 3")
    report("One robot: the same, until DDS has shown it to another process", median(found), "s")


def traffic() -> None:
    """Worked out from the longest announcement that the demo's settings allow."""
    config = load_config("demo")
    task = config.make_task()
    ticks = exchange_ticks(config)
    period = ticks * task.settings.period
    for size in 20, 100, 1000:
        names = [f"robot_{number}" for number in range(size)]
        gossip = Gossip(config, task.grammar.hash, names[-1], names)
        gossip.position = -1 / 3, -1 / 3
        genome = np.full(config.genome.max_length, config.genome.max_codon)
        trace = [(100_000, -1.333, -1.333, 6, False)] * ticks * gossip.turns
        longest = gossip.announcement(genome, trace=trace[:MAX_TRACE])
        rate = len(longest.model_dump_json()) / period
        if size == 20:
            report("Genome traffic: a robot sends at most", rate, "B/s")
        senders = size / gossip.turns
        report(f"Genome traffic: a robot among {size:,} receives at most", rate * senders, "B/s")


PARTS = lockstep, evolving, realtime, processes, control, memory, start, traffic

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
