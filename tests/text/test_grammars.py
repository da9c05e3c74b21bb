import random

import pytest
from lark import Token

from pyrepro_opt.ir import registry
from pyrepro_opt.text import cache
from pyrepro_opt.text.lalr import lark_parser
from pyrepro_opt.text.syntax import syntax_of
from pyrepro_opt.text.table import END


def syntaxes(dialect):
    kinds = [registry.lookup(name) for name in registry.names_in(dialect)]
    written = [kind for kind in kinds if getattr(kind, "syntax", None) is not None]
    return [syntax_of(kind, older) for kind in written for older in (False, True)]


def random_statement(table, rng):
    """The tokens and states of a random walk that ends where a statement may."""
    keys, path, state = [], [], table.bounds["start"][0]
    while END not in (row := table.rows[state]) or (len(row) > 1 and rng.random() < 0.8):
        keys.append(rng.choice([key for key in row if key != END]))
        path.append(state := row[keys[-1]])
    return keys, path


@pytest.mark.parametrize("dialect", registry.dialects())
def test_every_syntax_is_free_of_conflicts_and_hands_out_its_tokens_in_order(dialect):
    def indices(shape):
        if isinstance(shape, slice):
            return range(shape.start, shape.stop, shape.step)
        return [shape] if isinstance(shape, int) else [i for s in shape or () for i in indices(s)]

    rng = random.Random(0)
    for syntax in syntaxes(dialect):
        keys, path = random_statement(syntax.table, rng)
        handed = [index for _, shape in syntax.plan(path) for index in indices(shape)]
        assert handed == sorted(set(handed)), syntax.text
        assert {i for i, key in enumerate(keys) if key[0] == "<" and key[-1] == ">"} <= set(handed)


@pytest.mark.parametrize("name", ["cf.cond_br", "cf.switch", "func.func", "scf.for"])
def test_our_loop_over_the_tables_parses_as_lark_does(name):
    syntax, rng = syntax_of(registry.lookup(name)), random.Random(1)
    lark = lark_parser(syntax.grammar, ["start"])
    terminals = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    for _ in range(20):
        keys, path = random_statement(syntax.table, rng)
        tree = lark.parse([Token(terminals.get(key, key[1:-1]), key) for key in keys])
        rules = [subtree.data for subtree in tree.iter_subtrees_topdown()]
        assert syntax.table.reductions("start", path) == rules


def test_cache_computes_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache.cached("key", lambda: [1]) == [1]
    assert cache.cached("key", lambda: [2]) == [1]
    assert cache.cached("other", lambda: [3]) == [3]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], bytes.swapcase])
def test_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache.cached("key", lambda: "old")
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("key", lambda: "new") == "new"


def test_works_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert cache.cached("key", lambda: 5) == 5
