"""Canonicalizations of `util`."""

from __future__ import annotations

from math import lcm

from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.arith.integers import AddI, DivUI, MaxUI, MinUI, MulI, SubI
from pyrepro_opt.dialects.util.buffers import (
    BufferCompare,
    BufferConstant,
    BufferSize,
    BufferStorage,
    BufferSubspan,
    FromSource,
    StringFormat,
    StringItoa,
    ToTarget,
)
from pyrepro_opt.dialects.util.functions import Initializer, ScfUnreachable, Unreachable, UtilReturn
from pyrepro_opt.dialects.util.globals import (
    GlobalAddress,
    GlobalLoad,
    GlobalLoadIndirect,
    GlobalStore,
    GlobalStoreIndirect,
)
from pyrepro_opt.dialects.util.integers import (
    AssumeInt,
    RangeBound,
    RangeExtents,
    RangeMax,
    RangeMin,
    integer_like,
    unsigned,
)
from pyrepro_opt.dialects.util.types import BUFFER, IntAssumption
from pyrepro_opt.dialects.util.values import Cast, Null, OptimizationBarrier, UnfoldableConstant
from pyrepro_opt.ir.attributes import StringAttr
from pyrepro_opt.ir.constants import ElementsAttr, FloatAttr, IntegerAttr
from pyrepro_opt.ir.effects import Unknown, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.types import IntegerType, element_of

_LOOK_BACK = 32
"""How many ops a store looks past for the load of its value."""


def _integer(rewriter: Rewriter, like: Value, number: int) -> Value:
    return rewriter.constant(integer_like(like, number))


@pattern(Cast)
def cast_null(op: Cast, rewriter: Rewriter) -> bool:
    return isinstance(op.operand.op, Null) and rewriter.become(op, Null, result=op.result)


@pattern(UnfoldableConstant)
def hide_behind_barrier(op: UnfoldableConstant, rewriter: Rewriter) -> bool:
    if not isinstance(op.value, IntegerAttr | FloatAttr | ElementsAttr):
        return False
    if isinstance(element := element_of(op.value.type), IntegerType) and element.sign:
        return False  # No arith.constant has a sign.
    return rewriter.become(op, OptimizationBarrier, inputs=[rewriter.constant(op.value)])


@pattern(Initializer)
def drop_empty_initializer(op: Initializer, rewriter: Rewriter) -> bool:
    if len(op.body.blocks) != 1 or not isinstance(op.body.entry.first, UtilReturn):
        return False
    rewriter.erase(op)
    return True


@pattern(ScfUnreachable)
def end_block_there(op: ScfUnreachable, rewriter: Rewriter) -> bool:
    assert op.block is not None
    if not isinstance(op.parent, Function):
        return False
    rest = op.block.ops[op.block.ops.index(op) :]
    users = [user for each in rest for result in each.results for user in result.users]
    if not all(user.ancestor_in(op.block) for user in users):
        return False
    rewriter.create(Unreachable, message=op.message)
    for each in reversed(rest):
        rewriter.erase(each)
    return True


@pattern(GlobalLoadIndirect)
def load_directly(op: GlobalLoadIndirect, rewriter: Rewriter) -> bool:
    if not isinstance(address := op.pointer.op, GlobalAddress):
        return False
    fields = {"symbol": address.symbol, "is_immutable": address.is_immutable}
    return rewriter.become(op, GlobalLoad, result=op.result, **fields)


@pattern(GlobalStoreIndirect)
def store_directly(op: GlobalStoreIndirect, rewriter: Rewriter) -> bool:
    if not isinstance(address := op.pointer.op, GlobalAddress):
        return False
    return rewriter.become(op, GlobalStore, symbol=address.symbol, value=op.value)


@pattern(GlobalStore)
def drop_store_of_same_value(op: GlobalStore, rewriter: Rewriter) -> bool:
    """Only if nothing since the load may have changed the global."""
    load, earlier = op.value.op, op.previous
    if not isinstance(load, GlobalLoad) or load.symbol is not op.symbol:
        return False
    for _ in range(_LOOK_BACK):
        if earlier is load:
            rewriter.erase(op)
            return True
        if earlier is None or any(
            isinstance(effect, Unknown)
            or (isinstance(effect, Write) and effect.buffer is op.symbol)
            for each in earlier.walk()
            for effect in each.effects()
        ):
            break
        earlier = earlier.previous
    return False


