from __future__ import annotations

from pyrepro_opt.analysis.memory.timepoints import without_implied
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import Await, Drain, Hazard, HostWait, Repair, Serialise
from pyrepro_opt.dialects.stream.families import Timeline
from pyrepro_opt.dialects.stream.regions import AsyncRegion, CmdSerial, WorkRegion
from pyrepro_opt.dialects.stream.timepoint import TimepointAwait, TimepointJoin
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder, Rewriter
from pyrepro_opt.pipeline import Pass, count


class InjectSync(Pass, name="iree-stream-inject-sync"):
    """Adds the timepoint waits that a hazard lacks, and nothing else.

    A submission or a deallocation gains an `await`, and the host waits before it loads or exports.
    If the timepoint does not reach the op that needs it, the host waits right where it is made.
    A concurrent region whose members race becomes serial. Bytes that may overlap are taken to.
    A fault that no wait removes, such as a double free, is an error.
    """

    def run(self, op: Op) -> None:
        done: set[Repair] = set()
        while True:
            found = analyse(op).hazards
            hazards = [hazard for each in found.values() for hazard in each]
            if hopeless := next((h for h in hazards if h.is_fault and not h.repair), None):
                raise _error(hopeless)
            repairs = {h.repair: None for h in hazards if h.repair and h.repair not in done}
            if not repairs:
                break
            _apply(list(repairs))
            done.update(repairs)
        if left := next((each for each in hazards if each.is_fault), None):
            raise _error(left)


def _apply(repairs: list[Repair]) -> None:
    awaits: dict[Timeline, list[Value]] = {}
    for repair in repairs:
        match repair:
            case Await(op, timepoint):
                awaits.setdefault(op, []).append(timepoint)
            case HostWait(op, timepoint, resource, size) if resource in op.operands:
                ready = _host_wait(Builder.before(op), timepoint, resource, size)
                resource.replace_with(ready, within=[op])
            case Drain(op, timepoint, resource, size):
                builder = Builder.after(op)
                # A wait whose result is not used would be removed again.
                ready = _host_wait(builder, timepoint, resource, size)
                builder.create(OptimizationBarrier, inputs=[ready])
    for op, timepoints in awaits.items():
        _await(op, timepoints)
    for repair in repairs:
        if isinstance(repair, Serialise):
            _serialise(repair.op)


def _await(op: Timeline, timepoints: list[Value]) -> None:
    count("waits added", len(timepoints))
    needed = without_implied(list(dict.fromkeys([*op.awaited, *timepoints])))
    op.set_awaited(TimepointJoin.of(Builder.before(op), needed))


def _host_wait(builder: Builder, timepoint: Value, resource: Value, size: Value) -> Value:
    count("host waits added")
    return TimepointAwait.of(builder, timepoint, resource, size).outputs[0]


def _serialise(wave: WorkRegion) -> None:
    count("regions serialised")
    if not isinstance(wave, AsyncRegion):
        CmdSerial.holding(wave.location, wave.contents()).move_before(wave)
        wave.erase()
        return
    # Resources are values here: who reads one must do so before it is written in place.
    for member in wave.contents():
        is_in_place = isinstance(member, Tied) and any(map(member.tied_operand, member.results))
        if is_in_place and all(user.is_terminator for user in member.result_users()):
            member.move_before(wave.body.entry.terminator)
    yielded = Rewriter.before(wave).inline(wave.body.entry, wave.resource_operands)
    wave.replace_with(yielded[: len(wave.results)])


def _error(hazard: Hazard) -> IRError:
    error = IRError(hazard.op.location, f"no wait can repair this {hazard.kind}: {hazard.message}")
    if hazard.other:
        error.note(hazard.other, "this is the other op")
    for where, text in hazard.path:
        error.note(where, text)
    return error
