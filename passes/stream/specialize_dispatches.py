from __future__ import annotations

from collections import defaultdict

from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.tensor.parts import Extract
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import DenseAttr, FloatAttr, IntegerAttr
from pyrepro_opt.ir.graph import Argument, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I32, I64, INDEX, TensorType
from pyrepro_opt.passes.stream.dispatch_sites import Kernel, kernels
from pyrepro_opt.pipeline import Pass, count

_Column = list[IntegerAttr | FloatAttr]
"""An operand's value at each dispatch."""


class SpecializeDispatches(Pass, name="iree-stream-specialize-dispatches"):
    """Moves the operands that are constants at every dispatch into tables in the executable.

    Each dispatch passes the number of its row in their place.
    """

    def run(self, op: Op) -> None:
        for kernel in kernels(op):
            columns: dict[Argument, _Column] = {}
            for place, argument in enumerate(kernel.uniforms):
                passed = [each.uniform_operands[place].constant for each in kernel.dispatches]
                column = [each for each in passed if isinstance(each, IntegerAttr | FloatAttr)]
                if len(column) == len(passed) > 1:
                    columns[argument] = column
            if columns:
                _specialize(kernel, columns)
                count("removed operands", len(columns))


def _specialize(kernel: Kernel, columns: dict[Argument, _Column]) -> None:
    uniforms = kernel.uniforms
    for number, dispatch in enumerate(kernel.dispatches):
        row = Builder.before(dispatch.ancestor(CmdExecute) or dispatch).index(number)
        pairs = zip(uniforms, dispatch.uniform_operands, strict=True)
        dispatch.uniform_operands = [*[value for name, value in pairs if name not in columns], row]
    entry = kernel.function.regions[0].entry
    top = Builder(entry, entry.first, kernel.function.location)
    row = entry.add_argument(INDEX, kernel.function.location)
    groups: dict[Type, list[Argument]] = defaultdict(list)
    for argument, column in columns.items():
        groups[_stored_type(column)].append(argument)
    tables = [
        _table(type, [columns[each] for each in group], top) for type, group in groups.items()
    ]
    for table, group in zip(tables, groups.values(), strict=True):
        for place, argument in enumerate(group):
            value = top.create(Extract, tensor=table, indices=[row, top.sum(place)]).result
            if argument.type is INDEX:
                value = top.create(IndexCast, source=value, result=INDEX).result
            argument.replace_with(value)
    kernel.set_arguments([each for each in entry.arguments if each not in columns])


def _stored_type(column: _Column) -> Type:
    if column[0].type is not INDEX:
        return column[0].type
    return I32 if all(-(1 << 31) <= each.value < 1 << 31 for each in column) else I64


def _table(element: Type, columns: list[_Column], at: Builder) -> Value:
    rows = list(zip(*columns, strict=True))
    type = TensorType((len(rows), len(columns)), element)
    return at.constant(DenseAttr.of(type, [each for row in rows for each in row]))
