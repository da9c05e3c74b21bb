"""What the scalar unit does itself: addresses, views, registers and debugging."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyrepro_opt.dialects.hivm.attributes import (
    ADDRESS_SPACE,
    ATOMIC_KIND,
    CORE_TYPE,
    DATA_CACHE_KIND,
    DCCI_MODE,
    DataLayout,
)
from pyrepro_opt.dialects.hivm.machine import SUB_BLOCKS_PER_BLOCK
from pyrepro_opt.dialects.hivm.work import BUFFER, memrefs, shape_of
from pyrepro_opt.dialects.tensor.shapes import Retypes, can_be_equal, expect_sizes
from pyrepro_opt.ir.attributes import OpaqueType, Type
from pyrepro_opt.ir.constraints import FLOAT, INTEGER, MEMREF, one_of
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import HOST, Effect, Observable, Place, Read, View
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
)
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Fallible
from pyrepro_opt.ir.kinds import BOOL, STRING, TYPE, Attr, Int, IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import BF16, DYNAMIC, F16, F32, I8, I16, I32, I64, INDEX, element_of
from pyrepro_opt.text import Directive, Printer


class PointerCast(Op, name="hivm.hir.pointer_cast"):
    """The buffer at a byte address. In a loop, several addresses take turns."""

    addrs = Operands(I64)
    dynamic_sizes = Operands(INDEX)
    memref = Result(MEMREF)

    syntax = "`(` $addrs `)` (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($memref)"

    def effects(self) -> Iterable[Effect]:
        yield Place(self.memref, self.addrs)

    def verify(self) -> None:
        if not self.addrs:
            raise self.error("needs an address")
        expect_sizes(self, self.memref, self.dynamic_sizes)


class Reinterpretation(Op):
    source = Operand()
    converted = Result()

    def effects(self) -> Iterable[Effect]:
        return [View(self.converted, source) for source in memrefs([self.source])]


class Bitcast(Reinterpretation, Retypes, name="hivm.hir.bitcast"):
    """The same bits as elements of another type."""

    syntax = "$source `:` type($source) `->` type($converted) attr-dict"

    def verify(self) -> None:
        if not can_be_equal(shape_of(self.source), shape_of(self.converted)):
            raise self.error(f"cannot change the shape of {self.source.type}")


class ConvertLayout(Reinterpretation, name="hivm.hir.convert_layout"):
    """Names the same data in another layout, until a later pass moves it."""

    source = Operand(BUFFER)
    output_shape = Operands(INDEX)
    converted = Result(BUFFER)
    src_layout = Property(Attr(DataLayout), key="srcLayout")
    dst_layout = Property(Attr(DataLayout), key="dstLayout")
    static_output_shape = Property(IntArray())

    syntax = (
        "$source `output_shape` tensor.mixed($output_shape, $static_output_shape) attr-dict"
        " `:` `(` type($source) `)` `->` type($converted)"
    )

    def verify(self) -> None:
        if element_of(self.source.type) is not element_of(self.converted.type):
            raise self.error(f"cannot change the element type of {self.source.type}")
        if self.static_output_shape.count(DYNAMIC) != len(self.output_shape):
            raise self.error("needs a value for each dynamic size")


class _Register(Op):
    value = Result(I64)

    syntax = "attr-dict `->` type($value)"
    is_pure = True


class GetBlockIdx(_Register, name="hivm.hir.get_block_idx"):
    """The index of this block in the grid."""


class GetBlockNum(_Register, name="hivm.hir.get_block_num"):
    """The number of blocks in the grid."""


class GetSubBlockIdx(_Register, name="hivm.hir.get_sub_block_idx"):
    """The index of this vector core in its block."""

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.minimum(terms.dimension(value), terms.of(SUB_BLOCKS_PER_BLOCK - 1))


class GetSubBlockNum(_Register, name="hivm.hir.get_sub_block_num"):
    """The number of cores of this kind in a block."""


class GetSysCnt(_Register, name="hivm.hir.get_sys_cnt"):
    """The cycle counter."""


class Control(Op):
    """It changes the state of the core, and no buffer."""

    syntax = "attr-dict"

    def effects(self) -> Iterable[Effect]:
        yield Observable()

    @property
    def control_bits(self) -> dict[int, bool]:
        """The bits of the control register that it sets or clears."""
        return {}


ATOMIC_TYPE_BITS, ATOMIC_KIND_BITS = (6, 7, 8), (9, 10)
"""Two numbers in the control register, lowest bit first, that index the tuples below."""
ATOMIC_TYPES = (None, F32, F16, I16, I32, I8, BF16)
"""While it is not None, every store to global memory is an atomic update of such elements."""
ATOMIC_KINDS = ("add", "max", "min")


def _as_bits(number: int, bits: tuple[int, ...]) -> dict[int, bool]:
    return {bit: bool(number >> place & 1) for place, bit in enumerate(bits)}


class Anchor(Control, name="hivm.hir.anchor"):
    """Marks a place, at which the 950's compiler may later put sync between cores."""

    id = Property(Int())


