import csv
import shutil

from recordings import GENERATION, MARKUP, place_at, program_at, write_swarm
from support import geese, peak_memory, refusal

from geese_swarm.reporting.export import export


def rows(file):
    with file.open(newline="") as text:
        return list(csv.reader(text))


def test_a_run_becomes_tidy_tables_even_without_its_task(tmp_path):
    run = write_swarm(tmp_path / "run", 200)
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("name: foraging", "name: not_installed"))
    assert geese("export", run).stdout == f"{run / 'export'}\n"
    poses = rows(run / "export/poses.csv")
    assert poses[0] == ["tick", "robot", "x", "y", "heading", "state"] and len(poses) == 1 + 600
    assert poses[3 * 130 + 2] == ["130", "robot_1", *map(str, place_at(1, 130)), "tosource"]
    assert poses[3][1] == f"'={MARKUP}"
    episodes = rows(run / "export/episodes.csv")
    assert episodes == [
        ["episode", "score", "predicted", "counts"],
        ["1", "0.0", "", "True"],
        ["2", "1.0", "", "True"],
    ]
    adoptions = rows(run / "export/adoptions.csv")
    assert len(adoptions) == 1 + 3 * (200 // GENERATION - 1)
    assert adoptions[2] == ["20", "robot_1", "robot_0", "21.0", program_at(1, 20)]

    assert "exists" in refusal(geese("export", run, "--out", config))
    shutil.rmtree(run / "bag")
    assert "has no bag" in refusal(geese("export", run))


def test_memory_does_not_grow_with_the_bag(tmp_path):
    def peak(ticks):
        return peak_memory(export, write_swarm(tmp_path / str(ticks), ticks))

    assert peak(4000) < peak(1000) + 400_000  # its poses alone would take 2 MB more
