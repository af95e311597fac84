"""Simulated swarms for tests: starting one as a user does, and reading what it leaves."""

import json
from collections import defaultdict

import psutil
from lab import PATIENCE, is_gone, until
from support import GEESE, ROOT

from geese_swarm.core.payload import string_in
from geese_swarm.storage.bag import read_bag

HAND_CODED = ROOT / "config" / "programs" / "hand_coded.txt"
#: Short episodes and cheap generations.
BRISK = {
    "task.ticks": 100,
    "task.source_distance": 1.3,
    "swarm.generation_ticks": 20,
    "swarm.simulations_per_second": 30,
    "geese.children": 12,
    "geese.scouting": 1,
    "prune": 0,
}
ENDLESS = 10**8


class Swarm:
    def __init__(self, computer, name, *arguments, settings=BRISK):
        self.computer, self.folder = computer, computer.folder / name
        idle = "swarm.simulations_per_second" if "--mode=realtime" in arguments else None
        changes = [f"--set={path}={value}" for path, value in settings.items() if path != idle]
        self.process = computer.start(*GEESE, "swarm", *arguments, *changes, "--out", self.folder)
        self._nodes = []

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def running(self):
        """Wait for the end of the first episode. Returns the nodes' processes."""

        def begun():
            assert self.process.poll() is None, self.computer.log
            return (self.folder / "summary.json").exists() and self.summary["episodes"]

        until(begun, "the first episode")
        self._nodes = psutil.Process(self.process.pid).children(recursive=True)
        return self._nodes

    def end(self):
        """Wait for the exit code. No node may outlive the command."""
        code = self.process.wait(2 * PATIENCE)
        assert all(map(is_gone, self._nodes))
        assert "Traceback" not in self.computer.log
        return code

    def messages(self):
        """Each topic's stamps and bytes, but for the one that no seed decides."""
        topics = defaultdict(list)
        for channel, stamp, data in read_bag(self.folder / "bag", "/diagnostics".__ne__):
            topics[channel.topic].append((stamp, data))
        return dict(topics)

    def texts(self, topic):
        records = read_bag(self.folder / "bag", topic.__eq__)
        return [string_in(record.data).decode() for record in records]

    def payloads(self, topic):
        return list(map(json.loads, self.texts(topic)))
