"""Canonicalizations of conditionals and loops."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.arith.integers import AndI, negated
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.branches import ExecuteRegion, If, Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.scf.parallel import Nest
from pyrepro_opt.ir.constants import FALSE, TRUE
from pyrepro_opt.ir.effects import known
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import I1


def _is_empty(block: Block) -> bool:
    return block.first is block.last


def _is_outside(value: Value, op: Op) -> bool:
    """For a value that a terminator in one of the regions of `op` uses."""
    return value.block.parent is not op


def _replace_all(rewriter: Rewriter, pairs: Sequence[tuple[Value, Value]]) -> bool:
    used = [(old, new) for old, new in pairs if old.users]
    for old, new in used:
        old.replace_with(new)
    return bool(used)


@pattern(Selection)
def inline_taken_region(op: Selection, rewriter: Rewriter) -> bool:
    region = op.taken()
    if region is None or len(region.blocks) > 1 or (isinstance(op, ExecuteRegion) and op.no_inline):
        return False
    if region.blocks and not isinstance(region.entry.last, Yield):
        return False
    rewriter.replace(op, rewriter.inline(region.entry) if region.blocks else ())
    return True


@pattern(Selection)
def drop_unused_results(op: Selection, rewriter: Rewriter) -> bool:
    kept = [result.index for result in op.results if result.users]
    if len(kept) == len(op.results):
        return False
    op.keep_results(kept)
    return True


@pattern(Selection)
def forward_common_results(op: Selection, rewriter: Rewriter) -> bool:
    columns = zip(*[end.operands for end in op.yields()], strict=True)
    pairs = [
        (result, column[0])
        for result, column in zip(op.results, columns, strict=False)
        if len(set(column)) == 1 and _is_outside(column[0], op)
    ]
    return _replace_all(rewriter, pairs)


@pattern(If)
def select_outside_values(op: If, rewriter: Rewriter) -> bool:
    pairs = []
    for result, a, b in zip(op.results, *[end.operands for end in op.yields()], strict=False):
        if result.users and _is_outside(a, op) and _is_outside(b, op):
            fields = {"condition": op.condition, "true_value": a, "false_value": b}
            pairs.append((result, rewriter.create(Select, result=a.type, **fields).result))
    return _replace_all(rewriter, pairs)


@pattern(If)
def drop_empty_else(op: If, rewriter: Rewriter) -> bool:
    if op.results or not op.else_block or not _is_empty(op.else_block):
        return False
    op.else_block.erase()
    return True


@pattern(If)
def branch_on_plain_condition(op: If, rewriter: Rewriter) -> bool:
    if not (other := op.else_block) or not (plain := negated(op.condition)):
        return False
    op.condition = plain
    op.else_region.insert(op.then_block)
    op.then_region.insert(other)
    return True


@pattern(If)
def know_condition_inside(op: If, rewriter: Rewriter) -> bool:
    condition, changed = op.condition, False
    if condition.constant is not None or len(condition.users) == 1:
        return False
    for region, truth in zip(op.regions, (TRUE, FALSE), strict=True):
        users = [each for each in region.walk() if each in condition.users]
        if users:
            condition.replace_with(rewriter.constant(truth), users)
            changed = True
    return changed


@pattern(If)
def merge_with_previous(op: If, rewriter: Rewriter) -> bool:
    """Two in a row on the same condition, or on opposite ones, become one."""
    if not isinstance(first := op.previous, If):
        return False
    regions = op.regions
    if negated(op.condition) is first.condition or negated(first.condition) is op.condition:
        regions = regions[::-1]
    elif op.condition is not first.condition:
        return False
    merged = first.add_results((), ())
    added = []
    for end, region in zip(merged.yields(), regions, strict=True):
        inside = region.walk()
        for result, value in zip(merged.results, end.operands, strict=True):
            result.replace_with(value, inside)
        mover = Rewriter.before(end)
        added.append(mover.inline(region.entry) if region.blocks else ())
    merged = merged.add_results(*added)
    rewriter.replace(op, merged.results[len(merged.results) - len(op.results) :])
    return True


@pattern(If)
def merge_with_nested(op: If, rewriter: Rewriter) -> bool:
    inner = op.then_block.first
    if not isinstance(inner, If) or inner.next is not op.then_block.last:
        return False
    if op.else_block or inner.else_block:
        return False
    op.condition = rewriter.create(AndI, lhs=op.condition, rhs=inner.condition, result=I1).result
    mover = Rewriter.before(inner)
    mover.inline(inner.then_block)
    mover.erase(inner)
    return True


@pattern(For)
def unroll_trivial_loop(op: For, rewriter: Rewriter) -> bool:
    trips, body = op.trip_count, op.body.entry
    if trips == 0:
        rewriter.replace(op, op.inits)
    elif trips == 1:
        rewriter.replace(op, rewriter.inline(body, [op.lower, *op.inits]))
    elif trips and _is_empty(body) and all(_is_outside(value, op) for value in op.yielded):
        rewriter.replace(op, op.yielded)
    else:
        return False
    return True


def _live_carried(op: For) -> set[Value]:
    """The carried values that reach a used result or an op that has to stay."""
    body, carried = op.body.entry, op.carried
    pending = [each for each, result in zip(carried, op.results, strict=True) if result.users]
    if len(pending) == len(carried):
        return set(pending)
    live: set[Value] = set()
    reached: list[Value] = [*pending]
    for inner in body.ops[:-1]:
        if not inner.is_removable():
            reached += _inputs(inner)
    yielded = dict[Value, Value](zip(carried, op.yielded, strict=True))
    while reached:
        if (value := reached.pop()) not in live:
            live.add(value)
            if value in yielded:
                reached.append(yielded[value])
            elif value.op and value.op.block is body:
                reached += _inputs(value.op)
    return live


def _inputs(op: Op) -> list[Value]:
    return [operand for inner in op.walk() for operand in inner.operands]


@pattern(For)
def drop_needless_carried(op: For, rewriter: Rewriter) -> bool:
    """Those that never change, that repeat another, or that nothing depends on."""
    live = _live_carried(op)
    first: dict[tuple[Value, Value], int] = {}
    for i, (init, carried, next) in enumerate(zip(op.inits, op.carried, op.yielded, strict=True)):
        is_needed = carried in live and next not in (init, carried)
        if is_needed and (same := first.setdefault((init, next), i)) != i:
            carried.replace_with(op.carried[same])
            op.results[i].replace_with(op.results[same])
    if len(first) == len(op.inits):
        return False
    op.keep_carried(list(first.values()))
    return True


@pattern(While)
def inline_loop_that_never_repeats(op: While, rewriter: Rewriter) -> bool:
    if op.test.condition.constant_int != 0:
        return False
    rewriter.replace(op, rewriter.inline(op.before.entry, op.inits)[1:])
    return True


@pattern(While)
def drop_needless_inputs(op: While, rewriter: Rewriter) -> bool:
    handed = dict[Value, Value](zip(op.after.entry.arguments, op.test.values, strict=True))
    kept = [
        carried.index
        for init, carried, next in zip(op.inits, op.carried, op.yielded, strict=True)
        if carried.users and handed.get(next, next) not in (init, carried)
    ]
    if len(kept) == len(op.inits):
        return False
    op.keep_carried(kept)
    return True


@pattern(While)
def drop_needless_results(op: While, rewriter: Rewriter) -> bool:
    arguments, first = op.after.entry.arguments, dict[Value, int]()
    for i, value in enumerate(op.test.values):
        pair = arguments[i], op.results[i]
        if _is_outside(value, op):
            _replace_all(rewriter, [(each, value) for each in pair])
        elif value in first:
            same = arguments[first[value]], op.results[first[value]]
            _replace_all(rewriter, list(zip(pair, same, strict=True)))
        elif any(each.users for each in pair):
            first[value] = i
    if len(first) == len(op.results):
        return False
    op.keep_results(list(first.values()))
    return True


@pattern(While)
def know_condition_in_body(op: While, rewriter: Rewriter) -> bool:
    handed = zip(op.after.entry.arguments, op.test.values, strict=True)
    tested = [each for each, value in handed if value is op.test.condition and each.users]
    return _replace_all(rewriter, [(each, rewriter.constant(TRUE)) for each in tested])


@pattern(Nest)
def unroll_trivial_nest(op: Nest, rewriter: Rewriter) -> bool:
    axes = [tuple(map(known, axis)) for axis in op.axes]
    spans = [None if low is None or high is None else high - low for low, high, _ in axes]
    if any(span is not None and span <= 0 for span in spans):
        rewriter.replace(op, op.inits)
        return True
    # A mapping ties the body to a unit of the hardware, even if there is just one run.
    if op.results or op.properties.get("mapping"):
        return False
    if not all(
        span and step and span <= step for span, (*_, step) in zip(spans, axes, strict=True)
    ):
        return False
    rewriter.inline(op.body.entry, [rewriter.index(low or 0) for low, _, _ in axes])
    rewriter.erase(op)
    return True
