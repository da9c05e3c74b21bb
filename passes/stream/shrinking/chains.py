"""A chain: neighbouring steps that run one slice at a time, all of them before the next slice.

It grows backward from its last step, each step computing the window that later ones need. A buffer
that only the chain uses then exists one window at a time. A step whose result is needed whole stays
before the slices, and so do all that lead to it.
"""

from __future__ import annotations

from functools import cache, reduce
from itertools import accumulate, pairwise
from math import prod

from pyrepro_opt.analysis.numbers.symbolic import ONE, Symbolic
from pyrepro_opt.dialects.linalg.destination import DestinationStyle, shape_of
from pyrepro_opt.dialects.linalg.structured import loop_sources
from pyrepro_opt.dialects.stream.async_ops import AsyncOp
from pyrepro_opt.ir.types import DYNAMIC
from pyrepro_opt.passes.stream.shrinking.bodies import Body
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences, Step, Storage
from pyrepro_opt.passes.stream.shrinking.sizes import common_factor, nominal
from pyrepro_opt.passes.stream.shrinking.windows import Cut, Window, cut_for, fits_rows, windows_of


class Slicing:
    """What all chains of a program ask of its steps, worked out once."""

    def __init__(self, program: Sequences) -> None:
        self.program = program
        self.cut_for, self.work_of = cache(cut_for), cache(self._work_of)

    def _work_of(self, body: Body) -> int:
        """The iterations of its largest loop nest."""
        counts = [1]
        for op in body.function.walk(DestinationStyle):
            sources = loop_sources(op.loop_maps()).values()
            sizes = [shape_of(op.operands[operand])[axis] for operand, axis in sources]
            counts.append(prod([self.program.dim if n == DYNAMIC else n for n in sizes]))
        return max(counts)


