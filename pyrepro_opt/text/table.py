"""Runs the LALR tables that Lark builds.

Importing Lark and loading its parsers would take as long as the rest of the start-up together,
so the tables are cached as plain data and this loop runs them.
"""

from __future__ import annotations

import os
from _thread import allocate_lock
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from pyrepro_opt import grammars
from pyrepro_opt.ir.disk_cache import cached
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.text.regexes import compiled

END = ""
"""The key of the action that ends a parse."""
MAX_DEPTH = 256

Row = Mapping[str, int]
"""A state's actions by token: a literal's text, or `<KIND>`. A shift is n, a reduction ~n."""
Token = tuple[str, Any, int]
"""Its key in the row, its value, and where it ends."""
NO_TOKEN: Token = ("<>", None, 0)
"""For text that is nothing which the row accepts."""
Scan = Callable[[Row, int], Token]


class Unexpected(Exception):
    """The text at `offset` is none of what `row` accepts."""

    def __init__(self, row: Row, offset: int) -> None:
        self.row = row
        self.offset = offset


class ParseTable(NamedTuple):
    rows: list[Row]
    gotos: list[Mapping[str, int]]
    rules: list[tuple[str, int, str, tuple[int | None, ...]]]
    """Each rule's name, length, action and children. A child is an index, ~index for a list to
    splice in, or None if absent. The action "=" passes the one child on, and "" the list."""
    bounds: dict[str, tuple[int, int]]
    """The first and last state for each start symbol."""
    lexeme: str
    """A regular expression for the terminals that the grammar itself defines."""

    def parse(self, start: str, scan: Scan, offset: int, actions: object) -> tuple[Any, int]:
        """Reads as much text as forms a `start`, and returns its value and its end.

        A rule's value is what the method of its name on `actions` makes of its children.
        """
        rows, gotos, rules, bounds, _ = self
        state, last = bounds[start]
        states = [state]
        values: list[Any] = []
        row = rows[state]
        key, value, end = scan(row, offset)
        while True:
            if key not in row:
                if state == last:
                    return values[0], offset
                if END not in row:
                    raise Unexpected(row, offset)
                key = END
            state = row[key]
            if state >= 0:
                if len(states) > MAX_DEPTH:
                    raise ValueError(f"this nests deeper than the limit of {MAX_DEPTH}")
                states.append(state)
                values.append(value)
                offset, row = end, rows[state]
                key, value, end = scan(row, offset)
                continue
            origin, length, action, picks = rules[~state]
            if length == 1 and picks == (0,):  # Most reductions wrap one child, or pass it on.
                if action != "=":
                    values[-1] = getattr(actions, action)(values[-1]) if action else values[-1:]
                state = states[-1] = gotos[states[-2]][origin]
            else:
                base = len(values) - length
                children: list[Any] = []
                for pick in picks:
                    if pick is None:
                        children.append(None)
                    elif pick >= 0:
                        children.append(values[base + pick])
                    elif children:
                        children += values[base + ~pick]
                    else:
                        children = values[base + ~pick]
                del values[base:], states[base + 1 :]
                if action == "=":
                    values.append(children[0])
                else:
                    values.append(getattr(actions, action)(*children) if action else children)
                state = gotos[states[-1]][origin]
                states.append(state)
            row = rows[state]

    def parse_text(self, start: str, text: str, actions: object) -> Any:
        """Reads all of a text whose terminals the grammar defines."""
        match = compiled(rf"\s*(?:{self.lexeme})").match

        def scan(row: Row, offset: int) -> Token:
            if not (found := match(text, offset)):
                return NO_TOKEN
            word, kind = found[0].lstrip(), found.lastgroup
            return f"<{kind}>" if kind else word, word, found.end()

        value, end = self.parse(start, scan, 0, actions)
        if text[end:].strip():
            raise Unexpected({}, end)
        return value

    def reductions(self, start: str, path: Sequence[int]) -> list[str]:
        """The rules, outermost first, of a right-linear parse that shifted through `path`."""
        first, last = self.bounds[start]
        states, names = [first, *path], []
        while states[-1] != last:
            origin, length, _, _ = self.rules[~self.rows[states[-1]][END]]
            del states[len(states) - length :]
            states.append(self.gotos[states[-1]][origin])
            names.append(origin)
        return names[::-1]


_tables: dict[str, ParseTable] = {}
_tables_lock = allocate_lock()


def table_for(key: str, grammar: Callable[[], str], *starts: str) -> ParseTable:
    """The table of a grammar, which is only written out if `key` is not in the cache."""

    def compile_it() -> tuple[Any, ...]:
        from pyrepro_opt.text.lalr import compile_tables

        return compile_tables(grammar(), starts)

    key = f"{starts}{key}"
    # Lark may number the states anew each time, so all threads must get the same table.
    with _tables_lock:
        if key not in _tables:
            _tables[key] = ParseTable(*cached(key, compile_it))
        return _tables[key]


@cache
def table_of_file(name: str, *starts: str) -> ParseTable:
    """The table of a file in `grammars/`."""
    with open(os.path.join(grammars.__path__[0], f"{name}.lark"), encoding="utf-8") as file:
        text = file.read()
    return table_for(text, lambda: text, *starts)
