"""The rule language: parsing, the meaning of rules, and tidying."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, draw, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Genomes
from geese_swarm.tasks.foraging import table as machine
from geese_swarm.tasks.foraging.language import VOCABULARY
from geese_swarm.tasks.rules.language import Action, Condition, Rule, format_rules

STATES, CONDITIONS, BITS = VOCABULARY.states, VOCABULARY.conditions, VOCABULARY.bits
WORDS, parse_rules = VOCABULARY.words, VOCABULARY.parse

chances = st.sampled_from([0.1, 0.5, 1.0])
actions = st.builds(Action, chances, st.sampled_from(STATES), st.just(True)) | st.builds(
    Action, chances, st.sampled_from(BITS), st.booleans()
)
conditions = st.builds(Condition, st.sampled_from(CONDITIONS), st.booleans())
rules = st.builds(
    Rule,
    st.lists(st.sampled_from(STATES), min_size=1, max_size=3).map(tuple),
    st.lists(conditions, max_size=2).map(tuple),
    st.lists(actions, min_size=1, max_size=3).map(tuple),
)
programs = st.lists(rules, min_size=1, max_size=6)


@pytest.fixture(scope="module")
def task():
    return load_config("demo", {"task.ticks": 200}).make_task()


@given(programs)
def test_printing_and_parsing_undo_each_other(program):
    assert parse_rules(format_rules(program)) == program


@given(st.lists(st.sampled_from([*sorted(WORDS), "0.5", "nan", "#", "\n", "é"]), max_size=12))
def test_any_words_parse_or_raise_a_program_error(words):
    try:
        assert parse_rules(" ".join(words))
    except ProgramError as error:
        assert error.line >= 1 and error.reason


def test_layout_comments_and_whole_numbers_change_nothing():
    typed = "in\trandwalk  # why\n if ! has_food\ndo 1 tonest ;"
    assert parse_rules(typed) == parse_rules("in randwalk if !has_food do 1.0 tonest;")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("in randwalk do 1 tonest;\nin randwlk do 1 tonest;", "line 2: .* did you mean 'randwalk'"),
        ("in randwalk do 1.5 tonest;", "between 0 and 1"),
        ("in randwalk do 1 tonest", "must end with ';'"),
        ("in randwalk do 1 !tonest;", "unknown memory bit"),
        ("# nothing", "expected 'in'"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(ProgramError, match=message):
        parse_rules(text)


def test_the_first_success_wins_separately_for_the_state_and_each_bit(task):
    table = task.compile(
        """in randwalk do 0.5 tonest 0.2 !want_food;
        in randwalk if has_food do 1.0 sendsignals;
        in tonest do 1.0 pickcues;
        in randwalk do 0.5 tosource 1.0 want_food 0.7 !drop_food;"""
    )
    after = np.array(
        [machine.transition(table, machine.FIRST_SITUATION, draw(1, n)) for n in range(9999)]
    )
    shares = np.bincount(after >> machine.STATE_SHIFT, minlength=7) / len(after)
    assert shares == pytest.approx([0.25, 0.25, 0.5, 0, 0, 0, 0], abs=0.02)
    assert np.mean(after & machine.WANT_FOOD == 0) == pytest.approx(0.2, abs=0.02)
    assert np.mean(after & machine.DROP_FOOD == 0) == pytest.approx(0.7, abs=0.02)


@given(programs)
def test_tidying_changes_no_episode(task, program):
    text, numbers = format_rules(program), episodes(Use.VALIDATION, 1, 3)
    tidy = task.tidy(text)
    assert len(tidy) <= len(text)
    before, after = (task.play([task.compile(each)], numbers).merit for each in (text, tidy))
    assert before.tolist() == after.tolist()


@pytest.mark.parametrize("grammar", ["foraging.bnf", "foraging_paper.bnf"])
def test_each_grammar_makes_only_programs_and_every_word(grammar):
    task = load_config("demo", {"task.grammar": grammar}).make_task()
    genomes = Genomes.of(list(np.random.default_rng(1).integers(1000, size=(300, 100))))
    texts = list(filter(None, task.grammar.map(genomes, 10).texts()))
    assert len(texts) > 200 and all(map(parse_rules, texts))
    assert all(word in "".join(texts) for word in WORDS)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("in tonest do 1 tosource;", 1),
        ("in randwalk if on_signals do 1 recsignals;", 1),
        ("in randwalk if on_signals do 1 recsignals; in randwalk do 0.1 sendsignals;", 3),
        ("in randwalk if !want_food do 1 tonest;", 1),
        ("in randwalk if !want_food do 1 tonest; in randwalk if has_food do 0.5 !want_food;", 2),
    ],
)
def test_the_repertoire_counts_the_states_that_can_be_reached(task, text, count):
    assert task.repertoire(task.compile(text)) == count


def test_a_batch_scores_as_its_programs_do_alone(task):
    genomes = Genomes.of(list(np.random.default_rng(2).integers(1000, size=(150, 100))))
    programs, numbers = task.grammar.map(genomes, 0), episodes(Use.VALIDATION, 1, 2)
    alone = [
        task.play([task.compile(text)], numbers).merit.tolist() if text else [-np.inf] * 2
        for text in programs.texts()
    ]
    assert task.evaluate(programs, numbers).fitness.tolist() == alone
    assert [-np.inf] * 2 in alone and np.max(alone) > 1
