"""The rule language: parsing, the meaning of rules, and tidying."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, draw, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Genomes
from geese_swarm.tasks.rules.language import Action, Clause, Program, Rule

VOCABULARY = load_config("demo").make_task().vocabulary
STATES, CONDITIONS, BITS = [*VOCABULARY.behaviours], VOCABULARY.testable, VOCABULARY.flags
WORDS = {*STATES, *CONDITIONS, "in", "if", "do", "!", ";"}


def parse_rules(text):
    return VOCABULARY.parse(text).rules


def format_rules(rules):
    return str(Program(rules))


chances = st.sampled_from([0.1, 0.5, 1.0])
actions = st.builds(Action, chances, st.sampled_from(STATES), st.just(True)) | st.builds(
    Action, chances, st.sampled_from(BITS), st.booleans()
)
conditions = st.builds(Clause, st.sampled_from(CONDITIONS), st.booleans())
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


@given(
    st.lists(
        st.sampled_from([*sorted(VOCABULARY.words), "0.5", "nan", "#", "\n", "é"]), max_size=12
    )
)
def test_any_words_parse_or_raise_a_program_error(words):
    try:
        assert str(VOCABULARY.parse(" ".join(words)))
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
    code = task.compile(
        """in randwalk do 0.5 tonest 0.2 !want_food;
        in randwalk if has_food do 1.0 sendsignals;
        in tonest if want_food drop_food do 1.0 pickcues;
        in randwalk do 0.5 tosource 1.0 want_food 0.7 !drop_food;"""
    )
    percept = task.arena(0).sense(task.arena(0).start)[0]
    memories = [task.blank_memory() for _ in range(6000)]
    states = [task.decide(code, m, percept, draw(1, n)).state for n, m in enumerate(memories)]
    shares = np.bincount(states, minlength=7) / len(states)
    assert shares == pytest.approx([0.25, 0.25, 0.5, 0, 0, 0, 0], abs=0.02)
    first = task.row_of("flags") - task.fact_count - 6
    assert np.mean(memories, axis=0)[first : first + 2] == pytest.approx([0.3, 0.8], abs=0.02)


def test_a_listed_source_may_overlap_the_nest():
    task = load_config("demo", {"task.sources": [{"at": [0.9, 0]}]}).make_task()
    text = """in randwalk if on_nest on_source do 1.0 tonest;
        in tonest if !has_food do 1.0 tosource; in tosource if has_food do 1.0 tonest;"""
    before, after = task.play_each(
        [task.compile(t) for t in (text, task.tidy(text))], np.arange(9)
    )[0]
    assert before.tolist() == after.tolist() and before.mean() > 80


def test_tidying_drops_what_only_sets_a_flag_that_nothing_reads(task):
    text = """in randwalk if has_food do 1.0 tonest 0.5 !drop_food;
        in tonest if !drop_food do 0.5 drop_food; in tonest do 0.2 !want_food;"""
    assert task.tidy(text) == "in randwalk if has_food do 1.0 tonest;"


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


def test_a_batch_scores_as_its_programs_do_alone(task):
    genomes = Genomes.of(list(np.random.default_rng(2).integers(1000, size=(150, 100))))
    programs, numbers = task.grammar.map(genomes, 0), episodes(Use.VALIDATION, 1, 2)
    alone = [
        task.play([task.compile(text)], numbers).merit.tolist() if text else [-np.inf] * 2
        for text in programs.texts()
    ]
    assert task.evaluate(programs, numbers).fitness.tolist() == alone
    assert [-np.inf] * 2 in alone and np.max(alone) > 1
