"""Sync that is safe, but unwise."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.hazards import Hazards
from pyrepro_opt.analysis.kernel.paths import settings
from pyrepro_opt.analysis.kernel.program import BarrierNode, Event
from pyrepro_opt.analysis.kernel.purposes import purposes
from pyrepro_opt.analysis.kernel.whole import InnerEvent, Kernel
from pyrepro_opt.dialects.hivm.machine import EVENT_IDS, FREE_EVENT_IDS, PIPE_ALL
from pyrepro_opt.dialects.hivm.sync import LockOp
from pyrepro_opt.dialects.hivm.work import Work
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.kernel.words import flag_name, op_of, with_notes

_MOST_SYNC = 500
"""Trying the kernel without each of more flags and barriers than this takes seconds."""


def reserved_ids(kernel: Kernel) -> Iterator[Finding]:
    for event in kernel.events:
        for row in (
            settings(event.id.selectors) if event.sets and not isinstance(event, InnerEvent) else ()
        ):
            id = event.id.substitute(row).constant
            if id in EVENT_IDS and id not in FREE_EVENT_IDS:
                message = f"library code keeps {flag_name(event, id)} for itself"
                advice = f"use the ids up to {FREE_EVENT_IDS[-1]}"
                yield rules.ReservedEventId.at(op_of(event), f"{message}; {advice}")


def redundant(kernel: Kernel, hazards: Hazards) -> Iterator[Finding]:
    """Each could go if all the others stayed. The kernel must be free of hazards."""
    if sum(isinstance(node, Event | BarrierNode) for node in kernel.nodes) > _MOST_SYNC:
        return
    found = purposes(hazards)
    needed = {str(each.op.location) for each in found if each.verdict != "nothing"}
    for purpose in found:
        node = purpose.nodes[0]
        # The copies of a callee's op share its location.
        if str(purpose.op.location) in needed or isinstance(purpose.op, Work | LockOp):
            continue
        if isinstance(node, BarrierNode):
            is_last = node.pipe == PIPE_ALL and node.next is kernel.body.end
            if not is_last:
                message = f"this barrier on {node.pipe} orders nothing that other sync does not"
                yield rules.RedundantSync.at(purpose.op, message)
        elif not node.sets:
            message = f"this wait for {flag_name(node, node.id.constant)} orders nothing"
            finding = rules.RedundantSync.at(purpose.op, f"{message} that other sync does not")
            yield with_notes(finding, [(op, "this is its set") for op in purpose.partners])
