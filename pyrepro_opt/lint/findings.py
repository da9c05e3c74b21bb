"""Rules, what they find, and what that makes of a function."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum
from textwrap import dedent, indent
from types import ModuleType
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pyrepro_opt.ir.diagnostics import Diagnostic, Located, Location
from pyrepro_opt.ir.loading import importing, load_module

declared: dict[str, type[Rule]] = {}
_BUILT_IN = "rules", "assertions", "stream.checker", "kernel.checker"
"""The modules that declare the built-in rules, or import those that do."""


@importing()
def load_rules(until: str = "") -> None:
    """The built-in ones lie with their analyses, so none is imported before it is needed."""
    for module in _BUILT_IN:
        if until not in declared:
            load_module(f"{__package__}.{module}")


def is_built_in(declaration: type) -> bool:
    return declaration.__module__.startswith(f"{__package__}.")


class Rule:
    """A kind of fault. A subclass with a `name` and a `severity` declares one.

    Its docstring is a summary line, the reason, and after "Example:" a program in which `-` marks
    the lines of the bad version and `+` those of the good one.

    A rule that holds for several kinds of program has a subclass for each, without a name. That
    has the example for its kind, and its findings are those of the rule.
    """

    name: ClassVar[str]
    severity: ClassVar[Literal["error", "warning"]]
    _parts: ClassVar[list[type[Rule]]]

    def __init_subclass__(
        cls, name: str | None = None, severity: Literal["error", "warning"] = "warning"
    ) -> None:
        if name is not None:
            _expect_free(name, cls)
            if severity not in ("error", "warning"):
                raise ValueError(f"a rule's severity is 'error' or 'warning', not {severity!r}")
            cls.name, cls.severity, cls._parts = name, severity, []
            declared[name] = cls
        if hasattr(cls, "name"):
            cls._parts.append(cls)

    @classmethod
    def at(cls, where: Located | Location, message: str, *, is_certain: bool = True) -> Finding:
        """A finding with a witness. Without one it is a "may", which is never an error."""
        location = where if isinstance(where, Location) else where.location
        severity = cls.severity if is_certain else "warning"
        return Finding(declared[cls.name], Diagnostic(severity, location, message), is_certain)

    @classmethod
    def defined_in(cls, *modules: ModuleType) -> list[type[Self]]:
        """The subclasses in those modules, less those that are only a base for others."""
        found = [e for module in modules for e in vars(module).values() if isinstance(e, type)]
        return list(
            {each: None for each in found if issubclass(each, cls) and hasattr(each, "name")}
        )

    @classmethod
    def summary(cls) -> str:
        return cls._documentation()[0]

    @classmethod
    def reason(cls) -> str:
        return cls._documentation()[1]

    @classmethod
    def explanation(cls) -> str:
        paragraphs = [f"{cls.name} ({cls.severity}): {cls.summary()}\n", f"{cls.reason()}\n"]
        for bad, good in cls.examples():
            paragraphs += ["Bad:\n", indent(bad, "    "), "Good:\n", indent(good, "    ")]
        return "\n".join([each for each in paragraphs if each.strip()])

    @classmethod
    def examples(cls) -> list[tuple[str, str]]:
        """A bad and a good version of each. Those for Stream come before those for kernels."""
        load_rules()
        parts = sorted(cls._parts, key=lambda each: ".kernel." in each.__module__)
        listings = [each._documentation()[2].splitlines() for each in parts]
        return [(_version(lines, "+"), _version(lines, "-")) for lines in listings if lines]

    @classmethod
    def bad_example(cls) -> str:
        return cls.examples()[0][0]

    @classmethod
    def good_example(cls) -> str:
        return cls.examples()[0][1]

    @classmethod
    def _documentation(cls) -> tuple[str, str, str]:
        summary, _, rest = (cls.__doc__ or "").partition("\n")
        reason, _, example = dedent(rest).partition("Example:\n")
        return summary, reason.strip(), example.rstrip()


def _version(lines: list[str], without: str) -> str:
    return "".join(f"{line[2:]}\n" for line in lines if not line.startswith(without))


def _expect_free(name: str, rule: type[Rule]) -> None:
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise ValueError(
            f"a rule's name has only letters, digits, '-', '_' and '.', unlike {name!r}"
        )
    if not is_built_in(rule):
        load_rules()
    # A module that is run again, as in a notebook, declares its own rule anew.
    if name in declared and repr(declared[name]) != repr(rule):
        raise ValueError(f"there is a rule '{name}' already")


class Finding(NamedTuple):
    rule: type[Rule]
    diagnostic: Diagnostic
    is_certain: bool = True
    """If not, it is a "may": neither witnessed nor ruled out."""
    repair: Diagnostic | None = None
    """A note on the sync that would remove it, where `inject-sync` can add that."""
    function: str = ""
    """The one in whose text it lies: `@name`, or for an initializer the op's name."""

    def __reduce__(self) -> tuple[object, ...]:
        """Between processes the rule goes by its name, since a plug-in's file is no module."""
        return _unpickled, (self.rule.name, *self[1:])

    def note(self, where: Located | Location, message: str) -> Finding:
        return self._replace(diagnostic=self.diagnostic.note(where, message))

    def repaired_by(self, where: Located | Location, message: str) -> Finding:
        location = where if isinstance(where, Location) else where.location
        return self._replace(repair=Diagnostic("note", location, message))

    def labelled(self) -> Diagnostic:
        """As a terminal shows it: `explained`, with the rule's name after the message."""
        label = self.rule.name if self.is_certain else f"may: {self.rule.name}"
        return self.explained()._replace(message=f"{self.diagnostic.message} [{label}]")

    def explained(self) -> Diagnostic:
        """The diagnostic, with the repair as its last note."""
        if self.repair is None:
            return self.diagnostic
        return self.diagnostic._replace(notes=(*self.diagnostic.notes, self.repair))


def _unpickled(rule: str, *fields: Any) -> Finding:
    load_rules(until=rule)
    return Finding(declared[rule], *fields)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each once. A fault in a callee counts against its callers too."""
    first: dict[object, Finding] = {}
    for each in findings:
        first.setdefault((each.rule, str(each.diagnostic.location), each.diagnostic.message), each)
    return list(first.values())


class Verdict(Enum):
    """What is known of a function's hazards. Rules that only ever warn have no say in it."""

    CLEAN = "proved clean"
    FAULTY = "faulty"
    MAY = "may be faulty"
    NOT_ANALYSED = "not analysed"

    @classmethod
    def of(cls, findings: Iterable[Finding], is_analysed: bool) -> Verdict:
        certainties = [each.is_certain for each in findings if each.rule.severity == "error"]
        if any(certainties):
            return cls.FAULTY
        if not is_analysed:
            return cls.NOT_ANALYSED
        return cls.MAY if certainties else cls.CLEAN
