from __future__ import annotations

from itertools import permutations

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import overwritten_by
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.operands import SharedOperands, ranges_of
from pyrepro_opt.dialects.stream.async_ops import AsyncOp
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.materialize_copy_on_write import copy_operand
from pyrepro_opt.pipeline import Pass


class SeparateBindings(Pass, name="iree-stream-separate-bindings"):
    """Gives an op a copy of each operand that it would otherwise overwrite while it reads it.

    IREE 3.14 leaves such ops behind where one value is both tied and an input, or where a result is
    stored in an input's own buffer. An elementwise dispatch may stay as it is.
    """

    def run(self, op: Op) -> None:
        work = [each for function in host_functions(op) for each in function.walk(AsyncOp)]
        writers = [each for each in work if overwritten_by(each) and len(ranges_of(each)) > 1]
        if not writers:
            return
        operands = SharedOperands(Aliases(op))
        for each in [each for each in writers if not isinstance(each.parent, WorkRegion)]:
            copied: set[int] = set()
            for written, other in permutations(ranges_of(each), 2):
                # Two results at different ranges were put there, and a copy would lose one of them.
                is_value = not other.writes or (other.resource, other.part) == written[2:4]
                is_open = written.writes and copied.isdisjoint((written.place, other.place))
                if is_open and is_value and operands.clash(each, written, other):
                    copy_operand(each, other.place)
                    copied.add(other.place)
