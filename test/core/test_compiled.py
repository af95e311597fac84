"""These also fail when an upgrade of Numba changes the private interfaces that are in use."""

import json
import os
import subprocess
import sys

FILES = {
    "parts/__init__.py": "",
    "parts/numbers.py": """
from typing import NamedTuple
import numpy as np
IMPORTED = 1
DOTTED = 2
TABLE = np.array([3])
class Pair(NamedTuple):
    left: int; right: int
""",
    "parts/steps.py": """
from geese_swarm.core.compiled import inlined, kernel
@kernel
def deep(): return 4
@inlined
def step(): return deep()
@kernel
def other_step(): return 5
""",
    "main.py": """
import json, sys
import parts.steps
from parts import numbers, steps
from parts.numbers import IMPORTED, TABLE
from geese_swarm.core.compiled import kernel, start_numba
start_numba()
assert "scipy.linalg" not in sys.modules

@kernel
def imported(): return IMPORTED
@kernel
def dotted(): return numbers.DOTTED
@kernel
def table(): return TABLE[0]
@kernel
def called(): return parts.steps.step()
@kernel
def field(pair): return pair.left
@kernel
def given(step): return step()
def factory(step):
    @kernel
    def made(): return step()
    return made

calls = {
    "imported": [imported], "dotted": [dotted], "table": [table], "called": [called],
    "field": [field, numbers.Pair(6, 7)], "given": [given, steps.step],
    "made": [factory(steps.step)], "other": [factory(steps.other_step)],
}
values = {name: int(call(*given)) for name, (call, *given) in calls.items()}
compiled = [name for name, (call, *_) in calls.items() if call.stats.cache_misses]
print(json.dumps([values, compiled]))
""",
}


def test_an_edit_recompiles_the_kernels_that_depend_on_it_and_no_others(tmp_path):
    def run():
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-W", "error", tmp_path / "main.py"]
        return json.loads(subprocess.check_output(command, env=environment))

    def edit(name, old, new):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))

    (tmp_path / "parts").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    values = {"imported": 1, "dotted": 2, "table": 3, "called": 4, "field": 6, "given": 4}
    values |= {"made": 4, "other": 5}
    assert run() == [values, list(values)]

    edit("main.py", "import json", "# Every line moves.\nimport json")
    edit("parts/numbers.py", "IMPORTED = 1", "IMPORTED = 10")
    edit("parts/numbers.py", "DOTTED = 2", "DOTTED = 20")
    edit("parts/numbers.py", "[3]", "[30]")
    edit("parts/numbers.py", "left: int; right: int", "right: int; left: int")
    changed = {"imported": 10, "dotted": 20, "table": 30, "field": 7}
    values |= changed
    assert run() == [values, list(changed)]

    edit("parts/steps.py", "return 4", "return 40")
    changed = {"called": 40, "given": 40, "made": 40}
    assert run() == [values | changed, list(changed)]
