"""The bytes that a dispatch really loads and stores, from the body of its executable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic
from pyrepro_opt.analysis.timeline.numbers import Numbers
from pyrepro_opt.analysis.timeline.spans import Span
from pyrepro_opt.dialects.hal.commands import AnyDispatch
from pyrepro_opt.dialects.hal.executables import Export
from pyrepro_opt.dialects.hal.interface import BindingSubspan, ConstantLoad
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.executable import ExecutableExport, bindings_of, uniforms_of
from pyrepro_opt.dialects.stream.types import BINDING, is_resource
from pyrepro_opt.ir.effects import Bytes, Elements, Read, View, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import DYNAMIC, INDEX, TensorType, bit_width


class Piece(NamedTuple):
    """Bytes of a binding, counted from its start. Without an end, any from `start` on."""

    writes: bool
    start: Symbolic = ZERO
    end: Symbolic | None = None
    is_exact: bool = False


_Dispatch = AsyncDispatch | CmdDispatch | AnyDispatch
_Given = dict[tuple[Value, Bytes], list[Piece]]
_ANYTHING = [Piece(writes=False), Piece(writes=True)]


class Dispatches:
    def __init__(self) -> None:
        self._bodies: dict[tuple[Function, tuple[Symbolic, ...]], list[list[Piece]]] = {}
        self._ops: dict[Op, tuple[Numbers, _Given]] = {}

    def narrowed(
        self, op: Op, effect: Read | Write, length: Symbolic, numbers: Numbers
    ) -> list[Span] | None:
        """The spans within a declared range. None if the op does just what it declares."""
        if not isinstance(op, _Dispatch):
            return [Span(ZERO, length, is_exact=False)] if "callee" in op.properties else None
        known = self._ops.get(op)
        if known is None or known[0] is not numbers:
            known = self._ops[op] = numbers, self._pieces(op, numbers)
        assert isinstance(effect.buffer, Value) and isinstance(effect.part, Bytes)
        return [
            Span(piece.start, length if piece.end is None else piece.end, piece.is_exact)
            for piece in known[1].get((effect.buffer, effect.part), _ANYTHING)
            if piece.writes == isinstance(effect, Write)
        ]

    def of_body(self, function: Function, uniforms: tuple[Symbolic, ...]) -> list[list[Piece]]:
        """What the function touches of each of its bindings, when it is given these numbers."""
        if (function, uniforms) not in self._bodies:
            self._bodies[function, uniforms] = _Body(function, uniforms).pieces()
        return self._bodies[function, uniforms]

    def _pieces(self, op: _Dispatch, numbers: Numbers) -> _Given:
        ranges, uniforms = _arguments(op)
        functions = [_code(each, len(ranges), len(uniforms)) for each in _exports(op)]
        given: _Given = {}
        for function in functions:
            if function is None:
                return {}
            touched = self.of_body(function, tuple(map(numbers.of, uniforms)))
            for each, pieces in zip(ranges, chain(touched, repeat([])), strict=False):
                if len(functions) > 1:  # Only one of the variants runs.
                    pieces = [piece._replace(is_exact=False) for piece in pieces]
                given.setdefault(each, []).extend(pieces)
        return given


def _exports(op: _Dispatch) -> list[Op | None]:
    if isinstance(op, AnyDispatch):
        return [op.export()]
    return [lookup(op, each) for each in op.entry_points]


def _code(export: Op | None, bindings: int, uniforms: int) -> Function | None:
    """The function, if it takes so many arguments and shows all that it does with them."""
    if not isinstance(export, ExecutableExport | Export):
        return None
    if (function := export.function()) is None or function.is_external:
        return None
    inputs = function.signature.inputs
    if isinstance(export, Export):
        # Translated code takes its bindings another way, and a callee can ask for them itself.
        if inputs or export.condition_fallback or function.walk(Call):
            return None
        counts = len(export.layout.bindings), export.layout.constants
    else:
        counts = inputs.count(BINDING), len(inputs) - inputs.count(BINDING)
    return function if counts == (bindings, uniforms) else None


def _arguments(op: _Dispatch) -> tuple[list[tuple[Value, Bytes]], Sequence[Value]]:
    """The range behind each binding of its function, and the numbers that it passes."""
    if isinstance(op, AnyDispatch):
        return [(b.buffer, Bytes(b.offset, b.length)) for b in op.bindings], op.constants
    if isinstance(op, CmdDispatch):
        return [(b.resource, Bytes(b.offset, b.length)) for b in op.bindings()], op.uniform_operands
    ranges = [(each.resource, Bytes(each.offset, each.length)) for each in op.ranges()]
    for result, size in zip(op.outputs, op.result_sizes, strict=True):
        if op.tied_operand(result) is None:
            ranges.append((result, Bytes(0, size)))
    return ranges, [each for each in op.resource_operands if not is_resource(each)]


class _Body:
    def __init__(self, function: Function, uniforms: Sequence[Symbolic]) -> None:
        self.block = function.regions[0].entry
        self.bindings = bindings_of(function)
        given: dict[Value, Symbolic] = dict(zip(uniforms_of(function), uniforms, strict=False))
        self.subspans: list[BindingSubspan] = []
        for op in () if self.block.arguments else function.walk():
            if isinstance(op, ConstantLoad) and op.ordinal < len(uniforms):
                given[op.result] = uniforms[op.ordinal]
            elif isinstance(op, BindingSubspan):
                self.subspans.append(op)
        self.integers = Integers(given.get)
        self.passed = {atom for each in uniforms for atom in each.unknowns}

    def pieces(self) -> list[list[Piece]]:
        """For each binding. Stream passes them as arguments, and in HAL the code asks for them."""
        if not self.bindings:
            count = max([op.binding + 1 for op in self.subspans], default=0)
            asked = [[op for op in self.subspans if op.binding == n] for n in range(count)]
            return [[p for op in each for p in self._through(op)] for each in asked]
        return [[p for user in each.users for p in self._through(user)] for each in self.bindings]

    def _through(self, subspan: Op) -> Iterator[Piece]:
        view = next(iter(subspan.effects()), None)
        if isinstance(subspan, BindingSubspan):
            result, offset, dims = subspan.result, subspan.byte_offset or 0, subspan.dynamic_dims
        elif isinstance(view, View) and isinstance(view.part, Bytes):
            result, offset = view.result, view.part.offset
            dims = tuple([each for each in subspan.operands if each.type is INDEX][1:])
        else:
            yield from _ANYTHING
            return
        start = self.integers.of(offset)
        is_placed = self._is_known(start)
        tensor = getattr(result.type, "tensor", None)
        shape = self._shape(tensor, list(dims)) if is_placed and tensor else None
        for user in result.users:
            for effect in user.effects():
                if not isinstance(effect, Read | Write):
                    yield from _ANYTHING
                elif effect.buffer is not result:
                    continue
                elif shape is None or tensor is None:
                    yield Piece(isinstance(effect, Write), start if is_placed else ZERO)
                else:
                    bits = _stored_bits(tensor)
                    for first, end, is_exact in self._elements(shape, effect.part):
                        yield Piece(
                            isinstance(effect, Write),
                            start + first * bits // 8,
                            start + (end * bits).ceildiv(8),
                            is_exact and user.block is self.block,
                        )

    def _shape(self, tensor: TensorType, dims: list[Value]) -> list[Symbolic] | None:
        """None if it does not say where the elements lie."""
        if tensor.encoding or not _stored_bits(tensor) or len(dims) != tensor.dynamic_rank:
            return None
        shape = [self.integers.of(dims.pop(0) if n == DYNAMIC else n) for n in tensor.shape]
        return shape if all(map(self._is_known, shape)) else None

    def _elements(
        self, shape: list[Symbolic], box: object
    ) -> Iterator[tuple[Symbolic, Symbolic, bool]]:
        """A box's first run of elements, and the stretch that holds all of its runs."""
        pitches, count = [], ONE
        for size in reversed(shape):
            pitches.append(count)
            count *= size
        lists = (
            [list(map(self.integers.of, each)) for each in box] if isinstance(box, Elements) else []
        )
        if not lists or not all(self._is_known(each) for numbers in lists for each in numbers):
            yield ZERO, count, False
            return
        first, reach, run = ZERO, ONE, ONE
        for pitch, offset, size, stride in zip(pitches, *map(reversed, lists), strict=True):
            first += offset * pitch
            if run == reach == pitch * stride:
                run *= size
            reach += (size - 1) * stride * pitch
        yield first, first + run, True
        if run != reach:
            yield first, first + reach, False

    def _is_known(self, value: Symbolic) -> bool:
        """Whether the dispatch's operands settle it, and not data or a workgroup's place."""
        return self.passed.issuperset(value.unknowns)


def _stored_bits(tensor: TensorType) -> int:
    """An i1 has a byte, and 2 and 4 bits are packed. 0 if the layout is not known."""
    width = bit_width(tensor.element) or 0
    return 8 if width == 1 else width if width & width - 1 == 0 else 0