@pattern(RangeBound)
def simplify_bound(op: RangeBound, rewriter: Rewriter) -> bool:
    if len(op.values) == 2:
        kind = MinUI if isinstance(op, RangeMin) else MaxUI
        rewriter.become(op, kind, lhs=op.values[0], rhs=op.values[1])
        return True
    numbers = [number for value in op.values if (number := unsigned(value)) is not None]
    values = [value for value in dict.fromkeys(op.values) if unsigned(value) is None]
    if len(values) + bool(numbers) == len(op.values):
        return False
    bound = [_integer(rewriter, op.result, op.choose(numbers))] if numbers else []
    op.values = (*values, *bound)
    return True


@pattern(RangeExtents)
def simplify_extents(op: RangeExtents, rewriter: Rewriter) -> bool:
    """Keeps the op only for three or more distinct ranges that are not constant."""
    ranges = list(dict.fromkeys(zip(op.offsets, op.lengths, strict=True)))
    dynamic = [each for each in ranges if None in map(unsigned, each)]
    if len(dynamic) == len(op.offsets) > 2:
        return False
    firsts: list[Value] = []
    lasts: list[Value] = []
    if len(dynamic) > 2:
        offsets, lengths = zip(*dynamic, strict=True)
        rest = rewriter.create(RangeExtents, offsets=offsets, lengths=lengths, first=op.first)
        firsts, lasts = [rest.first], [rest.last]
        ranges = [each for each in ranges if None not in map(unsigned, each)]
    for offset, length in ranges:
        end = rewriter.compute(AddI, lhs=offset, rhs=length)
        firsts.append(offset)
        lasts.append(rewriter.compute(SubI, lhs=end, rhs=_integer(rewriter, end, 1)))
    first = rewriter.create(RangeMin, values=firsts, result=op.first)
    last = rewriter.create(RangeMax, values=lasts, result=op.last)
    rewriter.replace(op, [first.result, last.result])
    return True


def _both(a: IntAssumption, b: IntAssumption) -> IntAssumption:
    def given(*numbers: int | None) -> list[int]:
        return [number for number in numbers if number is not None]

    divisor = lcm(*divisors) if (divisors := given(a.udiv, b.udiv)) else None
    return IntAssumption.of(
        umin=max(given(a.umin, b.umin), default=None),
        umax=min(given(a.umax, b.umax), default=None),
        udiv=a.udiv if divisor and divisor >> 64 else divisor,
    )


def _joined(
    a: tuple[IntAssumption, ...], b: tuple[IntAssumption, ...]
) -> tuple[IntAssumption, ...]:
    cases = max(len(a), len(b))
    return tuple(map(_both, a * cases if len(a) == 1 else a, b * cases if len(b) == 1 else b))


@pattern(AssumeInt)
def simplify_assumptions(op: AssumeInt, rewriter: Rewriter) -> bool:
    """Drops what is constant or unused, and has one list of assumptions for each value."""
    rows: dict[Value, tuple[IntAssumption, ...]] = {}
    exact: dict[Value, int] = {}
    old = op.assumptions
    for value, result, row in zip(op.inputs, op.outputs, old, strict=True):
        bounds = {bound for each in row for bound in (each.umin, each.umax)}
        if value.constant is not None or not result.users:
            continue
        if len(bounds) == 1 and (number := bounds.pop()) is not None:
            exact[result] = number
        else:
            row = _joined(rows[value], row) if value in rows else row
            rows[value] = row[:1] if len(set(row)) == 1 else row
    if tuple(rows.values()) == old:
        return False
    assumed: dict[Value, Value] = {}
    if rows:
        new = rewriter.create(AssumeInt, inputs=list(rows), assumptions=tuple(rows.values()))
        assumed.update(zip(rows, new.outputs, strict=True))
    values = [
        _integer(rewriter, result, exact[result]) if result in exact else assumed.get(value, value)
        for value, result in zip(op.inputs, op.outputs, strict=True)
    ]
    rewriter.replace(op, values)
    return True


@pattern(AssumeInt)
def drop_rounding_of_multiples(op: AssumeInt, rewriter: Rewriter) -> bool:
    """`x / c * c` is `x` if `c` divides it."""
    changed = False
    for result in op.outputs:
        for quotient in [user for user in result.users if isinstance(user, DivUI)]:
            step, divisor = unsigned(quotient.rhs), op.assumed(result).udiv
            if not (step and divisor and divisor % step == 0):
                continue
            for product in list(quotient.result.users):
                if isinstance(product, MulI) and unsigned(product.rhs) == step:
                    rewriter.replace(product, [result])
                    changed = True
    return changed


