"""Named ops that apply a function to each element."""

from __future__ import annotations

from typing import ClassVar

from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.elementwise import Pointwise
from pyrepro_opt.dialects.linalg.named import OPERANDS, Casting, Named, Remappable
from pyrepro_opt.dialects.linalg.scalars import BINARY, UNARY, Scalars
from pyrepro_opt.dialects.linalg.structured import Index, Maps
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.constants import FloatAttr, IntegerAttr
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.fields import OptionalProperty, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Enum
from pyrepro_opt.ir.types import F64, I32

_FUNCTIONS = Wrapped("#linalg.elementwise_kind", Enum(" ".join([*UNARY, *BINARY, "select"])))
_UNARY = Wrapped("#linalg.unary_fn", Enum(" ".join(UNARY)))
_BINARY = Wrapped("#linalg.binary_fn", Enum(" ".join(BINARY)))
TERNARY = Wrapped("#linalg.ternary_fn", Enum("select"))


def _arity(function: str) -> int:
    return 1 if function in UNARY else 2 if function in BINARY else 3


class FillRng2D(Named, name="linalg.fill_rng_2d"):
    """Fills a matrix with pseudo-random numbers between two bounds, from a seed."""

    coupled_loops = (0, 1)  # Each number comes from its position.
    indexing = "mn: _, _, _ -> mn"

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        low, high, state, old = elements
        apply, cast = scalars.apply, scalars.cast
        middle = cast(scalars.constant(IntegerAttr(2**31 - 1)), F64)
        column, row = (cast(scalars.create(Index, dim=dim).result, I32) for dim in (1, 0))
        for position in (row, column):  # Two steps of a linear congruential generator.
            state = apply("add", position, state)
            state = apply("mul", state, cast(scalars.constant(IntegerAttr(1103515245)), I32))
            state = apply("add", state, cast(scalars.constant(IntegerAttr(12345)), I32))
        drawn = apply("add", middle, cast(state, F64))
        width = apply("sub", high, low)
        scale = apply("mul", width, scalars.constant(FloatAttr.of(2.3283064e-10, F64)))
        return cast(apply("add", apply("mul", drawn, scale), low), old.type)


class Elementwise(Remappable, name="linalg.elementwise"):
    """Applies the function that it names to each element."""

    kind = Property(_FUNCTIONS)

    syntax = (
        "(` ` $kind^ | `kind` `=` $kind) linalg.maps linalg.attributes($indexing_maps, $kind)"
        f" {OPERANDS}"
    )

    @property
    def input_count(self) -> int:
        return _arity(self.kind)

    def usual_maps(self) -> Maps:
        rank = len(shape_of(self.operands[-1]))
        return (AffineMap.picking(rank, range(rank)),) * len(self.operands)

    def memoizes_maps(self, older: bool) -> bool:
        return False

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.apply(self.kind, *elements[:-1])


class ElemwiseUnary(Pointwise, Casting, name="linalg.elemwise_unary"):
    """Casts each element to the type of the output, and applies `fun`, by default `exp`."""

    fun = OptionalProperty(_UNARY)

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.apply(self.fun or "exp", *self.casts(scalars, *elements)[:-1])


class ElemwiseBinary(Pointwise, Casting, name="linalg.elemwise_binary"):
    """Casts pairs of elements to the type of the output, and applies `fun`, by default `add`."""

    fun = OptionalProperty(_BINARY)

    input_count = 2

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.apply(self.fun or "add", *self.casts(scalars, *elements)[:-1])


class OneFunction(Pointwise):
    """The older version of MLIR has an op for each function, in place of `linalg.elementwise`."""

    function: ClassVar[str]
    is_only_older = True

    @property
    def input_count(self) -> int:
        return _arity(self.function)

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.apply(self.function, *elements[:-1])


class Exp(OneFunction, name="linalg.exp"):
    """The exponential of each element."""

    function = "exp"


class Log(OneFunction, name="linalg.log"):
    """The natural logarithm of each element."""

    function = "log"


class Abs(OneFunction, name="linalg.abs"):
    """The magnitude of each element."""

    function = "abs"


class Ceil(OneFunction, name="linalg.ceil"):
    """Rounds each element up."""

    function = "ceil"


class Floor(OneFunction, name="linalg.floor"):
    """Rounds each element down."""

    function = "floor"


class Negf(OneFunction, name="linalg.negf"):
    """Negates each element."""

    function = "negf"


class Reciprocal(OneFunction, name="linalg.reciprocal"):
    """One over each element."""

    function = "reciprocal"


class Round(OneFunction, name="linalg.round"):
    """Rounds each element, halves away from zero."""

    function = "round"


class Sqrt(OneFunction, name="linalg.sqrt"):
    """The square root of each element."""

    function = "sqrt"


class Rsqrt(OneFunction, name="linalg.rsqrt"):
    """One over the square root of each element."""

    function = "rsqrt"


class Square(OneFunction, name="linalg.square"):
    """Each element times itself."""

    function = "square"


class Tanh(OneFunction, name="linalg.tanh"):
    """The hyperbolic tangent of each element."""

    function = "tanh"


class Erf(OneFunction, name="linalg.erf"):
    """The error function of each element."""

    function = "erf"


class Add(OneFunction, name="linalg.add"):
    """Adds element by element."""

    function = "add"


class Sub(OneFunction, name="linalg.sub"):
    """Subtracts element by element."""

    function = "sub"


class Mul(OneFunction, name="linalg.mul"):
    """Multiplies element by element."""

    function = "mul"


class Div(OneFunction, name="linalg.div"):
    """Divides element by element."""

    function = "div"


class DivUnsigned(OneFunction, name="linalg.div_unsigned"):
    """Divides unsigned integers element by element."""

    function = "div_unsigned"


class Max(OneFunction, name="linalg.max"):
    """The greater of each pair of elements."""

    function = "max_signed"


class Min(OneFunction, name="linalg.min"):
    """The lesser of each pair of elements."""

    function = "min_signed"


class Powf(OneFunction, name="linalg.powf"):
    """Raises each element to the power of its partner."""

    function = "powf"


class Select(OneFunction, name="linalg.select"):
    """Takes each element from the second input or the third, as the first says."""

    function = "select"
