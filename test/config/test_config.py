"""Settings as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config, parse_changes, presets
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import parse_yaml
from geese_swarm.storage.folder import CONFIG, write_config

CLEAN = "extends: demo\nseed: 10\nswarm:\n  genome_range: 2.0\n  ticks: 1000\n  names: [no]\n"


def loaded(tmp_path, content):
    (tmp_path / "my.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(tmp_path / "my.yaml")


@pytest.mark.parametrize("name", presets())
def test_a_run_s_config_repeats_it(tmp_path, name):
    write_config(tmp_path, config := load_config(name))
    assert load_config(tmp_path / CONFIG).by_path() == config.by_path()


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("2.0", "2").replace("1000", "1000.0"),
        CLEAN.replace("1000", "1e3").replace("10\n", "010\n"),
        "---\n" + CLEAN.rstrip() + "  # the end\ngeese:",
    ],
)
def test_a_file_means_the_same_however_it_is_saved(tmp_path, typed):
    config = loaded(tmp_path, typed)
    assert config == loaded(tmp_path, CLEAN)
    assert (config.seed, config.swarm.ticks, config.swarm.names) == (10, 1000, ["no"])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (CLEAN.replace("ticks", "tiks"), "swarm: unknown setting 'tiks'; did you mean 'ticks'"),
        (CLEAN.replace("1000", "many"), "swarm.ticks: should be a valid integer"),
        (CLEAN.replace("1000", "2.5"), "swarm.ticks: should be a valid integer"),
        (CLEAN.replace("2.0", "2,0"), "swarm.genome_range: should be a valid number"),
        (CLEAN.replace("2.0", "nan"), "should be a finite number"),
        (CLEAN + "seed: 2\n", "my.yaml:7: 'seed' is given twice"),
        (CLEAN + "task: {source_distance: 4}", "the source can lie outside the arena"),
        (CLEAN + "geese: {<<: [1]}", "my.yaml:7: '<<' takes a group"),
        (CLEAN + "task: !include world.yaml", "my.yaml:7: '!include' is a YAML tag"),
        (CLEAN + "task: [", "my.yaml:7: not valid YAML"),
        (CLEAN.replace("demo", "my.yaml"), "extends itself"),
        (CLEAN.replace("demo", "dmeo"), "did you mean 'demo'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("seed: 1", "task: Field required"),
        ("#" * 2_000_000, "longer than the limit"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_mistake_is_named(tmp_path, typed, message):
    with pytest.raises(UserError, match=message):
        loaded(tmp_path, typed)


def test_aliases_cannot_blow_a_small_file_up(tmp_path):
    lines = ["a0: &a0 [1]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}1]" for n in range(1, 12))]
    with pytest.raises(UserError, match="more than 100,000 values"):
        loaded(tmp_path, "\n".join(lines))


def test_a_run_keeps_its_own_copy_of_the_user_s_grammar(tmp_path):
    (tmp_path / "mine.bnf").write_text("<a> ::= in randwalk do 1.0 tonest;\n")
    config = loaded(tmp_path, "extends: demo\ntask: {grammar: mine.bnf}")
    expected = config.make_task().grammar.hash
    (tmp_path / "run").mkdir()
    write_config(tmp_path / "run", config)
    (tmp_path / "mine.bnf").unlink()
    assert load_config(tmp_path / "run" / CONFIG).make_task().grammar.hash == expected


def test_merged_groups_count_with_the_first_and_the_own_values_winning(tmp_path):
    typed = "extends: demo\nge: &a {generations: 3}\nteams: &b {generations: 4, population: 9}\n"
    assert loaded(tmp_path, typed + "geese: {<<: *a}").geese.generations == 3
    assert parse_yaml(typed + "c: {<<: [*a, *b]}", "")["c"] == {
        "generations": "3",
        "population": "9",
    }
    assert parse_yaml(typed + "c: {generations: 5, <<: *b, <<: *a}", "")["c"]["generations"] == "5"


@given(
    st.sampled_from(
        ["task", "task.name", "task.agents", "swarm", "swarm.names", "seed.x", "", "."]
    ),
    st.text("[]{}:,-~.019enul*&! ", max_size=8),
)
def test_any_change_is_taken_or_refused(path, value):
    try:
        assert load_config("demo", parse_changes([f"{path}={value}"])).task.agents >= 1
    except UserError as error:
        assert "\n" not in str(error)


def test_a_list_is_changed_by_an_entry_s_number_and_added_to():
    changes = {"reality.score.1.weight": 2, "reality.obstacles.added": [{"circle": [2, 0, 0.1]}]}
    config = load_config("missions/recycling", changes)
    real = config.real_task(config.make_task()).settings
    assert [term.weight for term in real.score] == [1, 2] and real.value_at("score.1.weight") == 2
    assert real.obstacles[:-1] == config.task.obstacles and real.obstacles[-1].circle == (2, 0, 0.1)
    with pytest.raises(UserError, match="score"):
        load_config("missions/recycling", {"reality.score.2.weight": 2})
