"""Loop nests that compute each element of the output on its own."""

from __future__ import annotations

from pyrepro_opt.dialects.arith.comparisons import CmpF, CmpI
from pyrepro_opt.dialects.hivm.machine import is_register_based
from pyrepro_opt.dialects.linalg.elementwise import Pointwise
from pyrepro_opt.dialects.linalg.named import Implied
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.fields import OptionalProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, Enum
from pyrepro_opt.ir.types import FloatType, IntegerType

_MATH = (
    "sqrt rsqrt tanh sin cos atan tan absi erf log2 log10 log1p exp2 expm1 asin acos asinh acosh"
    " atanh sinh cosh"
)
_BINARY = {  # The op for floats, and for integers.
    "vor": ("", "arith.ori"),
    "vand": ("", "arith.andi"),
    "vxor": ("", "arith.xori"),
    "minf": ("arith.minimumf", ""),
    "maxf": ("arith.maximumf", ""),
    "minnumf": ("arith.minnumf", ""),
    "maxnumf": ("arith.maxnumf", ""),
    "powf": ("math.powf", ""),
    "powi": ("", "math.ipowi"),
    "mod": ("arith.remf", "arith.remsi"),
    "modui": ("", "arith.remui"),
    "shli": ("", "arith.shli"),
    "shrsi": ("", "arith.shrsi"),
    "shrui": ("", "arith.shrui"),
    "ceildivsi": ("", "arith.ceildivsi"),
    "ceildivui": ("", "arith.ceildivui"),
    "floordivsi": ("", "arith.floordivsi"),
    "atan2": ("math.atan2", ""),
    "divfhp": ("arith.divf", ""),
    "copysign": ("math.copysign", ""),
    "ldexp": ("mathExt.ldexp", ""),
}
_COMPARISONS = {  # The predicate for floats, and for integers.
    "veq": ("oeq", "eq"),
    "vne": ("une", "ne"),
    **{f"v{order}": (f"o{order}", f"s{order}") for order in ("le", "lt", "ge", "gt")},
    **{f"vu{order}": (f"u{order}", f"u{order}") for order in ("le", "lt", "ge", "gt")},
}


def enum(name: str, cases: str) -> Wrapped[str]:
    return Wrapped(f"#hfusion.{name}", Enum(cases))


_UNARY_FN = enum("unary_fn", f"relu rec vnot ilogb lgamma nearbyint {_MATH}")
_BINARY_FN = enum("binary_fn", " ".join(_BINARY))
_COMPARE_FN = enum("compare_fn", " ".join(_COMPARISONS))
_TYPE_FN = enum("type_fn", "cast_signed cast_unsigned bitcast")
ROUND_MODE = enum("round_mode", "rint round floor ceil trunc odd truncwithoverflow hybrid")
_CAST_DEFAULTS = {
    "enable_saturate": BOOL.encode(False),
    "unsigned_mode": enum("unsigned_mode", "si2si si2ui ui2si ui2ui").encode("si2si"),
}
"""The settings that only the 950's cast has."""


class Nest(Implied):
    """The vendor lowers it by its name and properties, so a body in the text means nothing."""

    is_body_implied = True


class Converting(Pointwise, Nest):
    cast = OptionalProperty(_TYPE_FN)

    def converted(self, scalars: Scalars, *elements: Value) -> list[Value]:
        """The elements of the inputs, as the output's type."""
        scalars.is_unsigned = self.cast == "cast_unsigned"
        return [scalars.cast(each, elements[-1].type) for each in elements[:-1]]


class ElemwiseUnary(Converting, name="hfusion.elemwise_unary"):
    """Casts each element to the type of the output, and applies `fun`, by default `sqrt`."""

    fun = OptionalProperty(_UNARY_FN)

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        (x,), function = self.converted(scalars, *elements), self.fun or "sqrt"
        match function, x.type:
            case "relu", FloatType() as type:
                return scalars.apply("max_signed", scalars.constant(FloatAttr.of(0.0, type)), x)
            case "relu", IntegerType() as type:
                return scalars.apply("max_signed", scalars.constant(IntegerAttr(0, type)), x)
            case "vnot", IntegerType() as type:
                return scalars.emit("arith.xori", [scalars.constant(IntegerAttr(-1, type)), x])
            case "rec", _:
                return scalars.apply("reciprocal", x)
            case "nearbyint", _:
                return scalars.emit("math.roundeven", [x])
            case "ilogb" | "lgamma", _:
                return scalars.emit(f"mathExt.{function}", [x])
            case name, _ if name in _MATH.split():
                return scalars.emit(f"math.{name}", [x])
        raise ValueError(f"cannot compute '{function}' on {x.type}")


