"""Operators that cut a genome only between whole subtrees, so that every child is valid.

A leftmost derivation reads its tree in preorder, so a subtree is a run of codons. A tree here is
an array with a column for each codon read, and the rows below.
"""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel, subroutine
from geese_swarm.evolution.ragged import Indices, copy
from geese_swarm.evolution.stream import Stream, below, fraction
from geese_swarm.grammar import Genome, Genomes
from geese_swarm.grammar.mapping import chosen
from geese_swarm.grammar.tables import Tables

U = np.uint64  # an unsigned index spares the check for a negative one
Tree = NDArray[np.int32]
CODON, RULE, SIZE = range(3)  # SIZE counts the codons of the subtree that starts here

_REPLACE, _WRAP, _HOIST = range(3)
_WRAP_SHARE, _HOIST_SHARE = 0.25, 0.15
_TRIES = 12


@kernel
def breed_subtrees(
    tables: Tables,
    parents: Genomes,
    couples: Indices,
    edits: float,
    growth: int,
    wraps: int,
    max_length: int,
    max_codon: int,
    stream: Stream,
) -> tuple[NDArray[np.int32], Indices]:
    """A child is its mother after a few edits. The first takes from the father, if there is one.

    An edit replaces a subtree, wraps it in a new one of its kind (which adds to a list), or puts
    one of its own subtrees in its place (which takes from a list). A mother that is invalid, or
    absent (-1), gives a random child of up to `growth` codons more than the grammar's shortest.
    """
    codons, bounds = parents
    starts = np.zeros(len(couples) + 1, np.int64)
    children = np.empty(64 * len(couples) + max_length, np.int32)
    tree, donor = np.empty((3, max_length), np.int32), np.empty((3, max_length), np.int32)
    stack = np.empty(2 * max_length + 2, np.int32)
    for child in range(len(couples)):
        if starts[child] + max_length > len(children):
            larger = np.empty(2 * len(children), np.int32)
            copy(children, larger, starts[child])
            children = larger
        genome = children[starts[child] : starts[child] + max_length]
        mother, father = couples[child, 0], couples[child, 1]
        size = given = 0
        if mother >= 0:
            size = _outline(tables, codons[bounds[mother] : bounds[mother + 1]], wraps, tree, stack)
        if size and father >= 0:
            mate = codons[bounds[father] : bounds[father + 1]]
            given = _outline(tables, mate, wraps, donor, stack)
        if not size:
            size = _grow(tables, 0, below(stream, growth + 1), max_codon, genome, stack, stream)
        else:
            while True:
                size = _edit(tables, tree, donor, given, growth, max_codon, genome, stack, stream)
                if fraction(stream) * edits < 1:
                    break
                _outline(tables, genome[:size], wraps, tree, stack)
                given = 0
        starts[child + 1] = starts[child] + size
    return children[: starts[-1]], starts


@subroutine
def _edit(
    tables: Tables,
    tree: Tree,
    donor: Tree,
    given: int,
    growth: int,
    max_codon: int,
    child: Genome,
    stack: NDArray[np.int32],
    stream: Stream,
) -> int:
    """Write `tree` with one edit to `child`, and return its length.

    New parts come from the first `given` columns of `donor`, or are grown if there are none.
    """
    size = tree[SIZE, 0]
    share = fraction(stream)
    kind = _WRAP if share < _WRAP_SHARE else _HOIST if share > 1 - _HOIST_SHARE else _REPLACE
    kind = _REPLACE if given and kind == _HOIST else kind
    for attempt in range(4 * _TRIES):
        kind = _REPLACE if attempt == 3 * _TRIES else kind
        node = below(stream, size)
        if given and kind == _REPLACE:  # swapping leaves is mutation's work
            other = below(stream, size)
            node = other if tree[SIZE, other] > tree[SIZE, node] else node
        rule, end = tree[RULE, node], node + tree[SIZE, node]

        # The child holds donor[first:gap], tree[kept:kept_end] and donor[gap_end:last] at `node`.
        first = gap = gap_end = last = kept = kept_end = 0
        if kind == _HOIST:
            kept = _kin(tree, node + 1, end, rule, 3, stream)
            if kept < 0:
                continue
            kept_end = kept + tree[SIZE, kept]
        else:
            if given:
                first = _kin(donor, 0, given, rule, 1, stream)
            else:
                spare = below(stream, growth + 1) + (growth if kind == _WRAP else 0)
                spare += max(end - node - tables.fewest_of_rule[rule], 0) * (below(stream, 2))
                grown = _grow(tables, rule, spare, max_codon, child, stack, stream)
                first = (
                    0 if grown and _read(tables, rule, child[:grown], grown, donor, stack) else -1
                )
            if first < 0:
                continue
            gap = gap_end = last = first + donor[SIZE, first]
            if kind == _WRAP:
                gap = _kin(donor, first + 1, last, rule, 3, stream)
                if gap < 0:
                    continue
                gap_end, kept, kept_end = gap + donor[SIZE, gap], node, end

        length = size - (end - node) + (gap - first) + (kept_end - kept) + (last - gap_end)
        if length <= len(child):
            at = _append(child, 0, tree, 0, node)
            at = _append(child, at, donor, first, gap)
            at = _append(child, at, tree, kept, kept_end)
            at = _append(child, at, donor, gap_end, last)
            return _append(child, at, tree, end, size)
    return _append(child, 0, tree, 0, size)


