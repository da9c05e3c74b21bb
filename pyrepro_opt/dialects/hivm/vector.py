"""Vector ops that reduce, rearrange or make up elements."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from pyrepro_opt.dialects.hivm.attributes import (
    DEINTERLEAVE_MODE,
    REDUCE_OP,
)
from pyrepro_opt.dialects.hivm.machine import PIPE_MTE2, PIPE_V, is_register_based, space_of
from pyrepro_opt.dialects.hivm.work import (
    ARROW,
    BUFFER,
    FLOATS,
    INS_OUTS,
    MOVABLE,
    NUMBERS,
    TEMP_BUFFER,
    WIDE,
    Work,
    clause,
    integer_width,
    optional_clause,
    settings,
    shape_of,
)
from pyrepro_opt.ir.constraints import MEMREF
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, OptionalProperty, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, Int, IntArray
from pyrepro_opt.ir.types import DYNAMIC, INDEX, IntegerType, MemRefType, element_of

_GATHERABLE = f"i16 ui16 i32 ui32 bf16 {FLOATS}"


def _expect_flat(op: Work, temp_buffer: Value | None) -> None:
    if temp_buffer and len(shape_of(temp_buffer)) != 1:
        raise op.error(f"needs a temp_buffer of rank 1, not {temp_buffer.type}")


def _expect_unit_axes(op: Work, key: str, axes: tuple[int, ...], unit: Value, full: Value) -> None:
    """Raises unless `unit` is `full` with just one element along each of `axes`."""
    op.expect_one_rank([unit, full])
    op.expect_axes(key, axes, len(shape_of(full)))
    for axis, (size, other) in enumerate(zip(shape_of(unit), shape_of(full), strict=True)):
        wanted = 1 if axis in axes else other
        if size != wanted and DYNAMIC not in (size, wanted):
            raise op.error(f"needs axis {axis} of {unit.type} to be {wanted}")


def _long_axes(values: Sequence[Value], kept: int) -> list[int]:
    """The axis `kept`, and those along which any of the values has more than one element."""
    sizes = zip(*map(shape_of, values), strict=False)
    return [axis for axis, each in enumerate(sizes) if axis == kept or set(each) != {1}]


def _flattened_rank(values: Sequence[Value], kept: int) -> int:
    """The number of axes that remain once the vendor has joined all that it can but `kept`."""

    def can_join(value: Value, outer: int, inner: int) -> bool:
        type = value.type
        if not isinstance(type, MemRefType) or not type.layout or not type.strided:
            return True
        strides, size = type.strided.strides, type.shape[inner]
        is_static = DYNAMIC not in (strides[outer], strides[inner], size)
        return is_static and strides[outer] == strides[inner] * size

    return 1 + sum(
        kept in pair or not all(can_join(value, *pair) for value in values)
        for pair in pairwise(_long_axes(values, kept))
    )


class VBrc(Work, name="hivm.hir.vbrc"):
    """Fills its output with a scalar, or repeats its input along `broadcast_dims`."""

    src = Operand()
    dst = Operand(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)
    broadcast_dims = Property(IntArray(), default=())

    syntax = f"attr-dict{INS_OUTS}{TEMP_BUFFER}{settings('broadcast_dims')}{ARROW}"
    elements = MOVABLE
    fills_outputs = True

    @property
    def pipe(self) -> str:
        return PIPE_MTE2 if space_of(self.dst.type) == "cbuf" else PIPE_V

    @property
    def is_composite(self) -> bool:
        return len(self.broadcast_dims) > 1

    def space_for(self, operand: Value, is_written: bool) -> str | None:
        """With a scalar it can fill L1 too."""
        return super().space_for(operand, is_written) if self.broadcast_dims else None

    def verify(self) -> None:
        super().verify()
        self.expect_one_element(self.operands)
        _expect_flat(self, self.temp_buffer)
        if BUFFER.accepts(self.src.type):
            _expect_unit_axes(self, "broadcast_dims", self.broadcast_dims, self.src, self.dst)
        elif self.broadcast_dims:
            raise self.error("cannot have 'broadcast_dims' for a scalar")


class VReduce(Work, name="hivm.hir.vreduce"):
    """Combines the elements along `reduce_dims`. A second output gets the index of the winner."""

    src = Operand(BUFFER)
    dst = Operands(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)
    indices = OptionalOperand(BUFFER)
    arith = Property(REDUCE_OP)
    reduce_dims = Property(IntArray())
    unsigned_src = OptionalProperty(BOOL)
    tie_break_left = OptionalProperty(BOOL)

    syntax = (
        f"attr-dict $arith{clause('ins', 'src')}{optional_clause('indices')}{clause('outs', 'dst')}"
        f"{TEMP_BUFFER}{settings('unsigned_src', 'tie_break_left')}"
        f" `reduce_dims` `=` $reduce_dims{ARROW}"
    )
    elements = f"i1 i8 ui8 ui16 ui32 ui64 {NUMBERS}"
    lacks_last_operand_with = "unsigned_src"

    @property
    def prefers_left(self) -> bool:
        """Whether the first of several equal elements wins. The 950 has a setting for it."""
        return not self.arith.endswith("right") and self.tie_break_left is not False

    @property
    def is_scalar_loop(self) -> bool:
        width = integer_width(self.src)
        if "with_index" not in self.arith:
            return width == 64 and self.arith in ("sum", "prod", "max", "min", "xori")
        if width:
            return width >= 16
        (axis,), rank = self.reduce_dims, len(shape_of(self.src))
        if not self.prefers_left and axis == rank - 1:
            return True
        ranked = [value for value in self.operands if len(shape_of(value)) == rank]
        return _flattened_rank(ranked, axis) > 2

    @property
    def is_composite(self) -> bool:
        if self.arith in ("any", "all"):
            return str(element_of(self.src.type)) in ("i1", "i16")
        return self.is_scalar_loop and len(self.reduce_dims) > 1

    def verify(self) -> None:
        super().verify()
        _expect_flat(self, self.temp_buffer)
        if self.indices and self.unsigned_src is not None:
            raise self.error("cannot have both the 910B's 'indices' and the 950's 'unsigned_src'")
        count = 2 if "with_index" in self.arith else 1
        if len(self.dst) != count:
            raise self.error(f"needs {counted(count, 'output')} for {self.arith}")
        self.expect_elements(self.dst[:1], self.elements)
        _expect_unit_axes(self, "reduce_dims", self.reduce_dims, self.dst[0], self.src)
        if count == 2:
            if len(self.reduce_dims) != 1:
                raise self.error(f"needs just one axis for {self.arith}")
            self.expect_elements(self.dst[1:], "i32")
            self.expect_one_shape(*self.dst)
        is_bitwise = self.arith in ("xori", "ori", "andi")
        if is_bitwise and not isinstance(element_of(self.src.type), IntegerType):
            raise self.error(f"needs integers for {self.arith}")


class _Unary(Work):
    src = Operand(BUFFER)
    dst = Operand(BUFFER)

    fills_outputs = True

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_rank([self.src, self.dst])


class VTranspose(_Unary, name="hivm.hir.vtranspose"):
    """Swaps two axes."""

    temp_buffer = OptionalOperand(MEMREF)
    permutation = Property(IntArray(), default=())
    disable_align = Property(BOOL, default=False)

    syntax = f"attr-dict{INS_OUTS}{TEMP_BUFFER}{settings('permutation', 'disable_align')}{ARROW}"
    elements = f"f8E4M3FN f8E5M2 i8 si8 ui8 si16 si32 {WIDE}"

    def verify(self) -> None:
        super().verify()
        axes, order = list(range(len(shape_of(self.src)))), list(self.permutation)
        if sorted(order) != axes or not order:
            raise self.error(f"needs 'permutation' to permute {len(axes)} axes, not {order}")
        moved = [axis for axis in axes if order[axis] != axis]
        if len(moved) != 2:
            raise self.error(f"swaps just two axes, unlike {order}")
        if self.disable_align and moved != axes[-2:]:
            raise self.error("swaps only the last two axes with 'disable_align'")


class VFlip(_Unary, name="hivm.hir.vflip"):
    """Reverses an axis."""

    flip_axis = Property(Int())

    syntax = f"attr-dict{INS_OUTS} `flip_axis` `=` $flip_axis{ARROW}"
    elements = f"i8 ui8 {WIDE}"


class Cumulative(_Unary):
    temp_buffer = OptionalOperand(MEMREF)
    cum_dims = Property(IntArray())
    reverse = Property(BOOL)

    syntax = (
        f"attr-dict{INS_OUTS}{TEMP_BUFFER} `cum_dims` `=` $cum_dims `reverse` `=` $reverse{ARROW}"
    )
    elements = NUMBERS

    @property
    def is_scalar_loop(self) -> bool:
        """The vector unit adds whole rows, so it cannot run along one."""
        axis = self.cum_dims[0]
        is_along_rows = _long_axes([self.src, self.dst], axis)[-1] == axis
        return integer_width(self.src) == 64 or (is_along_rows and not is_register_based(self))

    def verify(self) -> None:
        super().verify()
        self.expect_axes("cum_dims", self.cum_dims, len(shape_of(self.src)))
        if len(self.cum_dims) > 1:
            raise self.error("runs along just one axis")


class VCumSum(Cumulative, name="hivm.hir.vcumsum"):
    """The running sum along an axis."""


class VCumProd(Cumulative, name="hivm.hir.vcumprod"):
    """The running product along an axis."""


class RunningExtreme(Cumulative):
    propagate_nan = Property(BOOL, default=True, stored=False)


class VCumMax(RunningExtreme, name="hivm.hir.vcummax"):
    """The running maximum along an axis. Only the 950 has it."""


class VCumMin(RunningExtreme, name="hivm.hir.vcummin"):
    """The running minimum along an axis. Only the 950 has it."""


class VPad(_Unary, name="hivm.hir.vpad"):
    """Surrounds its input with a value. A negative width cuts elements off."""

    pad_value = Operand()
    low = Operands(INDEX)
    high = Operands(INDEX)
    static_low = Property(IntArray())
    static_high = Property(IntArray())

    syntax = (
        f"attr-dict{INS_OUTS} `low` `` tensor.mixed($low, $static_low)"
        f" `high` `` tensor.mixed($high, $static_high) `pad_value` $pad_value `:` type($pad_value)"
        + ARROW
    )

    def verify(self) -> None:
        super().verify()
        for static, values in ((self.static_low, self.low), (self.static_high, self.high)):
            if len(static) != len(shape_of(self.src)) or static.count(DYNAMIC) != len(values):
                raise self.error(f"needs a low and a high padding for each axis of {self.src.type}")


class VArange(Work, name="hivm.hir.varange"):
    """Gives each element `offset` plus the sum of its indices times `strides`."""

    dst = Operand(BUFFER)
    offset = OptionalOperand(INDEX)
    strides = Operands(INDEX)

    syntax = (
        f"attr-dict (`offset` `[` $offset^ `]`)? `strides` `[` $strides `]`{clause('outs', 'dst')}"
        + ARROW
    )
    elements = NUMBERS
    fills_outputs = True

    def verify(self) -> None:
        super().verify()
        if not self.strides or len(self.strides) != len(shape_of(self.dst)):
            raise self.error(f"needs a stride for each axis of {self.dst.type}")


class VConcat(Work, name="hivm.hir.vconcat"):
    """Joins its inputs along an axis."""

    src = Operands()
    dst = Operand(BUFFER)
    dim = Property(Int())

    syntax = f"`dim` `(` $dim `)` attr-dict{INS_OUTS}{ARROW}"
    fills_outputs = True

    def verify(self) -> None:
        super().verify()
        self.expect_one_element(self.operands)


class VInterleave(Work, name="hivm.hir.vinterleave"):
    """Takes the elements of its inputs in turn, along the last axis."""

    src = Operands()
    dst = Operand(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)
    interleave_channel_nums = Property(Int(), default=2)

    syntax = (
        f"attr-dict{INS_OUTS} `interleave_channel_nums` `=` $interleave_channel_nums"
        f"{TEMP_BUFFER}{ARROW}"
    )
    elements = WIDE

    @property
    def is_scalar_loop(self) -> bool:
        return integer_width(self.dst) == 64

    def verify(self) -> None:
        super().verify()
        self.expect_one_element(self.operands)
        self.expect_one_rank([*self.src, self.dst])
        if not len(self.src) == self.interleave_channel_nums == 2:
            raise self.error("interleaves just two inputs")


class VDeinterleave(Work, name="hivm.hir.vdeinterleave"):
    """Deals the last axis out to channels, and keeps one of them or all."""

    src = Operand(BUFFER)
    dst = Operands(BUFFER)
    channel_num = OptionalProperty(Int())
    index_mode = OptionalProperty(DEINTERLEAVE_MODE)

    syntax = f"attr-dict{INS_OUTS}{settings('channel_num', 'index_mode')}{ARROW}"
    elements = f"i8 {WIDE}"

    @property
    def is_scalar_loop(self) -> bool:
        return integer_width(self.src) == 64

    @property
    def channel_count(self) -> int:
        return 2 if self.channel_num is None else self.channel_num

    @property
    def channels(self) -> range:
        """The channel of each output."""
        kept = {"CHANNEL_0": range(1), "CHANNEL_1": range(1, 2)}
        return kept.get(self.index_mode or "", range(self.channel_count))

    def verify(self) -> None:
        super().verify()
        self.expect_one_element(self.operands)
        self.expect_one_rank(self.operands)
        if len(self.dst) != len(self.channels):
            raise self.error(f"needs {counted(len(self.channels), 'output')}")


class VMulExtended(Work, name="hivm.hir.vmulextended"):
    """The high and the low half of a product of 16-bit integers."""

    src = Operands(BUFFER)
    dst = Operands(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)

    syntax = f"attr-dict{INS_OUTS}{TEMP_BUFFER}{ARROW}"
    elements = "i16"

    def verify(self) -> None:
        super().verify()
        self.expect_one_rank(self.src + self.dst)


class VSort(Work, name="hivm.hir.vsort"):
    """Sorts along the last axis. A second output gets where each element came from."""

    src = Operand(BUFFER)
    dst = Operands(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)
    descending = Property(BOOL, default=False)
    sort_axis = Property(Int(), default=-1)

    syntax = (
        f"attr-dict{INS_OUTS} `descending` `=` $descending `sort_axis` `=` $sort_axis"
        f"{TEMP_BUFFER}{ARROW}"
    )
    elements = FLOATS

    def verify(self) -> None:
        super().verify()
        self.expect_elements(self.dst[:1], FLOATS)
        if self.sort_axis not in (-1, len(shape_of(self.src)) - 1):
            raise self.error("sorts only along the last axis")


class VGather(Work, name="hivm.hir.vgather"):
    """Picks elements by index, along the last axis or the 950's `gather_axis`."""

    src = Operand(BUFFER)
    indices = Operand(BUFFER)
    dst = Operand(BUFFER)
    temp_buffer = OptionalOperand(MEMREF)
    gather_axis = OptionalProperty(Int())

    syntax = (
        f"attr-dict{clause('ins', 'src')}{clause('indices', 'indices')}{clause('outs', 'dst')}"
        f"{TEMP_BUFFER}{settings('gather_axis')}{ARROW}"
    )
    elements = _GATHERABLE
    fills_outputs = True

    def verify(self) -> None:
        super().verify()
        self.expect_elements([self.indices], "i32")
        self.expect_one_rank([self.src, self.indices, self.dst])
        if self.gather_axis not in (None, -1):
            self.expect_axes("gather_axis", [self.gather_axis or 0], len(shape_of(self.src)))


class VGatherMask(Work, name="hivm.hir.vgathermask"):
    """Packs the elements that a mask picks. A second output gets how many they are."""

    src = Operand(BUFFER)
    mask = Operand(BUFFER)
    dst = Operands(BUFFER)

    syntax = (
        f"attr-dict{clause('ins', 'src')}{clause('mask', 'mask')}{clause('outs', 'dst')}{ARROW}"
    )
    elements = _GATHERABLE

    def verify(self) -> None:
        super().verify()
        self.expect_elements([self.mask], "i1")
        self.expect_one_rank(self.operands)
