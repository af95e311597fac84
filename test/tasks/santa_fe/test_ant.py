import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, needs_shared

from geese_swarm import api
from geese_swarm.grammar import Programs
from geese_swarm.tasks.santa_fe.trail import read_trail, santa_fe_trail

KOZA = """if_food_ahead(move, prog3(left,
    prog2(if_food_ahead(move, right), prog2(right, prog2(left, right))),
    prog2(if_food_ahead(move, left), move)))"""
CONFIG = api.load_config("santa_fe")
TASK = CONFIG.make_task()
ONE = np.zeros(1, np.int64)

trees = st.recursive(
    st.sampled_from(["move", "move", "left", "right"]).map(lambda word: (word,)),
    lambda inner: (
        st.tuples(st.sampled_from(["if_food_ahead", "prog2"]), inner, inner)
        | st.tuples(st.just("prog3"), inner, inner, inner)
    ),
    max_leaves=25,
)


def written(tree):
    return f"{tree[0]}({', '.join(map(written, tree[1:]))})" if tree[1:] else tree[0]


def plain_walk(tree):
    """The step of each meal, by an interpreter that shares nothing with the kernel."""
    food = {complex(column, row) for row, column in np.argwhere(santa_fe_trail())}
    place, heading, meals = 0j, 1 + 0j, []

    def ahead():
        return complex((place + heading).real % 32, (place + heading).imag % 32)

    def actions(word, *arguments):
        if word == "if_food_ahead":
            arguments = [arguments[ahead() not in food]]
        for argument in arguments:
            yield from actions(*argument)
        if not arguments:
            yield word

    forever = (action for _ in range(600) for action in actions(*tree))
    for step, action in zip(range(1, 601), forever, strict=False):
        heading *= {"left": -1j, "right": 1j, "move": 1}[action]
        if action == "move" and (place := ahead()) in food:
            food.remove(place)
            meals.append(step)
    return meals


@pytest.mark.parametrize(
    ("program", "food", "steps"), [("if_food_ahead(move, left)", 11, 600), (KOZA, 89, 545)]
)
def test_the_reference_programs_score_as_published(program, food, steps):
    figures = api.score(CONFIG, program)
    assert (figures["score"], figures["steps"]) == (food, steps)


@given(st.lists(trees, min_size=1, max_size=4))
def test_the_kernel_eats_as_a_plain_interpreter_does(batch):
    meals = [plain_walk(tree) for tree in batch]
    scores = TASK.evaluate(Programs.of(map(written, batch)), ONE).score[:, 0]
    assert scores.tolist() == list(map(len, meals))
    assert TASK.walk(TASK.compile(written(batch[0]))).meals[:, 0].tolist() == meals[0]


@given(trees)
def test_tidying_never_changes_the_path(tree):
    before, after = (TASK.walk(TASK.compile(t)) for t in (written(tree), TASK.tidy(written(tree))))
    assert np.array_equal(before.path, after.path)


def test_tidying_removes_a_branch_that_cannot_run():
    tidy = TASK.tidy("if_food_ahead(if_food_ahead(move, right), left)")
    assert tidy == "if_food_ahead(move, left)"


@given(trees, st.data())
def test_damaged_text_is_refused_or_is_still_a_program(tree, data):
    text = written(tree)
    at = data.draw(st.integers(0, len(text)))
    text = text[:at] + data.draw(st.sampled_from(["", "(", ")", ",", "x", "2"])) + text[at + 1 :]
    fitness = TASK.evaluate(Programs.of([text]), ONE).fitness[0, 0]
    try:
        assert TASK.play([TASK.parse(text)], ONE).merit[0] == fitness
    except api.ProgramError:
        assert fitness == -np.inf


DIALECTS = [  # an action, a test, and a sequence of n
    ("{}();", "if (food_ahead()) {{ {} }} else {{ {} }}", "{1}"),
    ("trail.{}();\n", "if(trail.food_ahead()==1){{{}}}else{{{}}}", "{1}"),
    ("ant.{}()\n", "if ant.sense_food():{{:{}:}}else:{{:{}:}}", "{1}"),
    ("({})", "(if-food-ahead {} {})", "(progn{} {})"),
]


