import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_boids import random_programs

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.boids import language
from geese_swarm.tasks.boids.assembly import assemble

PROGRAM = "rule(0.5, 200, if(crowd > 0.3 and misalign < 0.5, toward(centre), left))"

levels = st.sampled_from([0, 0.1, 0.5, 0.9, 1])
tests = st.builds(
    language.Test, st.sampled_from(["near_dist", "crowd"]), st.sampled_from("<>"), levels
)
bodies = st.recursive(
    st.sampled_from(["left", "right", "away(nearest)"]),
    lambda body: (
        st.builds(language.If, st.tuples(tests), st.just("and"), body, body)
        | st.builds(
            language.If, st.tuples(tests, tests), st.sampled_from(["and", "or"]), body, body
        )
    ),
)
rules = st.builds(
    language.SteeringRule, st.sampled_from([0, 0.2, 1]), st.sampled_from([90, 400]), bodies
)
programs = st.lists(rules, min_size=1, max_size=3)


@pytest.fixture(scope="module")
def task():
    return load_config("flocking", {"task.agents": 11, "task.ticks": 40}).make_task()


@given(programs)
def test_a_written_program_reads_back(program):
    assert language.read(language.write(program)) == program


@given(programs)
def test_dropping_dead_parts_changes_no_flight(task, program):
    whole = np.frombuffer(bytearray().join(map(assemble, program)), np.uint32).reshape(-1, 4)
    teams = [whole], [task.parse(language.write(program))]
    ends = [task.play(team, episodes(Use.VALIDATION, 1, 16)).local for team in teams]
    assert np.array_equal(*ends)


@given(st.lists(st.sampled_from([*sorted(language.WORDS), "0.5", PROGRAM, "#", "\n", "nan"])))
def test_any_words_are_a_program_or_a_clear_error(task, words):
    try:
        rules = language.read(text := " ".join(words))
    except ProgramError as error:
        with pytest.raises(ProgramError) as raised:
            task.parse(text)
        assert str(raised.value) == str(error)
    else:
        assert np.array_equal(task.parse(text), task.parse(language.write(rules)))


def test_layout_and_comments_do_not_matter(task):
    typed = "# a + b\r\nrule( .5,200.0,\tleft ) # turn\r\n+rule(1,50,match( nearest ))\r\n"
    clean = "rule(0.5, 200, left) + rule(1.0, 50, match(nearest))"
    assert np.array_equal(task.parse(typed), task.parse(clean))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected 'rule'"),
        (f"{PROGRAM}\n+ rule(1, 50, toward(center))", "line 2.*centre"),
        (f"{PROGRAM}\n{PROGRAM}", "'[+]' between two rules"),
        (f"{PROGRAM} +", "expected 'rule'"),
        ("rule(1, 0, left)", "a range lies between"),
        ("rule(1, 50, if(crowd > 3, left, right))", "a level lies between 0 and 1"),
        (" + ".join([PROGRAM] * 257), "at most 256 rules"),
        ("rule(1, 50, " + "if(crowd > 0.5, left, " * 5000, "nested more than 64"),
    ],
    ids=range(8),
)
def test_a_faulty_program_is_refused_with_the_cause(task, text, message):
    with pytest.raises(ProgramError, match=message):
        task.parse(text)


def test_complexity_counts_the_tests_that_can_matter(task):
    dead = "rule(1, 50, if(crowd < 0.3, if(crowd < 0.5, left, right), forward))"
    assert task.tidy(dead) == "rule(1.0, 50, if(crowd < 0.3, left, forward))"
    team = [task.parse(f"{PROGRAM} + {dead}"), task.parse("rule(1, 50, left)")]
    assert task.details(team, episodes(Use.VALIDATION, 1, 1)) == {"complexity": (4 + 1) / 2}
    assert task.rule_count(f"{PROGRAM} + {dead}") == 2


def test_every_simpler_program_is_valid_and_shorter(task):
    for text in map(task.tidy, random_programs(task, 20)):
        for simpler in task.simpler(text):
            assert len(task.parse(simpler)) < len(task.parse(text))


def test_a_rule_reads_as_english(task):
    assert task.sentences(PROGRAM) == [
        "Watching the boids within 200, with weight 0.5: if they are more than 30% of the others "
        "and their mean heading is less than 90 degrees off, steer toward their centre; "
        "otherwise turn left."
    ]
