from __future__ import annotations

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.devices import DeviceMemoize
from pyrepro_opt.dialects.util.functions import Initializer, UtilCall, UtilFunc, UtilReturn
from pyrepro_opt.dialects.util.types import InlineNever
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Call, Function, function_of, types_of
from pyrepro_opt.ir.rewriter import Builder, Rewriter
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import FunctionType
from pyrepro_opt.passes.hal.base import ProgramPass, host_ops, members, symbol_of
from pyrepro_opt.passes.hal.devices import fixed_global, is_fixed
from pyrepro_opt.passes.hal.host_code import load, new_global, new_initializer, store
from pyrepro_opt.pipeline import count


class OutlineMemoizeRegions(ProgramPass, name="iree-hal-outline-memoize-regions"):
    """Runs each `hal.device.memoize` once, in an initializer, and keeps its results in globals.

    A region runs in place instead if it uses a value that may change from call to call, or if an
    initializer may reach it.
    """

    def run_on(self, module: Module) -> None:
        initializers: list[Function] = [*members(module, Initializer)]
        early = set(closure(initializers, lambda op: [each.target() for each in op.walk(Call)]))
        for number, op in enumerate(host_ops(module, DeviceMemoize)):
            op.verify_meaning()
            function = function_of(op)
            inputs = [op.queue_affinity, *op.body.captures()]
            is_constant = fixed_global(op.device) and all(map(is_fixed, inputs))
            if function and function not in early and is_constant:
                suffix = f"_{number}" if number else ""
                _outline(op, f"__{function.symbol_name}_memoize{suffix}", module)
                count("outlined regions")
            else:
                here = Rewriter.before(op)
                here.replace(op, here.inline(op.body.entry))


def _outline(op: DeviceMemoize, name: str, module: Module) -> None:
    # At the end of the module, all that the region loads has been initialized.
    end = Builder(module.body.entry, None, op.location)
    apply = _as_function(op, fresh_name(module, f"{name}_apply"), end)
    kept = [new_global(end, f"{name}_result_{each.index}", each.type) for each in op.outputs]
    start = new_initializer(end)
    arguments = [_made_again(each, start) for each in op.operands]
    call = start.create(UtilCall, callee=symbol_of(apply), arguments=arguments, outputs=op.outputs)
    for variable, result in zip(kept, call.outputs, strict=True):
        store(start, variable, result)
    op.replace_with([load(Builder.before(op), variable, is_final=True) for variable in kept])


def _as_function(op: DeviceMemoize, name: str, at: Builder) -> UtilFunc:
    """A function of the device and its queues, which takes over the region's ops."""
    body = Builder(Block(types_of(op.operands), op.location), None, op.location)
    values: dict[Value, Value] = dict(zip(op.operands, body.block.arguments, strict=True))
    for captured in op.body.captures():
        if captured not in values:
            values[captured] = _made_again(captured, body)
    for inner in op.body.walk():
        if any(each in values for each in inner.operands):
            inner.set_operands([values.get(each, each) for each in inner.operands])
    *contents, end = op.body.entry.ops
    for inner in contents:
        body.insert(inner)
    body.create(UtilReturn, values=end.operands)
    return at.create(
        UtilFunc,
        sym_name=name,
        sym_visibility="private",
        function_type=FunctionType(types_of(op.operands), types_of(op.outputs)),
        inlining_policy=InlineNever.of(),
        body=Region([body.block]),
    )


def _made_again(value: Value, at: Builder) -> Value:
    assert value.op is not None
    return at.insert(value.op.clone()).results[value.index]
