"""The attributes of HIVM. An enum reads as its word."""

from __future__ import annotations

from typing import Any, TypeVar

from pyrepro_opt.dialects.hacc import declare_markers
from pyrepro_opt.ir.declared import DeclaredAttr, Wrapped
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import OptionalProperty, Property
from pyrepro_opt.ir.kinds import BOOL, STRING, Enum, Int, IntArray, Kind
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I32
from pyrepro_opt.text import Directive, Printer

T = TypeVar("T")


def _enum(name: str, cases: str) -> Wrapped[str]:
    return Wrapped(f"#hivm.{name}", Enum(cases))


_CORE_TYPES = "CUBE VECTOR CUBE_OR_VECTOR CUBE_AND_VECTOR"

ADDRESS_SPACE = _enum("address_space", "zero gm cbuf ca cb cc ub")
ALIGN_KIND = _enum("align_kind", "align unaligned unknown")
ATOMIC_KIND = _enum("atomic_kind", "none add max min and or xor umax umin")
AXIS_KIND = _enum("axis_kind", "first middle last")
CACHE_MODIFIER = _enum("cache_modifier", "none ca cg wb cs wt cv")
CAST = _enum("cast", "cast_signed cast_unsigned bitcast")
COMPARE_MODE = _enum("compare_mode", "eq ne lt gt ge le")
CORE_TYPE = _enum("tcore_type", _CORE_TYPES)
CORE_TYPE_MARKER = _enum("tcore_type_marker", _CORE_TYPES)
DATA_CACHE_KIND = _enum("DataCacheKind", "all ub out atomic")
DCCI_MODE = _enum("DCCIMode", "single_cache_line all_cache_lines")
DEINTERLEAVE_MODE = _enum("deinterleave_mode", "CHANNEL_0 CHANNEL_1 ALL_CHANNELS")
DESCALE_MODE = _enum("descale_mode", "DescaleNull DescalePerChannel DescalePerTensor")
DMA_MODE = _enum("dma_mode", "nz2nd nz2dn normal")
DUAL_DST_MODE = _enum("fixpipe_dual_dst_mode", "NO_DUAL ROW_SPLIT COLUMN_SPLIT")
EVENT = _enum("event", " ".join([f"EVENT_ID{number}" for number in range(8)]))
EVICTION_POLICY = _enum("eviction_policy", "EvictNormal EvictFirst EvictLast")
FUNC_CORE_TYPE = _enum("func_core_type", "AIC AIV MIX AIC_OR_AIV")
ITERATOR_TYPE = _enum(
    "iterator_type",
    "parallel broadcast transpose reduction interleave deinterleave inverse pad concat gather"
    " cumulative opaque",
)
MEMORY_EFFECT = _enum("memory_effect", "read write read_write")
MODULE_CORE_TYPE = _enum("module_core_type", "AIC AIV MIX")
PAD_MODE = _enum("padmode", "PadNull PadFirstElem PadValue")
PADDING_OPTION = _enum("padding_option", "zero nan")
PIPE = _enum(
    "pipe",
    "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_MTE4 PIPE_MTE5 PIPE_V2"
    " PIPE_FIX VIRTUAL_PIPE_MTE2_L1A VIRTUAL_PIPE_MTE2_L1B PIPE_NUM PIPE_UNASSIGNED",
)
PRE_QUANT_MODE = _enum("fixpipe_pre_quant_mode", "NO_QUANT S322I8 F322F16 F322BF16 QF322F32_PRE")
PRE_RELU_MODE = _enum("fixpipe_pre_relu_mode", "NO_RELU NORMAL_RELU LEAKY_RELU P_RELU")
REDUCE_OP = _enum(
    "reduce_op",
    "sum prod max min max_with_index_left max_with_index_right min_with_index_left"
    " min_with_index_right any all xori ori andi none max_with_index min_with_index",
)
ROUND_MODE = _enum("round_mode", "rint round floor ceil trunc odd truncwithoverflow")
SIMT_MEMORY = Wrapped("#hivm.simt_mem_scope_hint", ADDRESS_SPACE.inner)
SUB_BLOCK = _enum("sub_block", "x")
SYNC_BLOCK_INSTR_MODE = _enum(
    "sync_block_instr_mode",
    "INTER_BLOCK_SYNCHRONIZATION INTER_SUBBLOCK_SYNCHRONIZATION INTRA_BLOCK_SYNCHRONIZATION",
)
SYNC_BLOCK_MODE = _enum(
    "sync_block_mode", "ALL_CUBE ALL_VECTOR ALL_SUB_VECTOR BARRIER_CUBE BARRIER_VECTOR ALL"
)
UNIT_FLAG = _enum("unit_flag", "DISABLED RESERVED ENABLED_WITHOUT_UPDATE ENABLED_WITH_UPDATE")
UNSIGNED_MODE = _enum("unsigned_mode", "si2si si2ui ui2si ui2ui")
VF_MODE = _enum("vf_mode", "SIMD SIMT MIX")

