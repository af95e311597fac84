import csv
import io
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.experiments.statistics import differences, holm
from geese_swarm.reporting.comparison import Method, findings, results_table
from geese_swarm.reporting.tables import TextTable, as_csv, as_markdown

LOW, HIGH = [1, 2, 3, 4, 5], [6, 7, 8, 9, 10]


def method(label, scores, preset="santa_fe", changes=None, minimised=False, **more):
    runs = {seed: {"held_out": score} for seed, score in enumerate(scores)}
    return Method(label, load_config(preset, changes), minimised, runs, **more)


def test_samples_that_do_not_overlap_get_the_exact_p():
    (found,) = differences({"low": LOW, "high": HIGH})
    assert found.p == pytest.approx(2 / 252)  # two of the ways to choose five from ten
    assert found.larger == 0


@pytest.mark.parametrize("other", [[89, 89, 70, 60, 55], [89, 60, 60, 60, 52, 40], [3, 3]])
def test_small_samples_with_ties_get_the_exact_p(other):
    hits = [89] * 5 + [88]
    both, (found,) = hits + other, differences({"hits": hits, "other": other})
    rank = {x: sum(y < x for y in both) + both.count(x) / 2 for x in both}
    sums = [sum(map(rank.get, few)) for few in combinations(both, len(hits))]
    assert found.p == pytest.approx(2 * sum(each >= sums[0] for each in sums) / len(sums))


def test_pairs_with_unequal_budgets_do_not_weaken_the_others():
    def spending(label, scores, budget):
        runs = {seed: {"held_out": x, "simulations": budget} for seed, x in enumerate(scores)}
        return Method(label, load_config("santa_fe", {"budget": budget}), False, runs)

    rivals = [spending("low", LOW, 100), spending("high", HIGH, 100)]
    rivals += [spending(f"rich {n}", HIGH, 10**n) for n in (3, 4, 5)]
    fair = [each for each in findings(rivals)[1:] if each.difference.like_for_like]
    assert [each.verdict for each in fair] == ["high is better"]
    assert fair[0].difference.corrected_p == pytest.approx(2 / 252)


def test_samples_that_are_all_alike_do_not_differ():
    found = differences({name: [89, 89, 89] for name in "abc"})
    assert [each.corrected_p for each in found] == [1, 1, 1, 1]


def test_holm_corrects_step_by_step():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_lies_between_no_correction_and_bonferroni(raw):
    assert all(p <= ours <= min(p * len(raw), 1) for p, ours in zip(raw, holm(raw), strict=True))


@pytest.mark.parametrize(("minimised", "winner"), [(False, "high"), (True, "low")])
def test_the_verdict_follows_the_direction_of_the_score(minimised, winner):
    rivals = [method("low", LOW, minimised=minimised), method("high", HIGH, minimised=minimised)]
    assert [found.verdict for found in findings(rivals)] == [f"{winner} is better"]


@pytest.mark.parametrize(
    ("preset", "changes", "tests"),
    [
        ("foraging", None, 0),
        ("santa_fe", {"task.steps": 400}, 0),
        ("santa_fe", {"task.grammar": "santa_fe_paper.bnf", "algorithm": "ge"}, 1),
    ],
)
def test_only_runs_in_one_world_are_tested(preset, changes, tests):
    assert len(findings([method("a", LOW), method("b", HIGH, preset, changes)])) == tests


def test_published_figures_stand_beside_ours():
    table = results_table([method("a", HIGH, hit=9, published={"hit_rate": 0.57})])
    assert dict(zip(table.header, table.rows[0], strict=True)) == {
        "Method": "a",
        "Runs": "5",
        "Hit rate": "40%",
        "Hit rate, published": "57%",
        "Held out": "8 ± 1.58 (6 to 10)",
    }


def test_a_label_is_neither_a_formula_nor_markup():
    rows = list(csv.reader(io.StringIO(as_csv([{"label": "=1+1", "score": -2}]))))
    assert rows[1] == ["'=1+1", "-2"]
    assert r"| \<b\>a\|b |" in as_markdown(TextTable(["label"], [["<b>a|b"]]))
