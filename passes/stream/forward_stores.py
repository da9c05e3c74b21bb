from __future__ import annotations

from itertools import accumulate
from math import prod

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.stream.async_ops import AsyncAlloca, AsyncDispatch
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.passes.stream.shrinking.bodies import Body, axes_of
from pyrepro_opt.passes.stream.shrinking.launching import Binding, Launcher, binding_of
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences, Step, Storage
from pyrepro_opt.passes.stream.shrinking.variants import Run, View
from pyrepro_opt.pipeline import Pass, count


class ForwardStores(Pass, name="iree-stream-forward-stores", on=Module):
    """Keeps a tensor in the padded or concatenated buffer that it would have been copied to.

    All that write or read it then do so there. This is done for the copies at the peak, as long as
    that lowers it and takes no more dispatches.
    """

    def run(self, op: Module) -> None:
        dispatches = [
            each for function in host_functions(op) for each in function.walk(AsyncDispatch)
        ]
        if all(each.only_reads_operands for each in dispatches):
            return  # None copies into a buffer.
        launcher = Launcher(op, "placed")
        while moves := _moves_at_peak(Sequences(op)):
            for move in moves:
                apply(move, launcher)
                count("copies removed")
        launcher.drop_unused()


class _Place(NamedTuple):
    """How one user of the tensor finds it in the larger buffer."""

    port: int
    offset: int
    length: int
    view: View
    axis: int | None = None
    runs: tuple[Run, ...] = ()
    """The axis of its results that must be split for that, and into what."""


class _Move(NamedTuple):
    copy: Step
    source: Storage
    target: Storage
    places: dict[Step, _Place]


def _moves_at_peak(program: Sequences) -> list[_Move]:
    """They have no step in common."""
    moves, busy = [], set[Step]()
    for step in program.heaviest():
        if program.loads[step.at] < program.lean_peak:
            break
        move = move_of(step)
        if move and _pays(move, program) and busy.isdisjoint(_users(move)):
            moves.append(move)
            busy.update(_users(move))
    return moves


def _users(move: _Move) -> list[Step]:
    return sorted({*move.source.users, *move.target.users}, key=lambda step: step.at)


def move_of(copy: Step) -> _Move | None:
    """If the step only copies a tensor into a box of a buffer, where all its users can find it."""
    if len(copy.ports) != 2 or not isinstance(copy.op, AsyncDispatch) or not (box := _box_of(copy)):
        return None
    source, target = (port.storage for port in sorted(copy.ports, key=lambda e: bool(e.result)))
    blank, *others = target.users
    is_movable = blank.is_blank and all(each.constant for each in blank.op.operands)
    if not (source.is_private and is_movable and source.last < target.hidden_from):
        return None
    if not all(each is copy or _leaves_alone(each, copy, target, box) for each in others):
        return None
    places = {}
    for step in source.users:
        if step is not copy and not isinstance(step.op, AsyncAlloca):
            writes = any(step.ports[at].storage is source for at in step.written)
            is_late_write = writes and step.at > copy.at
            if is_late_write or step in others or not (place := _place_of(step, source, box)):
                return None
            places[step] = place
    return _Move(copy, source, target, places)


def _pays(move: _Move, program: Sequences) -> bool:
    """The larger buffer takes the tensor's place for all of its life. A transfer that uses the
    tensor becomes a dispatch, and only one such makes up for the copy that goes."""
    _, source, target, places = move
    added = sum(not isinstance(step.op, AsyncDispatch) for step in places)
    return added <= 1 and all(
        program.loads[at] - source.bytes + target.bytes < program.lean_peak
        for at in range(source.first, source.last + 1)
        if not target.first <= at <= target.last
    )


class _Box(NamedTuple):
    runs: list[tuple[int, int, int]]
    """The start, size and extent along each axis of the larger buffer that is longer than one."""
    width: int


def _stored_box(step: Step, port: int) -> _Box | None:
    """That of a step which binds all of a buffer, and stores one fixed box of it."""
    body = step.body
    if body is None or not (step.covers(port) and step.shape(port) and body.only_overwrites):
        return None
    bound = body.bound[port]
    (store,) = bound.stores
    if store.offsets or store.sizes or bound.type.dynamic_rank:
        return None
    runs = zip(store.static_offsets, store.static_sizes, bound.type.shape, strict=True)
    return _Box([each for each in runs if each[2] != 1], bound.width)


def _box_of(copy: Step) -> _Box | None:
    """If it only copies all of one buffer into a box of another."""
    body, (read, written) = copy.body, sorted((0, 1), key=lambda at: bool(copy.ports[at].result))
    if body is None or len(body.stores) != 1 or copy.ports[written].place is None:
        return None
    source = body.bound[read]
    is_copy = [body.stores[0].value] == [each.result for each in source.loads]
    is_whole = is_copy and source.is_covered_by(source.loads[0]) and copy.covers(read)
    box = _stored_box(copy, written) if is_whole and copy.shape(read) else None
    return box if box and box.runs else None


