"""Reads pipeline strings: mlir-opt's nested form, or a bare list."""

from __future__ import annotations

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.pipeline.base import Nested, Pass, Stage
from pyrepro_opt.pipeline.registry import pass_named
from pyrepro_opt.text.regexes import compiled
from pyrepro_opt.text.table import Unexpected, table_of_file

_OPTION = compiled(
    r"""([^\s="'{}]+)(?:=(?:("[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\})|([^\s"'{}]*)))?(?:\s+|\Z)"""
)


def parse_pipeline(text: str) -> list[Stage]:
    """Raises UsageError, with the nearest name for one that is misspelt."""
    try:
        stages: list[Stage] = table_of_file("pipeline", "pipeline").parse_text(
            "pipeline", text, _Stages()
        )
    except Unexpected as error:
        rest = text[error.offset :].strip()
        place = f"at '{rest}'" if rest else "at its end"
        raise UsageError(f"cannot read the pipeline '{text}' {place}") from None
    except ValueError as error:
        raise UsageError(f"cannot read the pipeline: {error}") from None
    return stages


def parse_pass(name: str, options: str = "") -> Pass:
    """A pass with options as in `key=value flag list={a, b} text="a b"`."""
    given, rest = dict[str, str | None](), options.strip()
    while rest:
        if not (option := _OPTION.match(rest)):
            raise UsageError(f"cannot read the options of {name} at '{rest}'")
        key, enclosed, bare = option.groups()
        given[key], rest = enclosed[1:-1] if enclosed else bare, rest[option.end() :]
    return pass_named(name).configured(given)


class _Stages:
    def pipeline(self, *stages: Stage) -> list[Stage]:
        return list(stages)

    def single(self, name: str, options: str | None) -> Stage:
        return parse_pass(name, options[1:-1] if options else "")

    def nested(self, anchor: str, stages: list[Stage]) -> Stage:
        if anchor != "any" and not registry.lookup(anchor):
            known = registry.names_in(registry.dialect_of(anchor)) or ["builtin.module"]
            hint = nearest(anchor, [*known, "func.func", "util.func"])
            raise UsageError(f"there is no op '{anchor}' to run passes on{hint}")
        return Nested(anchor, stages)