def _through_subspan(op: Op, field: str, rewriter: Rewriter) -> bool:
    """Points the fields `x`, `x_size` and `x_offset` at what a subspan is of."""
    if not isinstance(span := getattr(op, field).op, BufferSubspan):
        return False
    offset = rewriter.sum(span.source_offset, getattr(op, f"{field}_offset"))
    for suffix, value in (("", span.source), ("_size", span.source_size), ("_offset", offset)):
        setattr(op, field + suffix, value)
    return True


@pattern(FromSource)
def read_through_subspan(op: FromSource, rewriter: Rewriter) -> bool:
    return _through_subspan(op, "source", rewriter)


@pattern(ToTarget)
def write_through_subspan(op: ToTarget, rewriter: Rewriter) -> bool:
    return _through_subspan(op, "target", rewriter)


@pattern(BufferCompare)
def compare_through_subspan(op: BufferCompare, rewriter: Rewriter) -> bool:
    return _through_subspan(op, "lhs", rewriter) | _through_subspan(op, "rhs", rewriter)


@pattern(BufferStorage)
def storage_of_subspan(op: BufferStorage, rewriter: Rewriter) -> bool:
    if not isinstance(span := op.operand.op, BufferSubspan):
        return False
    whole = rewriter.create(
        BufferStorage, operand=span.source, operand_size=span.source_size, result=op.result
    )
    rewriter.replace(op, [whole.result, rewriter.sum(span.source_offset, whole.offset)])
    return True


def _select(rewriter: Rewriter, condition: Value, a: Value, b: Value) -> Value:
    return rewriter.create(
        Select, condition=condition, true_value=a, false_value=b, result=a
    ).result


@pattern(BufferSubspan)
def select_offsets(op: BufferSubspan, rewriter: Rewriter) -> bool:
    """A choice between two subspans of one buffer is a subspan at a chosen offset."""
    for choice in op.result.users:
        if not isinstance(choice, Select):
            continue
        a, b = choice.true_value.op, choice.false_value.op
        if not (isinstance(a, BufferSubspan) and isinstance(b, BufferSubspan)):
            continue
        if (a.source, a.result_size) == (b.source, b.result_size):
            assert choice.block is not None
            rewriter.block, rewriter.anchor = choice.block, choice
            offset = _select(rewriter, choice.condition, a.source_offset, b.source_offset)
            whole = {"source": a.source, "source_size": a.source_size}
            part = {"source_offset": offset, "result_size": a.result_size}
            return rewriter.become(choice, BufferSubspan, **whole, **part)
    return False


@pattern(BufferSize)
def select_sizes(op: BufferSize, rewriter: Rewriter) -> bool:
    if not isinstance(choice := op.operand.op, Select):
        return False
    a, b = (rewriter.create(BufferSize, operand=each).result for each in choice.operands[1:])
    rewriter.replace(op, [_select(rewriter, choice.condition, a, b)])
    return True


def _constant_text(value: Value) -> str | None:
    if isinstance(value.op, BufferConstant) and isinstance(value.op.value, StringAttr):
        return value.op.value.value
    return None if (number := unsigned(value)) is None else str(number)


@pattern(StringItoa)
def constant_digits(op: StringItoa, rewriter: Rewriter) -> bool:
    text = _constant_text(op.value)
    return text is not None and rewriter.become(op, BufferConstant, value=StringAttr(text))


@pattern(StringFormat)
def simplify_format(op: StringFormat, rewriter: Rewriter) -> bool:
    """Writes constants into the format, and lists the other arguments in the order of use."""
    parts: list[str | Value] = []
    for piece in op.pieces():
        text = piece if isinstance(piece, str) else _constant_text(op.arguments[piece])
        parts.append(op.arguments[int(piece)] if text is None else text)
    arguments = tuple([part for part in parts if isinstance(part, Value)])
    if not arguments:
        return rewriter.become(op, BufferConstant, value=StringAttr("".join(map(str, parts))))
    if len(parts) == 1 and arguments[0].type is not BUFFER:
        return rewriter.become(op, StringItoa, value=arguments[0])
    format = "".join(
        ["{}" if isinstance(p, Value) else p.replace("{", "{{").replace("}", "}}") for p in parts]
    )
    if (format, arguments) == (op.format, op.arguments):
        return False
    return rewriter.become(op, StringFormat, format=format, arguments=arguments)
