"""The package finds its presets and grammars outside the checkout."""

import os
import subprocess
import sys

import pytest
from support import ROOT


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_wheel_built_from_a_git_url_runs_elsewhere(tmp_path):
    pip, prefix = [sys.executable, "-m", "pip"], tmp_path / "prefix"
    offline = "--no-deps", "--no-index"
    run(*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, f"git+{ROOT.as_uri()}")
    run(
        *pip, "install", *offline, "--ignore-installed", "--prefix", prefix, *tmp_path.glob("*.whl")
    )

    site, share = next(prefix.rglob("geese_swarm/api.py")).parents[1], prefix / "share"
    paths = os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}}
    asking = "from geese_swarm.core.files import shipped; print(shipped('config'))"
    assert run(sys.executable, "-c", asking, **elsewhere).strip() == f"{share}/geese_swarm/config"

    (tmp_path / "ant.txt").write_text("if_food_ahead(move, left)")
    assert "score: 11\n" in run(
        next(prefix.rglob("bin/geese")), "eval", "santa_fe", "ant.txt", **elsewhere
    )
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=ROOT).split()
    for name in committed:
        if name.startswith(("config/", "grammars/", "launch/", "studies/")):
            assert (share / "geese_swarm" / name).exists()
        elif name.startswith("geese_swarm/"):
            assert (site / name).exists()
