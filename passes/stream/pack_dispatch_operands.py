from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.arith.casts import Bitcast, ExtUI, IndexCastUI, TruncI
from pyrepro_opt.dialects.arith.integers import OrI, ShLI, ShRUI
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.complex import Create, Im, Re
from pyrepro_opt.dialects.stream.attributes import ResourceConfig
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.executable import Executable, ExecutableExport
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Argument, Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I32, I64, INDEX, ComplexType, FloatType, IntegerType
from pyrepro_opt.passes.stream.dispatch_sites import Kernel, stated_about
from pyrepro_opt.pipeline import Pass

_WORD = I32.width


class PackDispatchOperands(Pass, name="iree-stream-pack-dispatch-operands", on=Module):
    """Passes each operand of a dispatch as i32 words, the low one first, as HAL's constants are.

    An index takes two words, unless the `stream.resources` around the executable gives it 32 bits.
    """

    def run(self, module: Module) -> None:
        for op in module.body.entry.ops:
            if isinstance(op, Module):
                self.run(op)
            elif isinstance(op, Function):
                for execute in op.walk(CmdExecute):
                    _pack(execute)
            elif isinstance(op, Executable):
                exports = [each for each in op.body.entry.ops if isinstance(each, ExecutableExport)]
                for export in exports:
                    if function := export.defined_function():
                        _unpack(Kernel(export, function, []), _index_type(export))


def _index_type(op: Op) -> IntegerType:
    config = op.inherited("stream.resources")
    return I32 if isinstance(config, ResourceConfig) and config.index_bits == _WORD else I64


def _pack(execute: CmdExecute) -> None:
    before = Builder.before(execute)
    words: dict[tuple[Value, Type], list[Value]] = {}
    for dispatch in execute.walk(CmdDispatch):
        operands = dispatch.uniform_operands
        if any(each.type is not I32 for each in operands):
            index, *others = set(map(_index_type, dispatch.exports())) or {_index_type(dispatch)}
            if others:
                raise dispatch.error("has entry points that differ in the bits of an index")
            for each in operands:
                if (each, index) not in words:
                    words[each, index] = _split(each, index, dispatch, before)
            dispatch.uniform_operands = [word for each in operands for word in words[each, index]]


def _unpack(kernel: Kernel, index: IntegerType) -> None:
    if all(each.type is I32 for each in kernel.uniforms):
        return
    entry = kernel.function.regions[0].entry
    top = Builder(entry, entry.first, kernel.function.location)
    arguments: list[Argument] = []

    def words(old: Argument) -> Iterator[Value]:
        while True:
            arguments.append(entry.add_argument(I32, old.location))
            yield arguments[-1]

    for old in list(entry.arguments):
        if old.type in (I32, BINDING):
            arguments.append(old)
            continue
        joined = _join(old.type, words(old), index, kernel.function, top)
        assert joined.op is not None
        joined.op.attributes = stated_about(old)
        old.replace_with(joined)
    kernel.set_arguments(arguments)


def _bits(type: Type, index: IntegerType, user: Op) -> IntegerType:
    """The integer type that holds the bits of a scalar."""
    if type is INDEX:
        return index
    if isinstance(type, FloatType) or (isinstance(type, IntegerType) and not type.sign):
        return IntegerType(type.width)
    raise user.error(f"takes {type}, which cannot be packed into i32 words")


def _cast(value: Value, to: Type, at: Builder) -> Value:
    if value.type is to:
        return value
    kind: type[Op] = Bitcast
    if INDEX in (value.type, to):
        kind = IndexCastUI
    elif isinstance(value.type, IntegerType) and isinstance(to, IntegerType):
        kind = ExtUI if to.width > value.type.width else TruncI
    return at.create(kind, source=value, result=to).results[0]


def _shifted(kind: type[ShLI | ShRUI], value: Value, by: int, at: Builder) -> Value:
    assert isinstance(value.type, IntegerType)
    if by == 0:
        return value
    amount = at.constant(IntegerAttr(by, value.type))
    return at.create(kind, lhs=value, rhs=amount, result=value).result


def _split(value: Value, index: IntegerType, user: Op, at: Builder) -> list[Value]:
    if isinstance(value.type, ComplexType):
        parts = [at.create(kind, operand=value).result for kind in (Re, Im)]
        return [word for part in parts for word in _split(part, index, user, at)]
    bits = _bits(value.type, index, user)
    whole = _cast(value, bits, at)
    return [_cast(_shifted(ShRUI, whole, by, at), I32, at) for by in range(0, bits.width, _WORD)]


def _join(type: Type, words: Iterator[Value], index: IntegerType, user: Op, at: Builder) -> Value:
    if isinstance(type, ComplexType):
        real, imaginary = (_join(type.element, words, index, user, at) for _ in range(2))
        return at.create(Create, real=real, imaginary=imaginary, result=type).result
    bits = _bits(type, index, user)
    whole = _cast(next(words), bits, at)
    for by in range(_WORD, bits.width, _WORD):
        high = _shifted(ShLI, _cast(next(words), bits, at), by, at)
        whole = at.create(OrI, lhs=whole, rhs=high, result=bits).result
    return _cast(whole, type, at)
