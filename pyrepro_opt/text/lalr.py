"""Has Lark turn a grammar into LALR tables of plain data, which can be cached.

Only a miss in the cache imports this module, and with it Lark.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from lark import Lark, Token
from lark.grammar import Rule
from lark.lexer import Lexer, PatternStr
from lark.parsers.lalr_analysis import Shift


class _Scanned(Lexer):
    """Our scanner supplies the tokens, so Lark need build no lexer."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, tokens: Sequence[Token]) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


def lark_parser(grammar: str, starts: Sequence[str]) -> Lark:
    """Raises Lark's GrammarError if the grammar has any conflict."""
    return Lark(grammar, parser="lalr", lexer=_Scanned, start=list(starts), strict=True)


def compile_tables(grammar: str, starts: Sequence[str]) -> tuple[Any, ...]:
    """The fields of a `ParseTable`."""
    lark = lark_parser(grammar, starts)
    table = lark.parse_interactive("", starts[0]).parser_state.parse_conf.parse_table
    literals = {t.name: t.pattern.value for t in lark.terminals if type(t.pattern) is PatternStr}
    keys = {**literals, "$END": ""}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    rule_names = {rule.origin.name for rule in lark.rules}
    rows: list[dict[str, int]] = [{} for _ in table.states]
    gotos: list[dict[str, int]] = [{} for _ in table.states]
    for state, actions in table.states.items():
        for symbol, (action, target) in sorted(actions.items()):
            if symbol in rule_names:
                gotos[state][str(symbol)] = target
            else:
                key = str(keys.get(symbol, f"<{symbol}>"))
                rows[state][key] = target if action is Shift else ~numbers[target]
    terminals = sorted(lark.terminals, key=lambda terminal: -terminal.priority)
    lexeme = "|".join(
        t.pattern.to_regexp() if t.name in literals else f"(?P<{t.name}>{t.pattern.to_regexp()})"
        for t in terminals
        if t.name not in lark.ignore_tokens
    )
    bounds = {start: (table.start_states[start], table.end_states[start]) for start in starts}
    return rows, gotos, [_reduction(rule) for rule in lark.rules], bounds, lexeme


def _reduction(rule: Rule) -> tuple[str, int, str, tuple[int | None, ...]]:
    """What Lark's tree builder would do for a rule, as `ParseTable.rules` describes it."""
    picks: list[int | None] = []
    symbols = enumerate(rule.expansion)
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            picks.append(None)
            continue
        index, symbol = next(symbols)
        if not symbol.is_term:
            picks.append(~index if symbol.name.startswith("_") else index)
        elif rule.options.keep_all_tokens or not symbol.filter_out:  # type: ignore[attr-defined]
            picks.append(index)
    origin = str(rule.origin.name)
    passes_on = rule.options.expand1 and not rule.alias and len(picks) == 1
    action = "=" if passes_on else "" if origin.startswith("_") else str(rule.alias or origin)
    return origin, len(rule.expansion), action, tuple(picks)
