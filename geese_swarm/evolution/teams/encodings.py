"""The two ways in which genomes stand for a team, each with its operators.

Each method returns an empty team in the place of one that came out invalid.
"""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.evolution.operators import Breeder, check_codons
from geese_swarm.evolution.roster import Roster, RosterEntry, Team
from geese_swarm.evolution.settings import TeamsConfig, VariationSettings
from geese_swarm.grammar import Genome, Genomes

_SPLIT_SHARE = 0.4  # of children, in which some agents leave their role for a changed one
_TRADE_SHARE = 0.2  # in which some agents take their roles in the other parent


class Rotations:
    """The paper's: member k reads the team's one genome from codon k."""

    def __init__(self, roster: Roster, mutation: float, rng: np.random.Generator) -> None:
        check_codons(roster.task.grammar, roster.genome)
        self._roster, self._genome, self._mutation, self._rng = roster, roster.genome, mutation, rng

    def first(self, count: int, size: int) -> list[Team]:
        return self._roster.read(list(self._codons((count, self._genome.length))), size)

    def children(self, mother: Team, father: Team, size: int) -> list[Team]:
        """One-point crossover, and then perhaps a change of one codon."""
        first, second = mother[0].genome, father[0].genome
        cut = self._rng.integers(len(first))
        genomes = [np.append(first[:cut], second[cut:]), np.append(second[:cut], first[cut:])]
        self._mutate([genome for genome in genomes if self._rng.random() < self._mutation])
        return self._roster.read(genomes, size)

    def phantoms(self, parents: Sequence[RosterEntry], mates: Team, count: int) -> list[Team]:
        """Each parent's genome, turned to start where the parent does, with one codon changed."""
        genomes = [
            np.concatenate((p.genome[p.rotation :], p.genome[: p.rotation])) for p in parents
        ]
        self._mutate(genomes)
        return self._roster.read(genomes, count)

    def _mutate(self, genomes: Sequence[Genome]) -> None:
        places = self._rng.integers(self._genome.length, size=len(genomes))
        for genome, place, codon in zip(genomes, places, self._codons(len(genomes)), strict=True):
            genome[place] = codon

    def _codons(self, shape: int | tuple[int, int]) -> Genome:
        return self._rng.integers(self._genome.max_codon + 1, size=shape).astype(np.int32)


class Roles:
    """Agents share a few genomes, each a role. A team starts as one role, and roles split."""

    def __init__(
        self, roster: Roster, variation: VariationSettings, rng: np.random.Generator
    ) -> None:
        self._roster, self._rng = roster, rng
        self._breeder = Breeder(roster.task.grammar, roster.genome, variation)

    def first(self, count: int, size: int) -> list[Team]:
        return self._read(self._breeder.random(self._rng, count))

    def children(self, mother: Team, father: Team, size: int) -> list[Team]:
        roles = [team[self._rng.integers(len(team))] for team in (mother, father)]
        changed = self._offspring([*roles, *roles[::-1]])
        plans = zip((mother, father), (father, mother), roles, changed, strict=True)
        return [self._recast(*plan, size) for plan in plans]

    def phantoms(self, parents: Sequence[RosterEntry], mates: Team, count: int) -> list[Team]:
        """`count` children of each parent. Mates let a good part spread through the team."""
        mothers = [parent for parent in parents for _ in range(count)]
        fathers = [mates[at] for at in self._rng.integers(len(mates), size=len(mothers))]
        born = self._offspring([one for pair in zip(mothers, fathers, strict=True) for one in pair])
        broods = [sum(born[at : at + count], ()) for at in range(0, len(born), count)]
        return [brood if len(brood) == count else () for brood in broods]

    def _offspring(self, parents: Sequence[RosterEntry]) -> list[Team]:
        """A team of one for each two parents."""
        genomes = Genomes.of([parent.genome for parent in parents])
        used = self._breeder.programs(genomes).used
        couples = self._breeder.couples(self._rng, np.arange(len(parents)))
        return self._read(self._breeder.breed(self._rng, genomes, used, couples))

    def _recast(self, team: Team, mate: Team, role: RosterEntry, changed: Team, size: int) -> Team:
        if size == 1 or not changed:
            return changed
        team, mate = team * (size // len(team)), mate * (size // len(mate))
        kind, share = self._rng.random(2)
        chosen = self._rng.random(size) < share
        if kind < _TRADE_SHARE:
            return tuple((mate if chosen[agent] else team)[agent] for agent in range(size))
        chosen |= kind > _TRADE_SHARE + _SPLIT_SHARE
        return tuple(
            changed[0] if taken and player.key == role.key else player
            for player, taken in zip(team, chosen, strict=True)
        )

    def _read(self, genomes: Genomes) -> list[Team]:
        return self._roster.read([genomes.genome(at).copy() for at in range(genomes.size)])


def encoding_for(
    roster: Roster, config: TeamsConfig, rng: np.random.Generator, rotations: int, what: str
) -> Roles | Rotations:
    """`rotations` is how many programs one genome must hold, and `what` they are for."""
    if config.teams.encoding == "roles":
        return Roles(roster, config.variation, rng)
    if config.genome.length < rotations:
        raise UserError(
            f"a genome of {config.genome.length} codons has too few rotations for "
            f"{rotations} {what}; raise genome.length, or set teams.encoding to roles"
        )
    return Rotations(roster, config.teams.mutation, rng)
