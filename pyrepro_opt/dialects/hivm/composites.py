"""The ops of a kernel that the vendor decomposes into several, with hazards between them."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.casts import ExtF, FPToSI, FPToUI, SIToFP, TruncF
from pyrepro_opt.dialects.hivm.elementwise import Elementwise
from pyrepro_opt.dialects.hivm.work import Work, memrefs
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import BF16, ShapedType

# Named, so that a kernel without it need not load the dialect.
LOGARITHM = "math.log"


def loses_transpose(op: Op) -> bool:
    """Whether the vendor lowers it to code that leaves its `transpose` out."""
    if not isinstance(op, Elementwise) or op.permutation:
        return False
    return list(op.transpose) != sorted(op.transpose) and bool(memrefs(op.dst))


LOST_TRANSPOSE = "loses its 'transpose' in the vendor's lowering: use 'hivm.hir.vtranspose'"


def is_composite(op: Op) -> bool:
    """Besides work that declares it, there is arithmetic that the scalar unit lacks: it stores the
    operand, has the vector unit compute, and loads the result."""
    if isinstance(op, Work):
        return op.is_composite and len(memrefs(op.outputs)) == len(op.outputs)
    if op.name != LOGARITHM and not isinstance(op, ExtF | TruncF | SIToFP | FPToSI | FPToUI):
        return False
    types = op.operands[0].type, op.results[0].type
    return not isinstance(types[0], ShapedType) and (op.name == LOGARITHM or BF16 in types)
