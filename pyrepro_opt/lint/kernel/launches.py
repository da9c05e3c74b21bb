"""What is known of a kernel's launch: from the user, from its text, or on trust."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyrepro_opt.analysis.inputs import ArraySize
from pyrepro_opt.analysis.kernel.places import Place
from pyrepro_opt.analysis.numbers.integers import Integers, width_of
from pyrepro_opt.analysis.numbers.symbolic import Symbolic, number, unknown
from pyrepro_opt.dialects.hivm import launch, machine, scalar
from pyrepro_opt.dialects.hivm.sync import FlagOp, PipeBarrier
from pyrepro_opt.dialects.hivm.work import integer_width, shape_of
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.ir.constraints import ANY_TENSOR
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.effects import SignalPeers
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.types import DYNAMIC
from pyrepro_opt.lint.checker import Given
from pyrepro_opt.lint.kernel.copies import for_chip, inlined, sized

_AXES = "xyz"


class Role(NamedTuple):
    """What one kind of core runs. Both roles of a kernel that is not split have one function."""

    original: Function
    function: Function
    """With its callees' bodies, and the sizes of the arrays that are given."""
    kind: str
    is_before_sync: bool
    """Whether it means what the order of its text says, since no pass has synced it yet."""


class Launch:
    """Of the halves of one kernel, or of a single function."""

    def __init__(self, halves: Sequence[Function], given: Given) -> None:
        first = halves[0]
        inputs = {e.index: given.inputs[e] for e in _arguments(first) if e in given.inputs}
        copies = [
            sized(each, inlined(each), {**inputs, **_workspace(each, inputs)}) for each in halves
        ]
        if chip := given.chips.get(first):
            copies = [for_chip(*pair, chip) for pair in zip(halves, copies, strict=True)]
        self.is_triton = all(map(_takes_grid, halves))
        self.roles = [
            Role(each, copy, machine.core_of(each) or machine.VECTOR, _is_before_sync(copy, given))
            for each, copy in zip(halves, copies, strict=True)
        ]
        self.is_unsplit = launch.is_mixed_in_one(first) and not self.roles[0].is_before_sync
        if self.is_unsplit:
            self.roles.insert(0, self.roles[0]._replace(kind=machine.CUBE))
        self.assumed: list[str] = []
        self.numbers: dict[Value, Symbolic] = {}
        """The arguments and the program ids, which are the same on all cores of a block."""
        grid = given.grids.get(first)
        if self.is_triton:
            self.place = self._place_of_triton(copies, grid, inputs)
        elif grid or any(map(_has_grid, copies)):
            self.place = Place([grid.blocks if grid else None, 1, 1])
        else:
            self.place = Place([1, 1, 1])
            self.assumed.append("a kernel that reads no block index runs on one block")
        self.is_given = self.place.is_fixed and bool(grid or inputs)
        self._share_arguments(copies, inputs)

    def sub_blocks(self, role: Role) -> int:
        """A kernel that tells the vector cores of a block apart must be right on both."""
        if role.kind == machine.CUBE:
            return 1
        if role.function.walk(scalar.GetSubBlockIdx):
            return machine.SUB_BLOCKS_PER_BLOCK
        return launch.sub_blocks_of(role.original)

    def _share_arguments(self, copies: Sequence[Function], inputs: Mapping[int, object]) -> None:
        shared: dict[tuple[int, object], Symbolic] = {}
        for argument in [each for copy in copies for each in _arguments(copy) if width_of(each)]:
            known = inputs.get(argument.index)
            value = number(known) if isinstance(known, int) else Integers().of(argument)
            self.numbers.setdefault(
                argument, shared.setdefault((argument.index, argument.type), value)
            )

    def _place_of_triton(
        self, copies: Sequence[Function], grid: launch.Grid | None, inputs: Mapping[int, object]
    ) -> Place:
        layouts = {each: launch.arguments_of(each) for each in copies}
        ids = [pair for each in copies for pair in _program_ids(each, layouts[each])]
        spelled_out = [inputs.get(index) for index in layouts[copies[0]].grid_sizes]
        sizes: Sequence[int | None] = [n if isinstance(n, int) else None for n in spelled_out]
        if grid or all(n is not None and n > 0 for n in sizes):
            sizes = grid or sizes
        else:
            read = {axis for value, axis in ids if value.users} or {0}
            sizes = [None if axis in read or None in read else 1 for axis in range(len(_AXES))]
            if unread := [name for name, size in zip(_AXES, sizes, strict=True) if size]:
                self.assumed.append(
                    f"the grid has size 1 along {' and '.join(unread)}, where no program id is read"
                )
        place = Place(sizes)
        self.numbers |= {value: place.ids[axis] for value, axis in ids if axis is not None}
        for copy, layout in layouts.items():
            pairs = zip(layout.grid_sizes, place.sizes, strict=True)
            self.numbers |= {_arguments(copy)[index]: size for index, size in pairs}
        return place


