"""BNF text -> tables; genome -> program text."""

from geese_swarm.grammar.grammar import Grammar
from geese_swarm.grammar.mapping import Genome, Genomes, Programs

__all__ = ["Genome", "Genomes", "Grammar", "Programs"]
