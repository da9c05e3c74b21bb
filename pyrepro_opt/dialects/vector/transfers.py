"""Ops that move lanes between vectors and memrefs or tensors."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.dialects.memref.views import ALIGNMENT
from pyrepro_opt.dialects.vector.masking import mask_around
from pyrepro_opt.dialects.vector.registers import MASK, ConstantMask, lanes_of
from pyrepro_opt.ir.affine import AffineMap, Literal, Variable
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import MEMREF, TENSOR, VECTOR, Like, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Effect, Elements, Read, Write, known
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    OptionalResult,
    Property,
    Result,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import BOOL, ArrayOf, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, ShapedType, VectorType, element_of
from pyrepro_opt.text import Directive, Printer

_STORAGE = one_of(MEMREF, TENSOR)


def _rank(type: Type) -> int:
    return type.rank if isinstance(type, ShapedType) else 0


def _usual_map(base: Type, vector: Type) -> AffineMap:
    """The vector's axes are the last ones of the base, whose elements may be vectors too."""
    rank, count = _rank(base), _rank(vector) - _rank(element_of(base))
    if not rank and count == 1:
        return AffineMap(0, 0, (Literal(0),))
    return AffineMap.picking(rank, range(max(rank - count, 0), rank))


class Settings(Directive, name="vector.settings"):
    """The attributes of a transfer, with its map and `in_bounds` unless those are the usual."""

    grammar = "(DICTIONARY)?"

    def read(self, draft: Draft, given: Attribute | None) -> None:
        draft.attributes.update(given.entries if given else ())  # type: ignore[attr-defined]

    def show(self, op: Transfer, out: Printer) -> str:
        entries = {**op.attributes, **op.properties}
        if op.permutation_map is _usual_map(op.base.type, op.vector.type):
            del entries["permutation_map"]
        if not any(op.in_bounds):
            del entries["in_bounds"]
        return f" {out.dictionary(sorted(entries.items()))}" if entries else ""


class Indexed(Op):
    base: Operand
    indices: Operands

    @property
    def is_on_memory(self) -> bool:
        return self.base.type.is_mutable

    def verify(self) -> None:
        if len(self.indices) != _rank(self.base.type):
            raise self.error(f"needs an index for each axis of {self.base.type}")


class Transfer(Indexed):
    """Its lanes are a box of `base` that starts at `indices`.

    A lane is left out if the mask says so, or if it is past the end of an axis that is not
    promised to be `in_bounds`. The mask's axes are in the order of the base's.
    """

    in_bounds = Property(ArrayOf(BOOL))
    permutation_map = Property(Attr(AffineMap, "an affine map"))

    vector: Operand | Result
    mask: OptionalOperand

    @classmethod
    def complete(cls, draft: Draft) -> None:
        usual = _usual_map(draft.types["base"][0], draft.types["vector"][0])
        order = draft.properties.setdefault("permutation_map", usual)
        if "in_bounds" not in draft.properties and isinstance(order, AffineMap):
            draft.set(cls.in_bounds, (False,) * len(order.results))

    @property
    def axes(self) -> list[int | None]:
        """For each axis of the vector, that of the base. Along None it repeats one element."""
        results = self.permutation_map.results
        return [each.position if isinstance(each, Variable) else None for each in results]

    @property
    def lanes(self) -> dict[int, int]:
        """The number of lanes along each axis of the base that it runs along, in their order."""
        pairs = zip(self.axes, lanes_of(self.vector), strict=False)
        return dict(sorted([(axis, size) for axis, size in pairs if axis is not None]))

    @property
    def lane_mask(self) -> Value | None:
        return self.mask or mask_around(self)

    @property
    def clipped_axes(self) -> list[int]:
        """Those of the base at whose end it stops."""
        pairs = zip(self.axes, self.in_bounds, strict=True)
        return [axis for axis, is_inside in pairs if axis is not None and not is_inside]

    @property
    def part(self) -> Elements | None:
        """The box that it touches. None, for all of the base, if only a run can tell."""
        base, vector, lanes = self.base.type, self.vector.type, self.lanes
        assert isinstance(base, ShapedType)
        if not isinstance(vector, VectorType) or vector.scalable:
            return None
        if given := self.lane_mask:
            if not isinstance(mask := given.op, ConstantMask):
                return None
            lanes = dict(zip(lanes, mask.mask_dim_sizes, strict=False))
        for axis in self.clipped_axes:
            if (start := known(self.indices[axis])) is None or base.shape[axis] == DYNAMIC:
                return None
            lanes[axis] = max(min(lanes[axis], base.shape[axis] - start), 0)
        sizes = tuple([lanes.get(axis, 1) for axis in range(base.rank)])
        return Elements(self.indices, sizes, (1,) * base.rank)

    def verify(self) -> None:
        super().verify()
        order, base, vector = self.permutation_map, self.base.type, self.vector.type
        count = _rank(vector) - _rank(element_of(base))
        moving = [each for each in order.results if each is not Literal(0)]
        is_sound = (order.dims, order.symbols, len(order.results)) == (_rank(base), 0, count)
        if not is_sound or len(self.lanes) != len(moving):
            raise self.error(f"cannot lay {vector} over {base} by {order}")
        if len(self.in_bounds) != count:
            raise self.error(f"needs an 'in_bounds' for each axis of {vector}")
        wanted = tuple(self.lanes.values())
        if (mask := self.lane_mask) and wanted and lanes_of(mask) not in (wanted, ()):
            raise self.error(f"needs a mask of the shape {list(wanted)}, not {mask.type}")
        if self.mask and mask_around(self):
            raise self.error("cannot have a mask of its own inside a 'vector.mask'")