def _takes_grid(function: Function) -> bool:
    """Whether it is Triton's, and still has the sizes of its grid as arguments."""
    try:
        return launch.is_triton(function) and bool(launch.arguments_of(function))
    except IRError:
        return False


def _arguments(function: Function) -> Sequence[Value]:
    return function.regions[0].entry.arguments


def _workspace(function: Function, inputs: Mapping[int, object]) -> dict[int, ArraySize]:
    """The size of a block's share, until the kernel itself works out where that lies."""
    size = launch.workspace_size(function) if function.walk(AllocWorkspace) else None
    for at, role in launch.hidden_arguments(function).items():
        argument, given = _arguments(function)[at], inputs.get(at)
        is_bytes = shape_of(argument) == (DYNAMIC,) and integer_width(argument) == 8
        if size and is_bytes and role == launch.WORKSPACE:
            size = min(size, given.bytes) if isinstance(given, ArraySize) else size
            return {at: ArraySize((size,), size)}
    return {}


def _program_ids(
    function: Function, layout: launch.Arguments
) -> Iterator[tuple[Value, int | None]]:
    """Each with its axis. None stands for a number that may tell blocks apart along any."""
    arguments = _arguments(function)
    yield from [(arguments[index], axis) for axis, index in enumerate(layout.program_ids)]
    block = unknown(None, 0, launch.MOST_BLOCKS)
    x, y, z = sizes = [unknown(None, 1, launch.MOST_BLOCKS) for _ in _AXES]
    found = [op.results[0] for op in function.walk(scalar.GetBlockIdx)]
    known = dict.fromkeys(found, block)
    known |= {arguments[index]: size for index, size in zip(layout.grid_sizes, sizes, strict=True)}
    integers = Integers(known.get)
    axes = {block // (y * z) % x: 0, block // z % y: 1, block % z: 2}
    for value in found:
        computed = integers.of(value)
        if computed in axes:
            yield value, axes[computed]
        elif computed in (block, block // z, block // (y * z)):
            found += [each for user in value.users for each in user.results if width_of(each)]
        elif any(size.atom in computed.unknowns for size in sizes):
            yield value, None


def _has_grid(function: Function) -> bool:
    """Whether it is written for several blocks."""
    return bool(function.walk(scalar.GetBlockIdx)) or any(
        isinstance(effect, SignalPeers) and effect.peers in (machine.SAME_KIND, machine.ALL_CORES)
        for op in function.walk()
        if op.dialect == "hivm"
        for effect in op.effects()
    )


def _is_before_sync(function: Function, given: Given) -> bool:
    """A kernel on buffers that has no sync is faulty, unless a log shows that sync is to come."""
    ops = function.walk()
    is_on_tensors = any(ANY_TENSOR.accepts(value.type) for op in ops for value in op.operands)
    if not (given.is_sync_to_come or is_on_tensors or "global_kernel" in function.attributes):
        return False
    return launch.awaits_sync(function) or not any(isinstance(e, FlagOp | PipeBarrier) for e in ops)
