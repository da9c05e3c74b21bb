"""How the host launches a kernel: on which cores, and with which arguments.

A Triton kernel's signature changes on its way through the vendor's compiler:

    the adapter's output      lock, workspace, OWN..., three grid sizes, three program ids
    hfusion-add-ffts-addr     ffts address, lock, workspace, OWN..., sizes, ids
    triton-global-kernel-...  ffts address, lock, workspace, OWN..., sizes

From the last of these on, the kernel works its ids out from `get_block_idx`. The user gives only
the OWN arguments, so the runner and the linter both ask here what the others are.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.func import NamedFunction
from pyrepro_opt.dialects.hacc import ARG_TYPE, HOST_FUNC_TYPE, is_entry
from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.dialects.hivm.attributes import FUNC_CORE_TYPE, SUB_BLOCK, attribute_of
from pyrepro_opt.dialects.hivm.scalar import Anchor, GetSubBlockIdx, PointerCast
from pyrepro_opt.dialects.hivm.sync import FlagOp, PeerFlagOp, PipeBarrier
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.dialects.memref_ext import AllocWorkspace
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.kinds import STRING, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import DYNAMIC, I32, I64, MemRefType, TensorType, bit_width

FFTS, LOCK, WORKSPACE = "ffts_base_address", "sync_block_lock", "workspace"
_POSITIONS = {LOCK: "SyncBlockLockArgIdx", WORKSPACE: "WorkspaceArgIdx"}
"""The adapter names the two by position. These go stale once the arguments have their own marks."""
_COUPLED = "hivm.tightly_coupled_buffer"
_AXES = 3
MOST_BLOCKS = 65535
"""The chip's runtime refuses a larger grid."""


class Grid(NamedTuple):
    x: int = 1
    y: int = 1
    z: int = 1

    @classmethod
    def of(cls, sizes: str | int | Sequence[int]) -> Grid:
        """From `X[,Y[,Z]]`, or from the numbers. Raises UsageError for anything else."""
        parts = sizes if isinstance(sizes, Sequence) else [sizes]
        words = sizes.split(",") if isinstance(sizes, str) else [str(each) for each in parts]
        numbers = [int(w) if w.strip().isdecimal() and len(w) < 20 else 0 for w in words]
        if not 0 < len(numbers) <= _AXES or 0 in numbers:
            raise UsageError(f"a grid is X[,Y[,Z]], each at least 1, not '{','.join(words)}'")
        if prod(numbers) > MOST_BLOCKS:
            raise UsageError(f"a grid has at most {MOST_BLOCKS} blocks, not {prod(numbers)}")
        return cls(*numbers)

    @property
    def blocks(self) -> int:
        return self.x * self.y * self.z

    def program_ids(self, block: int) -> tuple[int, int, int]:
        """The last axis turns fastest."""
        return block // (self.y * self.z), block // self.z % self.y, block % self.z


class Arguments(NamedTuple):
    """The positions of a Triton kernel's arguments, by what they are for."""

    hidden: dict[int, str]
    """`FFTS`, `LOCK` or `WORKSPACE`."""
    own: list[int]
    grid_sizes: range
    program_ids: range
    """Empty once the kernel works them out itself."""


def is_triton(function: Function) -> bool:
    """Whether it bears a mark of the Triton adapter, or of the passes that only follow that."""
    return _is_from_adapter(function) or _computes_ids(function)


def is_launched(function: Function) -> bool:
    """Whether it is a kernel's entry point. The adapter's output is not yet marked as one."""
    return is_entry(function) or "global_kernel" in function.attributes


def is_backup(function: Function) -> bool:
    """Whether it is the copy of a mixed kernel, from before the split, that the 950's compiler
    keeps to work out the sync between the halves."""
    return "hivm.backup_function" in function.attributes


def coupling_of(buffer: Value) -> Attribute | None:
    """The mark by which the 950's compiler says that the other half has this buffer too."""
    marks = [each.attributes.get(_COUPLED) for each in buffer.users if isinstance(each, Mark)]
    return next(filter(None, marks), None)


