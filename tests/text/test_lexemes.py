"""Possessive groups must also match rightly on a Python before 3.11.5."""

import ast
import re
from pathlib import Path

import pytest

from pyrepro_opt.text import lexemes, regexes

POSSESSIVE_GROUP = re.compile(r"\)[*+?]\+")
PACKAGE = Path(lexemes.__file__).parents[1]


@pytest.mark.parametrize(
    ("pattern", "rewinding"),
    [
        (r"(?:a\d++)*+", r"(?:a\d++|(?!))*+"),
        (r"(a(?:b|c)?+)++", r"(a(?:b|c|(?!))?+|(?!))++"),
        (r"(?:a\\)*+", r"(?:a\\|(?!))*+"),
        (r"(?:a)*\)*+b*+", r"(?:a)*\)*+b*+"),
    ],
)
def test_each_possessive_group_gets_an_alternative_that_fails(pattern, rewinding):
    assert regexes.rewinding(pattern) == rewinding


def test_half_of_a_possessive_group_is_given_back():
    assert lexemes.NAMES.match("%a#b")[0] == "%a"
    assert re.match(regexes.rewinding(lexemes.VALUE), "%a#b")[0] == "%a"


def patterns_given_to_re(text):
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re")), [pattern, *_]):
                yield pattern


def test_no_possessive_group_goes_to_re_directly():
    texts = {path: path.read_text() for path in PACKAGE.rglob("*.py") if path.stem != "lexemes"}
    given = [
        (path.name, pattern)
        for path, text in texts.items()
        if "lexemes" in text or POSSESSIVE_GROUP.search(text)
        for pattern in patterns_given_to_re(text)
    ]
    assert given
    assert [
        f"{name}:{pattern.lineno}"
        for name, pattern in given
        if not isinstance(pattern, ast.Constant) or POSSESSIVE_GROUP.search(pattern.value)
    ] == []


@pytest.mark.parametrize("pattern", [lexemes.NEXT_STATEMENT, r"(?s)(?P<a>\w)(.)(?P<b>\d)?"])
def test_a_cached_pattern_is_the_one_that_re_makes(pattern):
    for _ in range(2):
        made = regexes.compiled.__wrapped__(pattern)
        wanted = re.compile(made.pattern, re.ASCII)
        assert (made, made.groups, made.groupindex) == (wanted, wanted.groups, wanted.groupindex)
        assert made.search("é %a = b\n1").lastgroup == wanted.search("é %a = b\n1").lastgroup
