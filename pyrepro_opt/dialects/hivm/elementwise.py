"""Vector ops that compute each element of their output from the same element of their inputs."""

from __future__ import annotations

from typing import ClassVar

from pyrepro_opt.dialects.annotation import Mark
from pyrepro_opt.dialects.hivm.attributes import CAST, COMPARE_MODE, ROUND_MODE
from pyrepro_opt.dialects.hivm.conversions import DETOURS, round_modes
from pyrepro_opt.dialects.hivm.machine import PIPE_S, PIPE_V, is_register_based
from pyrepro_opt.dialects.hivm.work import (
    ARROW,
    BUFFER,
    FLOATS,
    INS_OUTS,
    NUMBERS,
    STORABLE,
    TEMP_BUFFER,
    Work,
    integer_width,
    settings,
    shape_of,
)
from pyrepro_opt.dialects.tensor.shapes import can_be_equal
from pyrepro_opt.ir.constraints import MEMREF
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.fields import Operands, OptionalOperand, OptionalProperty, Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, IntArray
from pyrepro_opt.ir.types import FloatType, bit_width, element_of


def _syntax(extras: str = "") -> str:
    return f"attr-dict{INS_OUTS}{extras}{settings('broadcast', 'transpose')}{ARROW}"


class Elementwise(Work):
    """On the way it may repeat its inputs along `broadcast`, or permute them by `transpose`."""

    src = Operands()
    dst = Operands(BUFFER)
    transpose = Property(IntArray(), default=())
    broadcast = Property(IntArray(), default=())

    syntax = _syntax()
    fills_outputs = True

    arity: ClassVar[int] = 1
    scalars: ClassVar[tuple[int, ...]] = ()
    """The inputs that may be scalars."""
    scalar_widths: ClassVar[tuple[int, ...]] = ()
    """The widths of the integers for which the vector unit has no such instruction."""
    works_in_scratch: ClassVar[bool] = False
    """Whether the vendor gives it a `temp_buffer` for the steps of a routine."""

    @property
    def is_scalar_loop(self) -> bool:
        first = self.src[0]
        return integer_width(first) in self.scalar_widths and BUFFER.accepts(first.type)

    @property
    def is_unsigned(self) -> bool:
        """Whether it takes signless integers as unsigned, which only the 950 can be told to."""
        return not getattr(self, "is_signed", True)

    @property
    def permutation(self) -> tuple[int, ...]:
        """What becomes of `transpose`: the vendor's scalar loops leave it out."""
        return () if self.is_scalar_loop else self.transpose

    @property
    def of_one_shape(self) -> list[Value]:
        return [] if self.broadcast or self.transpose else [*self.src, *self.dst]

    @property
    def has_several_steps(self) -> bool:
        """Whether it may read an input again after it has written its output. On tensors, it has
        yet to be given its `temp_buffer`."""
        return bool(self.scratch or (self.results and self.works_in_scratch)) or self.is_composite

    @property
    def in_place_inputs(self) -> list[Value]:
        """As in the vendor's planner."""
        if self.transpose or len(self.dst) > 1 or self.has_several_steps:
            return []
        buffers = [each for each in self.src if BUFFER.accepts(each.type)]
        return [each for each in buffers if shape_of(each) == shape_of(self.dst[0])]

    def verify(self) -> None:
        if len(self.src) != self.arity:
            raise self.error(f"needs {counted(self.arity, 'input')}, but has {len(self.src)}")
        if not self.dst:
            raise self.error("needs an output")
        for index, value in enumerate(self.src):
            if index not in self.scalars and not BUFFER.accepts(value.type):
                raise self.error(f"needs input #{index} to be a tensor or memref, not {value.type}")
        super().verify()
        self.verify_elements()
        self.expect_one_rank(self.src + self.dst)
        if self.broadcast and self.transpose:
            raise self.error("cannot both broadcast and transpose")
        if len(self.dst) > 1 and (self.broadcast or self.transpose):
            raise self.error("can only broadcast or transpose into one output")
        for value in self.src:
            if BUFFER.accepts(value.type):
                (self._verify_transpose if self.transpose else self._verify_broadcast)(value)

    def verify_elements(self) -> None:
        self.expect_one_element(self.operands)

    def _verify_broadcast(self, value: Value) -> None:
        wanted = shape_of(self.dst[0])
        if self.broadcast:
            self.expect_axes("broadcast", self.broadcast, len(wanted))
        for axis, (size, full) in enumerate(zip(shape_of(value), wanted, strict=True)):
            repeats = size == 1 and axis in self.broadcast
            if not (repeats or can_be_equal([size], [full])):
                raise self.error(f"needs the size {full} along axis {axis}, not {size}")

    def _verify_transpose(self, value: Value) -> None:
        shape, order = shape_of(value), self.transpose
        if sorted(order) != list(range(len(shape))):
            raise self.error(f"needs 'transpose' to permute {len(shape)} axes, not {list(order)}")
        if order[-1] != len(shape) - 1:
            raise self.error("cannot transpose its last axis")
        if not can_be_equal([shape[axis] for axis in order], shape_of(self.dst[0])):
            raise self.error(f"cannot transpose {value.type} into {self.dst[0].type}")