def awaits_meetings(function: Function) -> bool:
    """Whether it is a half whose buffers the 950's compiler has just given addresses. Until it has
    renewed the sync at the anchors, buffers that now share bytes can race."""
    halves = halves_of(function) if is_half(function) else []
    return any(each.walk(Anchor) and each.walk(PointerCast) for each in halves)


def _is_from_adapter(function: Function) -> bool:
    return any(key in function.attributes for key in ("global_kernel", *_POSITIONS.values()))


def _computes_ids(function: Function) -> bool:
    return "func_dyn_memref_args" in function.attributes or any(
        "logical_block_num" in mark.attributes for mark in function.walk(Mark)
    )


def hidden_arguments(function: Function) -> dict[int, str]:
    """Those that the runtime supplies to any kernel, Triton's or not."""
    marked = (function.arg_attrs if isinstance(function, NamedFunction) else None) or ()
    kinds = {ARG_TYPE.encode(role): role for role in (FFTS, LOCK, WORKSPACE)}
    kinds[ARG_TYPE.encode("sub_workspace")] = WORKSPACE
    found = {
        index: kinds[kind]
        for index, attributes in enumerate(marked)
        if (kind := attributes.get("hacc.arg_type")) in kinds
    }
    for role, key in _POSITIONS.items():
        index = attribute_of(function, key, Int(I64))
        if role not in found.values() and index in range(len(function.signature.inputs)):
            found.setdefault(index or 0, role)
    return found


def arguments_of(function: Function) -> Arguments:
    """Raises an error at a Triton kernel that does not end in the arguments that a grid needs.

    Any other kernel has none of those, and learns only its block's index.
    """
    types, hidden = function.signature.inputs, hidden_arguments(function)
    has_ids = _is_from_adapter(function) and not _computes_ids(function)
    sizes = _AXES * is_triton(function)
    first = len(types) - sizes - _AXES * has_ids
    if first <= max(hidden, default=-1) or any(type is not I32 for type in types[first:]):
        wanted = "three grid sizes" + " and three program ids" * has_ids
        raise function.error(f"cannot take a grid: its last arguments must be {wanted}, each i32")
    own = [index for index in range(first) if index not in hidden]
    return Arguments(hidden, own, range(first, first + sizes), range(first + sizes, len(types)))


