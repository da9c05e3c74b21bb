"""Runs a pipeline, verifying after each pass."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from itertools import groupby

from pyrepro_opt.ir.diagnostics import NOWHERE, IRError, UsageError, listening
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.pipeline.base import Nested, Pass, Stage, Step, statistics
from pyrepro_opt.pipeline.strings import parse_pipeline

Instrument = Callable[[Pass, Op], AbstractContextManager[object]]
"""Gives a context to enter around one run of a pass, or of a whole step, on an op."""


class PassManager:
    verifies_within_steps = sys.flags.dev_mode
    """Else steps in a row are verified once, at their end: more would only find our own faults."""

    def __init__(self, instruments: Sequence[Instrument] = (), verify_each: bool = True) -> None:
        self.instruments = instruments
        self.verify_each = verify_each
        self.changed_anything = False
        self.on_expansion: Callable[[Step, Sequence[Stage]], None] = lambda step, stages: None
        self.check: Callable[[Stage, Op], AbstractContextManager[object]] | None = None
        """Goes around each stage. With it, a pass has run on all its ops before the next starts."""

        self._to_review: dict[tuple[Pass, Op], None] = {}

    def run(self, stages: Sequence[Stage], root: Op) -> None:
        """Raises IRError if a pass fails or leaves invalid IR."""
        verify(root)
        self._run(top_level(stages, root), root)
        verify(root)
        for each, op in self._to_review:
            each.review(op)

    def _run(self, stages: Sequence[Stage], op: Op) -> None:
        if self.verify_each and not (self.verifies_within_steps or self.check):
            for are_steps, some in groupby(stages, lambda stage: isinstance(stage, Step)):
                (self._run_as_one if are_steps else self._run_each)(list(some), op)
        else:
            self._run_each(stages, op)

    def _run_each(self, stages: Sequence[Stage], op: Op) -> None:
        for stage in _one_by_one(stages) if self.check else stages:
            with self.check(stage, op) if self.check else nullcontext():
                self._run_stage(stage, op)
            if self.verify_each and op.parent is None:
                verify(op)

    def _run_stage(self, stage: Stage, op: Op) -> None:
        if isinstance(stage, Nested):
            for inner in _children(op):
                if inner.name == stage.anchor or (stage.anchor == "any" and inner.is_isolated):
                    self._run(stage.stages, inner)
        elif isinstance(stage, Step):
            self.on_expansion(stage, expanded := stage.expand(op))
            with self._watching(stage, op):
                self._run(expanded, op)
        else:
            for target in _targets(stage, op):
                self._run_pass(stage, target)

    def _run_as_one(self, steps: Sequence[Stage], op: Op) -> None:
        names = ",".join(map(str, steps))
        self.verify_each = False
        try:
            self._run_each(steps, op)
        except (IRError, UsageError):
            raise
        except Exception:
            _verify_after(names, op)  # Invalid IR from an earlier part would explain it.
            raise
        finally:
            self.verify_each = True
        _verify_after(names, op)

    def _watching(self, each: Pass, op: Op) -> AbstractContextManager[object]:
        if not self.instruments:
            return nullcontext()
        with ExitStack() as stack:
            for instrument in self.instruments:
                stack.enter_context(instrument(each, op))
            return stack.pop_all()

    def _run_pass(self, each: Pass, op: Op) -> None:
        with self._watching(each, op):
            try:
                each.run(op)
            except RecursionError:  # As from a chain of thousands of calls.
                limit = f"the limit of {sys.getrecursionlimit()} stack frames"
                raise op.error(f"takes {each.name} deeper than {limit}") from None
            if type(each).review is not Pass.review:
                self._to_review[each, op] = None
            self.changed_anything |= not op.verified  # Any edit clears the mark.
            if self.verify_each:
                _verify_after(each.name, op)


def _verify_after(name: str, op: Op) -> None:
    try:
        verify(op)
    except IRError as error:
        raise error.note(NOWHERE, f"the pass {name} left the IR like this") from None


def tried(root: Op, passes: str) -> Op:
    """A copy after some passes, of whose warnings and statistics the user sees nothing."""
    copy, counting = root.clone(), statistics.set(None)
    try:
        with listening(lambda _: None):
            PassManager(verify_each=False).run(parse_pipeline(passes), copy)
    finally:
        statistics.reset(counting)
    return copy


def top_level(stages: Sequence[Stage], root: Op) -> Sequence[Stage]:
    """The stages for `root` itself, without mlir-opt's outer `builtin.module(...)`."""
    if (
        len(stages) == 1
        and isinstance(stages[0], Nested)
        and stages[0].anchor in (root.name, "any")
    ):
        return stages[0].stages
    return stages


def _one_by_one(stages: Sequence[Stage]) -> Iterator[Stage]:
    """`f(a,b)` as `f(a),f(b)`. The ops of a nested pipeline are isolated, so that does the same."""
    for stage in stages:
        if isinstance(stage, Nested):
            yield from (Nested(stage.anchor, [inner]) for inner in _one_by_one(stage.stages))
        else:
            yield stage


def _children(op: Op) -> list[Op]:
    return [inner for region in op.regions for block in region.blocks for inner in block.ops]


def _targets(each: Pass, op: Op) -> Iterator[Op]:
    if isinstance(op, each.on):
        yield op
    elif not op.is_symbol_table:
        wanted = getattr(each.on, "name", each.on.__name__.lower())
        raise UsageError(f"{each.name} runs on a {wanted}, so it cannot be nested in {op.name}")
    else:
        for inner in _children(op):
            if isinstance(inner, each.on) or inner.name == "builtin.module":
                yield from _targets(each, inner)
