"""Ops that make, rearrange and reduce vectors, and touch no memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyrepro_opt.dialects.arith.flags import FASTMATH, FASTMATH_SYNTAX
from pyrepro_opt.dialects.tensor.slicing import merged
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute
from pyrepro_opt.ir.constants import DenseArrayAttr
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, VECTOR, Like, Where
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ArrayOf, Enum, Int, IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I1, INDEX, VectorType, bit_width, element_of

KIND = Wrapped(
    "#vector.kind",
    Enum("add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"),
)
MASK = Where("a vector of i1", lambda type: isinstance(type, VectorType) and type.element is I1)
_PLAIN_ARRAY = ArrayOf(Int())


class _Numbers(IntArray):
    """The older version of MLIR keeps them in a plain array."""

    is_versioned = True

    def accepts(self, attribute: Attribute) -> bool:
        return super().accepts(attribute) or _PLAIN_ARRAY.accepts(attribute)

    def decode(self, attribute: DenseArrayAttr | ArrayAttr) -> tuple[int, ...]:
        is_plain = isinstance(attribute, ArrayAttr)
        return _PLAIN_ARRAY.decode(attribute) if is_plain else attribute.values  # type: ignore[arg-type,union-attr]

    def converted(self, attribute: DenseArrayAttr | ArrayAttr, to_older: bool) -> Attribute:
        if not self.accepts(attribute):
            return attribute
        return (_PLAIN_ARRAY if to_older else self).encode(self.decode(attribute))


def lanes_of(value: Value) -> tuple[int, ...]:
    """A vector's shape. A scalar's is empty."""
    return value.type.shape if isinstance(value.type, VectorType) else ()


class InRegisters(Op):
    is_pure = True

    def expect_one_element(self) -> None:
        source, result = self.operands[0].type, self.results[0].type
        if element_of(source) is not element_of(result):
            raise self.error(f"cannot change the elements of {source} to those of {result}")

    def expect_lanes(self, lanes: tuple[int, ...]) -> None:
        if lanes_of(self.results[0]) != lanes:
            raise self.error(f"gives the shape {list(lanes)}, not {self.results[0].type}")


class ConstantMask(InRegisters, name="vector.constant_mask"):
    """True in the first so many lanes along each axis."""

    mask_dim_sizes = Property(_Numbers())
    result = Result(MASK)

    syntax = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify(self) -> None:
        sizes, lanes = self.mask_dim_sizes, lanes_of(self.result) or (1,)
        if len(sizes) != len(lanes) or not all(
            0 <= size <= most for size, most in zip(sizes, lanes, strict=True)
        ):
            raise self.error(f"has the sizes {list(sizes)}, which do not fit {self.result.type}")


class CreateMask(InRegisters, name="vector.create_mask"):
    """A `constant_mask` whose sizes are values, clamped to the vector's."""

    sizes = Operands(INDEX)
    result = Result(MASK)

    syntax = "$sizes attr-dict `:` type($result)"

    def verify(self) -> None:
        if len(self.sizes) != max(len(lanes_of(self.result)), 1):
            raise self.error(f"needs a size for each axis of {self.result.type}")


class Step(InRegisters, name="vector.step"):
    """The number of each lane."""

    result = Result(VECTOR)

    syntax = "attr-dict `:` type($result)"

    def verify(self) -> None:
        if len(lanes_of(self.result)) != 1:
            raise self.error(f"needs a vector of one axis, not {self.result.type}")


class Conversion(InRegisters):
    source = Operand(VECTOR)
    result = Result(VECTOR)

    syntax = "$source attr-dict `:` type($source) `to` type($result)"


class Broadcast(Conversion, name="vector.broadcast"):
    """Repeats a scalar or a vector along new leading axes, and along its axes of one lane."""

    source = Operand()
    result = Result(VECTOR)

    def verify(self) -> None:
        self.expect_one_element()
        given, wanted = lanes_of(self.source), lanes_of(self.result)
        pairs = zip(reversed(given), reversed(wanted), strict=False)
        if len(given) > len(wanted) or any(size not in (1, full) for size, full in pairs):
            raise self.error(f"cannot repeat {self.source.type} into {self.result.type}")


class ShapeCast(Conversion, name="vector.shape_cast"):
    """The same lanes in another shape."""

    def verify(self) -> None:
        self.expect_one_element()
        if prod(lanes_of(self.source)) != prod(lanes_of(self.result)):
            raise self.error(f"needs as many lanes in {self.result.type} as in {self.source.type}")


class Bitcast(Conversion, name="vector.bitcast"):
    """The same bits as other elements. Only the last axis may change its length."""

    def verify(self) -> None:
        source, result = (
            (lanes[:-1], prod(lanes[-1:]) * (bit_width(element_of(value.type)) or 0))
            for value in (self.source, self.result)
            for lanes in [lanes_of(value)]
        )
        if source != result:
            raise self.error(f"cannot view {self.source.type} as {self.result.type}")


