from __future__ import annotations

from math import pow

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch
from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.stream.shrinking.choosing import Chooser, Plan
from pyrepro_opt.passes.stream.shrinking.launching import Launcher
from pyrepro_opt.passes.stream.shrinking.sequence import USUAL_DIM, Sequences
from pyrepro_opt.passes.stream.shrinking.slices import write_slices
from pyrepro_opt.pipeline import Pass, count, option

USUAL_SLICES = 8
_MOST_WORK = 1.2


class SliceChains(Pass, name="iree-stream-slice-chains", on=Module):
    """Cuts chains of dispatches along a parallel dimension, so that what is passed along a chain
    exists one slice at a time. No reduction changes its order.
    """

    limit: int | None = option(
        None, "Takes the fewest slices whose estimated peak, with the results, is so many bytes."
    )
    most_slices: int = option(USUAL_SLICES, "The most that one chain is cut into.")
    dim: int = option(USUAL_DIM, "The size that each dynamic dimension is taken to have.")

    def run(self, op: Module) -> None:
        if self.dim < 1:
            raise UsageError("'dim' must be at least 1")
        chooser = Chooser(with_generators_repeated(op, self.dim), self.most_slices)
        if self.limit is None:
            plan = min([each for each in chooser.plans() if each.work <= _MOST_WORK], key=_cost)
        else:
            plan = chooser.within(self.limit) or chooser.plans()[-1]
        _cut(op, chooser, plan)


def _cost(plan: Plan) -> float:
    """Twice the dispatches must save an eighth of the peak, and arithmetic counts in full."""
    return plan.peak * pow(plan.dispatches, 0.2) * plan.work


def _cut(root: Module, chooser: Chooser, plan: Plan) -> None:
    launcher = Launcher(root, "slice")
    chains = [(chooser.chain_of(each), each.slices) for each in plan.choices]
    for chain, slices in chains:  # The last comes first, so no op is replaced before its users.
        write_slices(chain, slices, chooser.slicing.program, launcher)
        count("chains")
    launcher.drop_unused()


def with_generators_repeated(root: Op, dim: int) -> Sequences:
    """A large tensor that is computed from nothing, as a causal mask is, is computed for each of
    its users. It need then not stay alive between them, and can be cut along with each."""
    program, has_changed = Sequences(root, dim), False
    for storage in program.storages:
        maker, *users = storage.users
        is_generated = isinstance(maker.op, AsyncDispatch) and len(maker.ports) == 1
        is_large = 3 * storage.bytes >= program.lean_peak
        if is_generated and is_large and storage.is_private and storage.root is storage.latest:
            for user in dict.fromkeys(users):
                (copy := maker.op.clone()).move_before(user.op)
                storage.root.replace_with(copy.results[0], [user.op])
            maker.op.erase()
            has_changed = True
    return Sequences(root, dim) if has_changed else program
