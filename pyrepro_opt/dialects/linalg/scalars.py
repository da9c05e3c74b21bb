"""Builds the bodies that named ops imply, picking each scalar op by the type at hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constants import FloatAttr
from pyrepro_opt.ir.graph import NO_ATTRIBUTES, Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import F32, I1, INDEX, ComplexType, FloatType, IntegerType

UNARY = (
    "exp", "log", "abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square",
    "tanh", "erf", "sin", "cos", "tan", "acos", "acosh", "asin", "asinh", "atan", "atanh", "log10",
    "log1p", "log2",
)  # fmt: skip
_UNARY_OPS = {"abs": "math.absf", "negf": "arith.negf"}
BINARY = {  # The op for floats, for integers, for i1 and for complex numbers.
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", "", "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", "", "complex.div"),
    "div_unsigned": ("", "arith.divui", "", ""),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", ""),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", ""),
    "max_unsigned": ("arith.maximumf", "arith.maxui", "arith.maxui", ""),
    "min_unsigned": ("arith.minimumf", "arith.minui", "arith.minui", ""),
    "powf": ("math.powf", "", "", ""),
}


class Scalars(Builder):
    """Its methods raise ValueError for a type that the function is not defined on."""

    is_unsigned = False
    """How `cast` reads integers."""

    def emit(
        self,
        name: str,
        operands: Sequence[Value],
        type: Type | None = None,
        entries: Mapping[str, Attribute] = NO_ATTRIBUTES,
    ) -> Value:
        """An op of one result, by default of its last operand's type."""
        kind = registry.op_named(name)
        own = {key: value for key, value in entries.items() if key in kind.property_fields}
        others = {key: value for key, value in entries.items() if key not in own}
        results = [type or operands[-1].type]
        op = kind(operands, results, kind.defaults | own, others, location=self.location)
        return self.insert(op).results[0]

    def apply(self, function: str, *values: Value) -> Value:
        """One of `UNARY`, one of `BINARY`, or `select`."""
        type = values[-1].type
        if function == "select":
            return self.emit("arith.select", values)
        if function in BINARY:
            floats, integers, bits, complexes = BINARY[function]
            names = {FloatType: floats, IntegerType: integers, ComplexType: complexes}
            if name := bits if type is I1 else names.get(type.__class__):
                return self.emit(name, values)
        elif isinstance(type, FloatType):
            if function == "reciprocal":
                return self.apply("div", self.constant(FloatAttr.of(1.0, type)), *values)
            if function == "square":
                return self.apply("mul", *values, *values)
            return self.emit(_UNARY_OPS.get(function, f"math.{function}"), values)
        raise ValueError(f"cannot compute '{function}' on {type}")

    def cast(self, value: Value, to: Type) -> Value:
        source, sign = value.type, "ui" if self.is_unsigned else "si"
        if source is to:
            return value
        if isinstance(to, ComplexType) and isinstance(to.element, FloatType):
            return self._to_complex(value, to, to.element)
        if isinstance(source, FloatType) and isinstance(to, FloatType):
            if source.width == to.width:
                return self.cast(self.cast(value, F32), to)
            name = "extf" if source.width < to.width else "truncf"
        elif isinstance(source, IntegerType) and isinstance(to, IntegerType):
            name = f"ext{sign}" if source.width < to.width else "trunci"
        elif isinstance(source, IntegerType) and isinstance(to, FloatType):
            name = f"{sign}tofp"
        elif isinstance(source, FloatType) and isinstance(to, IntegerType):
            name = f"fpto{sign}"
        elif source is INDEX and isinstance(to, IntegerType):
            name = "index_cast"
        else:
            raise ValueError(f"cannot cast {source} to {to}")
        return self.emit(f"arith.{name}", [value], to)

    def _to_complex(self, value: Value, to: Type, part: FloatType) -> Value:
        if isinstance(source := value.type, ComplexType):
            parts = [self.emit(f"complex.{p}", [value], source.element) for p in ("re", "im")]
            parts = [self.cast(each, part) for each in parts]
        else:
            parts = [self.cast(value, part), self.constant(FloatAttr.of(0.0, part))]
        return self.emit("complex.create", parts, to)
