"""How far a program has come on its way to the device."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from pyrepro_opt.ir.diagnostics import IRError, Location
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.interfaces import Call, ControlFlow, Function, Symbol, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import MemRefType, TensorType


class Stage(IntEnum):
    SOURCE = 0
    """Tensor computations that no compiler has cut into dispatches."""
    FLOW = 1
    TENSORS = 2
    """Stream's tensor phase."""
    UNREFINED = 3
    """Some resource's lifetime is `*`."""
    UNSCHEDULED = 4
    SCHEDULED = 5
    COMMANDS = 6


_WAY_ON = {
    Stage.SOURCE: (
        "computes on tensors, outside of any dispatch",
        "`iree-compile --compile-to=flow` writes the IR that convert-to-stream starts from",
    ),
    Stage.FLOW: ("is at the Flow stage", "run convert-to-stream first"),
    Stage.TENSORS: ("is in Stream's tensor phase", "run convert-to-stream first"),
    Stage.UNREFINED: ("has resources whose lifetime is still `*`", "run refine-usage first"),
    Stage.UNSCHEDULED: ("has work outside of execution regions", "run schedule-execution first"),
    Stage.SCHEDULED: ("has not been lowered to commands", "run reuse-allocations first"),
}
_WAY_ON_FROM_TRITON = (
    "is a Triton kernel's source",
    "`pyrepro-compile --target=Ascend...` has the vendor lower it to HIVM, and runs the steps",
)


class Progress(NamedTuple):
    stage: Stage | None
    """The earliest stage of IREE's that any op is at. None if there is no such op."""
    witness: Op | None
    """The first op at that stage."""
    has_kernels: bool
    """Whether there is HIVM in it."""


def host_functions(root: Op) -> Iterator[Function]:
    """The functions and initializers, but not those inside executables."""
    if isinstance(root, Function):
        yield root
    elif root.name == "builtin.module" or root.parent is None:
        for block in [block for region in root.regions for block in region.blocks]:
            for op in block.ops:
                if op.regions and (isinstance(op, Function) or op.name == "builtin.module"):
                    yield from host_functions(op)


def entry_functions(root: Op) -> list[Function]:
    """The public functions with a body that no other one calls, or the nearest that there is."""
    functions = [each for each in host_functions(root) if each.symbol_name and not each.is_external]
    called = {op.target() for f in functions for op in f.walk(Call) if op.target() is not f}
    outermost = [each for each in functions if each not in called] or functions
    return [f for f in outermost if isinstance(f, Symbol) and f.is_public] or outermost


def progress(root: Op) -> Progress:
    witnesses: dict[Stage, Op] = {}
    has_kernels = False
    for function in host_functions(root):
        ops = _one_of_each_kind(function.walk())
        if any(map(_is_of_a_kernel, ops)):
            has_kernels = True
            continue
        for op in ops:
            if (stage := stage_of(op)) is not None:
                witnesses.setdefault(stage, op)
    if len(witnesses) > 1:  # Later stages may still do a little with tensors on the host.
        witnesses.pop(Stage.SOURCE, None)
    first = min(witnesses, default=None)
    return Progress(first, None if first is None else witnesses[first], has_kernels)


def _one_of_each_kind(ops: list[Op]) -> list[Op]:
    """The first of those that agree in all that their stage depends on. A model has few."""
    kinds: dict[object, Op] = {}
    for op in ops:
        if op.regions or isinstance(op, ForeignOp):
            kinds[op] = op
        elif len(results := op.results) == 1:
            kinds.setdefault((type(op), op.block, results[0].type), op)
        else:
            kinds.setdefault((type(op), op.block, *types_of(results)), op)
    return list(kinds.values())


def expect_stage(root: Op, earliest: Stage, taker: str) -> Progress:
    """Raises IRError, which says how to go on, if some op has not come as far as `earliest`."""
    stage, witness, _ = found = progress(root)
    if witness and stage is not None and stage < earliest:
        what, way = _WAY_ON[stage]
        if any("global_kernel" in each.attributes for each in witness.ancestors()):
            what, way = _WAY_ON_FROM_TRITON
        raise IRError(witness.location, f"{taker} cannot take IR that {what}").note(Location(), way)
    return found


def _is_of_a_kernel(op: Op) -> bool:
    if op.name.startswith("hivm."):
        return True
    if isinstance(op, Function):
        types = op.signature.inputs
    elif op.name.startswith("memref.") and op.results:
        types = (op.results[0].type,)
    else:
        return False
    return any(isinstance(t, MemRefType) and str(t.space).startswith("#hivm.") for t in types)


def stage_of(op: Op) -> Stage | None:
    # Stream's declarations are read by name, so that a program without Stream never imports it.
    name, phase = op.name, getattr(op, "phase", None)
    if name.startswith(("flow.", "hal.tensor.")):
        return Stage.FLOW
    if phase == "tensor":
        return Stage.TENSORS
    if name == "arith.constant":
        return None
    types = op.signature.inputs if isinstance(op, Function) else types_of(op.results)
    takes_any = phase and isinstance(op, Function)  # A `*` in its signature stays to the end.
    for type in () if takes_any else types:
        if getattr(type, "lifetime", None) == "*":
            return Stage.UNREFINED
    if phase == "async":
        is_work = getattr(op, "is_metadata", None) is not None
        is_placed = getattr(op.parent, "phase", None) == "async"
        return Stage.UNSCHEDULED if is_work and not is_placed else Stage.SCHEDULED
    if name.startswith("stream."):
        return Stage.COMMANDS
    computes = isinstance(op, ForeignOp) or (
        (op.is_pure or op.regions) and op.operands and not isinstance(op, ControlFlow)
    )
    is_source = computes and any(isinstance(type, TensorType) for type in types)
    return Stage.SOURCE if is_source or name.startswith(("torch.", "stablehlo.", "tosa.")) else None
