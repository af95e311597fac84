import json

import pytest
from support import geese, refusal

from geese_swarm.cli.commands.map import command as map_command
from geese_swarm.core.errors import UserError


def test_map_prints_a_list_of_programs_for_each_line_of_its_input():
    result = geese("map", "santa_fe.bnf", "-", "--rotations", 2, input="2,4,6\n0\n")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        ["prog2(move, left)", "move"],
        [None, None],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "2, 4, 6\r\n\r\n",
        "\ufeff2,4,6,,,",
        "[2, 4, 6]",
        "2;4;6;",
        "2\t4\t6",
        '"2","4","6"',
        "2.0,4,6 # mine",
    ],
)
def test_map_reads_genomes_as_people_save_them(tmp_path, capsys, line):
    (tmp_path / "g.csv").write_bytes(line.encode())
    (tmp_path / "g.bnf").write_text("<a> ::= <b><b>\n<b> ::= GE_RANGE:10")
    map_command(tmp_path / "g.bnf", tmp_path / "g.csv")
    assert capsys.readouterr().out == '["46"]\n'


@pytest.mark.parametrize("line", ["1,-2", "1,2.5", "1,,2", "1,5;2", "#REF!,2", "2147483648", "a,b"])
def test_map_refuses_what_is_not_a_codon_before_it_prints_anything(tmp_path, capsys, line):
    (tmp_path / "g.csv").write_text(f"0\n{line}")
    (tmp_path / "g.bnf").write_text("<a> ::= x")
    with pytest.raises(UserError, match=r"g\.csv:2: .* is not a codon"):
        map_command(tmp_path / "g.bnf", tmp_path / "g.csv")
    assert not capsys.readouterr().out


def test_eval_gives_the_ants_food_and_steps(tmp_path):
    (tmp_path / "ant.txt").write_text("# Turn until there is food\nif_food_ahead(move, left)\n")
    figures = json.loads(geese("eval", "santa_fe", tmp_path / "ant.txt", "--json").stdout)
    assert figures == {"score": 11, "sd": 0, "episodes": 1, "steps": 600}


def test_eval_names_the_line_of_a_mistake(tmp_path):
    (tmp_path / "ant.txt").write_text("prog2(move,\n  lfet)")
    message = refusal(geese("eval", "santa_fe", tmp_path / "ant.txt"))
    assert "ant.txt:2: unknown word 'lfet'; did you mean 'left'?" in message
