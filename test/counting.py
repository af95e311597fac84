"""A task for testing algorithms: a program is a row of bits, and scores its ones."""

import numpy as np

from geese_swarm import api
from geese_swarm.core.settings import merged


class Counting(api.Task):
    """An episode adds up to `noise` to every program's score alike."""

    grammar = api.Grammar("<bits> ::= <bit><bits> | <bit>\n<bit> ::= 0 | 1")

    def __init__(self, noise=0):
        super().__init__(api.TaskSettings(name="counting", grammar=""))
        self.noise, self.episodes_differ, self.played = noise, bool(noise), 0

    def parse(self, text):
        return np.array(list(text), int)

    def play(self, team, episodes):
        self.played += len(episodes)
        score = team[0].sum() + self.noise * (episodes % 1024) / 1024
        return api.Outcome(score, score, score[:, None])

    def simpler(self, text):
        return (text[:at] + text[at + 1 :] for at in range(len(text) if len(text) > 1 else 0))


def genome(bits):
    codons = [codon for bit in bits for codon in (0, int(bit))]
    codons[-2] = 1
    return np.array(codons, np.int32)


def settings(**changes):
    task = Counting().settings
    usual = {
        "genome": {"length": 10, "max_length": 60},
        "variation": {"crossover": 0.3, "growth": 12, "drift": 0},
        "geese": {"children": 24, "scouting": 0},
    }
    return api.Config.model_validate(merged({"task": task, **usual}, changes))
