"""A setting is obeyed or refused, by what each algorithm and command declares that it reads."""

from contextlib import suppress
from itertools import starmap, zip_longest
from operator import ne

import pytest
from support import geese, refusal

from geese_swarm import api
from geese_swarm.config.idle import idle_settings, refuse_idle
from geese_swarm.evolution.algorithms import ALGORITHMS, make_search

TINY = {
    "task.agents": 4, "task.ticks": 10, "budget": 250, "geese.agents": 4, "ge.population": 8,
    "geese.children": 3, "teams": {"episodes": 4, "population": 6, "at_once": 2, "renewal": 20},
    "cce.phantoms": 3,
}  # fmt: skip
WORDS = {
    "genome.start": "codons", "variation.operators": "linear", "selection.method": "nsga2",
    "geese.neighbourhood": "distance", "cce.update": "together", "teams.encoding": "rotation",
    "cache_by": "behaviour", "teams.warm_up_by": "ge",
}  # fmt: skip
OTHER_WORDS = "trees", "roles", "text", "subtree", "homogeneous"
#: Where a setting counts only in a rare event, the changes that bring the event about.
BITES = {
    "teams.retries": {"genome.max_depth": 7},
    "cache": {"genome.length": 10},
    "cce.forgetting": {"teams.renewal": None, "teams.warm_up": 0, "budget": 2000},
}
NOT_OF_THE_SEARCH = "swarm.", "task.", "algorithm", "seed", "runs", "held_out", "prune", "checkp"


def other_values(path, value):
    if isinstance(value, bool):
        return [not value]
    if path in WORDS:
        return [word for word in (WORDS[path], *OTHER_WORDS) if word != value]
    return [other for other in (0, 1, 2, 5, 50, 100, 0.9) if other != value]


def variants(config, path):
    for value in other_values(path, config.by_path()[path]):
        with suppress(api.UserError):
            yield config.changed({path: value})


def course(config, task, seed=1):
    """What a short search holds after each generation."""
    search = make_search(config.algorithm, task, config, seed)
    while search.progress < 1 and search.generation < 30:
        search.step()
        best = [([one.program for one in team], train) for team, train in search.finalists()]
        yield search.simulations, best


CASES = [(algorithm, "flocking", {}) for algorithm in ALGORITHMS]
CASES += [(algorithm, "paper/flocking", {}) for algorithm in ("homogeneous", "tl", "cce", "gp")]
CASES += [(algorithm, "flocking", {"teams.warm_up_by": "ge"}) for algorithm in ("tl", "ecce")]
CASES += [("geese", "santa_fe", {}), ("geese", "demo", {"task.ticks": 300, "budget": 600})]


@pytest.fixture(params=CASES, ids=str)
def config(request):
    algorithm, preset, changes = request.param
    tiny = {k: v for k, v in TINY.items() if preset != "santa_fe" or not k.startswith("task.")}
    return api.load_config(preset, tiny | changes | {"algorithm": algorithm})


def test_what_is_refused_changes_nothing(config):
    idle = [p for p in idle_settings(config, "evolve") if not p.startswith(NOT_OF_THE_SEARCH)]
    assert len(idle) > 10
    changed, task = config, config.make_task()
    for path in set(idle) - {"selection.novelty"}:
        changed = next(variants(changed, path), changed)
    assert list(course(changed, task)) == list(course(config, task))


def test_what_is_accepted_changes_something(config):
    task, idle = config.make_task(), idle_settings(config, "evolve")

    def counts(path, seed):
        usual = config.changed(BITES.get(path, {}))
        for changed in variants(usual, path):
            with suppress(api.UserError):
                if any(
                    starmap(ne, zip_longest(*(course(c, task, seed) for c in (usual, changed))))
                ):
                    return True
        return False

    # One names a descriptor or is refused, and the other also bounds genome.length.
    skipped = *NOT_OF_THE_SEARCH, "selection.novelty", "genome.max_length"
    accepted = [path for path in config.by_path().keys() - idle if not path.startswith(skipped)]
    assert len(accepted) > 5
    assert not [path for path in accepted if not any(counts(path, seed) for seed in range(6))]


def test_every_setting_is_read_by_some_command():
    changed = [{"algorithm": name} for name in ALGORITHMS]
    changed += [{"algorithm": "tl", "teams.encoding": "rotation"}, {"swarm.mode": "realtime"}]
    changed += [WORDS | {"selection.method": "truncation", "geese.scouting": 0}]
    configs = [api.load_config("demo", changes) for changes in changed]
    configs += map(api.load_config, ("santa_fe", "flocking"))
    commands = "evolve", "swarm", "fleet"
    idle = [set(idle_settings(c, command)) for c in configs for command in commands]
    assert not set.intersection(*idle)


@pytest.mark.parametrize(
    ("command", "preset", "changes", "reason"),
    [
        ("evolve", "demo", {"variation.mutation": 0.1}, "needs variation.operators=linear"),
        ("evolve", "demo", {"ge": {"population": 9}}, "with algorithm geese does not read it"),
        ("evolve", "flocking", {"selection.novelty": "bogus"}, "needs algorithm or warm-up"),
        ("evolve", "santa_fe", {"geese.rounds": 1}, "needs a task whose episodes differ"),
        ("evolve", "flocking", {"variation.drift": 5}, "needs algorithm or warm-up geese or ge"),
        ("evolve", "demo", {"geese.archive": 5}, "has been removed"),
        ("study", "demo", {"swarm.genome_range": 1}, "does not read it"),
        ("eval", "santa_fe", {"task.haste": 1}, "changes no score"),
        ("swarm", "demo", {"budget": 5}, "does not read it"),
        ("swarm", "demo", {"swarm.programs": ["x"], "prune": 0}, "with a fixed program does not"),
        ("swarm", "demo", {"geese.interaction": 1}, "does not read it"),
        ("swarm", "flocking", {"swarm.max_neighbours": 1}, "needs algorithm=geese"),
        ("fleet", "demo", {"swarm.processes": 1}, "needs a simulation"),
    ],
)
def test_an_idle_change_is_refused_with_the_reason(command, preset, changes, reason):
    with pytest.raises(api.UserError, match=reason):
        refuse_idle(api.load_config(preset, changes), command, changes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval demo none.txt --set episodes=5", "setting episodes would change nothing"),
        ("swarm demo --set runs=3", "setting runs would change nothing"),
        ("evolve demo --set swarm.ticks=3", "setting swarm.ticks would change nothing"),
    ],
)
def test_commands_refuse_before_they_begin(tmp_path, arguments, message):
    assert message in refusal(geese(*arguments.split(), cwd=tmp_path))
    assert not list(tmp_path.iterdir())
