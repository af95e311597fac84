from base64 import b64decode

import pytest

from geese_swarm.core.errors import UserError
from geese_swarm.experiments.studies.jobs import jobs_of
from geese_swarm.experiments.studies.plan import load_study, shipped_studies

GRID = """\
presets: santa_fe
algorithms: [ge, random]
sweep:
  ge.population: [10, 20]
seeds: [7, 9]
"""


@pytest.fixture
def cells(tmp_path):
    def load(text, changes=None):
        (tmp_path / "study.yaml").write_bytes(text.encode())
        study = load_study(str(tmp_path / "study.yaml"), changes)
        return [cell for part in study.parts for cell in part.cells]

    return load


def test_a_grid_has_a_cell_for_each_combination(cells):
    found = [(c.config.algorithm, c.config.ge.population, c.seeds) for c in cells(GRID)]
    assert found == [(name, size, [7, 9]) for name in ("ge", "random") for size in (10, 20)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GRID.replace("\n", "\r\n"),
        GRID.replace("  ge.population", "\tge.population"),
        GRID.replace("ge.population: ", "ge:\n    population: "),
        GRID + "title:\nset:\n",
        GRID.replace("[7, 9]", "[7.0, '9']"),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_cells(cells, text):
    assert cells(text) == cells(GRID)


def test_a_row_overrules_its_group_and_a_group_the_file(cells):
    first, second = cells(
        """
presets: santa_fe
runs: 5
set: {prune: 1}
groups:
  only:
    set: {budget: 200}
    rows: [{algorithms: ge}, {algorithms: random, set: {budget: 300}, seeds: 4}]
"""
    )
    assert (first.config.budget, first.config.prune, first.seeds) == (200, 1, [1, 2, 3, 4, 5])
    assert (second.config.budget, second.config.prune, second.seeds) == (300, 1, [4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("algorithms: ge", "give 'presets'"),
        ("presets: santa_fee", "did you mean 'santa_fe'"),
        ("presets: santa_fe\nalgorithm: ge", "did you mean 'algorithms'"),
        ("presets: santa_fe\nsweep: {ge.populaton: [2, 3]}", "did you mean 'population'"),
        ("presets: santa_fe\nsweep: {seed: [2, 3]}", "list 'seeds'"),
        ("presets: santa_fe\nset: {runs: 3}\nruns: 0", "runs"),
        ("presets: demo\nsweep: {swarm.genome_range: [1, 2]}", "genome_range would change no row"),
        ("presets: santa_fe\nset: {ge.population: 5}", "ge.population would change no row"),
        ("presets: santa_fe\nalgorithms: ge\nset: {algorithm: geese}", "'algorithms' decides it"),
        ("presets: santa_fe\nruns: 2\nset: {runs: 3}", "'runs' decides it"),
        ("presets: santa_fe\nset: {budget: 5}\nrows: [{set: {budget: 6}}]", "a value of its own"),
        ("presets: santa_fe\nprogram: a.txt\nset: {budget: 5}", "budget would change no row"),
        ("presets: demo\ncommand: swarm\nset: {swarm.record: true}", "leave no bag"),
        ("presets: santa_fe\nseeds: [1, 1]", "listed twice"),
        ("presets: santa_fe\npublished: {held_out: [1, 2]}", "2 values for 1"),
        ("presets: santa_fe\ngroups: {../up: {}}", "../up"),
        (f"presets: santa_fe\nsweep: {{budget: &a {[*range(1, 999)]}, prune: *a}}", "2,000"),
    ],
)
def test_a_mistake_is_named(cells, text, cause):
    with pytest.raises(UserError, match=cause):
        cells(text)


def test_a_setting_need_bear_on_only_one_row_and_repeats_no_run_in_the_others(cells):
    grid = GRID.replace("random", "geese").replace("seeds: [7, 9]", "set: {runs: 2, seed: 7}")
    found = cells(grid)
    assert [cell.seeds for cell in found] == [[7, 8]] * 4
    assert len({jobs_of(cell)[0].key for cell in found}) == 3


def test_a_change_that_would_make_the_labels_untrue_is_refused(cells):
    with pytest.raises(UserError, match="which the study varies"):
        cells(GRID, {"ge.population": "30"})


def test_a_job_carries_the_users_files_and_changes_with_them(cells, tmp_path):
    def job(grammar):
        (tmp_path / "mine.bnf").write_text(grammar)
        return jobs_of(cells("presets: santa_fe\nset: {task.grammar: mine.bnf}")[0])[0]

    first, second = job("<a> ::= move | left\n"), job("<a> ::= move | right\n")
    assert b64decode(first.files["grammar.bnf"]) == b"<a> ::= move | left\n"
    assert str(tmp_path) not in first.model_dump_json()
    assert first.key != second.key


@pytest.mark.parametrize("name", shipped_studies())
def test_every_cell_of_a_shipped_study_can_start(name):
    cells = [cell for part in load_study(name, most_runs=1).parts for cell in part.cells]
    assert cells
    assert all(map(jobs_of, cells))
