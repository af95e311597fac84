import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import shipped
from geese_swarm.grammar import Genomes, Grammar

AMBIGUOUS = ["x' | y'", "rock'n'roll", "'tis <a> | 'twas", '5" | 6"', r'"\" | "\"']


def alternatives(text):
    grammar = Grammar(text)
    count = len(grammar.rules[0].alternatives)
    return grammar.map(Genomes.of([[codon] for codon in range(count)])).texts()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a  b |\tc ", ["a  b", "c"]),
        ("a # | b\n | c", ["a", "c"]),
        ('"|" | \'#\' | "<a>" | \'"\'', ["|", "#", "<a>", '"']),
        ('"" | " " | a\\n\\tb', ["", " ", "a\n\tb"]),
        ("a | a | b", ["a", "a", "b"]),
        ("GE_RANGE:3 | x", ["0", "1", "2", "x"]),
        ("a < b | a <= b", ["a < b", "a <= b"]),
        ("i<10 | x < y and y > z", ["i<10", "x < y and y > z"]),
        ("don't go | can't", ["don't go", "can't"]),
        ("| b", ["", "b"]),
        ("a | | b |", ["a", "", "b", ""]),
        (r""" "say \"hi\"" | 'it\'s' | \"a\" | "\\" """, ['say "hi"', "it's", '"a"', "\\"]),
        ("p\n<b> ::= x\n<a> ::= q | r\n<a> ::= s", ["p", "q", "r", "s"]),
    ],
)
def test_alternatives_are_read_as_ponyge2_users_write_them(body, expected):
    assert alternatives(f"# A comment\n<a> ::= {body}\n") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<a> ::= <word>\n\n<word> ::= x\n | <wrod>", "4: unknown symbol '<wrod>'.*'<word>'"),
        ("<a> ::= x | <b>\n<b> ::= <c>\n<c> ::= y<c>", "3: <c> can never end"),
        ("<a> ::= x\n<a> := y", "2: a rule starts with '<name> ::=', not ':='"),
        ("<a> ::= x |\n | y", "1: an empty alternative"),
        ("<a> ::= x\n | y |\n", "2: an empty alternative"),
        ("<a> ::= x || y", '1: write "[|]+" in quotes'),
        ("<a> ::= x \\| y", "1: a backslash does not protect"),
        ("<a> ::= x \\\n y", "1: a rule spans lines with no backslash"),
        *((f"<a> ::= {body}", "1: .* may or may not be meant as quoted") for body in AMBIGUOUS),
        *(
            (f"<word> ::= x\n | {broken} y", f"2: '{broken}' is no symbol")
            for broken in ("<word", "word>", "< word>", "<word >", "<wrod", "<my own word>")
        ),
        ("<a> ::= x GE_RANGE:3", "1: GE_RANGE takes a whole number"),
        ("<a> ::= x\n | 'y", "2: the quote ' is never closed"),
        ("<a> ::= <b>\n<b> ::=", "2: <b> is empty"),
        ("\na ::= x", "2: a rule starts with"),
        ("# nothing", "1: no rules"),
        ("<a> ::= GE_RANGE:n", "1: GE_RANGE takes a whole number"),
        ("<a> ::= GE_RANGE:999999999999", "1: more than 100,000 alternatives"),
        (
            "".join(f"<{n}> ::= <{n + 1}><{n + 1}>\n" for n in range(60)) + "<60> ::= x",
            r"\d+: <\d+> needs more than 100,000 codons",
        ),
    ],
)
def test_a_faulty_grammar_is_refused_with_its_file_and_line(tmp_path, text, message):
    (tmp_path / "mine.bnf").write_text(text)
    with pytest.raises(UserError, match=f"mine.bnf:{message}"):
        Grammar.load(tmp_path / "mine.bnf")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("move\n | jump", "3: unknown word 'jump'"),
        ("left | <b><b>\n<b> ::= move", "3: unknown word 'movemove'"),
        ("move\n | prog2(<a>)", r"3: can produce 'prog2\(move\)'"),
    ],
)
def test_a_grammar_that_leaves_the_tasks_language_is_refused(tmp_path, body, message):
    (tmp_path / "mine.bnf").write_text(f"# An ant\n<a> ::= {body}")
    with pytest.raises(UserError, match=f"mine.bnf:{message}"):
        load_config("santa_fe", {"task.grammar": str(tmp_path / "mine.bnf")}).make_task()


def test_symbols_may_join_into_a_word(tmp_path):
    (tmp_path / "mine.bnf").write_text("<a> ::= move | prog<n>\n<n> ::= 2(<a>,<a>)")
    task = load_config("santa_fe", {"task.grammar": str(tmp_path / "mine.bnf")}).make_task()
    assert task.grammar.map(Genomes.of([[1, 0, 0, 0]])).texts() == ["prog2(move,move)"]


@pytest.mark.parametrize("path", sorted(shipped("grammars").glob("*.bnf")), ids=lambda p: p.name)
def test_a_grammar_saved_on_windows_means_the_same(tmp_path, path):
    saved = "\N{BYTE ORDER MARK}" + path.read_text().replace("\n", " \t\r\n")
    (tmp_path / "saved.bnf").write_bytes(saved.encode())
    assert Grammar.load(tmp_path / "saved.bnf").hash == Grammar.load(path).hash


PIECES = ["<a>", "<b>", "\n<b> ::= ", "::=", "|", " ", "\n", "'", '"', "#", "<", "x", "\\", "é"]


@given(st.lists(st.sampled_from([*PIECES, "GE_RANGE:2"]), max_size=12))
def test_any_text_is_refused_or_gives_a_grammar_that_can_end(pieces):
    try:
        grammar = Grammar("<a> ::= " + "".join(pieces))
    except UserError as error:
        assert str(error).startswith("grammar:")
        return
    codons, todo = [], [0]
    while todo:
        rule = todo.pop()
        codons.append(grammar.tables.shortest_way[rule])
        parts = grammar.rules[rule].alternatives[codons[-1]].parts
        todo += [part for part in reversed(parts) if isinstance(part, int)]
    assert grammar.map(Genomes.of([codons])).used[0] == grammar.tables.fewest_of_rule[0]
