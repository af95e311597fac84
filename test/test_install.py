"""The package outside the checkout, and on a robot's sparse computer."""

import os
import subprocess
import sys
from contextlib import suppress
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from stand_ins import make_fleet
from support import GEESE, ROOT, geese, refusal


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


def robot_packages():
    """What the documented steps install on a robot, beside ROS and what ROS brings."""
    steps = (ROOT / "docs/install.md").read_text().split("## On a robot")[1]
    line = steps.split("sourced.txt")[1].splitlines()[0]
    wanted, names = [*line.split(), "numpy", "pyyaml"], set()
    while wanted:
        names.add(name := canonicalize_name(wanted.pop()))
        with suppress(metadata.PackageNotFoundError):
            needs = map(Requirement, metadata.requires(name) or ())
            wanted += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
    return names | {"geese-swarm", "setuptools", "packaging"}


@pytest.mark.ros
@pytest.mark.slow
def test_a_robot_needs_only_its_documented_libraries_and_no_disk(computer, tmp_path):
    kept = robot_packages()
    missing = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not any(name in kept or name[:4] == "ros-" for name in map(canonicalize_name, owners))
    ]
    assert {"scipy", "rosbags", "matplotlib"} <= set(missing)
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({missing}))"
    (tmp_path / "sitecustomize.py").write_text(hiding)
    computer.environment["PYTHONPATH"] += os.pathsep + str(tmp_path)
    fleet = make_fleet(tmp_path)
    puppet = computer.puppet()
    puppet.bases(fleet.members)
    puppet.do("listen", "/r0/status", "std_msgs/String", "latched")
    puppet.do("listen", "/r0/guard")

    code, output = computer.geese("--help")
    assert (code, "robot" in output, "Not here" in output) == (0, True, True)
    code, output = computer.geese("report", "run")
    assert (code, "not installed on this computer" in output) == (2, True)

    read_only = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    sealed = ["unshare", "--map-root-user", "--mount", "sh", "-c", read_only, computer.folder]
    if subprocess.run([*sealed, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")
    computer.environment["ROS_LOG_DIR"] = str(computer.folder / "no logs")
    robot = computer.start(*sealed, *GEESE, "robot", tmp_path / "fleet.yaml", "r0")
    puppet.next("/r0/guard", lambda report: report["pose"])
    assert puppet.latest("/r0/status")["grammar"]
    assert computer.geese("stop")[0] == 0
    assert (robot.poll(), "Traceback" in computer.log) == (None, False)


def test_kernels_run_where_no_cache_can_be_kept(tmp_path):
    (tmp_path / "__pycache__").touch()  # files, so that even root can make no such folders
    (tmp_path / "ours.py").write_text(
        "from geese_swarm.core.compiled import kernel\nprint(kernel(lambda: 6 * 7)())"
    )
    home = str(tmp_path / "__pycache__")
    nowhere = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    assert run(sys.executable, tmp_path / "ours.py", env=os.environ | nowhere) == "42\n"


def test_an_rclpy_without_the_events_executor_is_named(tmp_path):
    (tmp_path / "rclpy").mkdir()
    (tmp_path / "rclpy" / "__init__.py").touch()
    paths = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = geese("robot", "lab", "ada", env=os.environ | {"PYTHONPATH": paths})
    assert "rclpy is too old" in refusal(done)