@inlined
def _append(genome: Genome, at: int, tree: Tree, start: int, end: int) -> int:
    for offset in range(end - start):
        genome[U(at + offset)] = tree[CODON, U(start + offset)]
    return at + end - start


@subroutine
def _kin(tree: Tree, start: int, end: int, rule: int, draws: int, stream: Stream) -> int:
    """The largest of `draws` random subtrees of `rule` that start in a range, or -1."""
    count = 0
    for node in range(start, end):
        count += tree[RULE, U(node)] == rule
    best = -1
    for _ in range(draws if count else 0):
        node, left = start - 1, 1 + below(stream, count)
        while left:
            node += 1
            left -= tree[RULE, U(node)] == rule
        best = node if best < 0 or tree[SIZE, node] > tree[SIZE, best] else best
    return best


@inlined
def _outline(
    tables: Tables, codons: Genome, wraps: int, tree: Tree, stack: NDArray[np.int32]
) -> int:
    return _read(tables, 0, codons, len(codons) * (wraps + 1), tree, stack)


@subroutine
def _read(
    tables: Tables, rule: int, codons: Genome, limit: int, tree: Tree, stack: NDArray[np.int32]
) -> int:
    """Fill `tree` from up to `limit` codons. Returns its size, or 0 if it is invalid or too big."""
    limit = min(limit, tree.shape[1])
    stack[0] = rule
    size, waiting, at = 0, 1, 0
    while waiting:
        waiting -= 1
        rule = stack[U(waiting)]
        codon = codons[U(at)] if size < limit else 0
        choice = chosen(tables, rule, codon)
        first, last = tables.first_symbol[U(choice)], tables.first_symbol[U(choice + 1)]
        if size + 1 + waiting + last - first > limit:
            return 0
        tree[CODON, U(size)], tree[RULE, U(size)], tree[SIZE, U(size)] = codon, rule, last - first
        for symbol in range(last - 1, first - 1, -1):
            stack[U(waiting)] = tables.symbols[U(symbol)]
            waiting += 1
        size += 1
        at = at + 1 if at + 1 < len(codons) else 0
    for node in range(size - 1, -1, -1):  # from numbers of children to sizes
        end = node + 1
        for _ in range(tree[SIZE, U(node)]):
            end += tree[SIZE, U(end)]
        tree[SIZE, U(node)] = end - node
    return size


@subroutine
def _grow(
    tables: Tables,
    rule: int,
    spare: int,
    max_codon: int,
    genome: Genome,
    stack: NDArray[np.int32],
    stream: Stream,
) -> int:
    """Write a random subtree, up to `spare` codons longer than the shortest. Returns its size."""
    spare = min(spare, len(genome) - tables.fewest_of_rule[rule])
    stack[0] = rule
    size, waiting = 0, int(spare >= 0)
    while waiting:
        waiting -= 1
        rule = stack[waiting]
        for attempt in range(_TRIES + 1):
            codon = below(stream, max_codon + 1) if attempt < _TRIES else tables.shortest_way[rule]
            choice = chosen(tables, rule, codon)
            extra = tables.fewest_codons[choice] - tables.fewest_of_rule[rule]
            if extra <= spare:
                break
        spare -= extra
        genome[size] = codon
        size += 1
        for symbol in range(
            tables.first_symbol[choice + 1] - 1, tables.first_symbol[choice] - 1, -1
        ):
            stack[waiting] = tables.symbols[symbol]
            waiting += 1
    return size
