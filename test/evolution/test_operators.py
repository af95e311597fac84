import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import shipped
from geese_swarm.evolution.novelty import novelty
from geese_swarm.evolution.operators import NOBODY, Breeder, GenomeSettings, VariationSettings
from geese_swarm.evolution.selection import SelectionSettings, fronts, select
from geese_swarm.grammar import Genomes, Grammar

GRAMMARS = [Grammar.load(path) for path in sorted(shipped("grammars").glob("*.bnf"))]
seeds = st.integers(0, 2**32)


@given(st.sampled_from(GRAMMARS), seeds, st.integers(30, 200), st.integers(0, 100))
def test_subtree_children_are_valid_and_within_the_limits(grammar, seed, longest, growth):
    rng, limits = np.random.default_rng(seed), GenomeSettings(length=30, max_length=longest)
    breeder = Breeder(grammar, limits, VariationSettings(growth=growth, edits=3, crossover=0.5))
    genomes = Genomes.of([rng.integers(1000, size=size) for size in range(0, 300, 15)])
    for _ in range(5):
        couples = breeder.couples(rng, rng.integers(20, size=40))
        genomes = breeder.breed(rng, genomes, grammar.map(genomes).used, couples)
        assert grammar.map(genomes).used.tolist() == np.diff(genomes.starts).tolist()
        assert 0 < np.diff(genomes.starts).min() <= np.diff(genomes.starts).max() <= longest


def linear_children(father, **variation):
    """Of two parents of 50 codons, of which the first 20 are used."""
    limits = GenomeSettings(length=50, max_length=60, max_codon=9)
    breeder = Breeder(GRAMMARS[0], limits, VariationSettings(operators="linear", **variation))
    parents, used = Genomes.of([range(100, 150), range(200, 250)]), np.full(2, 20, np.int32)
    children = breeder.breed(np.random.default_rng(1), parents, used, np.array([[0, father]] * 500))
    return [children.genome(child) for child in range(500)]


def test_crossover_joins_a_head_and_a_tail_cut_within_the_used_codons():
    for child in linear_children(1, mutation=0):
        head, tail = child[child < 200], child[child >= 200]
        assert child.tolist() == [*range(100, 100 + len(head)), *range(tail[0], 250)][:60]
        assert 1 <= len(head) <= 20 and tail[0] < 220


def test_mutation_strikes_used_codons_at_its_rate():
    mutated = np.array(linear_children(NOBODY, mutation=0.1)) <= 9
    assert mutated[:, :20].mean() == pytest.approx(0.1, abs=0.01)
    assert not mutated[:, 20:].any()


def test_limits_that_leave_no_valid_genome_are_refused():
    grammar, limits = (
        Grammar("<a> ::= <b><b><b>\n<b> ::= x"),
        GenomeSettings(length=3, max_length=3),
    )
    with pytest.raises(UserError, match="needs 4 codons"):
        Breeder(grammar, limits, VariationSettings())


def shares(fitness, sizes=None, **settings):
    """How often each genome is chosen."""
    sizes = np.array(sizes or [1] * len(fitness), np.int32)
    rng, selection = np.random.default_rng(1), SelectionSettings(size=2, **settings)
    chosen = select(rng, selection, np.array(fitness, float), sizes, 20_000)
    return pytest.approx((np.bincount(chosen, minlength=len(fitness)) / 20_000).tolist(), abs=0.015)


def test_a_tournament_favours_the_better_and_ignores_the_invalid():
    assert shares([1, -np.inf, 3, 2]) == [1 / 9, 0, 5 / 9, 3 / 9]


def test_invalid_genomes_breed_if_there_are_no_others():
    assert shares([-np.inf, -np.inf]) == [0.5, 0.5]


def test_truncation_draws_evenly_from_the_best():
    assert shares([1, 4, 3, 2], method="truncation") == [0, 0.5, 0.5, 0]


def test_a_pareto_tournament_values_small_programs_as_it_does_good_ones():
    assert shares([3, 1, 1], [9, 2, 9], method="pareto") == [4 / 9, 4 / 9, 1 / 9]


def test_nsga2_prefers_the_ends_of_a_front_to_its_middle():
    assert shares([1, 2, 3], [1, 2, 3], method="nsga2") == [4 / 9, 1 / 9, 4 / 9]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=1))
def test_each_front_lies_just_behind_those_that_dominate_it(points):
    fitness, size = np.array(points).T
    front = fronts(fitness.astype(float), size)
    for row in range(len(points)):
        better = (fitness >= fitness[row]) & (size <= size[row])
        better &= (fitness > fitness[row]) | (size < size[row])
        assert front[row] == front[better].max(initial=-1) + 1


@given(seeds, st.integers(1, 12))
def test_novelty_is_the_mean_distance_to_the_nearest(seed, k):
    rng = np.random.default_rng(seed)
    kinds, copies = rng.random((6, 3), np.float32), rng.integers(1, 3, size=6)
    apart = np.linalg.norm(kinds[:, None] - kinds.repeat(copies, axis=0), axis=2)
    expected = np.sort(apart)[:, 1 : k + 1].mean(axis=1)
    assert novelty(kinds, copies, k, 0.0) == pytest.approx(expected, abs=1e-5)


def test_what_never_happened_lies_a_set_distance_away():
    behaviours = np.array([[1, np.nan, np.nan], [1, 7, np.nan]], np.float32)
    assert novelty(behaviours, np.ones(2, np.int64), 1, 500.0) == pytest.approx([500, 500])
