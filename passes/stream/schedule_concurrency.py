from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Literal

from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import overwritten_by
from pyrepro_opt.analysis.stream.limits import limits_at
from pyrepro_opt.dialects.stream.attributes import PartitioningConfig
from pyrepro_opt.dialects.stream.families import Streamable, StreamOp
from pyrepro_opt.dialects.stream.regions import AsyncConcurrent, AsyncExecute
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import is_resource, lifetime_of
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import aligned
from pyrepro_opt.passes.stream.scheduling.dependences import Dependences
from pyrepro_opt.passes.stream.scheduling.enclosing import enclose, outside_users, redirect
from pyrepro_opt.passes.stream.scheduling.waves import Waves, Work, latest_waves, leaner_waves
from pyrepro_opt.passes.stream.scheduling.writes import Writes
from pyrepro_opt.pipeline import Pass, count, option


class ScheduleConcurrency(Pass, name="iree-stream-schedule-concurrency"):
    """Groups the independent work of each execution region into `stream.async.concurrent` waves.

    Ops share a wave unless one writes bytes that the other touches. A `stream.partitioning`
    attribute on or around the function can ask for `max-concurrency`, or for none with `debug`.
    """

    favor: Literal["order", "concurrency", "memory"] = option(
        "order",
        "`order` moves no op past another. `concurrency` looks for a lower peak of transient bytes"
        " in no more waves than that, and `memory` in any number.",
    )
    tie_results: bool = option(False, "Whether to tie results now, as `canonicalize` would.")

    def run(self, op: Op) -> None:
        in_module = cache(lambda: Writes(Aliases.around(op)))
        for execute in op.walk(AsyncExecute):
            ops, wanted = execute.contents(), _configured_favor(execute)
            if wanted == "debug" or any(isinstance(each, AsyncConcurrent) for each in ops):
                continue
            if len(work := list(filter(_takes_time, ops))) > 1:
                # Only a write in place makes it matter which captures are the same memory.
                writes = in_module() if any(map(overwritten_by, ops)) else Writes(Aliases(execute))
                dependences = Dependences(execute.body.entry, writes)
                waves = self.choose(work, dependences, in_order=wanted != "max-concurrency")
                self.regroup(dict(zip(work, waves, strict=True)), dependences)
                count("waves", max(waves) + 1)

    def choose(self, ops: Sequence[Op], dependences: Dependences, in_order: bool) -> Waves:
        before = _order_among(ops, dependences)
        # Other programs count on the company of these too, so no leaner waves may regroup them.
        shared = [n for n, op in enumerate(ops) if isinstance(op, StreamOp) and op.involves_others]
        for earlier, later in pairwise(shared):
            before[later].setdefault(earlier, False)
        waves = latest_waves(Work(before), in_order)
        if self.favor == "order" or len(shared) > 1:
            return waves
        if work := _with_buffers(before, ops, dependences):
            waves = leaner_waves(work, waves, may_add_waves=False)
            # Further waves must buy what the same number cannot.
            return (
                leaner_waves(work, waves, may_add_waves=True) if self.favor == "memory" else waves
            )
        # Whatever the sizes turn out to be, one op at a time needs no more.
        return list(range(len(ops))) if self.favor == "memory" else waves

    def regroup(self, waves: dict[Op, int], dependences: Dependences) -> None:
        block, (*ops, end) = dependences.block, dependences.ops
        # An op that takes no time stands just before the first wave that needs it.
        turns = dict.fromkeys(ops, len(ops)) | waves
        for op in reversed(ops):
            for earlier in dependences.before[op]:
                if earlier not in waves:
                    turns[earlier] = min(turns[earlier], turns[op])
        ops.sort(key=lambda op: (turns[op], op in waves))
        regions: list[AsyncConcurrent] = []
        for (_, is_wave), members in groupby(ops, lambda op: (turns[op], op in waves)):
            group = list(members)
            if is_wave and len(group) > 1:
                regions.append(enclose(AsyncConcurrent, group))
                group = [regions[-1]]
            for op in group:
                block.insert(op, before=end)
        names: dict[Value, Value] = {}
        for region in regions:
            names.update(zip(region.yielded, region.outputs, strict=True))
            if self.tie_results:
                region.tie_results()
        redirect(list({user: None for value in names for user in outside_users(value)}), names)


def _configured_favor(op: Op) -> str | None:
    config = op.inherited("stream.partitioning")
    return config.favor if isinstance(config, PartitioningConfig) else None


def _takes_time(op: Op) -> bool:
    return isinstance(op, Streamable) and not op.is_metadata


def _order_among(ops: Sequence[Op], dependences: Dependences) -> list[dict[int, bool]]:
    """What depends on an op through one that is in no wave cannot share its wave."""
    numbers = {op: number for number, op in enumerate(ops)}
    before: dict[Op, dict[int, bool]] = {}
    for op in dependences.ops:
        ours = before[op] = {}
        for earlier, gap in dependences.before[op].items():
            if earlier in numbers:
                ours[numbers[earlier]] = gap or ours.get(numbers[earlier], False)
            else:
                ours.update(dict.fromkeys(before[earlier], True))
    return [before[op] for op in ops]


def _with_buffers(
    before: Sequence[dict[int, bool]], ops: Sequence[Op], dependences: Dependences
) -> Work | None:
    """Adds the buffers that live and die in the region. None if a size is not a constant."""

    def storage(resource: Value) -> Value:
        return dependences.aliases.base(resource).value

    block = dependences.block
    outliving = [*block.arguments, *filter(is_resource, block.terminator.operands)]
    skipped = set(map(storage, outliving))
    numbers: dict[Value, int] = {}
    sizes: list[int] = []
    alignment = limits_at(ops[0]).offset_alignment
    for result in (result for op in dependences.ops for result in op.results):
        key = storage(result)
        if (
            lifetime_of(result) not in (None, "constant")
            and key not in skipped
            and key not in numbers
        ):
            size = size_of(result)
            if size is None or (number := size.constant_int) is None:
                return None
            numbers[key] = len(sizes)
            sizes.append(aligned(number, alignment))
    touched = [[storage(v) for v in (*op.operands, *op.results) if is_resource(v)] for op in ops]
    buffers = [list({numbers[key]: None for key in keys if key in numbers}) for keys in touched]
    return Work(before, buffers, sizes)
