"""The tables beside a report, and the folders that it refuses."""

import re
import shutil

import pytest
from recordings import program_at, write_swarm
from support import geese, refusal, rows

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.reporting.report.page import write_report


def test_programs_on_trial_are_compared_without_the_trials_that_began_astray(tmp_path):
    episodes = [
        {"score": 10 * (turn % 2) + turn / 10, "program": ["old", "new"][turn % 2]}
        for turn in range(10)
    ]
    episodes.append({"score": 99, "program": "old", "unreturned": ["robot_1"]})
    folder = write_swarm(tmp_path / "run", 1, episodes=episodes)
    assert "episode 11 (robot_1 was not on its start pose)" in write_report([folder]).read_text()
    (test,) = rows(folder / "report/trials/tests.csv")
    assert (test["verdict"], float(test["p"])) == ("new is better", pytest.approx(2 / 252))


def test_three_runs_against_three_are_too_few_to_tell(tmp_path):
    episodes = [{"score": 10 * (n % 2) + n, "program": ["old", "new"][n % 2]} for n in range(6)]
    folder = write_swarm(tmp_path / "run", 1, episodes=episodes)
    outcome = (
        "new has the best mean live score, 13; there are too few runs to tell it from old (2)."
    )
    assert outcome in write_report([folder]).read_text()
    assert rows(folder / "report/trials/tests.csv")[0]["verdict"] == "too few runs to tell"


def test_a_cheaper_baseline_does_not_show_that_a_run_learned(tmp_path):
    folder = write_swarm(tmp_path / "run", 1, seed=50)  # whose champion is said to score 50
    assert "It learned: the champion scores 50" in write_report([folder]).read_text()
    page = write_report([folder], baseline=5).read_text()
    assert "with only 5 of its 30 simulations" in page and "It learned" not in page


def test_the_baseline_finds_as_much_as_if_it_had_played_every_program():
    searches = []
    for key in "text", "behaviour":
        config = load_config("demo", {"cache_by": key})
        searches.append(search := make_search("random", config.make_task(), config, 1))
        search.step()
    played, spared = searches
    assert spared.simulations < 0.8 * played.simulations
    assert spared.finalists()[0].train == played.finalists()[0].train > 0


def test_the_page_can_be_read_while_random_search_runs(tmp_path):
    folder = write_swarm(tmp_path / "run", 1, seed=50)

    def interrupt(step, share):
        if "random search" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_report([folder], show=interrupt)
    assert "The champion scores 50 units of food. " in (folder / "report.html").read_text()


def test_folders_of_one_name_download_under_different_names(tmp_path):
    for side in "ab":
        (tmp_path / side / "runs").mkdir(parents=True)
    folders = [write_swarm(tmp_path / side / "runs" / "same", 100) for side in "ab"]
    names = re.findall('download="(.*?)"', write_report(folders, baseline=0).read_text())
    assert len(set(names)) == len(names) > 10


def test_the_data_says_what_happened(swarm):
    adoptions = rows(swarm / "report" / "adoptions.csv")
    assert len(adoptions) == 3 * 14
    assert list(adoptions[1].values()) == ["20", "robot_1", "robot_0", "21.0", program_at(1, 20)]
    last = rows(swarm / "report" / "curves.csv")[-1]
    assert (last["tick"], last["train_median"], last["diversity"]) == ("280", "281.0", "1.0")
    # Three agents for 100 ticks, each changing state on half of them.
    fired = {(row["from"], row["to"]): row for row in rows(swarm / "report" / "transitions.csv")}
    assert float(fired["tonest", "randwalk"]["per_episode"]) == pytest.approx(75, rel=0.05)


def test_swarms_that_differ_in_their_seeds_are_runs_of_one_method(tmp_path):
    folders = [write_swarm(tmp_path / f"seed{seed}", 1, seed) for seed in (1, 2, 3)]
    for folder in folders:
        shutil.rmtree(folder / "bag")
    write_report([*folders, folders[0]])
    (method,) = rows(folders[0] / "report" / "comparison" / "comparison.csv")
    assert (method["runs"], method["held_out"], method["simulations"]) == ("3", "2.0", "30.0")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("config.yaml", None, "not a run's folder"),
        ("summary.json", None, "has not finished"),
        ("summary.json", '{"runs": [', "not the summary"),
        ("champion.json", "[]", "not a champion"),
        ("report", "a file in the way", "report"),
    ],
)
def test_a_damaged_folder_is_refused_with_the_cause(tmp_path, file, text, cause):
    folder = write_swarm(tmp_path / "run", 1)
    (folder / file).write_text(text) if text else (folder / file).unlink()
    with pytest.raises(UserError, match=cause):
        write_report([folder])


def test_the_command_refuses_a_folder_that_is_not_there(tmp_path):
    assert "no such folder" in refusal(geese("report", tmp_path / "absent"))
