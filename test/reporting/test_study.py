from support import rows

from geese_swarm.experiments.studies.plan import load_study
from geese_swarm.reporting.study import write_outcome


def test_each_swept_setting_has_a_column_and_labels_leave_out_what_all_share(tmp_path):
    (tmp_path / "ants.yaml").write_text(
        "{presets: santa_fe, algorithms: ge, sweep: {budget: [1e3, 2e3], ge.population: [10]}}"
    )
    write_outcome(tmp_path, load_study(str(tmp_path / "ants.yaml")), [[{}, {}]], [])
    table = rows(tmp_path / "comparison.csv")
    assert [list(row.values())[1:5] for row in table] == [
        ["budget=1e3", "ge", "1000", "10"],
        ["budget=2e3", "ge", "2000", "10"],
    ]
    assert list(table[0])[1:5] == ["method", "algorithm", "budget", "ge.population"]
