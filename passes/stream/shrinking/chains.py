"""A chain: neighbouring steps that run one slice at a time, all of them before the next slice.

It grows backward from its last step, each step computing the window that later ones need. A buffer
that only the chain uses then exists one window at a time. A step whose result is needed whole stays
before the slices, and so do all that lead to it.
"""

from __future__ import annotations

from functools import cache
from itertools import accumulate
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
        if not is_here or any(e.storage in self._writers for e in step.ports if not e.result):
            return False
        written = [at for at, port in enumerate(step.ports) if port.result]
        if not (step.is_blank or self._take(step, written)):
            return False
        for at in written:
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

    def _take(self, step: Step, written: list[int]) -> bool:
        storages = [step.ports[at].storage for at in written]
        asked = [self.needs[each] for each in storages if each in self.needs]
        if None in asked:
            return self._leave_whole(step)
        windows = [each for each in asked if each] or self._choices(step)
        for window in windows[:1] if asked else windows:
            for each in windows[1:] if asked else ():
                window = window.joined(each) or window
            is_inner = all(map(self._is_inner, storages))
            wanted = window if is_inner else window.covering()
            cut = self._slicing.cut_for(step, wanted) if wanted else None
            if cut and self._agrees(step, cut, written) and (asked or self._shares(step, cut)):
                self._add(step, cut)
                return True
        return not asked and step.at < self.last and self._leave_whole(step)

    def _choices(self, step: Step) -> list[Window]:
        """For a step whose results no later one of the chain reads."""
        return [self._wanted] if step.at == self.last else [*windows_of(step)] if step.body else []

    def _leave_whole(self, step: Step) -> bool:
        self.needs |= dict.fromkeys([port.storage for port in step.ports])
        return True

    def _shares(self, step: Step, cut: Cut) -> bool:
        """Whether it reads something in the slices in which later steps do."""
        asked = [(self.needs.get(step.ports[at].storage), e.window) for at, e in cut.ports.items()]
        return step.at == self.last or any(old and old.joined(new) for old, new in asked)

    def _agrees(self, step: Step, cut: Cut, written: list[int]) -> bool:
        if common_factor(self.steps or cut.indices.span, cut.indices.span) == ONE:
            return False
        for at in written:
            storage, window = step.ports[at].storage, cut.ports[at].window
            asked, later = self.needs.get(storage, window), self._writers.get(storage, [])
            # The one window of a buffer must serve its readers and each of its writers.
            joined = asked and asked.joined(window)
            if not joined or joined[:4] != window[:4] or not fits_rows(step, at, window):
                return False
            if later and (not asked or asked[:4] != window[:4]):
                return False
            if not all(_are_apart((step, at), each) for each in later):
                return False
        return True

    def _add(self, step: Step, cut: Cut) -> None:
        self.cuts[step] = cut
        self.steps = common_factor(self.steps or cut.indices.span, cut.indices.span)
        for at, port in enumerate(step.ports):
            window = cut.ports[at].window if at in cut.ports else None
            asked = self.needs.get(port.storage, window)
            is_regular = window and asked and fits_rows(step, at, window)
            self.needs[port.storage] = (
                asked.joined(window) if is_regular and asked and window else None
            )

    def takeovers(self) -> dict[Storage, Storage]:
        """Results that can lie in an input, since each slice is done with its part of that."""
        found: dict[Storage, Storage] = {}
        for output in self.outputs:
            (step, port), *others = self._writers[output]
            window = self.needs.get(output)
            if others or step not in self.cuts or not (window and window.is_partition):
                continue
            unfit = {e.storage for e in step.ports} - {
                step.ports[at].storage for at in step.overwritable(port)
            }
            for storage, need in self.needs.items():
                is_dying = (
                    storage.is_private and storage.first < self.first and storage.last <= step.at
                )
                is_alike = (storage.size, storage.root.type) == (output.size, output.root.type)
                is_free = storage not in unfit and storage not in (*found.values(), *self._writers)
                if is_dying and is_alike and is_free and need and need[:4] == window[:4]:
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


def _are_apart(*writes: tuple[Step, int]) -> bool:
    """Slices change the order of two writes, so those must not share a byte."""
    (start, length), (other, width) = [(step.offset(at), step.length(at)) for step, at in writes]
    return (other - start - length).low >= 0 or (start - other - width).low >= 0
