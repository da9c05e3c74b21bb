"""The rules on whether a program can be read at all, by us or by the vendor's tools."""

from pyrepro_opt.lint.findings import Rule


class Syntax(Rule, name="syntax", severity="error"):
    """The text cannot be parsed.

    Nothing else is checked in that file, or in that part of a split file.

    Example:
      func.func @f() -> index {
    -   %c0 = arith.constant 0 :: index
    +   %c0 = arith.constant 0 : index
        return %c0 : index
      }
    """


class Invalid(Rule, name="invalid", severity="error"):
    """The text parses, but an op breaks a rule of its dialect.

    Nothing else is checked in that file, or in that part of a split file.

    Example:
      func.func @f(%n: index) -> index {
    -   return
    +   return %n : index
      }
    """


class NotAnalysed(Rule, name="not-analysed", severity="warning"):
    """A function could not be analysed, so it may have any fault.

    It has an op whose effects are unknown, or asynchronous work that no check covers. Lint the
    program at a stage where it is Stream or HIVM.

    Example:
      func.func @f() {
    -   gpu.wait
        return
      }
    """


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
