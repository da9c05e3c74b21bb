"""Writes a chain out, one slice after the other."""

from __future__ import annotations

from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic, number, unknown
from pyrepro_opt.dialects.arith.integers import DivUI, MinUI, SubI
from pyrepro_opt.dialects.stream.async_ops import AsyncAlloca, AsyncOp, AsyncSplat
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.chains import Chain, even_shares
from pyrepro_opt.passes.stream.shrinking.launching import Binding, Launcher, Operands, binding_of
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences, Step, Storage
from pyrepro_opt.passes.stream.shrinking.sizes import computed, quotient
from pyrepro_opt.passes.stream.shrinking.variants import Run
from pyrepro_opt.passes.stream.shrinking.windows import Cut, PortCut, Window


class _Stretch(NamedTuple):
    start: Symbolic
    length: Symbolic
    most: Symbolic
    """What no slice of a dynamic dimension is longer than, so that all can share memory."""


def _over(size: Symbolic, by: Symbolic) -> Symbolic:
    found = quotient(size, by)
    assert found is not None
    return found


def write_slices(chain: Chain, slices: int, program: Sequences, launcher: Launcher) -> None:
    steps = [
        step
        for step in program.steps[chain.first : chain.last + 1]
        if step in chain.cuts or (step.is_blank and step.ports[0].storage in chain.windowed)
    ]
    writer = _SliceWriter(chain, Builder.before(steps[-1].op), launcher)
    for part in writer.parts(slices):
        for step in steps:
            writer.write(step, part)
    for step in reversed(steps):
        for storage, _, _, result in step.ports:
            if result and result.users:
                result.replace_with(writer.names[storage])
        step.op.erase()


