"""The steps that some path leads to from the deallocation of their buffer."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.analysis.kernel.paths import Paths
from pyrepro_opt.analysis.kernel.program import Begin, Compound, Node, Step
from pyrepro_opt.analysis.kernel.whole import Birth, Kernel
from pyrepro_opt.ir.graph import Value

__all__ = ["uses_after_frees"]


def uses_after_frees(kernel: Kernel, paths: Paths) -> Iterator[tuple[Step, Step]]:
    """Pairs of a deallocation and a step that may follow it."""
    frees: dict[Value, list[Step]] = {}
    for free in kernel.frees:
        for root in _roots(free):
            frees.setdefault(root, []).append(free)
    for step in kernel.steps if frees else ():
        for root in _roots(step):
            if any(_can_precede(free, step) for free in frees.get(root, ())):
                # A value that a loop carries may name the buffer of an earlier iteration.
                is_carried = any(len(t.extents) > 1 for t in kernel.touches.get(step, ()))
                if last := _last_free(step, None if is_carried else root, frees[root], paths):
                    yield last, step


def _roots(step: Step) -> list[Value]:
    memories = [access.extent.memory for access in step.accesses]
    return list({memory.root: None for memory in memories if memory and memory.root})


def _can_precede(free: Step, step: Step) -> bool:
    loops = step.body.loops
    return free.position < step.position or bool(loops and loops[0] in free.body.loops)


def _last_free(step: Step, fresh: Value | None, frees: list[Step], paths: Paths) -> Step | None:
    pending = [(step.previous, facts) for facts in paths.within(step.body)]
    seen = set(pending)
    while pending:
        node: Node
        node, facts = pending.pop()
        while not isinstance(node, Compound | Begin):
            if isinstance(node, Step) and node in frees:
                return node
            if isinstance(node, Birth) and node.buffer is fresh:
                break
            node = node.previous
        else:
            ways = [(way.node.previous, way.facts) for way in paths.back(node, facts)]
            pending += [way for way in ways if way not in seen]
            seen.update(ways)
    return None
