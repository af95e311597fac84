"""Members that are ready to play, and teams of them."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.settings import GenomeSettings
from geese_swarm.grammar import Genome, Genomes

_PROGRAMS_KEPT = 8192
_NO_GENOME = np.zeros(0, np.int32)


class RosterEntry(NamedTuple):
    program: str
    code: Code
    key: int  # equal for programs that compile alike
    genome: Genome = _NO_GENOME
    rotation: int = 0

    @classmethod
    def of(cls, task: Task, program: str) -> "RosterEntry":
        """Raises ProgramError."""
        digest = hashlib.blake2b((code := task.compile(program)).tobytes(), digest_size=7).digest()
        return cls(program, code, int.from_bytes(digest, "big"))


Team = tuple[RosterEntry, ...]
"""A player for each agent, or one that every agent copies."""


def key_of(team: Team) -> int:
    """Equal for teams that behave alike, in every process."""
    return hash(tuple([player.key for player in team]))


class Roster:
    """Turns programs and genomes into players. It parses a recent program only once."""

    def __init__(self, task: Task, genome: GenomeSettings) -> None:
        self.task, self.genome = task, genome
        self._compile = lru_cache(_PROGRAMS_KEPT)(partial(RosterEntry.of, task))

    def player(self, program: str, genome: Genome = _NO_GENOME, rotation: int = 0) -> RosterEntry:
        """Raises ProgramError."""
        return RosterEntry(*self._compile(program)[:3], genome, rotation)

    def read(self, genomes: Sequence[Genome], rotations: int = 1) -> list[Team]:
        """Each genome's first rotations, or no player at all if one of them is invalid."""
        limits = self.genome.wraps, rotations, self.genome.max_depth
        texts = iter(self.task.grammar.map(Genomes.of(genomes), *limits).texts())
        return [self._team(genome, list(islice(texts, rotations))) for genome in genomes]

    def _team(self, genome: Genome, texts: list[str | None]) -> Team:
        try:
            team = [self.player(text, genome, at) for at, text in enumerate(texts) if text]
        except ProgramError:
            return ()
        return tuple(team) if len(team) == len(texts) else ()

    @staticmethod
    def save(teams: Sequence[Team]) -> State:
        players = [player for team in teams for player in team]
        codons, starts = Genomes.of([player.genome for player in players])
        return {
            "sizes": [len(team) for team in teams],
            "programs": [player.program for player in players],
            "rotations": [player.rotation for player in players],
            "codons": codons,
            "starts": starts,
        }

    def load(self, state: State) -> list[Team]:
        genomes = Genomes(state["codons"], state["starts"])
        each = map(genomes.genome, range(genomes.size))
        players = map(self.player, state["programs"], each, state["rotations"])
        return [tuple(islice(players, size)) for size in state["sizes"]]