class _Buffered(Elementwise):
    temp_buffer = OptionalOperand(MEMREF)

    syntax = _syntax(TEMP_BUFFER)


class _FloatUnary(_Buffered):
    elements = FLOATS


class _Binary(_Buffered):
    arity = 2
    scalars: ClassVar[tuple[int, ...]] = (1,)
    scalar_widths: ClassVar[tuple[int, ...]] = (64,)
    elements = NUMBERS


class _Instruction(_Binary):
    """One vector instruction. Its `temp_buffer` only holds a repeated input."""

    has_several_steps = False


class _Bitwise(_Binary):
    scalars = ()
    scalar_widths = ()
    elements = STORABLE


class _Shift(_Binary):
    elements = "i16 i32 i64"
    works_in_scratch = True

    @property
    def is_scalar_loop(self) -> bool:
        """Without vector registers, all lanes must shift by one distance."""
        has_distances = BUFFER.accepts(self.src[1].type) and not is_register_based(self)
        return has_distances or super().is_scalar_loop


class _Division(Elementwise):
    @property
    def is_scalar_loop(self) -> bool:
        return super().is_scalar_loop and not is_register_based(self)


class _Rewritten(_Buffered):
    """The vendor computes it from other ops, which forget `transpose` and refuse `broadcast`."""

    @property
    def permutation(self) -> tuple[int, ...]:
        return () if self.is_composite else super().permutation


class _WideProduct(Elementwise):
    arity = 2
    scalars = (1,)
    scalar_widths = (32,)
    elements = "i32"


class VExp(_FloatUnary, name="hivm.hir.vexp"):
    """The exponential."""


class VLn(_FloatUnary, name="hivm.hir.vln"):
    """The natural logarithm."""


class VSqrt(_FloatUnary, name="hivm.hir.vsqrt"):
    """The square root."""


class VRsqrt(_FloatUnary, name="hivm.hir.vrsqrt"):
    """One over the square root."""


class VRec(_Rewritten, name="hivm.hir.vrec"):
    """The reciprocal."""

    elements = FLOATS

    @property
    def is_composite(self) -> bool:
        return not self.broadcast


class VAbs(_Rewritten, name="hivm.hir.vabs"):
    """The absolute value."""

    scalar_widths = (64,)
    elements = NUMBERS

    @property
    def is_composite(self) -> bool:
        return integer_width(self.src[0]) in (16, 32) and not self.broadcast


class VRelu(_Buffered, name="hivm.hir.vrelu"):
    """The input, or zero where it is negative."""

    elements = f"i32 {FLOATS}"


class VNot(_Buffered, name="hivm.hir.vnot"):
    """Flips every bit."""

    elements = STORABLE


class VSin(Elementwise, name="hivm.hir.vsin"):
    """The sine."""


class VCos(Elementwise, name="hivm.hir.vcos"):
    """The cosine."""


class VTanh(Elementwise, name="hivm.hir.vtanh"):
    """The hyperbolic tangent."""


class VErf(Elementwise, name="hivm.hir.verf"):
    """The error function."""


class VAdd(_Instruction, name="hivm.hir.vadd"):
    """The sum."""


class VSub(_Instruction, name="hivm.hir.vsub"):
    """The difference."""

    scalars = (0, 1)

    @property
    def is_addition(self) -> bool:
        """Whether the vendor adds the negative of a scalar in its place, without `transpose`."""
        return not BUFFER.accepts(self.src[1].type)

    @property
    def permutation(self) -> tuple[int, ...]:
        return () if self.is_addition else super().permutation


class VMul(_Instruction, name="hivm.hir.vmul"):
    """The product."""


class VDiv(_Division, _Binary, name="hivm.hir.vdiv"):
    """The quotient."""

    is_signed = Property(BOOL, default=True, stored=False, key="isSigned")
    is_precise = Property(BOOL, default=False, stored=False, key="isHP")

    syntax = _syntax(f"{TEMP_BUFFER} (`isSigned` `=` $is_signed^)? (`isHP` `=` $is_precise^)?")
    scalars = (0, 1)
    elements = f"i64 {FLOATS}"

    @property
    def has_several_steps(self) -> bool:
        repeats = self.broadcast or not all(BUFFER.accepts(each.type) for each in self.src)
        return super().has_several_steps and not repeats


class _Extreme(_Instruction):
    is_signed = Property(BOOL, default=True, stored=False)

    syntax = _syntax(TEMP_BUFFER + settings("is_signed"))


class VMax(_Extreme, name="hivm.hir.vmax"):
    """The greater input."""


class VMin(_Extreme, name="hivm.hir.vmin"):
    """The lesser input."""


class VPow(_Binary, name="hivm.hir.vpow"):
    """The first input to the power of the second."""

    scalars = ()
    elements = "i32"
    works_in_scratch = True


class VMod(_Division, name="hivm.hir.vmod"):
    """The remainder of a division that rounds towards zero."""

    arity = 2
    scalars = (1,)
    scalar_widths = (32, 64)


