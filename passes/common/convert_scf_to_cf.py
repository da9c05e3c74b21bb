from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith.casts import IndexCast
from pyrepro_opt.dialects.arith.comparisons import CmpI
from pyrepro_opt.dialects.arith.flags import OVERFLOW_FLAGS
from pyrepro_opt.dialects.arith.integers import AddI
from pyrepro_opt.dialects.cf import Br, CondBr, Switch
from pyrepro_opt.dialects.scf.base import Construct, Yield
from pyrepro_opt.dialects.scf.branches import If, IndexSwitch, Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.scf.parallel import Forall, Nest
from pyrepro_opt.ir.constants import DenseAttr
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder, Rewriter
from pyrepro_opt.ir.types import I64, INDEX, VectorType
from pyrepro_opt.pipeline import Pass, count


class ConvertScfToCf(Pass, name="convert-scf-to-cf"):
    """Turns conditionals and loops into blocks and branches. Parallel loops become sequential.

    It fails for one that stands in a region of just one block, and for a `scf.forall` on tensors.
    """

    title = "SCFToControlFlowPass"
    fixed_options = (("allow-pattern-rollback", "true"),)

    def run(self, op: Op) -> None:
        for nest in op.walk(Nest):
            _make_sequential(nest)
        # Going backwards, each op is near the end of its block, which is then cheap to split.
        for construct in reversed(op.walk(Construct)):
            _expect_room(construct)
            if isinstance(construct, For):
                _lower_for(construct)
            elif isinstance(construct, While):
                _lower_while(construct)
            else:
                assert isinstance(construct, Selection)
                _lower_selection(construct)
            count("lowered ops")


def _expect_room(op: Construct) -> None:
    assert op.block is not None
    holder = op.parent
    if holder and not isinstance(holder, Construct):
        for field in holder.region_fields:
            if field.blocks != "any" and op.block.region in field.all(holder):
                raise op.error(f"cannot become branches: '{holder.name}' holds just one block")


def _make_sequential(nest: Nest) -> None:
    if isinstance(nest, Forall) and nest.results:
        raise nest.error("cannot become branches while it has tensors as results")
    outside, loops = Builder.before(nest), list[For]()
    bounds = [
        [outside.index(bound) if isinstance(bound, int) else bound for bound in column]
        for column in zip(*nest.axes, strict=True)
    ]
    inside, carried = Rewriter.before(nest), list(nest.inits)
    for lower, upper, step in zip(*bounds, strict=True):
        types, body = types_of(carried), Block([INDEX, *types_of(carried)], nest.location)
        fields = {"lower": lower, "upper": upper, "step": step, "inits": carried}
        loops.append(inside.create(For, outputs=types, body=Region([body]), **fields))
        if len(loops) > 1:
            inside.create(Yield, values=loops[-1].results)
        inside, carried = Rewriter(body, None, nest.location), list(loops[-1].carried)
    end = nest.body.entry.terminator
    reductions = [region.take() for region in end.regions] if nest.results else []
    values = inside.inline(nest.body.entry, [loop.counter for loop in loops])
    combined = [
        inside.inline(region.entry, [so_far, value])[0]
        for region, so_far, value in zip(reductions, carried, values, strict=True)
    ]
    if loops:
        inside.create(Yield, values=combined)
    nest.replace_with(loops[0].results if loops else ())


def _split_after(op: Construct, between: Sequence[Block]) -> Block:
    """Moves all that follows `op` to a new block, and puts some blocks between the two."""
    assert op.block is not None and op.block.region is not None
    rest, previous, region = Block(), op.block, op.block.region
    while op.next:
        rest.append(op.next)
    for block in (*between, rest):
        region.insert(block, after=previous)
        previous = block
    return rest


def _jump(instead_of: Op, dest: Block, values: Sequence[Value]) -> None:
    Builder.before(instead_of).create(Br, dest=dest, arguments=values)
    instead_of.erase()


def _lower_for(op: For) -> None:
    header, end = op.body.entry, op.body.blocks[-1].terminator
    counter, carried = op.counter, op.carried
    body = header.split_before(header.ops[0])
    rest = _split_after(op, list(op.body.blocks))
    flags = OVERFLOW_FLAGS.of("nuw" if op.is_unsigned else "nsw")
    next = Builder.before(end).create(
        AddI, lhs=counter, rhs=op.step, overflow_flags=flags, result=counter.type
    )
    _jump(end, header, [next.result, *end.operands])
    test = Builder(header, None, op.location)
    predicate = "ult" if op.is_unsigned else "slt"
    goes_on = test.create(CmpI, predicate=predicate, lhs=counter, rhs=op.upper)
    test.create(CondBr, condition=goes_on.result, true_dest=body, false_dest=rest)
    Builder.before(op).create(Br, dest=header, arguments=[op.lower, *op.inits])
    op.replace_with(carried)


def _lower_while(op: While) -> None:
    before, after = op.before.entry, op.after.entry
    test, end = (region.blocks[-1].terminator for region in op.regions)
    condition, *values = test.operands
    only_repeats = after.first is end and end.operands == tuple(after.arguments)
    rest = _split_after(op, [*op.before.blocks, *([] if only_repeats else op.after.blocks)])
    Builder.before(test).create(
        CondBr,
        condition=condition,
        true_dest=before if only_repeats else after,
        true_arguments=values,
        false_dest=rest,
    )
    test.erase()
    _jump(end, before, end.operands)
    Builder.before(op).create(Br, dest=before, arguments=op.inits)
    op.replace_with(values)


def _lower_selection(op: Selection) -> None:
    regions = [*op.case_regions, op.default_region] if isinstance(op, IndexSwitch) else op.regions
    entries, ends = [region.blocks[:1] for region in regions], op.yields()
    blocks = [block for region in regions for block in region.blocks]
    # As in MLIR, a conditional's results arrive in a block of their own.
    join = Block() if op.results and isinstance(op, If) else None
    rest = _split_after(op, [*blocks, join] if join else blocks)
    if join:
        Builder(join, None, op.location).create(Br, dest=rest)
    join = join or rest
    for end in ends:
        _jump(end, join, end.operands)
    dests = [entry[0] if entry else join for entry in entries]
    here = Builder.before(op)
    if isinstance(op, If):
        here.create(CondBr, condition=op.condition, true_dest=dests[0], false_dest=dests[1])
    elif isinstance(op, IndexSwitch):
        cases = op.cases
        here.create(
            Switch,
            flag=here.create(IndexCast, source=op.selector, result=I64).result,
            case_values=DenseAttr.of_bits(VectorType((len(cases),), I64), cases) if cases else None,
            case_operand_segments=(0,) * len(cases),
            dests=[dests[-1], *dests[:-1]],
        )
    else:
        here.create(Br, dest=dests[0])
    op.replace_with([join.add_argument(result.type, op.location) for result in op.results])
