"""Holds what a kernel's arguments claim against what it is really launched with.

An allocation of the simulated device is aligned to anything, so an offset stands for an address.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyrepro_opt.dialects.stream.claims import KEYS, Claims, claims_of, is_rebound
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.run.extents import Extent
from pyrepro_opt.run.interpreter import Machine


class _Bound(NamedTuple):
    place: int
    argument: Value
    claims: Claims
    extent: Extent


class Launches:
    def __init__(self, machine: Machine) -> None:
        self._claims_of = cache(claims_of)

    @contextmanager
    def checked(self, op: CmdDispatch, kernel: Function, values: Sequence[Any]) -> Iterator[None]:
        """Goes around the run of a kernel on these values of its arguments."""
        if kernel.is_external:
            raise kernel.error("has no body, so it cannot run")
        bindings: list[_Bound] = []
        for (argument, claims), value in zip(self._claims_of(kernel).items(), values, strict=True):
            if isinstance(value, Extent):
                claims = Claims(claims.alignment) if is_rebound(op, kernel) else claims
                bindings.append(_Bound(len(bindings), argument, claims, value))
            elif claims.alignment and value % claims.alignment:
                what = f"passes {value} as operand #{argument.index - len(bindings)}"
                problem = f"{what}, which is not a multiple of {claims.alignment}"
                raise _broken(op, problem, argument, "alignment")
        # Where a dynamic size is zero, slices that otherwise differ come to be equal.
        filled = [each for each in bindings if each.extent.size]
        for each in filled:
            for field, problem in _problems(op, each, bindings):
                what = f"passes {_text(each.extent)} as binding #{each.place}"
                raise _broken(op, f"{what}, {problem}", each.argument, field)
        copies = [(each, each.extent.unchecked.copy()) for each in filled if each.claims.invariant]
        yield
        for each, before in copies:
            if not np.array_equal(before, after := each.extent.unchecked):
                byte = int(np.argmax(before != after))
                problem = f"changes byte {byte} of binding #{each.place}, which is invariant"
                raise _broken(op, problem, each.argument, "invariant")


def _problems(
    op: CmdDispatch, bound: _Bound, bindings: Sequence[_Bound]
) -> Iterator[tuple[str, str]]:
    """Each claim that is false, and what is so in its place."""
    claims, extent = bound.claims, bound.extent
    if claims.alignment and extent.offset % claims.alignment:
        yield "alignment", f"which is not aligned to {claims.alignment} bytes"
    if claims == Claims(claims.alignment):
        return
    for other in bindings if claims.slice_index is not None else ():
        if other.claims.slice_index == claims.slice_index and other.extent != extent:
            yield "slice_index", f"which is not the slice of binding #{other.place}"
    same = [each.place for each in bindings if each.extent == extent]
    writer = next((each for each in same if op.resource_accesses[each] != "ro"), None)
    is_written = writer is not None
    fate = f"which binding #{writer} writes" if is_written else "which no binding writes"
    if claims.invariant == is_written:
        yield "invariant", fate
    if claims.written == (not is_written):
        yield "written", fate
    rival = next((each for each in bindings if _overlap_partly(extent, each.extent)), None)
    if claims.aliased is False and is_written and rival:
        yield "aliased", f"which is written and overlaps binding #{rival.place}"


def _overlap_partly(a: Extent, b: Extent) -> bool:
    meet = max(a.offset, b.offset) < min(a.offset + a.size, b.offset + b.size)
    return a.buffer is b.buffer and meet and a != b


def _text(extent: Extent) -> str:
    return f"bytes [{extent.offset}, {extent.offset + extent.size}) of {extent.buffer.name}"


def _broken(op: CmdDispatch, problem: str, argument: Value, field: str) -> IRError:
    return op.error(problem).note(argument, f"that goes against the {KEYS[field]} of this argument")