class VModUi(_Division, name="hivm.hir.vmodui"):
    """The remainder of a division of unsigned integers. Only the 950 has it."""

    arity = 2
    scalars = (1,)
    is_signed = False


class VAnd(_Bitwise, _Instruction, name="hivm.hir.vand"):
    """The bits that both inputs have."""


class VOr(_Bitwise, _Instruction, name="hivm.hir.vor"):
    """The bits that either input has."""


class VXor(_Bitwise, name="hivm.hir.vxor"):
    """The bits that just one input has."""

    elements = "i1 i8 ui8 i16 ui16 i32 ui32 i64 ui64"
    works_in_scratch = True


class VShl(_Shift, name="hivm.hir.vshl"):
    """Shifts left."""


class VShr(_Shift, name="hivm.hir.vshr"):
    """Shifts right, keeping the sign. The vendor's lowering drops `round`."""

    round = OptionalProperty(BOOL)
    is_signed = Property(BOOL, default=True, stored=False)

    syntax = _syntax(f"{TEMP_BUFFER} (`round` `:` $round^)?")


class VMulExt(_WideProduct, name="hivm.hir.vmulext"):
    """The low and the high half of a signed product."""


class VMulExtUi(_WideProduct, name="hivm.hir.vmulextui"):
    """The low and the high half of an unsigned product."""


class VCmp(Elementwise, name="hivm.hir.vcmp"):
    """Compares its inputs."""

    compare_mode = Property(COMPARE_MODE, default="eq")
    is_signed = Property(BOOL, default=True, stored=False)

    syntax = _syntax(settings("compare_mode", "is_signed"))
    arity = 2
    scalars = (1,)

    @property
    def is_scalar_loop(self) -> bool:
        """Of integers, the vector unit can only tell whether two `i32`s are equal."""
        width = integer_width(self.src[0])
        return width > 0 and not (width == 32 and self.compare_mode in ("eq", "ne"))

    @property
    def is_composite(self) -> bool:
        """The scalar unit cannot store one bit. It stores bytes, and the vector unit packs them."""
        return self.is_scalar_loop and integer_width(self.dst[0]) == 1 and not self.wide_select

    @property
    def wide_select(self) -> VSel | None:
        """The select of 64-bit elements that alone reads its mask. The two then share bytes in
        place of the bits."""
        mask = self.dst[0]
        users = {user for user in mask.users if user is not self and not isinstance(user, Mark)}
        select = users.pop() if len(users) == 1 and integer_width(mask) == 1 else None
        if not isinstance(select, VSel) or select.src[0] is not mask:
            return None
        has_buffers = all(MEMREF.accepts(value.type) for value in select.operands)
        return select if has_buffers and integer_width(select.dst[0]) == 64 else None

    @property
    def input_pipe(self) -> str:
        return PIPE_S if self.is_scalar_loop else PIPE_V

    @property
    def pipe(self) -> str:
        return PIPE_V if self.is_composite else self.input_pipe

    def verify_elements(self) -> None:
        self.expect_elements(self.src, NUMBERS)
        self.expect_elements(self.dst, "i1 i8")


class VSel(_Buffered, name="hivm.hir.vsel"):
    """The second input where the first is true, and the third elsewhere."""

    arity = 3
    scalars = (0, 1, 2)
    elements = "i1 i8"
    works_in_scratch = True

    def verify_elements(self) -> None:
        self.expect_elements(self.src[1:], f"si16 ui16 si32 ui32 bf16 {NUMBERS}")


class VCast(_Buffered, name="hivm.hir.vcast"):
    """Converts to the element type of its output."""

    round_mode = Property(ROUND_MODE, default="rint")
    cast = Property(CAST, default="cast_signed")

    syntax = _syntax(TEMP_BUFFER + settings("round_mode", "cast"))
    works_in_scratch = True

    @property
    def conversion(self) -> tuple[str, ...]:
        """The names of the two element types, with the sign that `cast` gives an integer."""
        names = [str(element_of(value.type)) for value in (self.src[0], self.dst[0])]
        unsigned = self.cast == "cast_unsigned"
        return tuple(f"u{n}" if unsigned and n[0] == "i" and n != "i1" else n for n in names)

    @property
    def detour(self) -> FloatType | None:
        """The type that it goes through, where no one instruction converts. Each step rounds."""
        source, target = self.conversion
        detour = DETOURS.get((source, target))
        return None if detour and is_register_based(self) else detour

    @property
    def is_composite(self) -> bool:
        return self.detour is not None

    @property
    def in_place_inputs(self) -> list[Value]:
        """Only the routine for one axis narrows from the front."""
        widths = {bit_width(element_of(each.type)) for each in (*self.src, *self.dst)}
        is_flat = len(shape_of(self.dst[0])) == 1
        return super().in_place_inputs if is_flat or len(widths) == 1 else []

    def verify_elements(self) -> None:
        modes = round_modes().get(self.conversion, [])
        if self.round_mode not in modes and not is_register_based(self):
            how = f" by {self.round_mode}, only by {', '.join(modes)}" if modes else ""
            raise self.error(f"cannot convert {' to '.join(self.conversion)}{how}")
