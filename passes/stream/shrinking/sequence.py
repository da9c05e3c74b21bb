"""The work of a block in its order, with the buffers that are alive at each op."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from math import gcd, prod

from pyrepro_opt.analysis.memory.links import is_fresh
from pyrepro_opt.analysis.numbers.integers import Integers
from pyrepro_opt.analysis.numbers.symbolic import ONE, ZERO, Symbolic
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.hal.targets import is_for_cpu
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.stream.async_ops import (
    AsyncAlloca,
    AsyncCopy,
    AsyncDispatch,
    AsyncOp,
    AsyncSplat,
    AsyncUpdate,
)
from pyrepro_opt.dialects.stream.executable import uniforms_of
from pyrepro_opt.dialects.stream.regions import WorkRegion
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import is_resource, lifetime_of
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.effects import Bytes, Index
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Call, Fallible
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.bodies import Body, body_of, copying_body
from pyrepro_opt.passes.stream.shrinking.sizes import Products, is_product, nominal

USUAL_DIM = 1024
"""What a dynamic dimension is taken to be, where sizes are only weighed against each other."""
_WORD = 4


class Storage:
    """The memory behind a resource and all that is tied to it."""

    def __init__(self, value: Value, size: Symbolic, bytes: int, first: int) -> None:
        self.root = self.latest = value
        self.size, self.bytes = size, bytes
        """`bytes` is what counts towards the peak: nothing, if the block does not make it."""
        self.first = self.last = first
        self.users: list[Step] = []
        self.is_private = bool(bytes)
        """Whether only the block's work uses it, on one device, and always by its latest name."""
        self.hidden_from = float("inf") if bytes else -1
        """From this step on it may have names that are not known."""

    def dies_at(self, step: Step) -> bool:
        return self.is_private and self.last == step.at

    def escape(self, at: int) -> None:
        self.is_private, self.hidden_from = False, min(self.hidden_from, at)


class Port(NamedTuple):
    """A binding as the host sees it."""

    storage: Storage
    place: int | None
    """Among the op's operands. A fresh result has none."""
    part: Bytes
    result: Value | None = None
    """If it is written."""


