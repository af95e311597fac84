"""A setting is obeyed or refused, by what each algorithm and command declares that it reads."""

import pytest
from support import geese, refusal

from geese_swarm import api
from geese_swarm.config.reads import idle_settings, refuse_idle
from geese_swarm.evolution.algorithms import ALGORITHMS, make_search

TINY = {"task.agents": 4, "task.ticks": 10, "budget": 250, "teams.episodes": 2}
WORDS = {
    "genome.start": "codons", "variation.operators": "linear", "selection.method": "nsga2",
    "geese.neighbourhood": "distance", "geese.archive_by": "repertoire", "cce.update": "together",
    "teams.encoding": "rotation", "cache_by": "behaviour", "teams.warm_up_by": "ge",
}  # fmt: skip


def another(path, value):
    if isinstance(value, bool):
        return not value
    if path == "selection.novelty":
        return None
    return WORDS.get(path) or (value * 0.8 if isinstance(value, float) else (value or 1) + 2)


def outcome(config):
    search = make_search(config.algorithm, config.make_task(), config, 1)
    while search.progress < 1 and search.generation < 30:
        search.step()
    return search.simulations, [
        (best.members[0].program, best.train) for best in search.finalists()
    ]


@pytest.mark.parametrize("preset", ["flocking", "paper/flocking"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_what_is_declared_idle_changes_nothing(algorithm, preset):
    config = api.load_config(preset, TINY | {"algorithm": algorithm, "teams.population": 6})
    values = config.by_path()
    idle = [p for p in idle_settings(config, "evolve") if not p.startswith(("swarm.", "task."))]
    assert len(idle) > 10
    changed = config.changed({path: another(path, values[path]) for path in idle})
    assert outcome(changed) == outcome(config)


def test_every_setting_is_read_by_some_command():
    variants = [{"algorithm": name} for name in ALGORITHMS]
    variants += [{"algorithm": "tl", "teams.encoding": "rotation"}, {"swarm.mode": "realtime"}]
    variants += [WORDS | {"selection.method": "truncation", "geese.scouting": 0}]
    configs = [api.load_config("demo", changes) for changes in variants]
    configs += map(api.load_config, ("santa_fe", "flocking"))
    commands = "evolve", "swarm", "fleet"
    idle = [set(idle_settings(c, command)) for c in configs for command in commands]
    assert not set.intersection(*idle)


@pytest.mark.parametrize(
    ("command", "preset", "changes", "reason"),
    [
        ("evolve", "demo", {"variation.mutation": 0.1}, "needs variation.operators=linear"),
        ("evolve", "demo", {"ge": {"population": 9}}, "with algorithm geese does not read it"),
        ("evolve", "flocking", {"selection.novelty": "bogus"}, "algorithm ecce does not read"),
        ("evolve", "santa_fe", {"geese.rounds": 1}, "needs a task whose episodes differ"),
        ("study", "demo", {"swarm.genome_range": 1}, "does not read it"),
        ("eval", "santa_fe", {"task.haste": 1}, "changes no score"),
        ("swarm", "demo", {"budget": 5}, "does not read it"),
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
