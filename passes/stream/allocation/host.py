"""Lowers the async ops that stand outside of execution regions."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.stream import async_ops, parameter, resource
from pyrepro_opt.dialects.stream.calls import AsyncFunc, CmdFunc
from pyrepro_opt.dialects.stream.types import ResourceType
from pyrepro_opt.dialects.util.ties import UNTIED, Tied
from pyrepro_opt.ir.attributes import DictionaryAttr, Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import INDEX, FunctionType

EXPLICIT_FORMS: dict[type[Op], type[Op]] = {
    async_ops.AsyncLoad: resource.ResourceLoad,
    async_ops.AsyncStore: resource.ResourceStore,
    parameter.AsyncParameterLoad: parameter.CmdParameterLoad,
    parameter.AsyncParameterRead: parameter.CmdParameterRead,
    parameter.AsyncParameterWrite: parameter.CmdParameterWrite,
    parameter.AsyncParameterGather: parameter.CmdParameterGather,
    parameter.AsyncParameterScatter: parameter.CmdParameterScatter,
}
"""Each has the fields of the async op, less the ends of ranges and the tied result."""


def make_explicit(op: Op) -> None:
    kind = EXPLICIT_FORMS[type(op)]
    fields: dict[str, Any] = {name: getattr(op, name) for name in op.fields if name in kind.fields}
    if isinstance(op, parameter.AsyncParameterLoad):
        fields["source_keys"], fields["source_offsets"] = [op.source_key], [op.source_offset]
        fields["outputs"], fields["result_sizes"] = [op.result], [op.result_size]
    explicit = Builder.before(op).create(kind, **fields)
    tied = [each for each in op.ties() if each] if isinstance(op, Tied) else []
    op.replace_with([*tied, *explicit.results])


def lower_declaration(function: AsyncFunc) -> None:
    """A resource comes with an offset and a length, and an untied one is passed, not returned."""
    type, none = function.function_type, DictionaryAttr(())
    arguments = list(zip(type.inputs, function.arg_attrs or [none] * len(type.inputs), strict=True))
    results = []
    ties = dict(enumerate(function.tied_operands or ()))
    for index, output in enumerate(type.outputs):
        entry = output, function.res_attrs[index] if function.res_attrs else none
        if not isinstance(output, ResourceType):
            results.append(entry)
        elif ties.get(index, UNTIED) == UNTIED:
            arguments.append(entry)
    ranged: list[tuple[Type, DictionaryAttr]] = []
    for entry in arguments:
        ranged += [entry, *[(INDEX, none)] * 2] if isinstance(entry[0], ResourceType) else [entry]
    Builder.before(function).insert(
        CmdFunc.build(
            function.location,
            function.attributes,
            sym_name=function.sym_name,
            sym_visibility=function.sym_visibility,
            function_type=FunctionType(
                tuple([type for type, _ in ranged]), tuple([type for type, _ in results])
            ),
            arg_attrs=tuple([attributes for _, attributes in ranged]) or None,
            res_attrs=tuple([attributes for _, attributes in results]) or None,
        )
    )
    function.erase()
