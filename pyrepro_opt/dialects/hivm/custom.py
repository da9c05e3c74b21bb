"""Ops whose code is the user's, or one of the compiler's builtins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from pyrepro_opt.dialects.hivm.attributes import (
    CORE_TYPE,
    PIPE,
    VF_MODE,
    SyncEventSlot,
    attribute_of,
    event_number,
)
from pyrepro_opt.dialects.hivm.builtins import BUILTIN_ATTRIBUTES, BUILTINS, Builtin
from pyrepro_opt.dialects.hivm.cube import SYNC_ARGS
from pyrepro_opt.dialects.hivm.work import Work, memrefs, optional_clause
from pyrepro_opt.ir.diagnostics import counted, nearest
from pyrepro_opt.ir.effects import (
    AtomicWrite,
    Effect,
    Flag,
    Observable,
    Read,
    Signal,
    Somewhere,
    Wait,
)
from pyrepro_opt.ir.fields import Operands, Property, Results, UnitProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, ArrayOf, Attr, IntArray, Kind
from pyrepro_opt.ir.types import I32, I64

_SLOTS = ArrayOf(Attr(SyncEventSlot))
_KINDS: dict[str, Kind[Any]] = {
    "hivm.tcore_type": CORE_TYPE,
    "hivm.vf_mode": VF_MODE,
    "hivm.pipe": PIPE,
    "hivm.pipe_in": PIPE,
    "hivm.pipe_out": PIPE,
    "symbol": STRING,
    "gm_addr_args_indices": IntArray(I32),
    "sync_event_slots": _SLOTS,
    "extra_buffers_types": ArrayOf(ATTRIBUTE),
    "extra_buffers_sizes": ArrayOf(ATTRIBUTE),
}
"""The attributes that describe a custom op. They are no properties, so the op checks them."""
_CLAUSES = (
    f"attr-dict $callee{optional_clause('ins')}{optional_clause('outs')}{optional_clause('tmps')}"
)
_ARROW = " (`->` result-types($result_tensors)^)?"


class _Setting:
    """Such an attribute as a word that can be read and assigned. A builtin supplies a default."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __get__(self, op: CustomOp, owner: type) -> str | None:
        if op is None:
            return None
        word: str | None = attribute_of(op, self.key, _KINDS[self.key])
        return word or (BUILTIN_ATTRIBUTES.get(self.key) if op.is_builtin else None)

    def __set__(self, op: CustomOp, word: str) -> None:
        op.set_attribute(self.key, _KINDS[self.key].encode(word))


