"""A dispatch's footprint: the bytes that it really loads and stores, from its executable's body.

Once IREE has fused bindings, each spans a whole buffer, and only the subspans that the code takes
of them say which bytes it touches.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import prod

from pyrepro_opt.analysis.memory.indexing import is_read_in_step, is_safe_over, leads_to
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic, maximum
from pyrepro_opt.dialects.util.launches import Interface, Launcher, Subspanner
from pyrepro_opt.dialects.util.storage import BYTE, paddings, stored_bits
from pyrepro_opt.ir.effects import Elements, Index, Read, Write
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, ShapedType, TensorType

__all__ = [
    "BindingAccess",
    "DispatchFootprints",
    "Subspan",
    "is_in_step",
    "overwrites_its_input",
    "subspans_of",
]


class Subspan(NamedTuple):
    """A tensor or memref that a kernel sees in one of its bindings."""

    op: Op
    type: ShapedType
    offset: Symbolic
    shape: tuple[Symbolic, ...]


class BindingAccess(NamedTuple):
    """Bytes of a binding, counted from its start. Without an end, any from `start` on."""

    writes: bool
    start: Symbolic = ZERO
    end: Symbolic | None = None
    is_exact: bool = False
    """Whether all of them are surely touched."""
    counts: tuple[Symbolic, ...] = ()
    """The sizes of its box that could be zero, and so leave it empty."""
    pattern: object = None
    """Equal for accesses that find their n-th elements equally far from their starts."""
    binding: int = 0
    subspan: Op | None = None
    op: Op | None = None
    """The load or the store."""
    tensor: tuple[Symbolic, Symbolic] | None = None
    """Where the tensor starts and ends, for a store to only a box of it."""


def _anything(binding: int, subspan: Op | None = None) -> list[BindingAccess]:
    return [BindingAccess(writes, subspan=subspan, binding=binding) for writes in (False, True)]


class DispatchFootprints:
    def __init__(self) -> None:
        self._bodies: dict[tuple[Function, tuple[Symbolic, ...]], list[list[BindingAccess]]] = {}

    def of(self, op: Launcher, value_of: Callable[[Index], Symbolic]) -> list[list[BindingAccess]]:
        """For each of its bindings. `value_of` gives the numbers that the host passes."""
        if not (kernels := op.kernels()):
            return [_anything(place) for place in range(len(op.bound_ranges()))]
        uniforms = tuple(map(value_of, op.passed_numbers()))
        found = [self.of_kernel(op, each, uniforms) for each in kernels]
        if len(found) == 1:
            return found[0]
        # Only one of the variants runs.
        bindings = zip(*found, strict=True)
        return [
            [a._replace(is_exact=False) for each in variants for a in each] for variants in bindings
        ]

    def of_kernel(
        self, op: Launcher, kernel: Function, uniforms: tuple[Symbolic, ...]
    ) -> list[list[BindingAccess]]:
        if (kernel, uniforms) not in self._bodies:
            body = _Body(kernel, op.interface(kernel), uniforms)
            self._bodies[kernel, uniforms] = [
                [
                    access
                    for each in body.takers.get(place, ())
                    for access in body.accesses(each, place)
                ]
                for place in range(len(op.bound_ranges()))
            ]
        return self._bodies[kernel, uniforms]


def subspans_of(
    op: Launcher, kernel: Function, uniforms: Sequence[Symbolic]
) -> list[list[Subspan]]:
    """For each binding."""
    body, places = _Body(kernel, op.interface(kernel), uniforms), range(len(op.bound_ranges()))
    return [[*filter(None, map(body.subspan, body.takers.get(place, ())))] for place in places]


class _Body:
    def __init__(
        self, kernel: Function, interface: Interface, uniforms: Sequence[Symbolic]
    ) -> None:
        self.block = kernel.regions[0].entry
        self.takers, numbers = interface
        given = {value: uniforms[at] for value, at in numbers.items() if at < len(uniforms)}
        self.integers = Integers(given.get)
        self.passed = {atom for each in uniforms for atom in each.unknowns}

    def subspan(self, op: Op) -> Subspan | None:
        if not isinstance(op, Subspanner):
            return None
        type, dims = getattr(op.result.type, "tensor", op.result.type), list(op.dynamic_dims)
        if not isinstance(type, ShapedType) or type.dynamic_rank != len(dims):
            return None
        shape = tuple([self.integers.of(dims.pop(0) if n == DYNAMIC else n) for n in type.shape])
        return Subspan(op, type, self.integers.of(op.byte_offset or 0), shape)

    def accesses(self, op: Op, binding: int) -> Iterator[BindingAccess]:
        if (subspan := self.subspan(op)) is None:
            yield from _anything(binding)
            return
        for user in op.results[0].users:
            for effect in user.effects():
                if not isinstance(effect, Read | Write):
                    yield from _anything(binding, op)
                elif effect.buffer is op.results[0]:
                    for each in self._touched(subspan, effect):
                        is_exact = each.is_exact and user.block is self.block
                        yield each._replace(is_exact=is_exact, binding=binding, subspan=op, op=user)

    def _touched(self, subspan: Subspan, effect: Read | Write) -> list[BindingAccess]:
        """The stretch that holds a whole box, and then its first run if that is less."""
        (_, type, start, shape), writes = subspan, isinstance(effect, Write)
        if not self._is_known(start):
            return [BindingAccess(writes)]
        if not (isinstance(type, TensorType) and all(map(self._is_known, shape))):
            return [BindingAccess(writes, start)]
        if not ((bits := stored_bits(type)) and (layouts := paddings(type))):
            return [BindingAccess(writes, start)]
        part = effect.part if isinstance(effect.part, Elements) else ()
        box = [tuple(map(self.integers.of, each)) for each in part]
        is_placed = bool(box) and all(self._is_known(each) for row in box for each in row)
        if not (is_placed and all(each.is_plain for each in layouts)):
            count = maximum(*[prod(each.shape(shape), start=ONE) for each in layouts])
            is_whole = is_placed and len(layouts) == 1 and box[1] == shape
            end = start + (count * bits).ceildiv(BYTE)
            return [BindingAccess(writes, start, end, is_whole, pattern=is_whole and type)]
        first, reach, run, pitch, steps = ZERO, ONE, ONE, ONE, []
        for whole, offset, size, stride in zip(*map(reversed, (shape, *box)), strict=True):
            first += offset * pitch
            if run == reach == pitch * stride:
                run *= size
            reach += (size - 1) * stride * pitch
            steps.append((size, stride * pitch))
            pitch *= whole
        low, counts = start + first * bits // BYTE, tuple([n for n in box[1] if n.low < 1])
        pattern = bits, run if run == reach else tuple(steps)
        ends = {n == run: start + ((first + n) * bits).ceildiv(BYTE) for n in (reach, run)}
        is_part = writes and box[1] != shape
        tensor = (start, start + (pitch * bits).ceildiv(BYTE)) if is_part else None
        return [
            BindingAccess(writes, low, ends[exact], exact, counts, pattern, tensor=tensor)
            for exact in ends
        ]

    def _is_known(self, value: Symbolic) -> bool:
        """Whether the dispatch's operands settle it, and not data or a workgroup's place."""
        return self.passed.issuperset(value.unknowns)


def is_in_step(load: BindingAccess, store: BindingAccess) -> bool:
    """Whether the two could start at one byte without a race: each element that is loaded goes
    only into the one that is stored in its place."""
    if load.writes or not (load.op and store.op and load.pattern) or load.pattern != store.pattern:
        return False
    return is_read_in_step(load.op, store.op)


def overwrites_its_input(load: BindingAccess, store: BindingAccess) -> bool:
    """For two accesses of one subspan: whether the store replaces a box of the same shape, which
    other workgroups may still have to read. A body that picks its workgroup's part has no pattern.
    """
    if load.writes or not (load.op and store.op and load.pattern) or load.pattern != store.pattern:
        return False
    if load.start == store.start:
        return not is_safe_over(load.op, store.op)
    return load.is_exact and store.is_exact and leads_to(load.op, store.op)
