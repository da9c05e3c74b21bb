from __future__ import annotations

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.shrinking.launching import Launcher, binding_of
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences, Step
from pyrepro_opt.pipeline import Pass, count, option


class WriteInPlace(Pass, name="iree-stream-write-in-place", on=Module):
    """Lets a dispatch write its result over an input that dies there, where that lowers the peak.

    Its body must read each element only where it writes it, or on a CPU only within that row. The
    two become one tied binding.
    """

    may_wait: bool = option(False, "Whether it may have to wait for the input's other readers.")

    def run(self, op: Module) -> None:
        program, launcher = Sequences(op), Launcher(op, "in_place")
        chosen, peak = [], 0
        for step in program.heaviest():
            if program.loads[step.at] <= peak:
                break
            if step.tie and (self.may_wait or _follows_other_readers(step, step.tie[0])):
                chosen.append(step)
                peak = max(peak, program.lean_load(step))
            else:
                peak = program.loads[step.at]
        # From the last on, so that no op is replaced before those that use it.
        for step in sorted(chosen, key=lambda each: -each.at):
            if program.loads[step.at] > peak:
                tie(step, launcher)
        launcher.drop_unused()


def _follows_other_readers(step: Step, port: int) -> bool:
    """Whether all that reads the input leads to the step anyway."""
    others = set(step.ports[port].storage.users) - {step}
    earliest, reached = min(each.at for each in others), [step]
    for later in reached:
        for storage in [each.storage for each in later.ports]:
            writers = [
                user
                for user in storage.users
                if earliest <= user.at < later.at and user not in reached
                if any(each.result and each.storage is storage for each in user.ports)
            ]
            reached += writers
    return others.issubset(reached)


def tie(step: Step, launcher: Launcher) -> None:
    builder = Builder.before(step.op)
    bindings = [binding_of(step, port, builder) for port in range(len(step.ports))]
    step.op.replace_with([*launcher.launch(step, bindings, builder, shared=step.tie).values()])
    count("results in place")