class Chain:
    def __init__(self, slicing: Slicing, last: int, window: Window) -> None:
        """The last step is cut so that its slices have that window of its result."""
        self._slicing, self._program, self._wanted = slicing, slicing.program, window
        self.first, self.last = last + 1, last
        self.cuts: dict[Step, Cut] = {}
        self.needs: dict[Storage, Window | None] = {}
        """None is all of it at once."""
        self.windowed: dict[Storage, Window] = {}
        self.outputs: list[Storage] = []
        """The buffers that it makes whole."""
        self.steps: Symbolic | None = None
        """It can be cut at the multiples of one over this."""
        self._writers: dict[Storage, list[tuple[Step, int]]] = {}

    def extend(self) -> bool:
        """Takes in the step before. If it cannot, the chain is of no more use."""
        step, end = self._program.steps[self.first - 1], self._program.steps[self.last].op
        if not (self.first and step.is_regular and isinstance(step.op, AsyncOp)):
            return False
        is_here = isinstance(end, AsyncOp) and step.op.affinity is end.affinity
        # Its later slices would see what the earlier slices of a later step have written.
        is_overtaken = any(e.storage in self._writers for e in step.ports if not e.result)
        if is_overtaken or not is_here:
            return False
        if not (step.is_blank or self._take(step)):
            return False
        for at in step.written:
            storage, place, _, _ = step.ports[at]
            self._writers.setdefault(storage, []).append((step, at))
            if place is None and (window := self.needs.get(storage)) and self._is_inner(storage):
                self.windowed[storage] = window
            elif place is None:
                self.outputs.append(storage)
        self.first -= 1
        return True

    def _is_inner(self, storage: Storage) -> bool:
        return storage.is_private and storage.last <= self.last

    def _take(self, step: Step) -> bool:
        """Cuts it as later steps ask for its results, or leaves it whole."""
        storages = [step.ports[at].storage for at in step.written]
        asked = [self.needs[each] for each in storages if each in self.needs]
        if None in asked:
            return self._leave_whole(step)
        if asked:
            window = reduce(lambda a, b: a.joined(b) or a, filter(None, asked))
            return self._add(step, self._cut(step, window))
        if step.at == self.last:
            return self._add(step, self._cut(step, self._wanted))
        # No later step of the chain reads its results, but one may read what it reads.
        for window in windows_of(step) if step.body else ():
            if (cut := self._cut(step, window)) and self._shares_input(step, cut):
                return self._add(step, cut)
        return self._leave_whole(step)

    def _cut(self, step: Step, window: Window) -> Cut | None:
        """One that agrees with the chain. What outlives the chain must be computed in full."""
        is_inner = all(self._is_inner(step.ports[at].storage) for at in step.written)
        wanted = window if is_inner else window.covering()
        cut = self._slicing.cut_for(step, wanted) if wanted else None
        if cut is None or self._common_steps(cut) == ONE:
            return None
        return (
            cut
            if all(self._serves(step, at, cut.ports[at].window) for at in step.written)
            else None
        )

    def _common_steps(self, cut: Cut) -> Symbolic:
        return common_factor(self.steps or cut.indices.span, cut.indices.span)

    def _leave_whole(self, step: Step) -> bool:
        self.needs |= dict.fromkeys([port.storage for port in step.ports])
        return True

    def _shares_input(self, step: Step, cut: Cut) -> bool:
        """Whether it reads something in the slices in which later steps do."""
        asked = [(self.needs.get(step.ports[at].storage), e.window) for at, e in cut.ports.items()]
        return any(old and old.moves_with(new) for old, new in asked)

    def _serves(self, step: Step, port: int, window: Window) -> bool:
        """The one window of a buffer must hold what its readers ask, and suit each writer."""
        storage = step.ports[port].storage
        asked, later = self.needs.get(storage, window), self._writers.get(storage, [])
        if asked is None or not (joined := asked.joined(window)):
            return False
        return (
            joined.has_same_bytes(window)
            and fits_rows(step, port, window)
            and (not later or asked.has_same_bytes(window))
            and all(_are_apart((step, port), each) for each in later)
        )

    def _add(self, step: Step, cut: Cut | None) -> bool:
        if cut is None:
            return False
        self.cuts[step], self.steps = cut, self._common_steps(cut)
        for at, port in enumerate(step.ports):
            window = cut.ports[at].window if at in cut.ports else None
            asked = self.needs.get(port.storage, window)
            if window and asked and fits_rows(step, at, window):
                self.needs[port.storage] = asked.joined(window)
            else:
                self.needs[port.storage] = None
        return True

    def allows(self, slices: int) -> bool:
        """Whether each of so many slices has some work, in a shape that IREE can compile."""
        steps = self.steps or ONE
        if steps.constant is None:
            return slices <= nominal(steps, self._program.dim)
        picky = [
            e.indices for step, e in self.cuts.items() if step.body and step.body.needs_two_rows
        ]
        units = [
            (each, each.span.constant // steps.constant) for each in picky if each.span.constant
        ]
        return slices <= steps.constant and not any(
            len(indices.between(start * unit, end * unit)) == 1
            for indices, unit in units
            for start, end in even_shares(steps.constant, slices)
        )

    def takeovers(self) -> dict[Storage, Storage]:
        """Results that can lie in an input, since each slice is done with its part of that."""
        found: dict[Storage, Storage] = {}
        for output in self.outputs:
            (step, port), *others = self._writers[output]
            window = self.needs.get(output)
            if others or step not in self.cuts or not (window and window.is_partition):
                continue
            overwritable = {step.ports[at].storage for at in step.overwritable(port)}
            unfit = {each.storage for each in step.ports} - overwritable
            unfit.update(found.values(), self._writers)
            for storage, need in self.needs.items():
                is_input = storage.is_private and storage.first < self.first
                is_free = is_input and storage.last <= step.at and storage not in unfit
                is_alike = (storage.size, storage.root.type) == (output.size, output.root.type)
                if is_free and is_alike and need and need.has_same_bytes(window):
                    found[output] = storage
                    break
        return found

    def whole_bytes(self) -> int:
        """Of all that is alive from its start to its end."""
        step, taken = self._program.steps[self.first], self.takeovers()
        made = [port.storage.bytes for port in step.ports if port.place is None]
        outputs = [each.bytes for each in self.outputs if each not in taken]
        return self._program.loads[self.first] - sum(made) + sum(outputs)

    def window_bytes(self, slices: int) -> int:
        """The most that its windows take at a time."""
        dim, sizes = self._program.dim, {}
        steps = nominal(self.steps or ONE, dim)
        changes = [0] * (self.last - self.first + 2)
        for storage, (pitch, span, first, beyond, _) in self.windowed.items():
            length = nominal(span, dim) // steps * -(-steps // slices) + beyond - first
            sizes[storage] = size = min(
                storage.bytes, storage.bytes * length // nominal(pitch, dim)
            )
            changes[storage.first - self.first] += size
            changes[storage.last + 1 - self.first] -= size
        loads = list(accumulate(changes))
        for step in self.cuts:
            read, written = [sizes.get(step.ports[at].storage) for at in step.tie or ()] or (0, 0)
            loads[step.at - self.first] -= read if read and read == written else 0
        return max(loads)

    def halo_work(self) -> float:
        """The iterations that are done twice at each place where it is cut."""
        dim = self._program.dim
        return sum(
            self._slicing.work_of(step.body) * max(e.beyond - e.first, 0) / nominal(e.pitch, dim)
            for step, (_, _, e, _) in self.cuts.items()
            if step.body
        )


def even_shares(total: int, slices: int) -> list[tuple[int, int]]:
    """Where each starts and ends."""
    return [*pairwise(total * at // slices for at in range(slices + 1))]


def _are_apart(*writes: tuple[Step, int]) -> bool:
    """Slices change the order of two writes, so those must not share a byte."""
    (start, length), (other, width) = [(step.offset(at), step.length(at)) for step, at in writes]
    return (other - start - length).low >= 0 or (start - other - width).low >= 0
