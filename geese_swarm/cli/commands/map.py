import json
import re
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.progress import waiting
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text, shipped
from geese_swarm.grammar import Genomes, Grammar
from geese_swarm.grammar.mapping import MAX_CODON

_MAX_CHARACTERS = 256 << 20
_COMMENT = re.compile(r"#+(\s.*|$)")  # unlike a spreadsheet's #REF!
_CODON = re.compile(r"\s*\"?\+?([0-9]{1,10})(?:\.0*)?\"?\s*")


def command(
    grammar: Annotated[Path, typer.Argument(help="A BNF file, or the name of one that we ship.")],
    genomes: Annotated[Path, typer.Argument(help="One comma-separated genome a line, or -.")],
    wraps: Annotated[int, typer.Option(min=0, help="How often a genome may be read again.")] = 0,
    rotations: Annotated[int, typer.Option(min=1, max=10_000, help="Programs a genome.")] = 1,
) -> None:
    """Print the programs that genomes map to: a JSON list a line, with null where invalid."""
    ours = shipped("grammars") / grammar
    mapper = Grammar.load(ours if ours.is_file() and not grammar.exists() else grammar)
    source = Path("/dev/stdin") if str(genomes) == "-" else genomes
    lines = enumerate(read_text(source, _MAX_CHARACTERS).split("\n"), start=1)
    with waiting("reading the genomes"):
        parsed = [_codons(line, f"{genomes}:{number}") for number, line in lines]
        mapper.map(Genomes.of([[0]]), wraps, rotations)  # which may have to compile
    for codons in filter(None, parsed):
        print(json.dumps(mapper.map(Genomes.of([codons]), wraps, rotations).texts()))


def _codons(line: str, where: str) -> list[int]:
    # Spreadsheets pad short rows with commas; Python and JSON put brackets round a list.
    cells = _COMMENT.sub("", line).strip().removeprefix("[").removesuffix("]").rstrip(",; \t")
    separator = next((mark for mark in ";,\t" if mark in cells), ",")
    codons = []
    for cell in cells.split(separator) if cells else []:
        match = _CODON.fullmatch(cell)
        if not match or int(match[1]) > MAX_CODON:
            raise UserError(
                f"{where}: {cell.strip()[:40]!r} is not a codon; "
                f"give whole numbers from 0 to {MAX_CODON}, separated by commas"
            )
        codons.append(int(match[1]))
    return codons
