from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects import iree_tensor_ext as ext
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.func import Func, FuncReturn
from pyrepro_opt.dialects.iree_encoding import SetEncoding, UnsetEncoding
from pyrepro_opt.dialects.stream import executable as executables
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch
from pyrepro_opt.dialects.stream.tensor import TensorEncode
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import Location
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import DYNAMIC, INDEX, FunctionType, TensorType
from pyrepro_opt.passes.stream.encode_host_tensors import whole_ranges
from pyrepro_opt.pipeline import Pass


class MaterializeEncodings(Pass, name="iree-stream-materialize-encodings", on=Module):
    """Turns each `stream.tensor.encode` that changes the layout into a dispatch that does so."""

    def run(self, module: Module) -> None:
        made: dict[tuple[TensorType, TensorType], SymbolRef] = {}
        for function in host_functions(module):
            for op in function.walk(TensorEncode):
                if folded := op.fold():
                    op.replace_with(folded)
                    continue
                source, result = op.source_encoding, op.result_encoding
                if not (isinstance(source, TensorType) and isinstance(result, TensorType)):
                    raise op.error(f"needs ranked tensors, not {source} and {result}")
                if (source, result) not in made:
                    name = fresh_name(module, f"_encoding_{len(made)}")
                    entry = f"{name}_encode_{_spelled(source)}_to_{_spelled(result)}"
                    _executable(name, entry, source, result, op.location).move_before(function)
                    made[source, result] = SymbolRef((name, entry))
                _dispatch(op, made[source, result])


def _spelled(type: TensorType) -> str:
    return "x".join([*("D" if n == DYNAMIC else str(n) for n in type.shape), str(type.element)])


def _dispatch(op: TensorEncode, entry_point: SymbolRef) -> None:
    at, dims = Builder.before(op), [*op.source_encoding_dims, *op.result_encoding_dims]
    dispatch = at.create(
        AsyncDispatch,
        affinity=op.affinity,
        entry_points=(entry_point,),
        workload=dims,
        resource_operands=[op.source, *dims],
        outputs=op.results,
        result_sizes=[op.result_size],
        **whole_ranges([op.source_size], at.index(0)),
    )
    op.replace_with(dispatch.results)


def _executable(
    name: str, entry: str, source: TensorType, result: TensorType, location: Location
) -> executables.Executable:
    dims = [INDEX] * (source.dynamic_rank + result.dynamic_rank)
    count = Builder(Block(dims, location), None, location)
    counted = count.insert(
        ext.WorkgroupCountFromSlice(count.block.arguments, executables.XYZ, location=location)
    )
    count.create(executables.WorkgroupReturn, values=counted.results)

    body = Builder(Block([BINDING, *dims, BINDING], location), None, location)
    _change_layout(source, result, body)
    code = Builder(Block(), None, location)
    signature = FunctionType(types_of(body.block.arguments), ())
    code.create(Func, sym_name=entry, function_type=signature, body=Region([body.block]))

    inside = Builder(Block(), None, location)
    inside.create(
        executables.ExecutableExport,
        sym_name=entry,
        function_ref=SymbolRef((entry,)),
        workgroup_count=Region([count.block]),
    )
    inside.create(Module, body=Region([code.block]))
    inside.create(executables.ExecutableEnd)
    return executables.Executable.build(
        location, sym_name=name, sym_visibility="private", body=Region([inside.block])
    )


def _change_layout(source: TensorType, result: TensorType, at: Builder) -> None:
    first, *given, last = at.block.arguments
    dims = [
        at.create(ext.WorkloadOrdinal, operand=dim, ordinal=ordinal).result
        for ordinal, dim in enumerate(given)
    ]
    source_dims, result_dims = dims[: source.dynamic_rank], dims[source.dynamic_rank :]
    zero = at.index(0)
    read, written = (
        at.create(
            executables.BindingSubspan,
            binding=binding,
            byte_offset=zero,
            dynamic_dims=its_dims,
            result=ext.DispatchTensorType.of(access=access, bound=type),
        ).result
        for binding, its_dims, access, type in (
            (first, source_dims, "readonly", source),
            (last, result_dims, "writeonly", result),
        )
    )
    value = at.create(
        ext.DispatchTensorLoad,
        source=read,
        source_dims=source_dims,
        result=source,
        **_all_of(source, source_dims),
    ).result
    if source.encoding:
        plain = TensorType(source.shape, source.element)
        value = at.create(UnsetEncoding, source=value, result=plain, result_dims=source_dims).result
    if result.encoding:
        value = at.create(SetEncoding, source=value, result=result).result
    box = _all_of(result, result_dims)
    at.create(ext.DispatchTensorStore, value=value, target=written, target_dims=result_dims, **box)
    at.create(FuncReturn)


def _all_of(type: TensorType, dims: Sequence[Value]) -> dict[str, Any]:
    return {
        "sizes": dims,
        "static_offsets": (0,) * type.rank,
        "static_sizes": type.shape,
        "static_strides": (1,) * type.rank,
    }
