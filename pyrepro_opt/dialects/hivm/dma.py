"""Ops that move data between the memories."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pyrepro_opt.dialects.hivm.attributes import (
    ATOMIC_KIND,
    CORE_TYPE,
    DMA_MODE,
    DUAL_DST_MODE,
    EVICTION_POLICY,
    PAD_MODE,
    PRE_QUANT_MODE,
    PRE_RELU_MODE,
)
from pyrepro_opt.dialects.hivm.cube import UNIT_FLAG_SYNTAX, UnitFlagged
from pyrepro_opt.dialects.hivm.machine import (
    GLOBAL,
    PIPE_FIX,
    PIPE_MTE1,
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_V,
    space_of,
)
from pyrepro_opt.dialects.hivm.work import (
    ARROW,
    BUFFER,
    INS_OUTS,
    MOVABLE,
    NUMBERS,
    Corner,
    Work,
    corner_like,
    integer_width,
    memrefs,
    optional_clause,
    settings,
    shape_of,
    typed_settings,
)
from pyrepro_opt.dialects.tensor.shapes import can_be_equal
from pyrepro_opt.ir.constraints import FLOAT
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.effects import Bytes, Effect, Elements, Write, known, view_of
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import BOOL, ArrayOf, Int
from pyrepro_opt.ir.types import I1, INDEX, element_of


class Transfer(Work):
    src = Operand(BUFFER)
    dst = Operand(BUFFER)

    @property
    def route(self) -> tuple[str | None, str | None]:
        """The address spaces that it reads and writes."""
        return space_of(self.src.type), space_of(self.dst.type)


class Prefills(Transfer):
    """With `init_out_buffer` it first pads all of the buffer that its output is a view of."""

    init_out_buffer = OptionalProperty(BOOL)

    pad_value: OptionalOperand
    init_condition: OptionalOperand

    @property
    def whole(self) -> Value:
        """The largest buffer of the same elements that its output is a view of."""
        whole = self.dst
        while (view := view_of(whole)) and element_of(view.source.type) is element_of(whole.type):
            whole = view.source
        return whole

    @property
    def is_composite(self) -> bool:
        """The padding becomes a `vbrc`."""
        return bool(self.init_out_buffer and self.pad_value)

    @property
    def scratch(self) -> list[Value]:
        return [self.whole] if self.is_composite and self.whole is not self.dst else []


class _Plain(Transfer):
    """It keeps the element type and the layout."""

    elements = MOVABLE
    routes: ClassVar[str]
    """Where it can move data, as `from>to`."""

    @property
    def of_one_shape(self) -> Sequence[Value]:
        return () if getattr(self, "pad_mode", None) else (self.src, self.dst)

    @property
    def fills_outputs(self) -> bool:
        return not self.is_atomic and getattr(self, "pad_mode", None) != "PadNull"

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.src, self.dst])
        self.expect_one_rank([self.src, self.dst])
        source, target = self.route
        if source and target and f"{source}>{target}" not in self.routes.split():
            ways = ", ".join(self.routes.split()).replace(">", " to ")
            raise self.error(f"cannot move {source} to {target}, only {ways}")


class Padding(_Plain):
    """Its output may be longer than its input."""

    pad_value = OptionalOperand()
    pad_mode = OptionalProperty(PAD_MODE)

    def verify(self) -> None:
        super().verify()
        self.expect_one_element([self.dst, self.pad_value])
        if self.pad_mode == "PadValue" and not self.pad_value:
            raise self.error("needs a 'pad_value' for PadValue")
        if self.pad_mode is None:
            self.expect_one_shape(self.src, self.dst)


class Load(Padding, Prefills, name="hivm.hir.load"):
    """Brings data from global memory on chip, and may pad its last axis.

    The data starts where its output does. Left padding goes before that, outside the output.
    """

    left_padding_num = OptionalOperand(INDEX)
    right_padding_num = OptionalOperand()
    init_condition = OptionalOperand()
    may_implicit_transpose_with_last_axis = OptionalProperty(BOOL)
    eviction_policy = OptionalProperty(EVICTION_POLICY)
    core_type = OptionalProperty(CORE_TYPE, key="tcoretype")

    syntax = (
        f"{INS_OUTS} attr-dict{settings('pad_mode')}"
        f"{typed_settings('pad_value', 'left_padding_num')}{settings('init_out_buffer')}"
        f"{typed_settings('right_padding_num', 'init_condition')}"
        f"{settings('may_implicit_transpose_with_last_axis', 'eviction_policy', 'core_type')}"
        + ARROW
    )
    pipe = PIPE_MTE2
    routes = "gm>ub gm>cbuf gm>ca gm>cb gm>cc gm>zero"

    def effects(self) -> Iterable[Effect]:
        return [*super().effects(), *self._left_padding()]

    def _left_padding(self) -> Iterable[Effect]:
        width, shape = self.left_padding_num, shape_of(self.dst)
        if not (width and shape and memrefs([self.dst])) or known(width) == 0:
            return
        view = view_of(self.dst)
        if view and isinstance(box := view.part, Elements) and len(box.sizes) == len(shape):
            start, count = known(box.offsets[-1]), known(width)
            if known(box.strides[-1]) == 1:
                # With numbers that are not known, it may be all of the row before the output.
                first = 0 if start is None or count is None else start - count
                size = box.offsets[-1] if start is None or count is None else count
                margin = Elements((*box.offsets[:-1], first), (*box.sizes[:-1], size), box.strides)
                yield Write(view.source, margin, PIPE_MTE2)
                return
        if self.whole is not self.dst:
            yield Write(self.whole, Bytes(), PIPE_MTE2)
        else:
            zeros, ones = (0,) * (len(shape) - 1), (1,) * (len(shape) - 1)
            yield Write(self.dst, Elements((*zeros, -1), (*ones, width), (*ones, -1)), PIPE_MTE2)

    def verify(self) -> None:
        super().verify()
        if self.dst.type.is_mutable and not self.src.type.is_mutable:
            raise self.error("cannot load a tensor into a memref")
        if self.pad_value and self.pad_mode in (None, "PadFirstElem"):
            raise self.error("has a 'pad_value', which needs pad_mode = <PadValue>")
        source, target = shape_of(self.src), shape_of(self.dst)
        if not can_be_equal(source[:-1], target[:-1]) or (source and 0 <= target[-1] < source[-1]):
            raise self.error(f"can only lengthen the last axis of {self.src.type}")


def _needs_lock(kind: str | None, dst: Value) -> bool:
    """Whether the hardware lacks this atomic update, so that the vendor loads, computes and stores
    under a lock. It refuses the forms that it can do in neither way."""
    element = str(element_of(dst.type))
    if kind in ("umax", "umin"):
        return element in ("i8", "ui8", "i64", "f32")
    if kind == "xor":
        return integer_width(dst) > 0
    return kind in ("and", "or") or (kind in ("add", "max", "min") and element == "i64")


class Store(_Plain, name="hivm.hir.store"):
    """Takes data from the vector buffer to global memory, or combines it with what is there."""

    atomic_kind = OptionalProperty(ATOMIC_KIND)
    may_implicit_transpose_with_last_axis = Property(BOOL, default=False, stored=False)

    syntax = f"{INS_OUTS} attr-dict (`atomic` `=` $atomic_kind^)?{ARROW}"
    pipe = PIPE_MTE3
    routes = "ub>gm"

    @property
    def is_atomic(self) -> bool:
        return self.atomic_kind not in (None, "none")

    @property
    def is_composite(self) -> bool:
        return _needs_lock(self.atomic_kind, self.dst)


_COPY_PIPES = {
    ("ub", "ub"): PIPE_V,
    ("gm", "ub"): PIPE_MTE2,
    ("gm", "cbuf"): PIPE_MTE2,
    ("ub", "gm"): PIPE_MTE3,
    ("ub", "cbuf"): PIPE_MTE3,
    ("cc", "gm"): PIPE_FIX,
}


class Copy(Padding, name="hivm.hir.copy"):
    """Copies data, on the pipe that joins the two memories."""

    collapse_reassociation = OptionalProperty(ArrayOf(ArrayOf(Int())))

    syntax = (
        f"{INS_OUTS} attr-dict{settings('pad_mode')}{typed_settings('pad_value')}"
        f"{settings('collapse_reassociation')}{ARROW}"
    )
    routes = "ub>ub gm>ub ub>gm gm>cbuf ub>cbuf"

    @property
    def pipe(self) -> str | None:
        source, target = self.route
        return _COPY_PIPES.get((source or "ub", target or "ub"))

    def space_for(self, operand: Value, is_written: bool) -> None:
        """Its pipe follows from the spaces."""


class ND2NZ(Prefills, name="hivm.hir.nd2nz"):
    """Loads a matrix into L1, cut into the fractal tiles that the cube reads."""

    pad_value = OptionalOperand()
    init_condition = OptionalOperand()
    dst_continuous = UnitProperty()

    syntax = (
        f"attr-dict{INS_OUTS}{settings('init_out_buffer')}"
        f"{typed_settings('pad_value', 'init_condition')}{ARROW}"
    )
    pipe = PIPE_MTE2

    def space_for(self, operand: Value, is_written: bool) -> str:
        return "cbuf" if is_written else GLOBAL

    @property
    def corners(self) -> Sequence[Corner]:
        return corner_like(self.dst, self.src)


class NZ2ND(Transfer, name="hivm.hir.nz2nd"):
    """Stores the fractal tiles of a matrix in L1 as rows in global memory."""

    syntax = f"attr-dict{INS_OUTS}{ARROW}"
    pipe = PIPE_MTE3

    def space_for(self, operand: Value, is_written: bool) -> str:
        return GLOBAL if is_written else "cbuf"

    @property
    def corners(self) -> Sequence[Corner]:
        return corner_like(self.src, self.dst)


class L1ToUB(Transfer, name="hivm.hir.l12ub"):
    """Copies the tiles of a matrix in L1 as rows to the vector buffer. Only the 950 has it."""

    syntax = f"attr-dict{INS_OUTS}{ARROW}"
    pipe = PIPE_MTE1

    def space_for(self, operand: Value, is_written: bool) -> str:
        return "ub" if is_written else "cbuf"

    @property
    def corners(self) -> Sequence[Corner]:
        return corner_like(self.src, self.dst)


class Fixpipe(UnitFlagged, Transfer, name="hivm.hir.fixpipe"):
    """Takes accumulators out of L0C. On the way it may narrow them, clamp them and undo tiles."""

    unit_flag_cond = Operands(I1)
    quant_scale = OptionalOperand(FLOAT)
    dma_mode = Property(DMA_MODE, default="normal")
    dual_dst_mode = OptionalProperty(DUAL_DST_MODE)
    pre_quant = Property(PRE_QUANT_MODE, default="NO_QUANT", stored=False)
    pre_relu = Property(PRE_RELU_MODE, default="NO_RELU", stored=False)
    channel_split = Property(BOOL, default=False, stored=False)

    syntax = (
        f"attr-dict{INS_OUTS}{typed_settings('quant_scale')}{settings('dual_dst_mode')}"
        f"{UNIT_FLAG_SYNTAX}{ARROW}"
    )
    pipe = PIPE_FIX

    @classmethod
    def complete(cls, draft: Draft) -> None:
        if draft.attributes.pop("enable_nz2nd", None):  # How earlier releases spell the mode.
            draft.set(cls.dma_mode, "nz2nd")

    @property
    def accumulator(self) -> Value:
        return self.src

    @property
    def corners(self) -> Sequence[Corner]:
        is_untiled = self.dma_mode != "normal"
        return corner_like(self.src, self.dst, self.dma_mode == "nz2dn") if is_untiled else ()

    def effects(self) -> Iterable[Effect]:
        return [*self.unit_flag_effects(), *super().effects()]

    def verify(self) -> None:
        super().verify()
        if self.dual_dst_mode not in (None, "NO_DUAL") and self.route[1] not in (None, "ub"):
            raise self.error("splits its output only on the way to ub")


class Atomic(Work):
    """Updates global memory in one step that no other core can come between.

    On tensors, its result is what the output held before.
    """

    pipe = PIPE_MTE3
    elements = f"i8 bf16 {NUMBERS}"

    @property
    def is_atomic(self) -> bool:
        return True

    @property
    def is_composite(self) -> bool:
        return True


class AtomicCas(Atomic, name="hivm.hir.atomic_cas"):
    """Stores its second input wherever the output equals its first."""

    src = Operands(BUFFER)
    dst = Operand(BUFFER)

    syntax = f"attr-dict{INS_OUTS}{ARROW}"


class AtomicXchg(Atomic, name="hivm.hir.atomic_xchg"):
    """Swaps its input with its output, where the mask is true."""

    src = Operand()
    dst = Operand(BUFFER)
    mask = OptionalOperand(BUFFER)

    syntax = f"attr-dict{INS_OUTS}{optional_clause('mask')}{ARROW}"

    def writes(self) -> list[Effect]:
        return [*super().writes(), *[Write(each, on=self.pipe) for each in memrefs([self.src])]]


class AtomicRmw(Atomic, name="hivm.hir.atomic_rmw"):
    """Combines its input into its output."""

    src = Operand()
    dst = Operand(BUFFER)
    atomic_kind = Property(ATOMIC_KIND)

    syntax = f"attr-dict{INS_OUTS} `atomic_kind` `=` $atomic_kind{ARROW}"
    elements = f"i1 {Atomic.elements}"

    @property
    def is_composite(self) -> bool:
        return _needs_lock(self.atomic_kind, self.dst)