class ElemwiseBinary(Converting, name="hfusion.elemwise_binary"):
    """Casts pairs of elements to the type of the output, and applies `fun`, by default `vand`."""

    fun = OptionalProperty(_BINARY_FN)

    input_count = 2

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        values, type = self.converted(scalars, *elements), elements[-1].type
        function = self.fun or "vand"
        for_floats, for_integers = _BINARY[function]
        if function == "divfhp" and is_register_based(self):
            for_floats = "mathExt.divfhp"
        if isinstance(type, FloatType) and function in ("vor", "vand", "vxor"):
            bits = [scalars.emit("arith.bitcast", [v], IntegerType(type.width)) for v in values]
            return scalars.emit("arith.bitcast", [scalars.emit(for_integers, bits)], type)
        if name := for_floats if isinstance(type, FloatType) else for_integers:
            return scalars.emit(name, values)
        raise ValueError(f"cannot compute '{function}' on {type}")


class ElemwiseTernary(Converting, name="hfusion.elemwise_ternary"):
    """A `select`, or by default the product of the first two inputs plus the third."""

    fun = OptionalProperty(enum("ternary_fn", "select fma"))

    input_count = 3

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        if self.fun == "select":
            return scalars.apply("select", elements[0], *self.converted(scalars, *elements[1:]))
        if not isinstance(elements[-1].type, FloatType):
            raise ValueError(f"cannot compute 'fma' on {elements[-1].type}")
        return scalars.emit("math.fma", self.converted(scalars, *elements))


class Compare(Pointwise, Nest, name="hfusion.compare"):
    """Compares pairs of elements. Of a NaN, only `vne` and the unsigned orders hold."""

    compare_fn = OptionalProperty(_COMPARE_FN)

    input_count = 2

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        lhs, rhs, old = elements
        for_floats, for_integers = _COMPARISONS[self.compare_fn or "veq"]
        holds = (
            scalars.create(CmpF, predicate=for_floats, lhs=lhs, rhs=rhs)
            if isinstance(lhs.type, FloatType)
            else scalars.create(CmpI, predicate=for_integers, lhs=lhs, rhs=rhs)
        )
        scalars.is_unsigned = True
        return scalars.cast(holds.results[0], old.type)


class Select(Pointwise, Nest, name="hfusion.select"):
    """Takes each element from the second input or the third, as the first says."""

    input_count = 3

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.apply("select", *elements[:-1])


class Cast(Converting, name="hfusion.cast"):
    """Converts each element as `hivm.hir.vcast` does. To its own type, it rounds to a whole."""

    round_mode = OptionalProperty(ROUND_MODE)
    enable_overflow = OptionalProperty(BOOL)

    variant_properties = tuple(_CAST_DEFAULTS)
    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        """The body that the vendor shows. The 910B's leaves the rounding out. The 950's compiler
        vectorizes its body, so there the conversion bears the settings."""
        (new,) = self.converted(scalars, *elements)
        if not is_register_based(self):
            return new
        if new is elements[0] and isinstance(new.type, FloatType):
            new = scalars.emit("math.round", [new])
        if new.op:
            new.op.set_attribute("round_mode", ROUND_MODE.encode(self.round_mode or "rint"))
            for key, default in _CAST_DEFAULTS.items():
                new.op.set_attribute(key, self.attributes.get(key, default))
        return new


class Bitcast(Pointwise, Nest, name="hfusion.bitcast"):
    """Takes the bits of each element as the type of the output."""

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.emit("arith.bitcast", elements[:1], elements[1].type)


class Load(Pointwise, Nest, name="hfusion.load"):
    """A copy that brings data on chip."""

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return elements[0]
