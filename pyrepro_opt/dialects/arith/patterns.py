"""Canonicalizations of arithmetic that make new ops."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.arith import casts
from pyrepro_opt.dialects.arith.casts import Cast, ExtSI, ExtUI, TruncI
from pyrepro_opt.dialects.arith.comparisons import CmpI, Select
from pyrepro_opt.dialects.arith.constant import filled, uniform_int
from pyrepro_opt.dialects.arith.floats import DivF, FloatBinary, MulF, NegF
from pyrepro_opt.dialects.arith.integers import (
    AddI,
    AddUIExtended,
    AndI,
    IntegerBinary,
    MulI,
    OrI,
    SubI,
    SubUIExtended,
    WideProduct,
    XOrI,
    negated,
)
from pyrepro_opt.dialects.arith.scalar import width_of
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I1, IntegerType

_OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def _become(op: Op, rewriter: Rewriter, kind: type[Op], /, **fields: Any) -> bool:
    return rewriter.become(op, kind, result=op.results[0].type, **fields)


def _set_operands(op: Op, rewriter: Rewriter, *operands: Value) -> bool:
    op.set_operands(operands)
    return True


def _number(rewriter: Rewriter, number: int, type: Type) -> Value:
    constant = filled(type, number)
    assert constant is not None, "the op had a constant of this type already"
    return rewriter.constant(constant, type)


class _Offset(NamedTuple):
    """`sign * base + amount`."""

    sign: int
    base: Value
    amount: int


def _as_offset(op: Op | None) -> _Offset | None:
    if not isinstance(op, AddI | SubI):
        return None
    sign = 1 if isinstance(op, AddI) else -1
    if (amount := uniform_int(op.rhs)) is not None:
        return _Offset(1, op.lhs, sign * amount)
    return None if (amount := uniform_int(op.lhs)) is None else _Offset(sign, op.rhs, amount)


def _shared_flags(op: AddI | MulI, inner: Op | None, *numbers: int) -> int:
    """The promises of both ops, if combining their constants did not overflow."""
    limit = 1 << width_of(op.result) - 1
    if isinstance(inner, type(op)) and all(0 <= number < limit for number in numbers):
        return op.overflow_flags & inner.overflow_flags
    return 0


@pattern(AddI, SubI)
def combine_offsets(op: AddI | SubI, rewriter: Rewriter) -> bool:
    if not (outer := _as_offset(op)) or not (inner := _as_offset(outer.base.op)):
        return False
    amount, type = outer.sign * inner.amount + outer.amount, op.result.type
    if outer.sign != inner.sign:
        return _become(op, rewriter, SubI, lhs=_number(rewriter, amount, type), rhs=inner.base)
    if all(isinstance(each, SubI) for each in (op, outer.base.op)) and outer.sign == 1:
        return _become(op, rewriter, SubI, lhs=inner.base, rhs=_number(rewriter, -amount, type))
    amounts = inner.amount, outer.amount, amount
    flags = _shared_flags(op, outer.base.op, *amounts) if isinstance(op, AddI) else 0
    total = _number(rewriter, amount, type)
    return _become(op, rewriter, AddI, lhs=inner.base, rhs=total, overflow_flags=flags)


@pattern(MulI, AndI, OrI, XOrI)
def combine_constants(op: IntegerBinary, rewriter: Rewriter) -> bool:
    if not isinstance(inner := op.lhs.op, type(op)):
        return False
    if (a := uniform_int(inner.rhs)) is None or (b := uniform_int(op.rhs)) is None:
        return False
    if isinstance(op, MulI):
        op.overflow_flags = _shared_flags(op, inner, a, b, a * b)
    both = _number(rewriter, op.evaluate(a, b)[0], op.result.type)
    return _set_operands(op, rewriter, inner.lhs, both)


@pattern(AddI)
def subtract_negated_term(op: AddI, rewriter: Rewriter) -> bool:
    for kept, term in (op.operands, op.operands[::-1]):
        if isinstance(product := term.op, MulI) and uniform_int(product.rhs) == -1:
            return _become(op, rewriter, SubI, lhs=kept, rhs=product.lhs)
    return False


@pattern(SubI)
def cancel_minuend(op: SubI, rewriter: Rewriter) -> bool:
    inner, zero = op.lhs.op, filled(op.result.type, 0)
    if not (isinstance(inner, SubI) and inner.lhs is op.rhs and zero):
        return False
    return _become(op, rewriter, SubI, lhs=rewriter.constant(zero), rhs=inner.rhs)


@pattern(AddUIExtended, SubUIExtended, WideProduct)
def drop_unused_extension(op: Op, rewriter: Rewriter) -> bool:
    if op.results[1].users:
        return False
    kind = MulI if isinstance(op, WideProduct) else AddI if isinstance(op, AddUIExtended) else SubI
    lhs, rhs = op.operands
    plain = rewriter.create(kind, lhs=lhs, rhs=rhs, result=lhs.type)
    op.results[0].replace_with(plain.result)
    return True


def _narrow_operands(op: IntegerBinary | CmpI) -> tuple[Value, Value] | None:
    """What both operands are extended from, if they are in the same way."""
    a, b = op.lhs.op, op.rhs.op
    if isinstance(a, ExtSI | ExtUI) and isinstance(b, type(a)) and a.source.type is b.source.type:
        return a.source, b.source
    return None


@pattern(AndI, OrI, XOrI)
def extend_after_logic(op: IntegerBinary, rewriter: Rewriter) -> bool:
    if not (narrow := _narrow_operands(op)) or not (extension := op.lhs.op):
        return False
    lhs, rhs = narrow
    logic = rewriter.create(type(op), lhs=lhs, rhs=rhs, result=lhs.type)
    return _become(op, rewriter, type(extension), source=logic.result)


@pattern(CmpI)
def compare_before_extending(op: CmpI, rewriter: Rewriter) -> bool:
    narrow = _narrow_operands(op) if op.predicate in ("eq", "ne") else None
    return narrow is not None and _set_operands(op, rewriter, *narrow)


@pattern(CmpI)
def compare_with_constant_last(op: CmpI, rewriter: Rewriter) -> bool:
    if op.lhs.constant is None or op.rhs.constant is not None:
        return False
    op.predicate = op.predicate[:-2] + _MIRRORED[op.predicate[-2:]]
    return _set_operands(op, rewriter, op.rhs, op.lhs)


@pattern(XOrI)
def negate_comparison(op: XOrI, rewriter: Rewriter) -> bool:
    if not (plain := negated(op.result)) or not isinstance(test := plain.op, CmpI):
        return False
    predicate = test.predicate[:-2] + _OPPOSITE[test.predicate[-2:]]
    return _become(op, rewriter, CmpI, predicate=predicate, lhs=test.lhs, rhs=test.rhs)


@pattern(Select)
def select_on_plain_condition(op: Select, rewriter: Rewriter) -> bool:
    plain = negated(op.condition)
    return plain is not None and _set_operands(op, rewriter, plain, op.false_value, op.true_value)


@pattern(Select)
def skip_repeated_select(op: Select, rewriter: Rewriter) -> bool:
    for side in (1, 2):
        if isinstance(inner := op.operands[side].op, Select) and inner.condition is op.condition:
            op.set_operand(side, inner.operands[side])
            return True
    return False


@pattern(Select)
def select_of_one_and_zero(op: Select, rewriter: Rewriter) -> bool:
    numbers, type = (op.true_value.constant_int, op.false_value.constant_int), op.result.type
    if numbers not in ((1, 0), (0, 1)) or not isinstance(type, IntegerType):
        return False
    truth = op.condition
    if numbers == (0, 1):
        truth = rewriter.create(XOrI, lhs=truth, rhs=_number(rewriter, 1, I1), result=I1).result
    if type is not I1:
        return _become(op, rewriter, ExtUI, source=truth)
    rewriter.replace(op, [truth])
    return True


_TRANSPARENT: dict[type[Cast], type[Cast]] = {
    ExtSI: ExtSI,
    ExtUI: ExtUI,
    TruncI: TruncI,
    casts.IndexCast: ExtSI,
    casts.IndexCastUI: ExtUI,
    casts.SIToFP: ExtSI,
    casts.UIToFP: ExtUI,
    casts.Bitcast: casts.Bitcast,
}
"""For a cast, the cast before it whose work it can do as well."""


def _is_marked(op: Cast) -> bool:
    """Whether it or the cast before it has settings that a new op would lose."""
    return any(isinstance(each, Cast) and each.has_own_rounding for each in (op, op.source.op))


@pattern(*_TRANSPARENT)
def shorten_cast_chain(op: Cast, rewriter: Rewriter) -> bool:
    inner = op.source.op
    if _is_marked(op):
        return False
    if isinstance(inner, _TRANSPARENT[type(op)]):
        # A promise about the value in between says nothing about the one before it.
        return _become(op, rewriter, type(op), source=inner.source)
    if isinstance(inner, ExtUI) and isinstance(op, ExtSI):
        return _become(op, rewriter, ExtUI, source=inner.source)
    return False


@pattern(TruncI)
def narrow_before_extending(op: TruncI, rewriter: Rewriter) -> bool:
    if not isinstance(inner := op.source.op, ExtSI | ExtUI) or _is_marked(op):
        return False
    if width_of(inner.source) > width_of(op.result):
        return _become(op, rewriter, TruncI, source=inner.source)
    return _become(op, rewriter, type(inner), source=inner.source)


@pattern(MulF, DivF)
def cancel_signs(op: FloatBinary, rewriter: Rewriter) -> bool:
    a, b = op.lhs.op, op.rhs.op
    if isinstance(a, NegF) and isinstance(b, NegF):
        return _set_operands(op, rewriter, a.operand, b.operand)
    return False