def _leaves_alone(step: Step, copy: Step, target: Storage, box: _Box) -> bool:
    """Whether another user of the larger buffer sees and does the same if the box is set early."""
    ports = [at for at, port in enumerate(step.ports) if port.storage is target]
    if not any(step.ports[at].result for at in ports):
        return step.at > copy.at and step.is_regular
    other = _stored_box(step, ports[0]) if len(ports) == 1 else None
    if other is None or [each[2] for each in other.runs] != [each[2] for each in box.runs]:
        return False
    pairs = zip(box.runs, other.runs, strict=True)
    return other.width == box.width and any(
        a + m <= b or b + n <= a for (a, m, _), (b, n, _) in pairs
    )


def _place_of(step: Step, source: Storage, box: _Box) -> _Place | None:
    """The step must use whole slabs of the box, in the box's shape or with some axes merged."""
    port, *others = [at for at, each in enumerate(step.ports) if each.storage is source]
    body = step.body
    if others or body is None or not step.shape(port) or body.bound[port].type.dynamic_rank:
        return None
    bound, (start, _, _), inner = body.bound[port], box.runs[0], box.runs[1:]
    slab = box.width * prod([size for _, size, _ in inner])
    offset, length = step.offset(port).constant, step.length(port).offset
    is_whole = all(map(bound.is_covered_by, bound.transfers))
    if offset is None or offset % slab or length % slab or not is_whole or box.width % bound.width:
        return None
    # A copy's elements may be narrower than the tensor's. They are then one more axis.
    parts = box.width // bound.width
    runs = [
        Run(0, length // slab, length // slab),
        *[Run(*each) for each in inner],
        *[Run(0, parts, parts)] * (parts > 1),
    ]
    if not (view := _regrouped(bound.type.shape, runs)):
        return None
    pitch = box.width * prod([extent for *_, extent in inner])
    place = _Place(port, (start + offset // slab) * pitch, length // slab * pitch, view)
    split = [(axis, each) for axis, each in view if len(each) > 1]
    if not split:
        return place
    return _with_split(body, place, *split[0]) if len(split) == 1 else None


def _regrouped(shape: tuple[int, ...], runs: list[Run]) -> View | None:
    """Shares the runs out among the axes, each of which is the product of some."""
    left, view = [run for run in runs if run.extent != 1], []
    for axis, size in [each for each in enumerate(shape) if each[1] != 1]:
        products = list(
            accumulate([run.size for run in left if isinstance(run.size, int)], int.__mul__)
        )
        if size not in products:
            return None
        taken = products.index(size) + 1
        view.append((axis, tuple(left[:taken])))
        left = left[taken:]
    return None if left else tuple(view)


def _with_split(body: Body, place: _Place, along: int, runs: tuple[Run, ...]) -> _Place | None:
    """Finds the axis of the body's results that runs along that of the port, and no other way."""
    bound = body.bound[place.port]
    for axis in range(len(axes_of(body.stores[0]))):
        axes = _axes_along(body, axis)
        if axes is not None and axes.get(place.port) == along and len(bound.loads) <= 1:
            whole = tuple([Run(0, run.size, run.size) for run in runs])
            return place._replace(axis=axis, runs=whole)
    return None


def _axes_along(body: Body, axis: int) -> dict[int, int] | None:
    """For each binding that a loop runs through, the axis. None if that loop cannot be split."""
    if not body.can_split(axis):
        return None
    axes = {}
    for port, bound in enumerate(body.bound):
        for op, reach in (uses := body.uses(port, axis)):
            if reach:
                along = axes[port] = axes_of(op)[reach.axis]
                if len(uses) > 1 or not bound.is_covered_by(op, along):
                    return None
    return axes


def apply(move: _Move, launcher: Launcher) -> None:
    """Goes through the users of both buffers, and hands the larger from each writer to the next."""
    target, users = move.target, _users(move)
    blank, builder = target.users[0], Builder.before(users[0].op)
    blank.op.set_operands(
        [builder.constant(e.constant, e.type) for e in blank.op.operands if e.constant]
    )
    if blank is not users[0]:
        blank.op.move_before(users[0].op)
    (latest,), size = blank.op.results, builder.index(target.size.offset)
    assert move.copy.body is not None
    launcher.retire(move.copy.body)
    gone = []
    for step in users:
        if step in move.places:
            latest = _relaunch(step, move.places[step], Binding(latest, size, size, size), launcher)
        elif step is not blank and step is not move.copy:
            for storage, place, _, result in step.ports:
                if storage is target and place is not None:
                    step.op.set_operand(place, latest)
                    latest = result or latest
        if step in move.source.users:
            gone.append(step.op)
    for op in reversed(gone):
        for result in op.results:
            result.replace_with(latest)
        op.erase()


def _relaunch(step: Step, place: _Place, whole: Binding, launcher: Launcher) -> Value:
    """Gives the larger buffer as the step leaves it."""
    assert step.body is not None and isinstance(whole.resource, Value)
    builder = Builder.before(step.op)
    bindings = [binding_of(step, port, builder) for port in range(len(step.ports))]
    axes = {} if place.axis is None else _axes_along(step.body, place.axis) or {}
    for port, along in axes.items():
        bindings[port] = bindings[port]._replace(view=((along, place.runs),))
    offset, length = builder.index(place.offset), builder.index(place.length)
    bindings[place.port] = whole._replace(offset=offset, length=length, view=place.view)
    results = launcher.launch(step, bindings, builder, place.axis, place.runs)
    for port, result in results.items():
        if port != place.port and (old := step.ports[port].result):
            old.replace_with(result)
    return results.get(place.port, whole.resource)
