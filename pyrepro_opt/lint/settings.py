"""Which findings the user wants: `[tool.pyrepro-lint]`, and ignore comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.analysis.inputs import ArraySize
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, UsageError, nearest
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Rule
from pyrepro_opt.text.lexemes import STRING
from pyrepro_opt.text.regexes import compiled

_TOOL = "pyrepro-lint"
_COMMENT = compiled(
    rf'(?<![^\r\n])((?:[^"/\r\n]|{STRING}|/(?!/))*+)//[^\r\n]*?'
    rf"({_TOOL}: *(ignore|launch)\b)([^\r\n]*)"
)
_NEXT_CODE = compiled(r"(?:\s++|//[^\r\n]*+)*+")


class Call(NamedTuple):
    """How the entry point, or else `function`, is called. A part that is left out is not known."""

    function: str | None = None
    inputs: Sequence[int | float | ArraySize | None] = ()
    grid: tuple[int, int, int] | None = None
    chip: str | None = None
    stated_at: Location | None = None
    """The comment that says so, if it is not the command line."""


class Settings(NamedTuple):
    select: Sequence[str] = ()
    """The rules to report. None at all means every rule."""
    ignore: Sequence[str] = ()
    strict: bool = False
    exclude: Sequence[str] = ()
    """Patterns for what to leave out of a folder, from `root`."""
    allow_unregistered_dialect: bool = False
    allow_missing_symbols: bool = False
    baseline: str = ""
    """The file of accepted findings, from `root`."""
    root: Path = Path()
    call: Call = Call()
    fixes_may: bool = False
    """No `pyproject.toml` can set these two."""

    def checked(self) -> Settings:
        for name in (*self.select, *self.ignore):
            rules.rule_named(name)
        return self

    def reports(self, rule: type[Rule]) -> bool:
        """A selection does not hide that a file could not be read."""
        is_selected = not self.select or rule.name in self.select
        is_basic = rule in (rules.Syntax, rules.Invalid)
        return (is_selected or is_basic) and rule.name not in self.ignore

    def excludes(self, path: Path) -> bool:
        if not self.exclude:
            return False
        inner = (path.parent.resolve() / path.name).relative_to(self.root)
        names = [*inner.parts, *[each.as_posix() for each in (inner, *inner.parents[:-1])]]
        return any(fnmatchcase(n, pattern.rstrip("/")) for pattern in self.exclude for n in names)


class SettingsFinder:
    """The settings of a folder are those of the nearest `pyproject.toml` that has our table."""

    def __init__(self) -> None:
        self.of = cache(self._of)

    def _of(self, folder: Path) -> Settings:
        folder = folder.resolve()
        file = folder / "pyproject.toml"
        if file.is_file() and (settings := _read(file)):
            return settings
        return Settings() if folder == folder.parent else self.of(folder.parent)


def _read(file: Path) -> Settings | None:
    import tomllib

    try:
        tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
        if not isinstance(tools, dict) or _TOOL not in tools:
            return None
        return _settings(tools[_TOOL], file.parent).checked()
    except UnicodeDecodeError:
        raise UsageError(f"{file}: it must be in UTF-8, not UTF-16 or another encoding") from None
    except (ValueError, UsageError) as error:
        raise UsageError(f"{file}: {error}") from None


def _settings(table: object, root: Path) -> Settings:
    if not isinstance(table, dict):
        raise UsageError(f"tool.{_TOOL} must be a table")
    keys = Settings._fields[: Settings._fields.index("root")]
    defaults = {key.replace("_", "-"): Settings._field_defaults[key] for key in keys}
    for key, value in table.items():
        if key not in defaults:
            raise UsageError(f"there is no setting '{key}'{nearest(key, defaults)}")
        if isinstance(defaults[key], bool):
            if not isinstance(value, bool):
                raise UsageError(f"'{key}' must be true or false")
        elif isinstance(defaults[key], str):
            if not isinstance(value, str):
                raise UsageError(f"'{key}' must be a string")
        elif not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise UsageError(f"'{key}' must be a list of strings")
    return Settings(**{key.replace("-", "_"): value for key, value in table.items()}, root=root)


def comments_in(source: Source, verb: str) -> Iterator[tuple[Location, str]]:
    """Each `// pyrepro-lint: VERB`, and the rest of its line."""
    return ((Location(source, each.start(2)), each[4]) for each in _comments(source, verb))


def _comments(source: Source, verb: str) -> list[re.Match[str]]:
    found = _COMMENT.finditer(source.text) if _TOOL in source.text else ()
    return [each for each in found if each[3] == verb]


def ignored_in(source: Source) -> Iterator[tuple[int, type[Rule]]]:
    """Each line and rule of a `// pyrepro-lint: ignore[a, b]`. Alone, it is about the next op."""
    for match in _comments(source, "ignore"):
        where, names = Location(source, match.start(2)), re.match(r"\[(.*?)\]", match[4])
        if not names:
            raise IRError(where, f"this must name its rules, as in `{_TOOL}: ignore[race]`")
        code = _NEXT_CODE.match(source.text, match.start())
        line, _ = source.line_and_column(code.end() if code else match.start())
        try:
            yield from [(line, rules.rule_named(name.strip())) for name in names[1].split(",")]
        except UsageError as error:
            raise IRError(where, str(error)) from None
