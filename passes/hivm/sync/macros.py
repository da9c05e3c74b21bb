"""Gives ids, and their other halves, to the flags that a `custom_macro` declares."""

from __future__ import annotations

from pyrepro_opt.analysis.kernel.flags import Balance
from pyrepro_opt.analysis.kernel.paths import Paths
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.dialects.hivm.attributes import event_number
from pyrepro_opt.dialects.hivm.custom import CustomMacro
from pyrepro_opt.dialects.hivm.machine import FREE_EVENT_IDS
from pyrepro_opt.dialects.hivm.sync import SetFlag, WaitFlag
from pyrepro_opt.ir.effects import Flag
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.hivm.sync.writer import Constants


def complete_macros(function: Function, constants: Constants) -> None:
    """A flag that the macro waits for is set just before it; one that it sets is consumed after."""
    macros = [
        op for op in function.walk(CustomMacro) if op.sync_event_slots and not op.sync_related_args
    ]
    if not macros:
        return
    program = Program(function)
    balance = Balance(program, Paths(program))
    nodes = {node.op: node for node in program.nodes}
    lone = {(fault.event.op, fault.flag) for fault in balance.faults}
    for macro in macros:
        node = nodes.get(macro)
        span = (node.head.position, node.tail.position) if node else (0, len(program.nodes))
        slots = macro.sync_event_slots
        taken = {((s.set_pipe, s.wait_pipe), event_number(s.event)) for s in slots if s.event}
        ids = []
        for slot in slots:
            pipes = slot.set_pipe or macro.pipe_in or "", slot.wait_pipe or macro.pipe_out or ""
            free = [
                i
                for i in FREE_EVENT_IDS
                if (pipes, i) not in taken and balance.is_down((pipes, i), *span)
            ]
            if not (slot.event or free):
                raise macro.error(
                    "needs an event id from {} to {}, but none is free".format(*pipes)
                )
            ids.append(id := event_number(slot.event) if slot.event else free[0])
            taken.add((pipes, id))
            if slot.role != "internal" and (not slot.event or (macro, (pipes, id)) in lone):
                builder = Builder.before(macro) if slot.role == "wait" else Builder.after(macro)
                kind = SetFlag if slot.role == "wait" else WaitFlag
                builder.insert(kind.of(Flag(*pipes, id), macro.location))
        macro.sync_related_args = [constants.of(id) for id in ids]
