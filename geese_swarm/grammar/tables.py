"""A grammar as flat arrays, for compiled code."""

import heapq
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.errors import UserError
from geese_swarm.grammar.bnf import Production

MAX_CODONS_READ = 100_000


class Tables(NamedTuple):
    """Each `first_*` array has one entry more than it has owners, so that `i + 1` is the end."""

    first_alternative: NDArray[np.int32]  # of each rule
    first_part: NDArray[np.int32]  # of each alternative
    parts: NDArray[np.int32]  # a rule's index, or the complement (~) of a literal's
    first_byte: NDArray[np.int32]  # of each literal
    text: NDArray[np.uint8]  # the literals, as UTF-8
    fewest_codons: NDArray[np.int32]  # with which each alternative can end, its own included
    fewest_of_rule: NDArray[np.int32]  # the least of each rule's alternatives
    shortest_way: NDArray[np.int32]  # the codon that chooses that alternative
    first_symbol: NDArray[np.int32]  # of each alternative
    symbols: NDArray[np.int32]  # the parts that are rules


def tabulate(rules: Sequence[Production], source: str) -> Tables:
    """Raises UserError for a rule that can never end."""
    alternatives = [alternative for rule in rules for alternative in rule.alternatives]
    literals: dict[str, int] = {}
    parts = [
        part if isinstance(part, int) else ~literals.setdefault(part, len(literals))
        for alternative in alternatives
        for part in alternative.parts
    ]
    encoded = [literal.encode() for literal in literals]
    first = _starts([len(rule.alternatives) for rule in rules])
    fewest = _fewest_codons(rules, source)
    costs = [fewest[start:end] for start, end in pairwise(first.tolist())]
    return Tables(
        first,
        _starts([len(alternative.parts) for alternative in alternatives]),
        np.array(parts, np.int32),
        _starts([len(literal) for literal in encoded]),
        np.array(bytearray().join(encoded), np.uint8),
        np.array(fewest, np.int32),
        np.array([min(own) for own in costs], np.int32),
        np.array([own.index(min(own)) for own in costs], np.int32),
        _starts([sum(isinstance(part, int) for part in way.parts) for way in alternatives]),
        np.array([part for part in parts if part >= 0], np.int32),
    )


def _starts(sizes: list[int]) -> NDArray[np.int32]:
    return np.array([0, *accumulate(sizes)], np.int32)


def _fewest_codons(rules: Sequence[Production], source: str) -> list[int]:
    """Settle rules cheapest first, as Dijkstra's algorithm settles places."""
    owners: list[int] = []
    unsettled: list[int] = []
    users: list[list[int]] = [[] for _ in rules]
    for number, rule in enumerate(rules):
        for alternative in rule.alternatives:
            symbols = [part for part in alternative.parts if isinstance(part, int)]
            for symbol in symbols:
                users[symbol].append(len(owners))
            owners.append(number)
            unsettled.append(len(symbols))

    costs = [1] * len(owners)
    ready = [(1, owner) for owner, waiting in zip(owners, unsettled, strict=True) if not waiting]
    settled = set()
    while ready:
        cost, number = heapq.heappop(ready)
        if number in settled:
            continue
        if cost > MAX_CODONS_READ:
            rule = rules[number]
            raise UserError(
                f"{source}:{rule.line}: {rule.name} needs more than {MAX_CODONS_READ:,} codons"
            )
        settled.add(number)
        for user in users[number]:
            costs[user] = min(costs[user] + cost, MAX_CODONS_READ + 1)
            unsettled[user] -= 1
            if not unsettled[user]:
                heapq.heappush(ready, (costs[user], owners[user]))

    endless = set(range(len(rules))) - settled
    if endless:
        # Blame a rule on the loop, rather than one that only leads to it.
        number, seen = min(endless), set()
        while number not in seen:
            seen.add(number)
            parts = rules[number].alternatives[0].parts
            number = next(part for part in parts if isinstance(part, int) and part in endless)
        rule = rules[number]
        raise UserError(f"{source}:{rule.line}: {rule.name} can never end; give it a way out")
    return costs
