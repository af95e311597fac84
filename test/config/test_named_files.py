"""The files that settings name: found beside the config, copied into runs, or refused."""

import pytest
from support import geese, refusal

from geese_swarm import api, tasks
from geese_swarm.core.settings import read_yaml
from geese_swarm.storage.folder import CONFIG, write_config
from geese_swarm.tasks.santa_fe.task import AntSettings, SantaFe


class PlanSettings(AntSettings):
    files = (*AntSettings.files, "plan", "plan.image")
    plan: str | None = None


class Planned(SantaFe):
    Settings = PlanSettings


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    for name in "configs", "run", "home":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    ("named", "lies"), [("a.trl", "configs/a.trl"), ("a.trl", "a.trl"), ("~/a.trl", "home/a.trl")]
)
def test_a_run_keeps_its_trail_wherever_that_lay(tmp_path, named, lies):
    (tmp_path / lies).write_text("3 1\n.##\n")
    (tmp_path / "configs/my.yaml").write_text(f"extends: santa_fe\ntask: {{trail: {named}}}")
    write_config(tmp_path / "run", api.load_config("configs/my.yaml"))
    (tmp_path / lies).write_text("3 1\n..#\n")
    assert api.load_config(f"run/{CONFIG}").make_task().food.sum() == 2


def test_a_file_that_a_file_names_comes_along(tmp_path, monkeypatch):
    monkeypatch.setitem(tasks._BUILT_IN, "planned", f"{__name__}:Planned")
    (tmp_path / "home/floor.PNG").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "configs/lab.yaml").write_text("image: ../home/floor.PNG  # mine\nscale: 2\n")
    (tmp_path / "configs/my.yaml").write_text("task: {name: planned, plan: lab.yaml}")
    write_config(tmp_path / "run", config := api.load_config("configs/my.yaml"))
    copied = api.load_config(f"run/{CONFIG}")
    assert copied.by_path() == config.by_path()
    plan = Planned.locate(copied.task.plan)
    assert plan.parent == tmp_path / "run" and "# mine\nscale: 2" in plan.read_text()
    assert (plan.parent / read_yaml(plan)["image"]).read_bytes() == b"\x89PNG\r\n"


@pytest.mark.parametrize("setting", ["task.grammar", "task.trail", None])
@pytest.mark.parametrize(
    "name", ["~nobody_here/x.bnf", "x" * 300 + ".bnf", "a\0.bnf", "loop", "run"]
)
def test_a_path_that_leads_to_no_file_is_refused(tmp_path, setting, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(api.UserError):
        api.load_config(*(["santa_fe", {setting: name}] if setting else [name])).make_task()


def test_commands_expand_a_home_and_refuse_a_name_that_is_too_long(tmp_path):
    assert f"{tmp_path}/home/gone: no such folder" in refusal(geese("report", "~/gone"))
    assert "too long" in refusal(geese("map", "x" * 300, "-"))