class Transpose(Conversion, name="vector.transpose"):
    """Permutes the axes."""

    permutation = Property(IntArray())

    syntax = "$source `,` $permutation attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        self.expect_one_element()
        lanes, order = lanes_of(self.source), list(self.permutation)
        if sorted(order) != list(range(len(lanes))):
            raise self.error(f"needs 'permutation' to permute {len(lanes)} axes, not {order}")
        self.expect_lanes(tuple([lanes[axis] for axis in order]))


class Interleave(InRegisters, name="vector.interleave"):
    """Takes the lanes of two vectors in turn, along the last axis."""

    lhs = Operand(VECTOR)
    rhs = Operand(Like("lhs"))
    result = Result(VECTOR)

    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"

    def verify(self) -> None:
        self.expect_one_element()
        lanes = lanes_of(self.lhs)
        self.expect_lanes((*lanes[:-1], 2 * prod(lanes[-1:])))


class Deinterleave(InRegisters, name="vector.deinterleave"):
    """The even and the odd lanes along the last axis."""

    source = Operand(VECTOR)
    even = Result(VECTOR, hint="res1")
    odd = Result(Like("even"), hint="res2")

    syntax = "$source attr-dict `:` type($source) `->` type($even)"

    def verify(self) -> None:
        self.expect_one_element()
        lanes = lanes_of(self.source)
        if prod(lanes[-1:]) % 2:
            raise self.error(f"needs an even number of lanes, unlike {self.source.type}")
        self.expect_lanes((*lanes[:-1], lanes[-1] // 2))


class ExtractElement(InRegisters, name="vector.extractelement"):
    """One lane of a vector of at most one axis."""

    vector = Operand(VECTOR)
    position = OptionalOperand(INTEGER_OR_INDEX)
    result = Result(Like("vector", element_of))

    syntax = "$vector `[` ($position^ `:` type($position))? `]` attr-dict `:` type($vector)"

    def verify(self) -> None:
        if len(lanes_of(self.vector)) != len(self.operands) - 1:
            raise self.error(f"needs a position for each axis of {self.vector.type}, one at most")


class Extract(InRegisters, name="vector.extract"):
    """The lane, or the smaller vector, at a position along the first axes."""

    vector = Operand(VECTOR)
    dynamic_position = Operands(INDEX)
    static_position = Property(IntArray())
    result = Result()

    syntax = (
        "$vector `` tensor.mixed($dynamic_position, $static_position) attr-dict"
        " `:` type($result) `from` type($vector)"
    )

    @property
    def position(self) -> Sequence[Value | int]:
        return merged(self.static_position, self.dynamic_position)

    def verify(self) -> None:
        self.expect_one_element()
        lanes, position = lanes_of(self.vector), self.static_position
        if len(position) > len(lanes) or position.count(DYNAMIC) != len(self.dynamic_position):
            raise self.error(f"has a position that does not fit {self.vector.type}")
        if lanes[len(position) :] or prod(lanes_of(self.result)) != 1:
            self.expect_lanes(lanes[len(position) :])


class Reduces(InRegisters):
    source = Operand(VECTOR)
    kind = Property(KIND)

    @property
    def start(self) -> Value | None:
        """Its `acc`, unless the Ascend compiler has marked that as a mere placeholder."""
        is_used = len(self.operands) > 1 and "withoutInitMergeOp" not in self.attributes
        return self.operands[1] if is_used else None


class Reduction(Reduces, name="vector.reduction"):
    """Combines all lanes, and then with `acc`."""

    acc = OptionalOperand(Like("result"))
    fastmath = Property(FASTMATH, default=0)
    result = Result()

    syntax = (
        f"$kind `,` $source (`,` $acc^)? {FASTMATH_SYNTAX} attr-dict"
        " `:` type($source) `into` type($result)"
    )

    def verify(self) -> None:
        self.expect_one_element()
        self.expect_lanes(())


class MultiReduction(Reduces, name="vector.multi_reduction"):
    """Combines the lanes along some axes, and then with `acc`."""

    acc = Operand(Like("result"))
    reduction_dims = Property(_Numbers())
    fastmath = Property(FASTMATH, default=0, only="newer")
    result = Result()

    _TAIL = "attr-dict $reduction_dims `:` type($source) `to` type($result)"
    syntax = f"$kind `,` $source `,` $acc {FASTMATH_SYNTAX} {_TAIL}"
    older_syntax = f"$kind `,` $source `,` $acc {_TAIL}"

    def verify(self) -> None:
        self.expect_one_element()
        lanes, axes = lanes_of(self.source), self.reduction_dims
        if len(set(axes)) < len(axes) or not all(0 <= axis < len(lanes) for axis in axes):
            raise self.error(f"cannot reduce {self.source.type} along {list(axes)}")
        self.expect_lanes(tuple([size for axis, size in enumerate(lanes) if axis not in axes]))
