"""Programs of rules that are told to be alike do behave alike."""

import numpy as np
import pytest

from geese_swarm.config import load_config
from geese_swarm.evolution.evaluator import Evaluator
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.grammar import Programs

GO = "in randwalk if has_food do 1.0 tonest;\n"


def signatures(task, programs):
    return task.canonical(programs).texts()


def families(preset, drift):
    """Grown programs, and a child of each: the task, the mothers and the children."""
    changes = {"variation": {"drift": drift, "edits": 1, "crossover": 0}, "task.ticks": 150}
    changes["selection.size"] = 1
    config, rng = load_config(preset, changes), np.random.default_rng(1)
    nursery = Nursery(Evaluator(task := config.make_task()), config, rng)
    mothers = nursery.random(rng, 600)
    trial = nursery.trial(mothers)
    children, couples = nursery.children(
        nursery.pool(mothers, trial, task.evaluate(*trial[:2])), 600
    )
    texts = nursery.programs(mothers).texts()
    return task, Programs.of(texts[row] for row in couples[:, 0]), nursery.programs(children)


@pytest.mark.parametrize(
    ("idle", "alike"),
    [
        ("in dropcues do 1.0 tosource;", True),  # a state that is never reached
        ("in randwalk if on_signals do 1.0 recsignals;", True),  # nobody signals
        ("in tonest if !want_food do 1.0 tosource;", True),  # nothing clears that bit
        ("in tonest if on_nest has_food do 1.0 tosource;", True),
        ("in randwalk if has_food on_source do 0.5 tosource;", True),  # the first rule always wins
        ("in tonest do 0.5 tonest 0.5 !drop_food;", True),  # it stays, and nothing tests that bit
        ("in tonest if !has_food do 1.0 tosource;", False),
        ("in randwalk if on_source do 0.5 tosource;", False),
    ],
)
def test_a_rule_that_cannot_act_changes_no_signature(idle, alike):
    one, other = signatures(load_config("demo").make_task(), Programs.of([GO, GO + idle]))
    assert (one == other) == alike


@pytest.mark.parametrize("preset", ["demo", "missions/cleaning"])
def test_a_child_with_its_mother_s_signature_plays_as_she_does(preset):
    task, mothers, children = families(preset, 0)
    same = np.equal(*(np.array(signatures(task, each), object) for each in (mothers, children)))
    pairs = zip(mothers.texts(), children.texts(), same, strict=True)
    twins = [(mother, child) for mother, child, alike in pairs if alike and mother != child]
    assert len(twins) > 30
    for twin in twins:
        first, second = (task.play([task.compile(text)], np.arange(2)) for text in twin)
        assert np.array_equal(first.merit, second.merit), twin


def test_with_drift_nearly_every_child_has_something_new():
    def share_alike(drift):
        task, mothers, children = families("demo", drift)
        pairs = zip(signatures(task, mothers), signatures(task, children), strict=True)
        return np.mean([mother == child for mother, child in pairs])

    assert share_alike(0) > 0.4 and share_alike(50) < 0.05
