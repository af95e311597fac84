import json
from functools import cache

from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, needs_shared

from geese_swarm.core.files import shipped
from geese_swarm.grammar import Genomes, Grammar
from geese_swarm.grammar.mapping import MAX_CODON

SUMS = Grammar("<e> ::= (<e>+<e>) | <v>\n<v> ::= x | y | z")
SHIPPED = [Grammar.load(path) for path in sorted(shipped("grammars").glob("*.bnf"))]
genomes = st.lists(st.integers(0, MAX_CODON), max_size=60)


def mapped(grammar, codons, *limits, **named):
    return grammar.map(Genomes.of([codons]), *limits, **named).texts()


def plainly(grammar, codons, wraps):
    """The mapping as a textbook gives it."""
    supply, todo, text = iter(codons * (wraps + 1)), [0], ""
    while todo:
        if isinstance(part := todo.pop(), str):
            text += part
        elif (codon := next(supply, None)) is None:
            return None
        else:
            options = grammar.rules[part].alternatives
            todo += reversed(options[codon % len(options)].parts)
    return text


@needs_shared
def test_every_genome_maps_as_it_does_in_ponyge2():
    load = cache(lambda name: Grammar.load(SHARED / "data/grammars" / name))
    rows = list(map(json.loads, (SHARED / "data/mappings.jsonl").read_text().splitlines()))
    ours = [mapped(load(row["grammar"]), row["genome"], row["wraps"])[0] for row in rows]
    assert len(rows) > 200
    assert ours == [row["program"] for row in rows]


def test_the_leftmost_symbol_is_expanded_first():
    assert mapped(SUMS, [0, 1, 0, 3, 5]) == ["(x+z)"]


def test_a_rule_with_one_alternative_consumes_a_codon():
    assert mapped(Grammar("<a> ::= <b>\n<b> ::= x | y"), [0, 1]) == ["y"]


def test_a_genome_is_read_again_only_as_often_as_allowed():
    three = Grammar("<a> ::= <b><b>\n<b> ::= x | y")
    assert [mapped(three, [1], wraps)[0] for wraps in (0, 1, 2)] == [None, None, "yy"]


def test_depth_counts_nested_rules():
    assert [mapped(SUMS, [0, 1, 0, 1, 1], max_depth=depth)[0] for depth in (2, 3)] == [
        None,
        "(x+y)",
    ]


def test_a_genome_that_never_ends_is_invalid_however_many_wraps_it_has():
    assert mapped(SUMS, [0], 10**30) == [None]


def test_long_programs_outgrow_the_first_buffer():
    grammar = Grammar(f"<a> ::= {'é' * 500}<a> | .")
    assert grammar.map(Genomes.of([[0] * 9 + [1], [1]])).texts() == ["é" * 4500 + ".", "."]


@given(st.sampled_from([SUMS, *SHIPPED]), st.lists(genomes, max_size=5), st.integers(0, 3))
def test_a_batch_maps_as_the_textbook_does(grammar, batch, wraps):
    expected = [plainly(grammar, codons, wraps) for codons in batch]
    assert grammar.map(Genomes.of(batch), wraps).texts() == expected


@given(genomes.filter(len), st.integers(1, 70))
def test_rotation_k_reads_from_codon_k_in_a_circle(codons, rotations):
    cuts = [k % len(codons) for k in range(rotations)]
    expected = [plainly(SUMS, codons[cut:] + codons[:cut], 1) for cut in cuts]
    assert mapped(SUMS, codons, 1, rotations) == expected


def test_the_hash_follows_the_meaning_and_not_the_layout():
    text = "<x> ::= (<x>+<x>)|<y> # sum\n\n<y> ::=\n x\n |'y'|z\n"
    assert Grammar(text).hash == SUMS.hash
    assert Grammar(text.replace("x\n", "w\n")).hash != SUMS.hash