for _core in ("aic", "aiv", "mix_aic", "mix_aiv", "host"):
    Wrapped(f"#hivm.{_core}_bitcode", STRING)

declare_markers(
    "hivm",
    """
    alloc_align_dims alloc_align_value_in_byte cv_pipelined_multi_buffer
    disable_auto_inject_block_sync disable_size_align_for_cast enable_saving_ub
    func_dyn_memref_args insert_slice_source_index is_distributed max_preload_num multi_buffer
    parallel_loop part_of_mix preload_local_buffer preload_num preload_workspace storage_aligned
    stride_align_dims stride_align_value_in_byte sync_block_lock_with_subblock tile_mix_cube_num
    unlikely_condition backup_function has_alias_scopes mem_unique remain_in_l0c shared_memory
    skip_stride_align_for_vload vector_function matmul_limited_in_cube
    """,
)
UNLIKELY = "hivm.unlikely_condition"


class Block(DeclaredAttr, name="#hivm.block"):
    """Maps a parallel loop to the blocks of the grid."""

    order = Property(Int(I32))

    syntax = "`<` `linear_dim` `=` $order `>`"


class TightlyCoupledBuffer(DeclaredAttr, name="#hivm.tightly_coupled_buffer"):
    """Names an on-chip buffer that a cube core and a vector core share."""

    id = OptionalProperty(Int(I32))

    syntax = "`<` ($id^)? `>`"


class DataLayout(DeclaredAttr, name="#hivm.data_layout"):
    """How a matrix or an image lies in memory."""

    layout = Property(
        Enum(
            "dotA_ND dotB_ND dotC_ND nZ zN ND Fractal NCHW NC1HWC0 C1HWNC0"
            " SCALEA_ND SCALEB_DN SCALEA_zZ SCALEB_nN"
        )
    )
    transpose = OptionalProperty(BOOL)
    fractal_sizes = OptionalProperty(IntArray(), key="fractalSizes")

    syntax = (
        "`<` $layout any-order(`,` `transpose` `=` $transpose^"
        " | `,` `fractalSizes` `=` $fractal_sizes^) `>`"
    )

    def verify(self) -> None:
        if self.transpose is None and self.layout in ("dotA_ND", "dotB_ND"):
            raise ValueError(f"the layout {self.layout} needs 'transpose'")
        if self.transpose is not None and not self.layout.endswith("ND"):
            raise ValueError(f"the layout {self.layout} cannot have 'transpose'")


class Slot(Directive, name="hivm.slot"):
    """`#hivm.pipe<P>, #hivm.pipe<Q>, wait, <EVENT_ID1>`, where `internal` is the default."""

    _ROLE = "('wait' | 'set' | 'internal')"
    grammar = f"((#hivm.pipe `,` #hivm.pipe (`,` {_ROLE})? | {_ROLE}) (`,` `<` WORD `>`)?)"

    def read(self, draft: Draft, captured: tuple[Any, str | None]) -> None:
        head, event = captured
        *pipes, role = head if isinstance(head, tuple) else (head,)
        draft.properties.update(zip(("set_pipe", "wait_pipe"), pipes, strict=False))
        draft.set(self.fields[2], role or "internal")
        draft.set(self.fields[3], event and EVENT.inner.read(event))

    def show(self, slot: SyncEventSlot, out: Printer) -> str:
        parts = [out.show(PIPE.encode(pipe)) for pipe in (slot.set_pipe, slot.wait_pipe) if pipe]
        if slot.role != "internal" or slot.event or not parts:
            parts.append(slot.role)
        return ", ".join(parts + [f"<{slot.event}>"] * bool(slot.event))


class SyncEventSlot(DeclaredAttr, name="#hivm.sync_event_slot"):
    """A flag that the code behind a `custom_macro` waits for, sets, or keeps to itself."""

    set_pipe = OptionalProperty(PIPE)
    wait_pipe = OptionalProperty(PIPE)
    role = Property(Enum("wait set internal"), default="internal")
    event = OptionalProperty(EVENT)

    syntax = "`<` hivm.slot($set_pipe, $wait_pipe, $role, $event) `>`"

    def verify(self) -> None:
        if self.set_pipe is None and self.role != "internal":
            raise ValueError(f"a '{self.role}' slot needs its two pipes")


def event_number(word: str) -> int:
    return int(word.removeprefix("EVENT_ID"))


def attribute_of(op: Op, key: str, kind: Kind[T]) -> T | None:
    """The value of an attribute that is no property. One of another kind counts as absent."""
    attribute = op.attributes.get(key)
    return kind.decode(attribute) if attribute and kind.accepts(attribute) else None
