import ast
from pathlib import Path

import pytest

from benchmarks.mutant_run import PACKAGE
from benchmarks.mutations import mutations_of, shuffled


def mutants(source):
    return [ast.unparse(ast.parse(each.apply(source))) for each in mutations_of(Path(), source)]


def differences(one, other):
    """In how many places two trees differ."""
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return sum(map(differences, one, other))
    if isinstance(one, ast.AST) and type(one) is type(other):
        if isinstance(one, ast.UnaryOp) and ast.dump(one) == ast.dump(other.operand):
            return 1
        return sum(differences(getattr(one, name), getattr(other, name)) for name in one._fields)
    return int(one != other)


def test_the_list_is_shuffled_and_the_same_each_time():
    first, second = ([(each.place, each.words) for each in shuffled(PACKAGE)] for _ in range(2))
    assert first == second
    files = [place.partition(":")[0] for place, _ in first]
    assert len(set(files[:20])) > 5
    assert "bugs.py" not in files


def test_every_mutant_compiles_and_differs_in_one_place():
    mutations, seen = shuffled(PACKAGE), set()
    for mutation in mutations:
        source = (PACKAGE / mutation.file).read_text()
        seen.add(mutant := mutation.apply(source))
        compile(mutant, mutation.place, "exec")
        assert differences(ast.parse(source), ast.parse(mutant)) == 1, mutation.place
    assert len(seen) == len(mutations) > 300


def test_each_kind_of_mutation():
    assert mutants("if a and b < c:\n    go()") == [
        "if not (a and b < c):\n    go()",
        "if a or b < c:\n    go()",
        "if a and b >= c:\n    go()",
        "if a and b < c:\n    pass",
    ]


@pytest.mark.parametrize(
    "source",
    [
        '"""A docstring."""',
        "import os",
        "log.info('%s', a or b)",
        "def command_line():\n    return parser",
        "if bugs.on('x') and a == b:\n    wrong()",
        "if not bugs.on('x'):\n    pass\nelse:\n    wrong()",
    ],
)
def test_what_cannot_matter_is_left_alone(source):
    assert mutants(source) == []


def test_the_correct_side_of_a_switch_is_mutated():
    assert mutants("if not bugs.on('x'):\n    right()") == ["if not bugs.on('x'):\n    pass"]