def workspace_size(function: Function) -> int | None:
    """The bytes of each block's share. None if the text does not say."""
    if (stated := _told_to_host(function, "infer_workspace_shape_function")) is not None:
        return stated
    roles = hidden_arguments(function).items()
    for half in halves_of(function):
        arguments = half.regions[0].entry.arguments
        users = [op for at, role in roles if role == WORKSPACE for op in arguments[at].users]
        if not all(isinstance(op, AllocWorkspace) for op in users):
            return None
    ends = [0]
    for op in [op for half in halves_of(function) for op in half.walk(AllocWorkspace)]:
        type = op.memref.type
        assert isinstance(type, MemRefType)
        for offset in op.offsets:
            if offset.constant_int is None or DYNAMIC in type.shape:
                return None
            bits = prod(type.shape) * max(bit_width(type.element) or 64, 8)
            ends.append(offset.constant_int + bits // 8)
    return max(ends)


def lock_size(function: Function) -> int | None:
    """The bytes of the lock argument, which all blocks share, if the module says."""
    count = _told_to_host(function, "infer_sync_block_lock_num_function")
    return None if count is None else 8 * count


def _told_to_host(function: Function, role: str) -> int | None:
    """The constant that the kernel's host function of this role returns."""
    kind = HOST_FUNC_TYPE.encode(role)
    helpers = [e for e in _beside(function) if e.attributes.get("hacc.host_func_type") is kind]
    if sum(is_entry(each) for each in _beside(function)) > len(halves_of(function)):
        helpers = [each for each in helpers if each.symbol_name == f"{name_of(function)}_{role}"]
    values = [value for each in helpers for exit in each.returns() for value in exit.operands]
    return values[0].constant_int if len(values) == 1 else None


def is_half(function: Function) -> bool:
    """Whether it is the cube's or the vector cores' part of a mixed kernel."""
    is_marked = "hivm.part_of_mix" in function.attributes
    return (is_marked or name_of(function) != function.symbol_name) and bool(
        machine.core_of(function)
    )


def halves_of(function: Function) -> list[Function]:
    """The cube and the vector function of the mixed kernel that it is half of, or just itself.

    Only in a module of several mixed kernels do names matter: halves that the vendor has named
    belong together, and the others pair up in the order of the text.
    """
    if not is_half(function):
        return [function]
    halves = [e for e in _beside(function) if is_half(e) and is_entry(e) == is_entry(function)]
    cubes = [each for each in halves if machine.core_of(each) == machine.CUBE]
    vectors = {name_of(each): each for each in halves if each not in cubes}
    pairs = [[each, vectors.pop(name_of(each))] for each in cubes if name_of(each) in vectors]
    cubes = [each for each in cubes if all(each is not pair[0] for pair in pairs)]
    if len(cubes) == len(vectors):
        pairs += [list(pair) for pair in zip(cubes, vectors.values(), strict=True)]
    return next((pair for pair in pairs if function in pair), [function])


def sub_blocks_of(function: Function) -> int:
    """On how many cores of each block it runs.

    The vendor launches a kernel without cube work on one vector core a block, even if it reads
    its sub-block index.
    """
    if is_half(function) and machine.core_of(function) == machine.VECTOR:
        # The vendor shares its work out some passes after the split, but before it has spaces.
        has_spaces = any(map(machine.space_of, function.signature.inputs))
        has_both = has_spaces or not awaits_sync(function) or _tells_sub_blocks_apart(function)
    else:
        has_both = is_mixed_in_one(function) and _tells_sub_blocks_apart(function)
    return machine.SUB_BLOCKS_PER_BLOCK if has_both else 1


def is_mixed_in_one(function: Function) -> bool:
    """Whether it is a mixed kernel that is not yet split, whether or not it is marked as one."""
    if (kind := attribute_of(function, "hivm.func_core_type", FUNC_CORE_TYPE)) is not None:
        return kind == "MIX"
    is_declared = attribute_of(function, "mix_mode", STRING) == "mix"
    return is_declared or len({op.tcore_type for op in function.walk(PeerFlagOp)}) > 1


def is_over_sub_blocks(loop: Op) -> bool:
    """Whether each vector core of a block takes one trip of the loop, that of its own index."""
    mapping = loop.properties.get("mapping") or loop.attributes.get("mapping")
    return isinstance(mapping, ArrayAttr) and mapping.items == (SUB_BLOCK.encode("x"),)


def _tells_sub_blocks_apart(function: Function) -> bool:
    return any(isinstance(op, GetSubBlockIdx) or is_over_sub_blocks(op) for op in function.walk())


def awaits_sync(function: Function) -> bool:
    """Whether it is a Triton kernel from before its flags and barriers are placed.

    Its ops are then meant in the order of the text. The only barriers so far are those of
    `tl.debug_barrier`, on all pipes. A sync pass leaves flags, or at least a closing barrier.
    """
    if not is_triton(function) or function.walk(FlagOp):
        return False
    if any(op.pipe != machine.PIPE_ALL for op in function.walk(PipeBarrier)):
        return False
    ops = function.walk()
    last = next((op for op in reversed(ops) if isinstance(op, Work | PipeBarrier)), None)
    has_tensors = any(isinstance(each.type, TensorType) for op in ops for each in op.results)
    return has_tensors or not isinstance(last, PipeBarrier)


def name_of(function: Function) -> str:
    """That of the kernel, which the vendor lengthens for each half."""
    return (function.symbol_name or "").removesuffix("_mix_aic").removesuffix("_mix_aiv")


def _beside(function: Function) -> list[Function]:
    """The functions with a body in its module, itself among them."""
    ops = function.block.ops if function.block else [function]
    return [op for op in ops if isinstance(op, Function) and not op.is_external]
