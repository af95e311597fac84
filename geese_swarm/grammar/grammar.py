"""A grammar that is ready to map genomes."""

import hashlib
import json
from pathlib import Path

from geese_swarm.core.files import read_text
from geese_swarm.grammar.bnf import read_rules
from geese_swarm.grammar.mapping import Genomes, Programs, map_genomes
from geese_swarm.grammar.tables import MAX_CODONS_READ, tabulate


class Grammar:
    """Raises UserError, with file and line, for BNF that is malformed or cannot end."""

    def __init__(self, text: str, source: str = "grammar") -> None:
        self.source = source
        self.rules = read_rules(text, source)
        self.tables = tabulate(self.rules, source)
        meaning = [[option.parts for option in rule.alternatives] for rule in self.rules]
        #: Equal for grammars that map alike, whatever their comments, layout and rule names.
        self.hash = hashlib.sha256(json.dumps(meaning).encode()).hexdigest()[:16]

    @classmethod
    def load(cls, path: Path) -> "Grammar":
        return cls(read_text(path), str(path))

    def map(
        self, genomes: Genomes, wraps: int = 0, rotations: int = 1, max_depth: int | None = None
    ) -> Programs:
        """Program `i * rotations + k` is genome i read from codon k. Depth counts nested rules."""
        depth = max_depth or MAX_CODONS_READ
        wraps = min(wraps, MAX_CODONS_READ)
        return Programs(*map_genomes(self.tables, genomes, wraps, rotations, depth))
