"""Our loops over Lark's tables accept, refuse and build just what Lark's own parser does.

The inputs are all that reading testdata/ hands to the loops, each also less one of its tokens.
"""

import random
import re
from collections import defaultdict
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace

import pytest
from lark import Lark, Token, Tree, UnexpectedInput

from pyrepro_opt import IRError, grammars, parse, to_text
from pyrepro_opt.ir import registry
from pyrepro_opt.text.lalr import lark_parser
from pyrepro_opt.text.notation import pattern_of, read_notation
from pyrepro_opt.text.parser import LABEL, label_table
from pyrepro_opt.text.pattern import ABSENT, lark_grammar
from pyrepro_opt.text.scanner import Scanner
from pyrepro_opt.text.syntax import syntax_of
from pyrepro_opt.text.table import END, NO_TOKEN, ParseTable, Unexpected, table_of_file

TEXTS = [
    path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).parents[2] / "testdata").rglob("*.mlir"))
]
GRAMMARS = {
    p.stem: p.read_text(encoding="utf-8") for p in Path(grammars.__path__[0]).glob("*.lark")
}
SCANNED = {
    "affine": ("affine", "subscripts", "bounds"),
    "attributes": ("type", "attribute"),
    "structure": ("generic", "resources"),
}
"""The start symbols of each grammar whose tokens come from our scanner."""
LEXED = {"pipeline": "pipeline"}


@pytest.fixture(scope="module")
def met():
    """The keys of the tokens of each parse, by the id of its table and its start symbol."""
    found, parse_tokens, shift_tokens = defaultdict(set), ParseTable.parse, Scanner._tokens

    def noting_parse(table, start, scan, offset, actions):
        keys = []

        def noting_scan(row, at):
            keys.append((token := scan(row, at))[0])
            return token

        try:
            return parse_tokens(table, start, noting_scan, offset, actions)
        finally:  # The last token is the one that the parse stopped at.
            found[id(table), start] |= {tuple(keys), tuple(keys[:-1])}

    def noting_shifts(scanner, table, *rest):
        path, values, end = shift_tokens(scanner, table, *rest)
        rows = [table.rows[state] for state in (table.bounds["start"][0], *path)]
        keys = [next(k for k in row if row[k] == to) for row, to in zip(rows, path, strict=False)]
        found[id(table), "start"].add(tuple(keys))
        return path, values, end

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ParseTable, "parse", noting_parse)
        patch.setattr(Scanner, "_tokens", noting_shifts)
        for part in [part for text in TEXTS for part in text.split("// -----")]:
            with suppress(IRError):
                parse(to_text(parse(part, allow_unregistered=True), generic=True, debuginfo=True))
    return found


class Trees:
    def __getattr__(self, rule):
        return lambda *children: Tree(rule, list(children))


def damaged(inputs):
    """Each input, and each less one item."""
    rng = random.Random(0)
    for each in sorted(inputs):
        yield each
        if each:
            place = rng.randrange(len(each))
            yield each[:place] + each[place + 1 :]


def larks_tree(lark, start, keys):
    names = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    parser = lark.parse_interactive("", start)
    with suppress(UnexpectedInput):
        for number, key in enumerate(keys):
            parser.feed_token(Token(names.get(key, key[1:-1]), f"{number}"))
        return parser.feed_eof()
    return None


def our_tree(table, start, keys):
    def scan(row, at):
        return (keys[at], f"{at}", at + 1) if at < len(keys) else NO_TOKEN

    with suppress(Unexpected):
        tree, end = table.parse(start, scan, 0, Trees())
        return tree if end == len(keys) else None
    return None


def states(table, keys):
    """Those that a right-linear grammar shifts through. It raises KeyError at a wrong token."""
    return list(
        accumulate(keys, lambda at, key: table.rows[at][key], initial=table.bounds["start"][0])
    )


def our_rules(table, keys):
    with suppress(KeyError):
        return table.reductions("start", states(table, keys)[1:])
    return None


def positions(rules):
    """Syntaxes that differ only in the names of their fields, and so of rules, share a table."""
    return rules and [rule.rpartition("_")[2] for rule in rules]


