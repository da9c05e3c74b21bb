"""Functions, globals and all other ops that only hand Stream's values on."""

from __future__ import annotations

from pyrepro_opt.dialects.hal.executables import Declaration
from pyrepro_opt.dialects.stream.attributes import TimepointAttr
from pyrepro_opt.dialects.stream.executable import Executable
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.resource import ResourceTransients
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.hal.from_stream.converter import Converter, converts, hal_type


@converts(Op)
def retype(op: Op, to: Converter) -> None:
    for result in op.results:
        result.set_type(hal_type(result.type))
    for block in [block for region in op.regions for block in region.blocks]:
        for argument in block.arguments:
            argument.set_type(hal_type(argument.type))
        for inner in block.ops:
            if inner.block:  # A pattern may take care of a later op too.
                to.convert(inner)


@converts(Function)
def function(op: Function, to: Converter) -> None:
    if hal_type(op.signature) is not op.signature:
        op.set_property("function_type", hal_type(op.signature))
    retype(op, to)


@converts(Global)
def variable(op: Global, to: Converter) -> None:
    if hal_type(op.global_type) is op.global_type:
        return
    if op.initial_value and not isinstance(op.initial_value, TimepointAttr):
        raise op.error("cannot be converted: in HAL only an initializer can give it a value")
    op.global_type, op.initial_value = hal_type(op.global_type), None


@converts(Declaration)
def device_code(op: Declaration, to: Converter) -> None:
    """Its contents are for the code generator."""


@converts(Executable)
def without_interface(op: Executable, to: Converter) -> None:
    raise op.error("cannot be converted: run iree-hal-materialize-interfaces first")


@converts(ResourceTransients)
def transients(op: ResourceTransients, to: Converter) -> None:
    raise op.error("cannot be converted: IREE's iree-stream-emplace-transients must place it first")


@converts(StreamOp)
def unlowered(op: StreamOp, to: Converter) -> None:
    raise op.error("has no counterpart in HAL: the steps up to reuse-allocations come first")
