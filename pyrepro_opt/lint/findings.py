"""Rules, what they find, and what that makes of a function."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from textwrap import dedent, indent
from typing import ClassVar, Literal, NamedTuple

from pyrepro_opt.ir.diagnostics import Diagnostic, Located, Location

declared: dict[str, type[Rule]] = {}


class Rule:
    """A kind of fault. A subclass declares one.

    Its docstring is a summary line, the reason, and after "Example:" a program in which `-` marks
    the lines of the bad version and `+` those of the good one.
    """

    name: ClassVar[str]
    severity: ClassVar[Literal["error", "warning"]]

    def __init_subclass__(cls, name: str, severity: Literal["error", "warning"]) -> None:
        cls.name, cls.severity = name, severity
        declared[name] = cls

    @classmethod
    def at(cls, where: Located | Location, message: str, *, is_certain: bool = True) -> Finding:
        """A finding with a witness. Without one it is a "may", which is never an error."""
        location = where if isinstance(where, Location) else where.location
        severity = cls.severity if is_certain else "warning"
        return Finding(cls, Diagnostic(severity, location, message), is_certain)

    @classmethod
    def summary(cls) -> str:
        return cls._documentation()[0]

    @classmethod
    def reason(cls) -> str:
        return cls._documentation()[1]

    @classmethod
    def explanation(cls) -> str:
        bad, good = (indent(each, "    ") for each in (cls.bad_example(), cls.good_example()))
        heading = f"{cls.name} ({cls.severity}): {cls.summary()}"
        return f"{heading}\n\n{cls.reason()}\n\nBad:\n\n{bad}\nGood:\n\n{good}"

    @classmethod
    def bad_example(cls) -> str:
        return cls._example(without="+")

    @classmethod
    def good_example(cls) -> str:
        return cls._example(without="-")

    @classmethod
    def _example(cls, without: str) -> str:
        lines = cls._documentation()[2].splitlines()
        return "".join(f"{line[2:]}\n" for line in lines if not line.startswith(without))

    @classmethod
    def _documentation(cls) -> tuple[str, str, str]:
        summary, _, rest = (cls.__doc__ or "").partition("\n")
        reason, _, example = dedent(rest).partition("Example:\n")
        return summary, reason.strip(), example.rstrip()


class Finding(NamedTuple):
    rule: type[Rule]
    diagnostic: Diagnostic
    is_certain: bool = True
    """If not, it is a "may": neither witnessed nor ruled out."""
    repair: Diagnostic | None = None
    """A note on the sync that would remove it, where `inject-sync` can add that."""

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
