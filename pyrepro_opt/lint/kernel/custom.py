"""The rule on custom ops."""

from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.hivm.custom import CustomOp
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.lint.findings import Finding, Rule


class VendorRefuses(Rule, name="vendor-refuses", severity="warning"):
    """The vendor's tool would refuse a custom op.

    bishengir-opt asks every custom op, builtins too, for its core type, its pipes and its symbol.

    Example:
      !ub = memref<64xf32, #hivm.address_space<ub>>
      func.func @f() attributes {hacc.entry} {
        %c0 = arith.constant 0 : i64
        %u = hivm.hir.pointer_cast(%c0) : !ub
        hivm.hir.custom {
    +     symbol = "fill_impl",
          hivm.pipe = #hivm.pipe<PIPE_V>, hivm.tcore_type = #hivm.tcore_type<VECTOR>,
          hivm.vf_mode = #hivm.vf_mode<SIMD>
        } "fill" outs(%u : !ub)
        hivm.hir.pipe_barrier[<PIPE_ALL>]
        return
      }
    """

    @classmethod
    def find(cls, function: Function) -> Iterator[Finding]:
        """It needs no analysis, so it holds for a function that cannot be followed too."""
        for op in function.walk(CustomOp):
            if op.omitted:
                lacking = ", ".join(map(repr, op.omitted))
                message = f'bishengir-opt would refuse "{op.callee}", which has no {lacking}'
                yield cls.at(op, message)