class Step:
    """An op that takes or makes resources, or that work may not move past."""

    def __init__(self, op: Op, at: int, program: Sequences) -> None:
        self.op, self.at, self._program = op, at, program
        self.ports: list[Port] = []
        self.is_regular = False
        """Whether it is work, and all that it touches is as its ports say."""

    @property
    def written(self) -> list[int]:
        """The ports that have results."""
        return [at for at, port in enumerate(self.ports) if port.result]

    @property
    def is_blank(self) -> bool:
        """Whether it only makes a buffer, of which any part could be made in the same way."""
        return isinstance(self.op, AsyncAlloca) or (
            isinstance(self.op, AsyncSplat) and not self.op.awaited
        )

    @cached_property
    def body(self) -> Body | None:
        """The code that it runs, or that a dispatch would run in its place."""
        op = self.op
        if isinstance(op, AsyncUpdate | AsyncCopy) and self.is_regular:
            length = self.length(0).constant
            width = gcd(_WORD, length or 0, self.offset(0).divisor, self.offset(1).divisor)
            return self._program.copying_body(length, width) if length else None
        if isinstance(op, AsyncDispatch) and self.is_regular and len(op.kernels()) == 1:
            body = self._program.body_of(op.exports()[0])
            is_written = [bool(port.result) for port in self.ports]
            return body if body and is_written == [bool(e.stores) for e in body.bound] else None
        return None

    def offset(self, port: int) -> Symbolic:
        return self._program.sizes.of(self.ports[port].part.offset)

    def length(self, port: int) -> Symbolic:
        return self._program.sizes.of(self.ports[port].part.length or 0)

    def covers(self, port: int) -> bool:
        return self.offset(port) == ZERO and self.length(port) == self.ports[port].storage.size

    @cached_property
    def _inside(self) -> Integers:
        assert self.body is not None
        numbers = self.op.passed_numbers() if isinstance(self.op, AsyncDispatch) else ()
        passed = map(self._program.sizes.of, numbers)
        given: dict[Value, Symbolic] = dict(
            zip(uniforms_of(self.body.function), passed, strict=True)
        )
        return Integers(given.get)

    def size(self, inner: Index) -> Symbolic | None:
        """A number of its body, if that is a product of the host's values."""
        size = self._inside.of(inner)
        subjects = [atom.subject for atom in size.atoms]
        is_known = all(isinstance(e, Value) and e.block in self._program.blocks for e in subjects)
        return size if is_known and is_product(size) else None

    def shape(self, port: int) -> list[Symbolic] | None:
        """That of a bound tensor, if it is known and fills the port."""
        assert self.body is not None
        bound = self.body.bound[port]
        shape = [size for size in map(self.size, bound.shape) if size and size != ZERO]
        fills = prod(shape, start=ONE * bound.width) == self.length(port)
        return shape if fills and len(shape) == bound.type.rank else None

    def overwritable(self, written: int) -> list[int]:
        """The ports whose contents its body could replace by what it stores in another."""
        body, target = self.body, self.ports[written]
        if body is None or target.place is not None or not isinstance(self.op, AsyncDispatch):
            return []
        storages = [port.storage for port in self.ports]
        return [
            read
            for read, port in enumerate(self.ports)
            if port.storage.is_private
            and port.storage.size == target.storage.size
            and port.storage.root.type is target.storage.root.type
            and storages.count(port.storage) == 1
            and self.covers(read)
            and body.can_overwrite(read, written, self._program.is_for_cpu)
        ]

    @cached_property
    def tie(self) -> tuple[int, int] | None:
        """An input that dies here, and the result that could take its place."""
        dying = [at for at, port in enumerate(self.ports) if port.storage.dies_at(self)]
        for written in self.written if dying else ():
            for read in self.overwritable(written):
                if read in dying:
                    return read, written
        return None


