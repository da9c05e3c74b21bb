"""A global tensor becomes a global resource, a global size, and an initializer for the two."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.stream.tensor import TensorEmpty
from pyrepro_opt.dialects.stream.types import resource_type
from pyrepro_opt.dialects.util.functions import Initializer, UtilReturn
from pyrepro_opt.dialects.util.globals import (
    Global,
    GlobalAccess,
    GlobalAddress,
    GlobalLoad,
    GlobalStore,
)
from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.types import Uninitialized
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import INDEX, TensorType
from pyrepro_opt.passes.stream.to_tensors.converter import (
    Converter,
    Held,
    converts,
    is_tensor,
    stream_type,
)
from pyrepro_opt.passes.stream.to_tensors.work import constant_resource


def _lifetime(variable: Global) -> str:
    return "variable" if variable.is_mutable else "constant"


def _size_symbol(variable: Global, to: Converter) -> SymbolRef | None:
    """The global that holds its size, if it needs one."""
    if not to.carries_size(variable.global_type, variable.is_public):
        return None
    if variable not in to.size_globals:
        assert variable.parent is not None
        size = Global.build(
            variable.location,
            sym_name=fresh_name(variable.parent, f"{variable.sym_name}__size"),
            sym_visibility=variable.sym_visibility,
            is_mutable=variable.is_mutable,
            global_type=INDEX,
        )
        size.move_after(variable)
        to.size_globals[variable] = size
    return SymbolRef((to.size_globals[variable].sym_name,))


def _tensor_global(op: GlobalAccess) -> Global:
    variable = op.target()
    if variable is None or not isinstance(variable.global_type, TensorType):
        raise op.error(f"cannot be converted: {op.symbol} is not a ranked tensor of this module")
    return variable


@converts(GlobalAddress)
def address(op: GlobalAddress, to: Converter) -> None:
    if (variable := op.target()) and isinstance(variable.global_type, TensorType):
        raise op.error(f"cannot be converted: {op.symbol} is a tensor, so it needs its size too")


@converts(GlobalLoad)
def load(op: GlobalLoad, to: Converter) -> Sequence[Held] | None:
    if not is_tensor(op.result):
        op.result.set_type(stream_type(op.result.type))
        return None
    variable = _tensor_global(op)
    place, type = to.place_of(variable), resource_type(_lifetime(variable))
    resource = to.create(GlobalLoad, symbol=op.symbol, result=type).result
    if symbol := _size_symbol(variable, to):
        size = to.create(GlobalLoad, symbol=symbol, result=INDEX).result
    else:
        size = to.size_of(variable.global_type, (), place)
    return [to.transfer(Held(resource, size, place), place)]


@converts(GlobalStore)
def store(op: GlobalStore, to: Converter) -> Sequence[Value] | None:
    if not is_tensor(op.value):
        return None
    variable = _tensor_global(op)
    _store(variable, to.transfer(to.held[op.value], to.place_of(variable), _lifetime(variable)), to)
    return ()


def _store(variable: Global, held: Held, to: Converter) -> None:
    to.create(GlobalStore, symbol=SymbolRef((variable.sym_name,)), value=held.resource)
    if symbol := _size_symbol(variable, to):
        to.create(GlobalStore, symbol=symbol, value=held.size)


def _initial_value(variable: Global, to: Converter) -> Held:
    value, place, lifetime = variable.initial_value, to.place_of(variable), _lifetime(variable)
    type = type_of(value)
    if value is None or not isinstance(type, TensorType) or type.dynamic_rank:
        raise variable.error("needs an initial value with a static shape")
    if not isinstance(value, Uninitialized):
        return constant_resource(value, type, (), lifetime, place, to)
    size = to.size_of(type, (), place)
    empty = to.create(
        TensorEmpty,
        affinity=place,
        result=resource_type(lifetime),
        result_encoding=type,
        result_size=size,
    )
    return Held(empty.result, size, place)


def _hoist_inline_values(module: Block) -> None:
    """A global has its inline value before any initializer runs, wherever it stands.

    Initializers run in the order of the text, and that of a tensor needs the devices, which are
    globals too. So these must come first, and then the tensors.
    """
    first_initializer = first_tensor = None
    for op in module.ops:
        if isinstance(op, Initializer):
            first_initializer = first_initializer or op
        elif isinstance(op, Global) and op.initial_value:
            is_tensor = isinstance(op.global_type, TensorType)
            is_device = op.global_type is DEVICE
            if anchor := (is_device and first_tensor) or first_initializer:
                op.move_before(anchor)
            first_tensor = first_tensor or (op if is_tensor else None)


def convert_globals(module: Block, to: Converter, share_initializers: bool) -> None:
    """Comes after the functions, whose loads and stores look at the globals' tensor types."""
    _hoist_inline_values(module)
    initializer = None
    for op in module.ops:
        if isinstance(op, Initializer) or not share_initializers:
            initializer = None
        if not isinstance(op, Global):
            continue
        if not isinstance(op.global_type, TensorType):
            op.global_type = stream_type(op.global_type)
            continue
        _size_symbol(op, to)
        if op.initial_value:
            if initializer is None:
                initializer = Initializer.build(op.location, body=Region([Block()]))
                initializer.body.entry.append(UtilReturn.build(op.location))
            initializer.move_after(to.size_globals.get(op, op))
            to.stand_before(initializer.body.entry.terminator)
            to.location = op.location
            _store(op, _initial_value(op, to), to)
        op.initial_value, op.global_type = None, resource_type(_lifetime(op))