@given(trees, st.sampled_from(DIALECTS))
def test_a_program_in_another_systems_dialect_walks_the_same_way(tree, dialect):
    def spelled(word, *arguments):
        inner = [spelled(*argument) for argument in arguments]
        if word.startswith("prog"):
            return dialect[2].format(len(inner), " ".join(inner))
        return dialect[1].format(*inner) if inner else dialect[0].format(word)

    text, meals = spelled(*tree), plain_walk(tree)
    assert TASK.walk(TASK.compile(text)).meals[:, 0].tolist() == meals
    fitness = TASK.evaluate(Programs.of([text, "move(); }"]), ONE)
    assert fitness[0][0, 0] == len(meals) and fitness[1][1, 0] == -np.inf


def test_a_grammar_of_statements_evolves(tmp_path):
    (tmp_path / "c.bnf").write_text(
        "<block> ::= <step> | <step> <block>\n"
        "<step> ::= if (food_ahead()) { <block> } else { <block> }\n"
        "<step> ::= move(); | left(); | right();"
    )
    changes = {"task.grammar": str(tmp_path / "c.bnf"), "budget": 3000, "prune": 100}
    assert api.evolve(api.load_config("santa_fe", changes))[0].held_out > 30


def test_a_faulty_statement_is_refused_with_its_line():
    with pytest.raises(api.ProgramError, match=r"line 2: expected .* or '} else {', found '}'"):
        TASK.parse("left();\nif (food_ahead()) { move(); }")


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(api.ProgramError, match="nested more than 200 deep"):
        TASK.parse("prog2(move, " * 5000 + "move" + ")" * 5000)


def test_the_three_descriptors_tell_how_much_where_and_when():
    described = {
        name: TASK.describe(Programs.of(["move"]), ONE, name)[0] for name in TASK.descriptors
    }
    assert described["novelty1"].tolist() == [3] + [0] * 23
    assert described["novelty2"].tolist() == [0] * 89 + [1, 2, 3] + [0] * 86
    assert np.array_equal(described["novelty3"], [1, 2, 3] + [np.nan] * 86, equal_nan=True)


def test_the_shortest_preset_prefers_the_faster_of_two_ants():
    task = api.load_config("santa_fe_shortest").make_task()
    faster = KOZA.replace("prog2(right, prog2(left, right))", "right")
    outcomes = [task.play([task.compile(text)], ONE) for text in (KOZA, faster)]
    assert outcomes[0].score == outcomes[1].score == 89
    assert outcomes[0].merit < outcomes[1].merit


@needs_shared
def test_ecjs_trail_files_are_read():
    assert np.array_equal(read_trail(SHARED / "data/trails/santafe.trl")[0], santa_fe_trail())
    los_altos = SHARED / "data/trails/losaltos.trl"
    assert read_trail(los_altos)[0].sum() == los_altos.read_text().count("#")


def test_an_ant_walks_a_trail_from_a_file(tmp_path):
    (tmp_path / "t.trl").write_bytes(b"\xef\xbb\xbf5 2\r\n.# .#  \r\n#\r\n\r\n")
    config = api.load_config("santa_fe", {"task.trail": str(tmp_path / "t.trl")})
    assert api.score(config, "move")["score"] == 2


def test_a_trail_as_deap_saves_it_has_its_own_start_and_no_spaces(tmp_path):
    (tmp_path / "t.txt").write_text("#....\n.S# #.\n.....\n")
    task = api.load_config("santa_fe", {"task.trail": str(tmp_path / "t.txt")}).make_task()
    walk = task.walk(task.compile("move"))
    assert walk.path[0].tolist() == [1, 1, 0] and walk.meals.tolist() == [[1, 1, 2], [2, 1, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("###", ":1: a trail starts with its width and height"),
        ("S#\n.S", ":2: a second 'S'"),
        ("S##\n. #", ":2: has 2 cells, not 3"),
        ("2 1\n###", ":2: lies outside the grid"),
        ("2 2\n#\n\t#", r":3: '\\t' is not a cell"),
        ("2 2\n..", ": the trail has no food"),
        ("99999 99999\n#", ":1: a trail's sides lie between"),
    ],
)
def test_a_faulty_trail_is_refused(tmp_path, text, message):
    (tmp_path / "t.trl").write_text(text)
    with pytest.raises(api.UserError, match=f"t.trl{message}"):
        read_trail(tmp_path / "t.trl")
