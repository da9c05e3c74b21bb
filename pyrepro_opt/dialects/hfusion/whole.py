"""Ops that take and give whole tensors, and those for debugging."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.arith.integers import WideProduct
from pyrepro_opt.dialects.hivm.cube import ins_syntax
from pyrepro_opt.dialects.hivm.machine import PIPE_ALL
from pyrepro_opt.dialects.hivm.microscaling import ScaledProduct
from pyrepro_opt.dialects.hivm.work import clause
from pyrepro_opt.dialects.tensor.shapes import can_be_equal, expect_same_element, ranked, with_axes
from pyrepro_opt.ir.constraints import FLOAT, INTEGER, TENSOR, one_of
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Barrier, Effect, Observable
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property, Result
from pyrepro_opt.ir.interfaces import expect_types
from pyrepro_opt.ir.kinds import BOOL, STRING, Int, IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I1, FloatType, IntegerType

_ROWS = with_axes(TENSOR)


class Computing(Op):
    output = Result(TENSOR)

    is_pure = True

    def expect_output(self, shape: Sequence[int]) -> None:
        if not can_be_equal(ranked(self.output).shape, shape):
            raise self.error(f"cannot make {self.output.type} of {self.operands[0].type}")


class AlongAxis(Computing):
    """Its output is like its input."""

    input = Operand(TENSOR)

    @property
    def axis(self) -> int:
        """A negative one counts from the end."""
        raise NotImplementedError

    def verify(self) -> None:
        type = ranked(self.input)
        expect_same_element(self, self.input, self.output)
        self.expect_output(type.shape)
        if not -type.rank <= self.axis < type.rank:
            raise self.error(f"has the axis {self.axis}, which {type} lacks")


class Cumulative(AlongAxis):
    cum_dims = Property(IntArray())
    reverse = Property(BOOL)

    syntax = (
        "$input attr-dict `:` type($input) `cum_dims` `=` $cum_dims `reverse` `=` $reverse"
        " `->` type($output)"
    )

    @property
    def axis(self) -> int:
        return self.cum_dims[0]

    def verify(self) -> None:
        if len(self.cum_dims) != 1:
            raise self.error("needs just one axis in 'cum_dims'")
        super().verify()


class Cumsum(Cumulative, name="hfusion.cumsum"):
    """The running sum along an axis."""


class Cumprod(Cumulative, name="hfusion.cumprod"):
    """The running product along an axis."""


class RunningExtreme(Cumulative):
    propagate_nan = Property(BOOL, default=True)


class Cummax(RunningExtreme, name="hfusion.cummax"):
    """The running maximum along an axis."""


class Cummin(RunningExtreme, name="hfusion.cummin"):
    """The running minimum along an axis."""


class Flip(AlongAxis, name="hfusion.flip"):
    """Reverses an axis."""

    flip_axis = Property(Int())

    syntax = "$input attr-dict `:` type($input) `flip_axis` `=` $flip_axis `->` type($output)"

    @property
    def axis(self) -> int:
        return self.flip_axis


class Sort(AlongAxis, name="hfusion.sort"):
    """Sorts along an axis."""

    descending = Property(BOOL)
    sort_axis = Property(Int())

    syntax = (
        "attr-dict `ins` `(` $input `:` type($input) `)` `descending` `=` $descending"
        " `sort_axis` `=` $sort_axis `->` type($output)"
    )

    @property
    def axis(self) -> int:
        return self.sort_axis


class Interleave(Computing, name="hfusion.interleave"):
    """Takes elements from its two inputs in turn, along the last axis."""

    inputs = Operands(_ROWS)

    syntax = "$inputs attr-dict `:` type($inputs) `->` type($output)"

    def verify(self) -> None:
        if len(self.inputs) != 2 or self.inputs[0].type is not self.inputs[1].type:
            raise self.error("needs two inputs of one type")
        expect_same_element(self, self.inputs[0], self.output)
        *outer, last = ranked(self.inputs[0]).shape
        self.expect_output([*outer, DYNAMIC if last == DYNAMIC else 2 * last])


class Deinterleave(Computing, name="hfusion.deinterleave"):
    """The elements at even places of the last axis for channel 0, and at odd ones for 1."""

    input = Operand(_ROWS)
    channel = Property(Int(), key="channelIndex")

    syntax = (
        "$input `channel` `` `<` `` $channel `` `>` attr-dict `:` type($input) `->` type($output)"
    )

    def verify(self) -> None:
        *outer, last = ranked(self.input).shape
        if self.channel not in (0, 1) or (last != DYNAMIC and last % 2):
            raise self.error("needs the channel 0 or 1, and a last axis of even size")
        expect_same_element(self, self.input, self.output)
        self.expect_output([*outer, DYNAMIC if last == DYNAMIC else last // 2])


class Classifies(Computing):
    input = Operand(TENSOR)

    syntax = "$input attr-dict `:` type($input) `->` type($output)"

    def verify(self) -> None:
        source = ranked(self.input)
        if not isinstance(source.element, FloatType) or ranked(self.output).element is not I1:
            raise self.error("needs to take floats and give i1")
        self.expect_output(source.shape)


class IsNan(Classifies, name="hfusion.isnan"):
    """Which elements are NaN."""


class IsInf(Classifies, name="hfusion.isinf"):
    """Which elements are infinite."""


class IsFinite(Classifies, name="hfusion.isfinite"):
    """Which elements are neither infinite nor NaN."""


class Function(Computing):
    """It takes floats, element by element."""

    inputs = Operands(TENSOR)

    syntax = "$inputs attr-dict `:` type($inputs) `->` type($output)"
    input_counts: ClassVar[tuple[int, ...]] = (1,)

    def verify(self) -> None:
        if len(self.inputs) not in self.input_counts:
            raise self.error(f"cannot take {counted(len(self.inputs), 'input')}")
        if not isinstance(ranked(self.output).element, FloatType):
            raise self.error(f"needs floats, not {self.output.type}")
        for value in self.inputs:
            expect_same_element(self, value, self.output)
            self.expect_output(ranked(value).shape)


class ErfInv(Function, name="hfusion.erfinv"):
    """The inverse of the error function."""


class BesselI0(Function, name="hfusion.cyl_bessel_i0"):
    """The modified Bessel function of the first kind, of order 0."""


class Hypot(Function, name="hfusion.hypot"):
    """The square root of the sum of the squares."""

    input_counts = (2, 3)


class NextAfter(Function, name="hfusion.nextafter"):
    """The next float after the first input, in the direction of the second."""

    input_counts = (2,)


class Histogram(Computing, name="hfusion.histogram"):
    """How often each number below `num_bins` occurs where the mask is true."""

    input = Operand(TENSOR)
    mask = OptionalOperand(TENSOR)
    num_bins = Property(Int())

    syntax = (
        "$input `,` $num_bins (`,` $mask^)? attr-dict `:` type($input) (`,` type($mask)^)?"
        " `->` type($output)"
    )

    def verify(self) -> None:
        source = ranked(self.input)
        if not isinstance(source.element, IntegerType):
            raise self.error(f"counts integers, not {source}")
        if self.mask and not can_be_equal(ranked(self.mask).shape, source.shape):
            raise self.error("needs its mask to have the shape of its input")
        self.expect_output([self.num_bins])


class MatmulMx(ScaledProduct, name="hfusion.matmul_mx"):
    """Adds the product of two scaled matrices to `acc`, as `hivm.hir.mmadmxL1` does."""

    acc = Operand(TENSOR)
    result = Result(TENSOR)

    syntax = (
        ins_syntax("a", "b", "a_scales", "b_scales") + f"{clause('outs', 'acc')} `->` type($result)"
    )
    is_pure = True

    def verify(self) -> None:
        if any(each.type.is_mutable or ranked(each).rank != 2 for each in self.operands):
            raise self.error("needs tensors of rank 2")
        expect_types(self, "result", self.results, [self.acc.type])


class MulExt(WideProduct, name="hfusion.mulext"):
    """Both halves of the signed product."""

    function = "mulsi_extended"


class MulExtUi(WideProduct, name="hfusion.mulextui"):
    """Both halves of the unsigned product."""

    function = "mului_extended"


class Print(Op, name="hfusion.print"):
    """Shows a value."""

    arg = Operand(one_of(INTEGER, FLOAT, TENSOR))
    prefix = Property(STRING)
    hex = Property(BOOL)

    syntax = "$prefix attr-dict $arg `:` type($arg)"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class Assert(Op, name="hfusion.assert"):
    """Stops the kernel unless all of its operand is true."""

    cond = Operand(one_of(INTEGER, TENSOR))
    msg = Property(STRING)

    syntax = "$msg attr-dict $cond `:` type($cond)"

    def effects(self) -> Iterable[Effect]:
        yield Observable()


class DebugBarrier(Op, name="hfusion.barrier"):
    """Drains every pipe of the core."""

    syntax = "attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Barrier(on=PIPE_ALL)
