"""An executable's functions take bindings, which they see as tensors through subspans."""

from __future__ import annotations

from pyrepro_opt.dialects.flow import dispatch as flow
from pyrepro_opt.dialects.iree_tensor_ext import DispatchTensorType
from pyrepro_opt.dialects.stream import executable as stream
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.dialects.util.shapes import dim_count
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Symbol, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import FunctionType

_COUNTERPARTS: dict[type[Op], type[Op]] = {
    flow.Executable: stream.Executable,
    flow.ExecutableEnd: stream.ExecutableEnd,
    flow.ExecutableExport: stream.ExecutableExport,
    flow.FlowReturn: stream.WorkgroupReturn,
    flow.WorkgroupId: stream.WorkgroupId,
    flow.WorkgroupCount: stream.WorkgroupCount,
    flow.WorkgroupSize: stream.WorkgroupSize,
}


def convert_executable(executable: flow.Executable) -> None:
    for op in executable.walk():
        if kind := _COUNTERPARTS.get(type(op)):
            regions = [region.take() for region in op.regions]
            types = types_of(op.results)
            properties = {**kind.defaults, **op.properties}
            new = kind(op.operands, types, properties, op.attributes, regions, (), op.location)
            new.move_before(op)
            op.replace_with(new.results)
        elif isinstance(op, Function) and isinstance(op, Symbol) and op.is_public:
            _take_bindings(op)


def _take_bindings(function: Function) -> None:
    entry = function.regions[0].entry
    bound = [each for each in entry.arguments if isinstance(each.type, DispatchTensorType)]
    top = Builder(entry, entry.first, function.location)
    zero = top.index(0) if bound else None
    for argument in bound:
        type, users = argument.type, list(argument.users)
        argument.set_type(BINDING)
        fields = {"binding": argument, "byte_offset": zero, "result": type}
        if not dim_count(type):
            top.location = argument.location
            argument.replace_with(top.create(stream.BindingSubspan, **fields).result, users)
            continue
        for user in users:
            dims = _dims_after(argument, dim_count(type), user)
            seen = Builder.before(user).create(stream.BindingSubspan, dynamic_dims=dims, **fields)
            argument.replace_with(seen.result, [user])
    for tie in function.walk(flow.DispatchTieShape):
        tie.replace_with([tie.operand])
    function.set_property(
        "function_type", FunctionType(types_of(entry.arguments), function.signature.outputs)
    )


def _dims_after(binding: Value, count: int, user: Op) -> tuple[Value, ...]:
    """A tie, a load and a store each have the binding's dims right after it."""
    start = user.operands.index(binding) + 1
    if user.dialect not in ("flow", "iree_tensor_ext") or len(user.operands) < start + count:
        raise user.error("takes a binding with dynamic dims; tie them to it first")
    return user.operands[start : start + count]
