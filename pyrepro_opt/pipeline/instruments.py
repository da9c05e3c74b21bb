"""What can watch a pipeline: dumps of the IR, times and statistics."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from time import perf_counter

from pyrepro_opt.ir.diagnostics import IRError, one_line
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.pipeline.base import Pass, Step, statistics


class Dumps(NamedTuple):
    """Prints the IR around the passes that `before` and `after` name. None names all but steps."""

    show: Callable[[Op, bool], str]
    """The text of an op; in generic form if asked, as for IR that may be invalid."""
    write: Callable[[Pass, Op, str], object]
    before: Collection[str] | None = ()
    after: Collection[str] | None = ()
    only_changes: bool = False
    failures: bool = False
    module_scope: bool = False
    local_scope: bool = False

    @contextmanager
    def around(self, each: Pass, op: Op) -> Iterator[None]:
        wants_after = _is_named(each, self.after)
        if _is_named(each, self.before):
            self._dump("Before", each, op)
        earlier = self.show(op, False) if wants_after and self.only_changes else None
        try:
            yield
        except IRError:
            if wants_after or (self.failures and not isinstance(each, Step)):
                self._dump("After", each, op, has_failed=True)
            raise
        if wants_after and not self.failures and not (earlier and earlier == self.show(op, False)):
            self._dump("After", each, op)

    def _dump(self, when: str, each: Pass, op: Op, has_failed: bool = False) -> None:
        title = f"IR Dump {when} {each.title}{' Failed' * has_failed}: {each.in_full()}"
        shown = op
        if self.module_scope:
            symbol = f": @{one_line(op.symbol_name)}" if op.symbol_name else ""
            title += f" ('{op.name}' operation{symbol})"
            *_, shown = op, *op.ancestors()
        gap = "\n" if shown.parent or self.local_scope else "\n\n"
        text = self.show(shown, has_failed and not _is_valid(shown))
        self.write(each, op, f"// -----// {title} //----- //\n{text}{gap}")


def _is_valid(op: Op) -> bool:
    try:
        verify(op)
    except IRError:
        return False
    return True


def _is_named(each: Pass, names: Collection[str] | None) -> bool:
    return not isinstance(each, Step) if names is None else each.name in names


def _banner(title: str) -> str:
    rule = f"==={'-' * 73}===\n"
    return f"{rule}{f'... {title} ...':^79}".rstrip() + f"\n{rule}"


class Timing:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self.seconds[name] += perf_counter() - start

    @contextmanager
    def around(self, each: Pass, op: Op) -> Iterator[None]:
        with nullcontext() if isinstance(each, Step) else self.of(each.name):
            yield

    def __str__(self) -> str:
        total = sum(self.seconds.values())
        rows = [
            f"  {seconds:8.4f} ({seconds / (total or 1):6.1%})  {name}\n"
            for name, seconds in [*self.seconds.items(), ("Total", total)]
        ]
        heading = (
            f"  Total Execution Time: {total:.4f} seconds\n\n  ----Wall Time----  ----Name----\n"
        )
        return _banner("Execution time report") + heading + "".join(rows)


class Statistics:
    """What each pass counted, and by how many ops it changed the program."""

    def __init__(self) -> None:
        self.figures: dict[str, Counter[str]] = defaultdict(Counter)

    @contextmanager
    def around(self, each: Pass, op: Op) -> Iterator[None]:
        figures = self.figures[each.name]
        figures["ops before"] += len(op.walk())
        token = statistics.set(figures)
        try:
            yield
        finally:
            statistics.reset(token)
        figures["ops after"] += len(op.walk())

    def __str__(self) -> str:
        lines = [_banner("Pass statistics report")]
        for name, figures in self.figures.items():
            lines += [f"{name}\n", *(f"  (S) {n} {what}\n" for what, n in figures.items())]
        return "".join(lines)