class SetMaskNorm(Control, name="hivm.hir.set_mask_norm"):
    """Puts the vector mask in its normal mode, one bit a lane."""


class SetCtrl(Control, name="hivm.hir.set_ctrl"):
    """Sets or clears a bit of the control register."""

    enable = Property(BOOL)
    idx = Property(Int())

    syntax = "$enable `at` `ctrl` `` `[` $idx `]` attr-dict"

    @property
    def control_bits(self) -> dict[int, bool]:
        return {self.idx: self.enable}


class SetAtomic(Control, name="hivm.hir.set_atomic"):
    """Makes all later stores to global memory atomic, until the kind is `none` again."""

    kind = Property(ATOMIC_KIND)
    element = OptionalProperty(TYPE, key="type")

    syntax = "`kind` `=` $kind `[` `type` `=` $element `]` attr-dict"

    @property
    def control_bits(self) -> dict[int, bool]:
        """Raises IRError for an update that the hardware lacks, at which the vendor stops too."""
        if self.kind == "none":
            return _as_bits(0, ATOMIC_TYPE_BITS)
        names = [str(each) for each in ATOMIC_TYPES[1:]]
        name = str(self.element).lstrip("us")
        if self.kind not in ATOMIC_KINDS or name not in names:
            kinds, types = ", ".join(ATOMIC_KINDS), ", ".join(names)
            raise self.error(f"cannot set {self.kind} of {self.element}, only {kinds} of {types}")
        kind = _as_bits(ATOMIC_KINDS.index(self.kind), ATOMIC_KIND_BITS)
        return kind | _as_bits(names.index(name) + 1, ATOMIC_TYPE_BITS)


class SetFftsBaseAddr(Control, name="hivm.hir.set_ffts_base_addr"):
    """Says where the flags between cores live."""

    ffts_base_addr = Operand(I64)

    syntax = "attr-dict $ffts_base_addr"


class Dcci(Control, name="hivm.hir.dcci"):
    """Writes back and drops a line of the scalar unit's cache, or all of it."""

    ptr = OptionalOperand(MEMREF)
    mode = Property(DCCI_MODE)
    cache_kind = Property(DATA_CACHE_KIND, key="dataCacheKind")

    syntax = "attr-dict `(` $mode `,` $cache_kind (`,` $ptr^ `:` type($ptr))? `)`"


class InitDebug(Control, name="hivm.hir.init_debug"):
    """Opens the buffer that `debug` prints to."""


class FinishDebug(Control, name="hivm.hir.finish_debug"):
    """Closes the buffer that `debug` prints to."""


class Debug(Fallible, name="hivm.hir.debug"):
    """Prints a value, or asserts it."""

    arg = Operand(one_of(INTEGER, FLOAT, BUFFER))
    debugtype = Property(STRING)
    prefix = Property(STRING)
    hex = Property(BOOL)
    tcoretype = OptionalProperty(CORE_TYPE)
    memscope = OptionalProperty(ADDRESS_SPACE)

    syntax = "attr-dict $arg `:` type($arg)"

    def effects(self) -> Iterable[Effect]:
        return [*[Read(buffer, on=HOST) for buffer in memrefs([self.arg])], Observable()]

    def fails(self, constant: Callable[[Value], int | None]) -> bool | None:
        holds = constant(self.arg) if self.debugtype == "assert" else 1
        return None if holds is None else not holds


_POINTER = "!llvm.ptr"


class Pointer(Directive, name="hivm.pointer"):
    """The type `!llvm.ptr<1>`, which may go without its name."""

    grammar = "(`<` INTEGER `>` | TYPE)"

    def read(self, draft: Draft, type: int | Type) -> None:
        full = OpaqueType(_POINTER, (f"<{type}>",)) if isinstance(type, int) else type
        draft.add_types(self.fields[0].name, [full])

    def show(self, op: LoadScalar, out: Printer) -> str:
        return out.show(op.addr.type).removeprefix(_POINTER)


class LoadScalar(Op, name="hivm.hir.load_scalar"):
    """Reads a number through a raw pointer to global memory."""

    addr = Operand(OpaqueType(_POINTER, ("<1>",)))
    value = Result(one_of(INTEGER, FLOAT))

    syntax = "attr-dict $addr `:` hivm.pointer($addr) `->` type($value)"
