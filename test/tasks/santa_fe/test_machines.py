import numpy as np

from geese_swarm import api
from geese_swarm.evolution.operators import Breeder
from geese_swarm.evolution.ragged import text_keys
from geese_swarm.grammar import Programs

CONFIG = api.load_config("santa_fe")


def keys(task, programs):
    return text_keys(task.canonical(programs)).tolist()


def test_two_ways_of_writing_a_machine_have_one_form():
    alike = "prog3(move, left, right)", "prog2(prog2(move, left), if_food_ahead(right, right))"
    others = "prog3(move, right, left)", "move();", "left();"
    found = keys(CONFIG.make_task(), Programs.of([*alike, *others]))
    assert found[0] == found[1] and len(set(found)) == 4


def test_programs_of_one_form_walk_alike():
    task = CONFIG.make_task()
    breeder = Breeder(task.grammar, CONFIG.genome, CONFIG.variation)
    programs = breeder.programs(breeder.random(np.random.default_rng(1), 3000))
    paths = {}
    for text, key in dict(zip(programs.texts(), keys(task, programs), strict=True)).items():
        path = task.walk(task.compile(text)).path
        assert np.array_equal(paths.setdefault(key, path), path)
    assert len(paths) < 0.8 * len(set(programs.texts()))
