"""Lists that mix numbers and values, such as `[%a, 4]`, and the ops that take a strided box.

Such a list is two fields: an `IntArray` with `DYNAMIC` for each value, and those values.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import Elements, Index, known
from pyrepro_opt.ir.fields import Operands, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import IntArray, fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I64, INDEX, ShapedType, spell_size
from pyrepro_opt.ir.vendors import OLDER_DIALECTS
from pyrepro_opt.text import Directive, Printer

INDICES = IntArray()


def merged(static: Iterable[int], dynamic: Iterable[Value]) -> tuple[Index, ...]:
    """The list as it is written. A shape and its dynamic sizes merge in the same way."""
    values = iter(dynamic)
    return tuple([next(values) if number == DYNAMIC else number for number in static])


def separated(items: Sequence[Index]) -> tuple[tuple[int, ...], tuple[Value, ...]]:
    """The static and the dynamic field of a list."""
    static = tuple([item if isinstance(item, int) else DYNAMIC for item in items])
    return static, tuple([item for item in items if isinstance(item, Value)])


def expect_list(
    op: Op, noun: str, static: Sequence[int], dynamic: Sequence[Value], length: int | None = None
) -> None:
    """Raises unless the two fields make one list, of `length` items. `noun` is a plural."""
    if length is not None and len(static) != length:
        raise op.error(f"needs a list of {noun} of length {length}, not {len(static)}")
    if (wanted := static.count(DYNAMIC)) != len(dynamic):
        raise op.error(f"needs {counted(wanted, 'value')} for its {noun}, but has {len(dynamic)}")


def spell_shape(shape: Iterable[int]) -> str:
    return f"[{', '.join(map(spell_size, shape))}]"


def dropped_axes(sizes: Sequence[int], shape: Sequence[int]) -> list[int] | None:
    """The axes of size 1 that `sizes` loses to become `shape`, or None if it cannot."""
    dropped: list[int] = []
    for axis, size in enumerate(sizes):
        kept = axis - len(dropped)
        if kept == len(shape) or shape[kept] != size:
            if size != 1:
                return None
            dropped.append(axis)
    return dropped if len(sizes) - len(dropped) == len(shape) else None


class Mixed(Directive, name="tensor.mixed"):
    """`[%a, 4]`, for the fields: dynamic, static."""

    grammar = "`[` (VALUE | INTEGER),* `]`"
    brackets = "[]"

    def read(self, draft: Draft, items: list[Name | int]) -> None:
        dynamic, static = self.fields
        draft.add_values(dynamic.name, [item for item in items if isinstance(item, Name)])
        numbers = [DYNAMIC if isinstance(item, Name) else fitted(item, I64) for item in items]
        draft.set(static, tuple(numbers))

    def show(self, op: Op, out: Printer) -> str:
        dynamic, static = self.fields
        items = merged(static.get(op) or (), dynamic.get(op))
        text = ", ".join([str(i) if isinstance(i, int) else out.names[i] for i in items])
        return f"{self.brackets[0]}{text}{self.brackets[1]}"

    def is_present(self, op: Op) -> bool:
        return bool(self.fields[1].get(op))


class MixedInParentheses(Mixed, name="tensor.mixed_in_parens"):
    """`(%a, 4)`, for the fields: dynamic, static."""

    grammar = "`(` (VALUE | INTEGER),* `)`"
    brackets = "()"


class Sliced(Op):
    """An op with offsets, sizes and strides. They follow the operands that the op declares."""

    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    static_offsets = Property(INDICES)
    static_sizes = Property(INDICES)
    static_strides = Property(INDICES)

    OFFSETS: ClassVar[str] = "tensor.mixed($offsets, $static_offsets)"
    SIZES: ClassVar[str] = "tensor.mixed($sizes, $static_sizes)"
    STRIDES: ClassVar[str] = "tensor.mixed($strides, $static_strides)"
    BOX: ClassVar[str] = f"`` {OFFSETS} {SIZES} {STRIDES}"
    """The syntax of `[0, %i] [4, 4] [1, 1]`, right after a value."""

    def __init_subclass__(cls, name: str = "") -> None:
        for field in ("offsets", "sizes", "strides"):
            setattr(cls, field, vars(Sliced)[field])
        super().__init_subclass__(name)

    @property
    def box(self) -> Elements:
        return Elements(
            merged(self.static_offsets, self.offsets),
            merged(self.static_sizes, self.sizes),
            merged(self.static_strides, self.strides),
        )

    @staticmethod
    def box_fields(box: Elements) -> dict[str, Any]:
        """The six fields for `build`."""
        fields: dict[str, Any] = {}
        for name, items in zip(box._fields, box, strict=True):
            fields[f"static_{name}"], fields[name] = separated(items)
        return fields

    def takes_all_of(self, shape: Sequence[int]) -> bool:
        """Whether the box is known to be the whole of a shape."""
        whole = [0] * len(shape), [*shape], [1] * len(shape)
        return tuple([[*map(known, items)] for items in self.box]) == whole

    def expect_box(self, rank: int, offset_count: int | None = None) -> None:
        """Raises unless the three lists are sound, and have one item for each axis."""
        count = rank if offset_count is None else offset_count
        expect_list(self, "offsets", self.static_offsets, self.offsets, count)
        expect_list(self, "sizes", self.static_sizes, self.sizes, rank)
        expect_list(self, "strides", self.static_strides, self.strides, rank)
        for noun, numbers in (("offset", self.static_offsets), ("size", self.static_sizes)):
            for number in numbers:
                if DYNAMIC < number < 0:
                    raise self.error(f"cannot have the negative {noun} {number}")

    def expect_slice(self, whole: ShapedType, part: ShapedType) -> None:
        """Raises unless `part` has the box's sizes, less some that are 1."""
        self.expect_box(whole.rank)
        if part.element is not whole.element:
            raise self.error(f"needs a slice of {whole.element}, not of {part.element}")
        if dropped_axes(self.static_sizes, part.shape) is None:
            sizes = spell_shape(self.static_sizes)
            raise self.error(f"has the sizes {sizes}, which do not fit {part}")

    def expect_inside(self, whole: ShapedType) -> None:
        """Raises if the static numbers alone put the box outside of `whole`.

        The older version of MLIR lets that pass, so in its programs it is left to the linter.
        """
        axes = zip(
            whole.shape, self.static_offsets, self.static_sizes, self.static_strides, strict=True
        )
        for axis, (extent, offset, size, stride) in enumerate(axes):
            if DYNAMIC in (extent, offset) or extent == size == offset == 0:
                continue
            last = offset if DYNAMIC in (size, stride) or not size else offset + (size - 1) * stride
            for index in (offset, last):
                if not 0 <= index < extent and not _is_in_older_program(self):
                    raise self.error(f"reaches index {index} on axis {axis}, outside of {whole}")


def _is_in_older_program(op: Op) -> bool:
    root = [op, *op.ancestors()][-1]
    return any(each.dialect in OLDER_DIALECTS for each in root.walk())