class CustomOp(Work):
    ins = Operands()
    outs = Operands()
    tmps = Operands()
    result_tensors = Results()
    callee = Property(STRING, key="name")
    no_side_effect = UnitProperty()

    output_fields = ("outs",)
    scratch_fields = ("tmps",)
    pipe_keys: ClassVar[tuple[str, ...]]

    core_type = _Setting("hivm.tcore_type")
    vf_mode = _Setting("hivm.vf_mode")
    symbol = _Setting("symbol")

    @property
    def builtin(self) -> Builtin | None:
        return BUILTINS.get(self.callee)

    @property
    def is_builtin(self) -> bool:
        return self.callee in BUILTINS

    @property
    def gm_addr_args_indices(self) -> tuple[int, ...]:
        """The operands that are passed as bare addresses in global memory."""
        return attribute_of(self, "gm_addr_args_indices", IntArray(I32)) or ()

    @property
    def omitted(self) -> list[str]:
        """The attributes that it does without, but that bishengir-opt would ask for."""
        wanted = ("hivm.tcore_type", *self.pipe_keys, "symbol")
        return [key for key in wanted if key not in self.attributes]

    def space_for(self, operand: Value, is_written: bool) -> str | None:
        """Its code may reach a memref wherever that is, as a gather does."""
        return None if operand.type.is_mutable else super().space_for(operand, is_written)

    def reads(self, values: Iterable[Value]) -> list[Effect]:
        if not (self.builtin and self.builtin.has_pointer):
            return super().reads(values)
        memory = self.ins[0]
        access = AtomicWrite if self.builtin.updates_first_input else Read
        tiles = super().reads([each for each in values if each is not memory])
        return [*tiles, access(memory, Somewhere(), self.pipe)]

    def writes(self) -> list[Effect]:
        effects = super().writes()
        return effects if memrefs(self.outs) or self.no_side_effect else [*effects, Observable()]

    def effects(self) -> Iterable[Effect]:
        return [*self.reads(self.ins), *self.writes()]

    def verify(self) -> None:
        super().verify()
        for key, kind in _KINDS.items():
            if (given := self.attributes.get(key)) and not kind.accepts(given):
                raise self.error(f"needs '{key}' to be {kind.description}, but it is {given}")
        if self.builtin:
            self._verify_builtin(self.builtin)
        elif missing := [key for key in self.omitted if key != "symbol"]:
            hint = nearest(self.callee, BUILTINS) if self.callee.startswith("__builtin") else ""
            raise self.error(f"needs '{missing[0]}', since \"{self.callee}\" is no builtin{hint}")
        if not all(0 <= index < len(self.operands) for index in self.gm_addr_args_indices):
            raise self.error("has 'gm_addr_args_indices' that name no operand")
        types, sizes = (
            attribute_of(self, key, _KINDS[key]) or ()
            for key in ("extra_buffers_types", "extra_buffers_sizes")
        )
        if len(types) != len(sizes):
            raise self.error("needs as many 'extra_buffers_sizes' as 'extra_buffers_types'")

    def _verify_builtin(self, builtin: Builtin) -> None:
        for key, word in BUILTIN_ATTRIBUTES.items():
            given = attribute_of(self, key, _KINDS[key])
            if given not in (None, word):
                raise self.error(f'has {key} = {given}, but "{self.callee}" has {word}')
        if len(self.outs) != 1 or not builtin.accepts(self.ins, self.outs[0]):
            raise self.error(f'needs the operands of "{self.callee}": {builtin.signature}')


class Custom(CustomOp, name="hivm.hir.custom"):
    """Calls code that runs on one pipe."""

    syntax = _CLAUSES + _ARROW
    pipe_keys = ("hivm.pipe",)

    pipe = _Setting("hivm.pipe")


class CustomMacro(CustomOp, name="hivm.hir.custom_macro"):
    """Calls code that reads its inputs on one pipe, and writes its outputs on another."""

    sync_related_args = Operands(I64)

    syntax = _CLAUSES + SYNC_ARGS + _ARROW
    pipe_keys = ("hivm.pipe_in", "hivm.pipe_out")

    pipe_in = input_pipe = _Setting("hivm.pipe_in")
    pipe_out = pipe = _Setting("hivm.pipe_out")

    @property
    def sync_event_slots(self) -> tuple[SyncEventSlot, ...]:
        return attribute_of(self, "sync_event_slots", _SLOTS) or ()

    def flags(self, role: str) -> Iterator[Flag]:
        """The flags of its "wait", "set" or "internal" slots, as far as they have ids yet."""
        ids = self.sync_related_args
        for index, slot in enumerate(self.sync_event_slots):
            if slot.role == role and slot.set_pipe and slot.wait_pipe:
                if ids:
                    yield Flag(slot.set_pipe, slot.wait_pipe, ids[index])
                elif slot.event:
                    yield Flag(slot.set_pipe, slot.wait_pipe, event_number(slot.event))

    def inner_flags(self) -> Iterable[Flag]:
        return self.flags("internal")

    def effects(self) -> Iterable[Effect]:
        yield from [Wait(flag, on=flag.target) for flag in self.flags("wait")]
        yield from super().effects()
        yield from [Signal(flag, on=flag.source) for flag in self.flags("set")]

    def verify(self) -> None:
        super().verify()
        slots, given = self.sync_event_slots, len(self.sync_related_args)
        if given not in (0, len(slots)):
            raise self.error(f"has {counted(len(slots), 'event slot')}, but {given} ids for them")
        pinned = [(slot.set_pipe, slot.wait_pipe, slot.event) for slot in slots if slot.event]
        if len(set(pinned)) < len(pinned):
            raise self.error("gives two slots between the same pipes the same event id")
