"""Runs the body of a dispatch once for each workgroup."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.run.dispatch_races import DispatchRaces
from pyrepro_opt.run.interpreter import Machine


class Workgroup:
    """The workgroup whose run of a body is under way."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._id: Sequence[int] = ()
        self._count: Sequence[int] = ()
        self._is_tiled: dict[Function, bool] = {}

    def is_asked_for_by(self, body: Function) -> bool:
        """Whether the body asks which workgroup it is. If not, one run does all the work."""
        if body not in self._is_tiled:
            self._is_tiled[body] = any(".workgroup." in op.name for op in body.walk())
        return self._is_tiled[body]

    def answer(self, query: Op, dimension: int) -> int:
        """The id, count or size that an op of Flow, Stream or HAL asks for. The size is 1."""
        what = query.name.rpartition(".")[2]
        listed = {"id": self._id, "count": self._count}.get(what, ())
        return listed[dimension] if dimension < len(listed) else int(what != "id")

    def run_all(self, op: Op, body: Function, count: Sequence[int], arguments: list[Any]) -> None:
        self._count = count if self.is_asked_for_by(body) else [min(n, 1) for n in count]

        def run() -> None:
            for place in product(*map(range, self._count)):
                self._id = place
                self._machine.call(body, arguments)

        try:
            self._machine.state(DispatchRaces).check(op, run, self.is_asked_for_by(body))
        except IRError as error:
            if error.diagnostic.location != op.location:
                error.note(op, "in this dispatch")
            raise
