"""Steps of fast transforms and of lowered convolutions, and grouped matrix products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrepro_opt.dialects.iree_linalg_ext.base import ARROW, Extension, clause
from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.tensor.slicing import expect_list
from pyrepro_opt.ir.constraints import SHAPED
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, ArrayOf, Int, IntArray, fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I64, INDEX
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_INTS = IntArray()
_IN_OUT = f"{clause('ins', 'input')} {clause('outs', 'output')} {ARROW}"


class Fft(Extension, name="iree_linalg_ext.fft"):
    """One stage of butterflies along the last axis, with the given twiddle factors if any."""

    stage = Operand()
    real_coeff = OptionalOperand(SHAPED)
    imag_coeff = OptionalOperand(SHAPED)
    real = Operand(SHAPED)
    imag = Operand(SHAPED)

    syntax = (
        "attr-dict `ins` `(` $stage (`,` $real_coeff^ `,` $imag_coeff)? `:` type($stage)"
        " (`,` type($real_coeff)^ `,` type($imag_coeff))? `)`"
        f" {clause('outs', 'real', 'imag')} (`:` type($result_tensors)^)?"
    )

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.operands[-2:]

    def verify(self) -> None:
        super().verify()
        shape = shape_of(self.real)
        self.expect_shape("its imaginary part", self.imag, shape)
        if not shape or (shape[-1] != DYNAMIC and shape[-1].bit_count() != 1):
            raise self.error("needs a last axis whose size is a power of two")
        if (self.real_coeff is None) != (self.imag_coeff is None):
            raise self.error("needs both parts of the twiddle factors, or neither")


class NestedSizes(Directive, name="iree_linalg_ext.nested"):
    """`[[2], [%h, 32]]`, for the fields: dynamic, static."""

    grammar = "`[` (`[` (VALUE | INTEGER),* `]`),* `]`"

    def read(self, draft: Draft, rows: list[list[Name | int]]) -> None:
        dynamic, static = self.fields
        draft.add_values(dynamic.name, [i for row in rows for i in row if isinstance(i, Name)])
        draft.set(
            static,
            [[DYNAMIC if isinstance(i, Name) else fitted(i, I64) for i in row] for row in rows],
        )

    def show(self, op: Op, out: Printer) -> str:
        dynamic, static = self.fields
        names = (out.names[value] for value in dynamic.get(op))
        rows = [[next(names) if n == DYNAMIC else str(n) for n in row] for row in static.get(op)]
        return "[" + ", ".join([f"[{', '.join(row)}]" for row in rows]) + "]"


def _mixed(name: str) -> str:
    return f"`{name}` `=` tensor.mixed(${name}, $static_{name})"


class Im2col(Extension, name="iree_linalg_ext.im2col"):
    """Lays out the windows of an image so that a convolution becomes a matrix product."""

    input = Operand(SHAPED)
    output = Operand(SHAPED)
    kernel_size = Operands(INDEX)
    offsets = Operands(INDEX)
    output_sizes = Operands(INDEX)
    input_pad_low = Operands(INDEX)
    input_pad_high = Operands(INDEX)
    output_pad_low = Operands(INDEX)
    output_pad_high = Operands(INDEX)
    pad_value = OptionalOperand()
    strides = Property(_INTS)
    dilations = Property(_INTS)
    static_kernel_size = Property(_INTS)
    static_offsets = Property(_INTS)
    static_output_sizes = Property(ArrayOf(_INTS))
    batch_pos = Property(_INTS)
    m_pos = Property(_INTS)
    k_pos = Property(_INTS)
    input_k_perm = Property(_INTS)
    output_perm = Property(_INTS)
    static_input_pad_low = Property(_INTS, default=())
    static_input_pad_high = Property(_INTS, default=())
    static_output_pad_low = Property(_INTS, default=())
    static_output_pad_high = Property(_INTS, default=())

    syntax = (
        "attr-dict `strides` `=` $strides `dilations` `=` $dilations"
        f" {_mixed('kernel_size')} {_mixed('offsets')}"
        " `output_sizes` `=` iree_linalg_ext.nested($output_sizes, $static_output_sizes)"
        " `batch_pos` `=` $batch_pos `m_pos` `=` $m_pos `k_pos` `=` $k_pos"
        " `input_k_perm` `=` $input_k_perm `output_perm` `=` $output_perm"
        f" ({_mixed('input_pad_low')} {_mixed('input_pad_high')}^)?"
        f" ({_mixed('output_pad_low')} {_mixed('output_pad_high')}^)?"
        f" (`pad_value` `(` $pad_value^ `:` type($pad_value) `)`)? {_IN_OUT}"
    )

    @property
    def ins(self) -> tuple[Value, ...]:
        return (self.input,)

    @property
    def outs(self) -> tuple[Value, ...]:
        return (self.output,)

    def verify(self) -> None:
        super().verify()
        rank = len(shape_of(self.output))
        if len(self.batch_pos) + len(self.m_pos) + len(self.k_pos) != len(shape_of(self.input)):
            self.verify_meaning()
        self.expect_permutation("output_perm", self.output_perm, rank)
        if not len(self.strides) == len(self.dilations) == len(self.m_pos):
            raise self.error("needs a stride and a dilation for each of 'm_pos'")
        expect_list(
            self, "kernel sizes", self.static_kernel_size, self.kernel_size, len(self.m_pos)
        )
        expect_list(self, "offsets", self.static_offsets, self.offsets, rank)
        sizes = [size for row in self.static_output_sizes for size in row]
        expect_list(self, "output sizes", sizes, self.output_sizes)
        for name in ("input_pad_low", "input_pad_high", "output_pad_low", "output_pad_high"):
            expect_list(self, "paddings", getattr(self, f"static_{name}"), getattr(self, name))

    def verify_meaning(self) -> None:
        axes = (*self.batch_pos, *self.m_pos, *self.k_pos)
        self.expect_permutation("batch_pos, m_pos and k_pos", axes, len(shape_of(self.input)))


class Winograd(Extension):
    input = Operand(SHAPED)
    output = Operand(SHAPED)
    output_tile_size = Property(Int())
    kernel_size = Property(Int())

    LEAD = (
        "attr-dict `output_tile_size` `(` $output_tile_size `)` `kernel_size` `(` $kernel_size `)`"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_same_elements(self.input, self.output)


class WinogradImage(Winograd):
    image_dimensions = Property(_INTS)

    syntax = f"{Winograd.LEAD} `image_dimensions` `(` $image_dimensions `)` {_IN_OUT}"


class WinogradInputTransform(WinogradImage, name="iree_linalg_ext.winograd.input_transform"):
    """Takes the tiles of an image into the Winograd domain."""


class WinogradOutputTransform(WinogradImage, name="iree_linalg_ext.winograd.output_transform"):
    """Takes tiles of products back from the Winograd domain."""


class WinogradFilterTransform(Winograd, name="iree_linalg_ext.winograd.filter_transform"):
    """Takes a filter into the Winograd domain."""

    kernel_dimensions = Property(_INTS)

    syntax = f"{Winograd.LEAD} `kernel_dimensions` `(` $kernel_dimensions `)` {_IN_OUT}"


class Grouped(Extension):
    input = Operand(SHAPED)
    expert_weights = Operand(SHAPED)
    expert_offsets = Operand(SHAPED)
    row_base = Operand(INDEX)

    INPUTS = ("input", "expert_weights", "expert_offsets", "row_base")


class GroupMatmul(Grouped, name="iree_linalg_ext.group_matmul"):
    """Multiplies each run of rows by a matrix of its own. `expert_offsets` are where runs end."""

    output = Operand(SHAPED)

    syntax = f"attr-dict {clause('ins', *Grouped.INPUTS)} {clause('outs', 'output')} {ARROW}"

    def verify(self) -> None:
        super().verify()
        self.expect_shape("its weights", self.expert_weights, [DYNAMIC] * 3)
        experts, inner, columns = shape_of(self.expert_weights)
        self.expect_shape("its input", self.input, [DYNAMIC, inner])
        self.expect_shape("its offsets", self.expert_offsets, [experts])
        self.expect_shape("its output", self.output, [shape_of(self.input)[0], columns])


class GroupMmt4d(Grouped, name="iree_linalg_ext.group_mmt4d"):
    """A grouped matrix product on tiled operands, of which `row_count` rows are not padding."""

    row_count = Operand(INDEX)
    output = Operand(SHAPED)
    transposed = Property(BOOL, default=False)

    syntax = (
        "(` ` `<` `transposed` `=` $transposed^ `>`)? attr-dict"
        f" {clause('ins', *Grouped.INPUTS, 'row_count')}"
        f" {clause('outs', 'output')} {ARROW}"
    )
