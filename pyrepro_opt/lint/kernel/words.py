"""Names for memories, flags and cores, and the notes that say how a run came to a fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyrepro_opt.analysis.kernel.extents import Memory
from pyrepro_opt.analysis.kernel.places import Seat
from pyrepro_opt.analysis.kernel.program import BarrierNode, Body, Compound, Event, Node, Step
from pyrepro_opt.analysis.kernel.whole import Kernel, Meeting
from pyrepro_opt.analysis.kernel.witness.replay import Task
from pyrepro_opt.analysis.kernel.witness.unrolling import Choice, PlacedTouch, Unrolling
from pyrepro_opt.dialects.hivm.machine import CHIPS, CUBE, DEFAULT_CHIP
from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.lint.findings import Finding

Note = tuple[Op, str]

_MOST_CHOICES = 4
_LOOK_BACK = 200


def op_of(node: Node) -> Op:
    assert node.op is not None
    return node.op


def named(node: Node) -> str:
    return f"'{op_of(node).name}'"


def memory_name(memory: Memory | None) -> str:
    if memory is None:
        return "memory"
    if memory.root is not None:
        return buffer_name(memory.root)
    on_chip = CHIPS[DEFAULT_CHIP].memories.get(memory.space)
    return on_chip.name if on_chip else memory.space


def buffer_name(buffer: Value) -> str:
    if buffer.op:
        return f"a buffer from '{buffer.op.name}'"
    is_carried = buffer.block.parent and not buffer.block.parent.is_isolated
    return "a carried buffer" if is_carried else f"argument {buffer.index}"


def flag_name(node: Node, id: int | None) -> str:
    if isinstance(node, Event):
        return f"{'an event' if id is None else f'event {id}'} from {' to '.join(node.pipes)}"
    if isinstance(node, Step):
        return "a unit flag"
    return f"{'a flag' if id is None else f'flag {id}'} between cores"


def core_name(core: Unrolling) -> str:
    return seat_name(core.kernel, core.seat)


def seat_name(kernel: Kernel, seat: Seat) -> str:
    block = f"block {seat.block}"
    if len(kernel.place.axes) > 1:
        block += f" (program ids {', '.join(map(str, seat.grid.program_ids(seat.block)))})"
    half = "the cube" if kernel.kind == CUBE else f"vector core {seat.sub_block}"
    return f"{half} of {block}" if kernel.is_mixed or kernel.sub_blocks > 1 else block


def with_notes(finding: Finding, notes: Sequence[Note]) -> Finding:
    for note in notes:
        finding = finding.note(*note)
    return finding


def run(seat: Seat, arguments: dict[int, int]) -> str:
    given = [f"argument {index} = {value}" for index, value in sorted(arguments.items())]
    if (grid := seat.grid).blocks > 1:
        is_line = grid.x == grid.blocks
        given.append(f"{grid.x} blocks" if is_line else f"the grid {grid.x},{grid.y},{grid.z}")
    return f"a run with {', '.join(given)}" if given else ""


def inputs(kernel: Kernel, seat: Seat, arguments: dict[int, int]) -> list[Note]:
    return [(kernel.original, f"in {which}")] if (which := run(seat, arguments)) else []


def iterations(later: Task, earlier: Task | None = None) -> Iterator[Note]:
    before = (
        dict(zip(earlier.at.node.body.loops, earlier.at.iterations, strict=True)) if earlier else {}
    )
    for loop, second in zip(later.at.node.body.loops, later.at.iterations, strict=True):
        first = before.pop(loop, second)
        which = f"iteration {first}" if first == second else f"iterations {first} and {second}"
        yield loop.op, f"in {which} of this loop, counted from 0"
    for loop, first in before.items():
        yield loop.op, f"the other one is in iteration {first} of this loop"


def way(last: Choice | None, since: Choice | None, nodes: Sequence[Node]) -> list[Note]:
    """The latest choices that lead into the nodes, or that pass by sync after `since`."""
    notes: dict[Op, str] = {}
    is_between = True
    for _ in range(_LOOK_BACK):
        if last is None or len(notes) == _MOST_CHOICES:
            break
        is_between &= last is not since
        at, taken, last = last
        leads_in = any(at.position < node.position <= at.end_position for node in nodes)
        skips = is_between and any(_holds_sync(body) for body in at.bodies if body is not taken)
        if skips or (leads_in and not at.is_loop):
            notes.setdefault(at.op, f"on the way, {_choice(at, taken)}")
    return list(notes.items())[::-1]


def _choice(at: Compound, taken: Body | None) -> str:
    if at.is_loop:
        return "this loop runs zero times"
    if isinstance(at.op, If):
        return f"this condition is {'true' if taken is at.bodies[0] else 'false'}"
    return f"this takes its region {at.bodies.index(taken)}" if taken else "this is skipped"


def _holds_sync(body: Body) -> bool:
    return any(
        any(map(_holds_sync, node.bodies))
        if isinstance(node, Compound)
        else isinstance(node, Event | BarrierNode | Meeting)
        for node in body
    )


def ordering(earlier_pipe: str, later_pipe: str) -> str:
    """The sync that would order two steps, as a note at the later."""
    if earlier_pipe == later_pipe:
        return f"add pipe_barrier[<{later_pipe}>] before this"
    pipes = f"[<{earlier_pipe}>, <{later_pipe}>]"
    return f"add set_flag{pipes} after the other op, and wait_flag{pipes} before this"


def end_of(function: Op) -> Op:
    return function.regions[0].entry.terminator


def verb(use: PlacedTouch) -> str:
    return "writes" if use.touch.writes else "reads"
