"""Globals, and the ops that load and store them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.dialects.util.types import INLINING_POLICY, TYPED, PtrType
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import instance
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.effects import Effect, Read, Unknown, Write
from pyrepro_opt.ir.fields import Operand, OptionalProperty, Property, Result, UnitProperty
from pyrepro_opt.ir.interfaces import Symbol
from pyrepro_opt.ir.kinds import SYMBOL, TYPE
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import resolve
from pyrepro_opt.ir.types import DYNAMIC, ShapedType, UnrankedType

POINTER = instance("a !util.ptr", PtrType)


class Storable(DeclaredType):
    """A type that says which other types a global of it may be loaded and stored as."""

    def can_store(self, accessed: Type) -> bool:
        raise NotImplementedError


def can_store(stored: Type, accessed: Type) -> bool:
    if stored is accessed:
        return True
    if isinstance(stored, ShapedType) and isinstance(accessed, ShapedType):
        sizes = zip(stored.shape, accessed.shape, strict=False)
        return stored.rank == accessed.rank and all(a == b or DYNAMIC in (a, b) for a, b in sizes)
    if all(isinstance(type, ShapedType | UnrankedType) for type in (stored, accessed)):
        return True
    return isinstance(stored, Storable) and stored.can_store(accessed)


class Global(Symbol, name="util.global"):
    """A variable of the module. Unless it is mutable, only initializers store to it."""

    global_type = Property(TYPE, key="type")
    is_mutable = UnitProperty()
    initial_value = OptionalProperty(TYPED)
    inlining_policy = OptionalProperty(INLINING_POLICY)

    syntax = (
        "util.visibility($sym_visibility) (`mutable` $is_mutable^)? $sym_name"
        " util.properties($inlining_policy) attr-dict"
        " util.type-or-value($global_type, $initial_value)"
    )

    def verify(self) -> None:
        type = type_of(self.initial_value)
        if type and not can_store(self.global_type, type):
            raise self.error(f"holds {self.global_type}, but its initial value is {type}")

    def effects(self) -> Iterable[Effect]:
        return ()


class GlobalAccess(Op):
    """An op that names a global."""

    symbol = Property(SYMBOL, key="global")

    def target(self) -> Global | None:
        """The global, unless it is outside of the text that was read."""
        return resolve(self, self.symbol, Global, "a util.global")

    def expect_global(self, accessed: Type | None, is_immutable: bool = False) -> None:
        if not (target := self.target()):
            return
        if accessed and not can_store(target.global_type, accessed):
            problem = f"takes {self.symbol} as {accessed}, but it holds {target.global_type}"
        elif is_immutable and target.is_mutable:
            problem = f"is marked immutable, but {self.symbol} is mutable"
        else:
            return
        raise self.error(problem).note(target, "it is defined here")


class GlobalAddress(GlobalAccess, name="util.global.address"):
    """A pointer to a global."""

    is_immutable = UnitProperty()
    result = Result(POINTER)

    syntax = "(`immutable` $is_immutable^)? $symbol attr-dict `:` type($result)"
    is_pure = True

    def verify_symbols(self) -> None:
        self.expect_global(None, self.is_immutable)

    def result_names(self) -> Sequence[str]:
        return (f"ptr_{self.symbol.path[0]}",)


class GlobalLoad(GlobalAccess, name="util.global.load"):
    """The value of a global. `immutable` says that it will not change any more."""

    is_immutable = UnitProperty()
    result = Result()

    syntax = "(`immutable` $is_immutable^)? $symbol attr-dict `:` type($result)"

    def verify_symbols(self) -> None:
        self.expect_global(self.result.type, self.is_immutable)

    def effects(self) -> Iterable[Effect]:
        return () if self.is_immutable else (Read(self.symbol),)

    def result_names(self) -> Sequence[str]:
        return self.symbol.path[:1]


class GlobalStore(GlobalAccess, name="util.global.store"):
    """Sets a global."""

    value = Operand()

    syntax = "$value `,` $symbol attr-dict `:` type($value)"

    def verify_symbols(self) -> None:
        self.expect_global(self.value.type)

    def effects(self) -> Iterable[Effect]:
        yield Write(self.symbol)


class _Indirect(Op):
    pointer = Operand(POINTER)

    def expect_pointee(self, accessed: Type) -> None:
        type = self.pointer.type
        assert isinstance(type, PtrType)
        if not can_store(type.target, accessed):
            raise self.error(f"takes as {accessed} what {type} points to")


class GlobalLoadIndirect(_Indirect, name="util.global.load.indirect"):
    """The value of the global behind a pointer."""

    is_immutable = UnitProperty()
    result = Result()

    syntax = (
        "(`immutable` $is_immutable^)? $pointer attr-dict `:` type($pointer) `->` type($result)"
    )

    def verify(self) -> None:
        self.expect_pointee(self.result.type)

    def effects(self) -> Iterable[Effect]:
        if not self.is_immutable:
            address = self.pointer.op
            yield Read(address.symbol) if isinstance(address, GlobalAddress) else Unknown()


class GlobalStoreIndirect(_Indirect, name="util.global.store.indirect"):
    """Sets the global behind a pointer."""

    value = Operand()
    pointer = Operand(POINTER)

    syntax = "$value `,` $pointer attr-dict `:` type($value) `->` type($pointer)"

    def verify(self) -> None:
        self.expect_pointee(self.value.type)

    def effects(self) -> Iterable[Effect]:
        address = self.pointer.op
        yield Write(address.symbol) if isinstance(address, GlobalAddress) else Unknown()
