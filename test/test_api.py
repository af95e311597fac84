import re

import pytest
from support import ROOT

from geese_swarm import api

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)


def test_the_examples_in_the_manual_run(capsys):
    for example in EXAMPLES:
        exec(example, {})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["1", "2", "3"]
    assert lines[3] == "['(x+y)', None]"
    assert float(lines[4].split()[0]) > 11


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([],), "0 programs"), (("jump",), "unknown word"), (("move", 0), "at least 1")],
)
def test_score_refuses_what_it_cannot_score(arguments, message):
    with pytest.raises(api.UserError, match=message):
        api.score(api.load_config("santa_fe"), *arguments)


def test_a_fleet_file_loads_as_it_does_for_the_commands():
    assert api.load_config("flock").swarm.names[0] == "ada"
    assert api.load_config("flock", {"task.agents": 9}).task.agents == 9