class _SliceWriter:
    def __init__(self, chain: Chain, builder: Builder, launcher: Launcher) -> None:
        assert chain.steps is not None
        self._chain, self._steps = chain, chain.steps
        self._builder, self._launcher = builder, launcher
        self._taken = chain.takeovers()
        self._homes = {source: result for result, source in self._taken.items()}
        self.names: dict[Storage, Value] = {}
        """The latest of each buffer that the slices write."""

    def parts(self, slices: int) -> list[_Stretch]:
        """Of the chain's steps."""
        builder, total = self._builder, self._steps.constant
        if total is not None:
            shares = even_shares(total, slices)
            return [_Stretch(number(a), number(b - a), ZERO) for a, b in shares]

        def apply(kind: type[DivUI | MinUI | SubI], lhs: Value, rhs: Value) -> Value:
            return builder.compute(kind, lhs=lhs, rhs=rhs, result=lhs.type)

        # Written as minima, the lengths are easily proved to stay within the windows.
        whole, found = computed(self._steps, builder), []
        most = apply(DivUI, builder.sum(whole, slices - 1), builder.index(slices))
        for at in range(slices):
            start = apply(MinUI, builder.product(most, at), whole) if at else builder.index(0)
            length = apply(MinUI, most, apply(SubI, whole, start)) if at else most
            found.append((start, length))
        longest = unknown(most)
        return [_Stretch(unknown(start), unknown(length), longest) for start, length in found]

    def _stretch(self, window: Window, part: _Stretch) -> _Stretch:
        unit = _over(window.span, self._steps)
        start, length = unit * part.start, unit * part.length
        if not window.is_partition:
            held = window.between(start.offset, start.offset + length.offset)
            start, length = number(held.start), number(len(held))
        return _Stretch(start, length, length if part.most == ZERO else unit * part.most)

    def _size(self, storage: Storage, part: _Stretch) -> Value:
        window = self._chain.windowed[storage]
        size = _over(storage.size, window.pitch) * self._stretch(window, part).most
        return computed(size, self._builder)

    def write(self, step: Step, part: _Stretch) -> None:
        self._name_whole_results(step)
        cut = self._chain.cuts.get(step)
        indices = self._stretch(cut.indices, part) if cut else None
        if cut and indices and indices.length != ZERO:
            self._dispatch(step, cut, part, indices)
            return
        for storage, place, _, _ in step.ports:
            if place is None and storage in self._chain.windowed:
                self.names[storage] = self._blank(step, storage, self._size(storage, part))

    def _name_whole_results(self, step: Step) -> None:
        """A slice that lies in the padding writes nothing, but later steps read the buffer."""
        for port, (storage, place, _, result) in enumerate(step.ports):
            if not result or storage in self.names or storage in self._chain.windowed:
                continue
            if place is not None:
                self.names[storage] = step.op.operands[place]
            elif source := self._taken.get(storage):
                self.names[storage] = source.latest
            else:
                size = binding_of(step, port, self._builder).size
                self.names[storage] = self._blank(step, storage, size)

    def _blank(self, step: Step, storage: Storage, size: Value) -> Value:
        op, builder = step.op, self._builder
        assert isinstance(op, AsyncOp)
        builder.location = op.location
        fields = {"affinity": op.affinity, "result": storage.root.type}
        if isinstance(op, AsyncSplat):
            return builder.create(AsyncSplat, value=op.value, result_size=size, **fields).result
        return builder.create(AsyncAlloca, storage_size=size, **fields).result

    def _dispatch(self, step: Step, cut: Cut, part: _Stretch, indices: _Stretch) -> None:
        operands = Operands()
        bindings = [self._binding(step, port, part) for port in range(len(step.ports))]
        outer = () if cut.outer == ONE else (Run(0, *[operands.size(cut.outer)] * 2),)
        for port, each in cut.ports.items():
            run = self._run(step, port, each, part, indices, operands)
            bindings[port] = bindings[port]._replace(view=((each.axis, (*outer, run)),))
        assert step.body is not None
        start = operands.start(indices.start, "loop") if step.body.needs_position(cut.axis) else 0
        extent = operands.size(cut.indices.pitch) if outer else 0
        runs = (*outer, Run(start, operands.size(indices.length), extent))
        shared = self._shared_ports(step)
        results = self._launcher.launch(
            step, bindings, self._builder, cut.axis, runs, operands, shared
        )
        for port, result in results.items():
            self.names[step.ports[port].storage] = result

    def _shared_ports(self, step: Step) -> tuple[int, int] | None:
        """An input, and the result that takes its memory, if the step has both."""
        storages = [port.storage for port in step.ports]
        for result, source in self._taken.items():
            if result.first == step.at and source in storages:
                return storages.index(source), storages.index(result)
        return None

    def _run(
        self,
        step: Step,
        port: int,
        cut: PortCut,
        part: _Stretch,
        indices: _Stretch,
        operands: Operands,
    ) -> Run:
        """What the body takes along the axis that is cut, of the tensor that it is now bound to."""
        start = indices.start * cut.reach.scale + cut.offset
        size = operands.size(indices.length * cut.reach.scale + cut.reach.halo)
        if window := self._chain.windowed.get(step.ports[port].storage):
            held = self._stretch(window, part)
            inside = start - _over(held.start, cut.inner)
            return Run(inside.offset, size, operands.size(_over(held.length, cut.inner)))
        is_loops_own = start == indices.start and cut.window.is_partition
        role = "loop" if is_loops_own else (cut.reach, cut.offset)
        return Run(
            operands.start(start, role), size, operands.size(_over(cut.window.pitch, cut.inner))
        )

    def _binding(self, step: Step, port: int, part: _Stretch) -> Binding:
        storage, place, _, _ = step.ports[port]
        builder, old = self._builder, binding_of(step, port, self._builder)
        if window := self._chain.windowed.get(storage):
            size, row = self._size(storage, part), self._stretch(window, part).length
            offset, length = [
                computed(_over(each, window.pitch) * row, builder)
                for each in (step.offset(port), step.length(port))
            ]
            resource = old.resource if place is None else self.names[storage]
            return Binding(resource, size, offset, size if step.covers(port) else length)
        home = self._homes.get(storage, storage)
        return old._replace(resource=self.names.get(home, old.resource))