class Sequences:
    """The steps of all blocks of a module's functions, one block after the other."""

    def __init__(self, root: Op, dim: int = USUAL_DIM) -> None:
        self._root, self.dim = root, dim
        self.sizes = Products()
        self.body_of, self.copying_body = cache(body_of), cache(copying_body)
        self.steps: list[Step] = []
        self.storages: list[Storage] = []
        self.blocks: dict[Block, None] = {}
        for function in host_functions(root):
            # An initializer runs once, and what it makes stays anyway.
            if function.symbol_name and function.parent is root:
                self._add_regions(function)

    def _add_regions(self, op: Op) -> None:
        for block in [block for region in op.regions for block in region.blocks]:
            self.blocks[block] = None
            self._add_block(block)
            for inner in block.ops:
                if inner.regions and not isinstance(inner, WorkRegion):
                    self._add_regions(inner)

    def _add_block(self, block: Block) -> None:
        known: dict[Value, Storage] = {}
        for op in filter(_is_step, block.ops):
            self.steps.append(step := Step(op, len(self.steps), self))
            step.is_regular = isinstance(op, AsyncOp) and not op.involves_others
            step.ports = list(self._ports(step, known))
            for port in step.ports:
                port.storage.last = step.at
                port.storage.users.append(step)
                if port.result:
                    known[port.result], port.storage.latest = port.storage, port.result
            if not step.is_regular:
                _pass_through(step, known)
        for value, storage in known.items():
            is_outside = any(user.ancestor_in(block) is None for user in value.users)
            if is_outside or storage.hidden_from < len(self.steps):
                storage.is_private, storage.last = False, len(self.steps) - 1

    def _ports(self, step: Step, known: dict[Value, Storage]) -> Iterator[Port]:
        op = step.op
        if not isinstance(op, AsyncOp):
            return
        ties = _ties(op)
        parts = _parts(op)
        places = [place for place, each in enumerate(op.operands) if is_resource(each)]
        if not isinstance(op, AsyncDispatch):
            places.sort(key=ties.__contains__)  # A copying body takes its source first.
        for place in places:
            if (value := op.operands[place]) not in known:
                known[value] = Storage(value, self._size(value), 0, step.at)
            storage = known[value]
            maker = storage.root.op
            if storage.bytes and isinstance(maker, AsyncOp) and maker.affinity is not op.affinity:
                storage.escape(step.at)
            if value is not storage.latest or (place in ties and storage.hidden_from <= step.at):
                step.is_regular = False
            yield Port(storage, place, parts.get(place, Bytes()), ties.get(place))
        for result in [e for e in op.results if is_resource(e) and e not in ties.values()]:
            size = self._size(result)
            is_new = op.only_reads_operands or is_fresh(result)
            is_own = is_new and lifetime_of(result) != "constant"
            step.is_regular &= is_own
            self.storages.append(Storage(result, size, nominal(size, self.dim) * is_own, step.at))
            yield Port(self.storages[-1], None, Bytes(0, size_of(result)), result)

    def _size(self, resource: Value) -> Symbolic:
        return self.sizes.of(size_of(resource) or 0)

    @cached_property
    def is_for_cpu(self) -> bool:
        members = self._root.regions[0].entry.ops
        devices = [e for e in members if isinstance(e, Global) and e.global_type is DEVICE]
        return bool(devices) and all(is_for_cpu(each.initial_value) for each in devices)

    @cached_property
    def loads(self) -> list[int]:
        """The bytes that are alive at each step."""
        changes = [0] * (len(self.steps) + 1)
        for each in self.storages:
            changes[each.first] += each.bytes
            changes[each.last + 1] -= each.bytes
        return list(accumulate(changes))[:-1]

    def lean_load(self, step: Step) -> int:
        """What is alive at it if it writes in place where it can."""
        return self.loads[step.at] - (step.ports[step.tie[0]].storage.bytes if step.tie else 0)

    def heaviest(self) -> list[Step]:
        return sorted(self.steps, key=lambda step: -self.loads[step.at])

    @cached_property
    def lean_peak(self) -> int:
        peak = 0
        for step in self.heaviest():
            if self.loads[step.at] <= peak:
                break
            peak = max(peak, self.lean_load(step))
        return peak


def _ties(op: Op) -> dict[int, Value]:
    """The tied results, by the places of their operands."""
    places = [(op.tied_index(e.index), e) for e in op.results] if isinstance(op, Tied) else []
    return {place: result for place, result in places if place is not None}


def _pass_through(step: Step, known: dict[Value, Storage]) -> None:
    """A wait only gives a resource a new name. Any other op may keep it for good."""
    op = step.op
    renamed = {op.operands[at]: e for at, e in _ties(op).items()} if not op.regions else {}
    for value in op.used_values():
        if (storage := known.get(value)) and value in renamed and not isinstance(op, Call):
            storage.is_private, storage.last = False, step.at
            known[renamed[value]], storage.latest = storage, renamed[value]
        elif storage:
            storage.escape(step.at)


def _is_step(op: Op) -> bool:
    if not op.regions and (op.is_pure or isinstance(op, GlobalLoad | Fallible)):
        return any(map(is_resource, op.operands)) or op.is_terminator
    return True


def _parts(op: Op) -> dict[int, Bytes]:
    """For the ops that can run as a dispatch, the range of each operand."""
    if isinstance(op, AsyncDispatch):
        first = len(op.workload)
        return {first + each.place: Bytes(each.offset, each.length) for each in op.ranges()}
    if isinstance(op, AsyncUpdate | AsyncCopy):
        source = (
            Bytes(0, op.update_size)
            if isinstance(op, AsyncUpdate)
            else Bytes(op.source_offset, op.length)
        )
        places = [place for place, each in enumerate(op.operands) if is_resource(each)]
        target = Bytes(op.target_offset, source.length)
        return {place: target if place == op.tied_index(0) else source for place in places}
    return {}