def random_statement(table, rng):
    keys, state = [], table.bounds["start"][0]
    while END not in (row := table.rows[state]) or (len(row) > 1 and rng.random() < 0.8):
        keys.append(rng.choice([key for key in row if key != END]))
        state = row[keys[-1]]
    return tuple(keys)


def syntaxes(dialect):
    kinds = [registry.lookup(name) for name in registry.names_in(dialect)]
    written = [kind for kind in kinds if getattr(kind, "syntax", None) is not None]
    return [syntax_of(kind, older) for kind in written for older in (False, True)]


def test_no_grammar_file_is_left_out():
    assert GRAMMARS.keys() == SCANNED.keys() | LEXED.keys()


@pytest.mark.parametrize("name", SCANNED)
def test_grammars_over_scanned_tokens(name, met):
    table, lark = table_of_file(name, *SCANNED[name]), lark_parser(GRAMMARS[name], SCANNED[name])
    for start in SCANNED[name]:
        trees = {keys: our_tree(table, start, keys) for keys in damaged(met[id(table), start])}
        assert any(trees.values()) and None in trees.values()
        for keys, tree in trees.items():
            assert tree == larks_tree(lark, start, keys), keys


def test_the_syntax_of_every_op_type_attribute_and_label(met):
    rng = random.Random(0)
    distinct = {id(each.table): each for name in registry.dialects() for each in syntaxes(name)}
    assert sum((table, "start") in met for table in distinct) > len(distinct) / 2
    label = lark_grammar(pattern_of(LABEL))
    for syntax in [
        *distinct.values(),
        SimpleNamespace(table=label_table(), grammar=label, text=LABEL),
    ]:
        table, lark = syntax.table, lark_parser(syntax.grammar, ["start"])
        made_up = {random_statement(table, rng) for _ in range(5)}
        for keys in damaged(met.get((id(table), "start"), set()) | made_up):
            tree = larks_tree(lark, "start", keys)
            rules = tree and [each.data for each in tree.iter_subtrees_topdown()]
            assert positions(our_rules(table, keys)) == positions(rules), (syntax.text, keys)


def pipeline_texts():
    flags = [re.findall(r"--([\w-]+)(?:='([^']*)')?", line) for line in run_lines()]
    stages = [",".join(f"{name}{{{given}}}" if given else name for name, given in f) for f in flags]
    return {*stages, *[f"builtin.module(util.func({each}), cse)" for each in stages]}


def run_lines():
    return [line for text in TEXTS for line in re.findall(r"RUN: (.*)", text)]


@pytest.mark.parametrize("text", ["($a", "$a)", "^$a", "f($a, $b", "($a, $b)", "`a", "$a % $b"])
def test_a_syntax_that_cannot_be_read_is_refused(text):
    with pytest.raises(TypeError, match="cannot read the syntax"):
        read_notation(text)


@pytest.mark.parametrize(("name", "start"), LEXED.items())
def test_grammars_with_terminals_of_their_own(name, start):
    table, lark = table_of_file(name, start), Lark(GRAMMARS[name], parser="lalr", start=start)
    outcomes = set()
    for text in damaged(pipeline_texts()):
        ours = theirs = None
        with suppress(Unexpected):
            ours = table.parse_text(start, text, Trees())
        with suppress(UnexpectedInput):
            theirs = lark.parse(text)
        assert ours == theirs, text
        outcomes.add(ours is None)
    assert outcomes == {True, False}


@pytest.mark.parametrize("dialect", registry.dialects())
def test_every_syntax_hands_out_its_tokens_in_order(dialect):
    def indices(shape):
        if isinstance(shape, slice):
            return range(shape.start, shape.stop, shape.step)
        return [shape] if isinstance(shape, int) else [i for s in shape or () for i in indices(s)]

    rng = random.Random(0)
    for syntax in syntaxes(dialect):
        keys = random_statement(syntax.table, rng)
        steps = syntax.steps(states(syntax.table, keys)[1:])
        handed = [index for _, shape in steps for index in indices(shape) if index != ABSENT]
        assert handed == sorted(set(handed)), syntax.text
        assert {i for i, key in enumerate(keys) if key[0] == "<" and key[-1] == ">"} <= set(handed)
