from __future__ import annotations

from collections import Counter

from pyrepro_opt.analysis.kernel.footprints import roots_of
from pyrepro_opt.analysis.kernel.program import Compound, Program, Step, is_kernel
from pyrepro_opt.analysis.kernel.sharing import coupling_of
from pyrepro_opt.analysis.kernel.turns import turn_of
from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.machine import GLOBAL, PIPE_S
from pyrepro_opt.dialects.hivm.work import memrefs
from pyrepro_opt.dialects.memref.memory import Allocates
from pyrepro_opt.dialects.scf.loops import For
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.effects import view_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I32
from pyrepro_opt.passes.hivm.chips import CHIP_HELP, working_for
from pyrepro_opt.passes.hivm.memory.buffers import MULTI_BUFFER, forget_multi_buffering, marked
from pyrepro_opt.passes.hivm.memory.lifetimes import Lifetimes
from pyrepro_opt.passes.hivm.scheduling.costs import cost_of
from pyrepro_opt.passes.hivm.scheduling.room import fitting_copies
from pyrepro_opt.pipeline import Pass, count, option

_MOST_COPIES = 4
"""Each copy takes one of the seven ids of a pair of pipes."""


class MarkMultiBuffer(Pass, name="hivm-mark-multi-buffer", on=Function):
    """Marks the buffers that a loop's transfers fill or empty with as many copies as pay and fit.

    Iterations then use the copies in turn, so that a transfer need not wait for the work on the
    tile before. A mark that is there is never lowered, and a kernel with flags is left alone.
    """

    chip: str | None = option(None, CHIP_HELP)

    def run(self, function: Function) -> None:
        with working_for(self.chip, function, self.name):
            self._run(function)

    def _run(self, function: Function) -> None:
        if not is_kernel(function) or (program := Program(function)).events:
            return
        if _sink_allocations(program):
            program = Program(function)
        given = {op: marked(op.memref, MULTI_BUFFER) or 1 for op in function.walk(Allocates)}
        raised = {op: copies for op, copies in _wanted(program).items() if copies > given[op]}
        for op, copies in raised.items():
            _mark(op, copies)
        fitting = (fitting_copies(function) if raised else None) or {}
        for op, copies in raised.items():
            if (kept := max(fitting.get(op.memref, 1), given[op])) < copies:
                _mark(op, kept)
            count("copies added", kept - given[op])


def _sink_allocations(program: Program) -> bool:
    """Moves a buffer into the loop that transfers it, if no iteration needs what another left."""
    outside = {
        op: step.body.loops[-1].op
        for step in program.steps
        for op in (_staged_by(step) if step.body.loops else ())
        if step.body.loops[-1].op not in op.ancestors()
    }
    lifetimes, has_moved = Lifetimes(program) if outside else None, False
    for op, loop in outside.items():
        assert lifetimes is not None
        block, makers = loop.regions[0].entry, _with_views(op, loop)
        is_carried = lifetimes.lives[op.memref].needed >> lifetimes.position[block] & 1
        if isinstance(loop, For) and makers and not is_carried:
            for each in reversed(makers):
                block.insert(each, block.first)
            has_moved = True
    return has_moved


def _with_views(op: Allocates, loop: Op) -> list[Op]:
    """It and its views before the loop, in order. Nothing if more than the loop uses them."""
    makers: list[Op] = [op]
    if (holder := loop.ancestor_in(op.memref.block)) is None:
        return []
    for maker in makers:
        for user in {each: None for result in maker.results for each in result.users}:
            if loop not in user.ancestors():
                is_view = bool(user.results) and all(map(view_of, user.results))
                is_bare_mark = isinstance(user, Mark) and not user.values
                is_early = user.block is op.block and user.is_before(holder)
                if not ((is_view or is_bare_mark) and is_early):
                    return []
                makers.append(user)
    return makers


def _wanted(program: Program) -> dict[Allocates, int]:
    """A second copy hides a transfer behind an iteration's work. A longer one needs more.

    An iteration that holds a loop is taken to be long enough.
    """
    work: dict[Compound, Counter[str]] = {}
    transfers: dict[tuple[Allocates, Compound], int] = Counter()
    handed_on = _handed_on(program)
    for step in program.steps:
        if step.body.loops:
            loop, cost = step.body.loops[-1], cost_of(step, program)
            work.setdefault(loop, Counter())[cost.pipe] += cost.busy
            for op in _staged_by(step):
                made_in = program.integers.loops_around(op.memref.block)
                if made_in[-1:] == (loop.op,) and op.memref not in handed_on:
                    transfers[op, loop] += cost.busy + cost.latency
    wanted, outer = {}, {loop for step in program.steps for loop in step.body.loops[:-1]}
    for (op, loop), cycles in transfers.items():
        if (turn := turn_of(op, program.integers)) is not None:
            is_long = loop not in outer and cycles > 1.25 * max(work[loop].values())
            wanted[op] = int(min(_MOST_COPIES if is_long else 2, turn.high + 1))
    return wanted


def _staged_by(step: Step) -> list[Allocates]:
    """The on-chip buffers that it moves data between and global memory, but for shared ones."""
    memories = [access.extent.memory for access in step.accesses if access.extent.memory]
    if step.pipe == PIPE_S or all(memory.space != GLOBAL for memory in memories):
        return []
    makers = [each.root.op for each in memories if each.root and each.space not in ("", GLOBAL)]
    return [op for op in makers if isinstance(op, Allocates) and not coupling_of(op.memref)]


def _handed_on(program: Program) -> set[Value]:
    """The buffers that outlive their iteration. The vendor would copy them, with no sync."""
    loops = [node for node in program.nodes if isinstance(node, Compound) and node.is_loop]
    ends = [body.region.entry.terminator for loop in loops for body in loop.bodies]
    return {root for end in ends for value in memrefs(end.operands) for root in roots_of(value)}


def _mark(op: Allocates, copies: int) -> None:
    forget_multi_buffering(op.memref)
    if copies > 1:
        attributes = {MULTI_BUFFER: IntegerAttr(copies, I32)}
        Builder.after(op).insert(Mark.build(op.location, attributes, src=op.memref))