_SETTINGS = "(`,` $mask^)? `` vector.settings($in_bounds, $permutation_map)"


class TransferRead(Transfer, name="vector.transfer_read"):
    """Reads a box into a vector. A lane that is left out gets `padding`."""

    base = Operand(_STORAGE)
    indices = Operands(INDEX)
    padding = Operand(Like("base", element_of))
    mask = OptionalOperand(MASK)
    vector = Result(VECTOR)

    syntax = f"$base `[` $indices `]` `,` $padding {_SETTINGS} `:` type($base) `,` type($vector)"

    def effects(self) -> Iterable[Effect]:
        return [Read(self.base, self.part)] if self.is_on_memory else []


class TransferWrite(Transfer, name="vector.transfer_write"):
    """Writes a vector to a box. On a tensor, its result is the tensor with that change."""

    vector = Operand(VECTOR)
    base = Operand(_STORAGE)
    indices = Operands(INDEX)
    mask = OptionalOperand(MASK)
    result = OptionalResult(TENSOR)

    syntax = f"$vector `,` $base `[` $indices `]` {_SETTINGS} `:` type($vector) `,` type($base)"

    @classmethod
    def complete(cls, draft: Draft) -> None:
        super().complete(draft)
        draft.add_types("result", [type for type in draft.types["base"] if not type.is_mutable])

    def effects(self) -> Iterable[Effect]:
        return [Write(self.base, self.part)] if self.is_on_memory else []

    def verify(self) -> None:
        super().verify()
        expect_types(self, "result", self.results, [] if self.is_on_memory else [self.base.type])
        if None in self.axes:
            raise self.error("cannot write several lanes to one element")


class Gather(Indexed, name="vector.gather"):
    """Reads the element at each offset from `indices`, or `pass_thru` where the mask is false."""

    base = Operand(_STORAGE)
    indices = Operands(INDEX)
    offsets = Operand(VECTOR)
    mask = Operand(MASK)
    pass_thru = Operand(VECTOR)
    alignment = OptionalProperty(ALIGNMENT, only="newer")
    result = Result(VECTOR)

    syntax = (
        "$base `[` $indices `]` ` ` `[` $offsets `]` `,` $mask `,` $pass_thru attr-dict `:`"
        " type($base) `,` type($offsets) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )

    def effects(self) -> Iterable[Effect]:
        return [Read(self.base)] if self.is_on_memory else []

    def verify(self) -> None:
        super().verify()
        expect_types(self, "result", self.results, [self.pass_thru.type])
        if {lanes_of(self.offsets), lanes_of(self.mask)} != {lanes_of(self.result)}:
            raise self.error(f"needs offsets and a mask of the shape of {self.result.type}")
