"""Bytes on the host, and strings, which are such bytes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.dialects.util.types import BUFFER, PRIMITIVE, storage_size
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, SymbolRef, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import ANY_MEMREF, INTEGER_OR_INDEX, one_of
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Allocate, Bytes, Effect, Free, Read, View, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, I64, INDEX


class _Aligned(Op):
    alignment = OptionalProperty(Int(INDEX))

    def verify(self) -> None:
        self.verify_meaning()

    def verify_meaning(self) -> None:
        if (self.alignment or 0) > 0 and (self.alignment or 0).bit_count() != 1:
            raise self.error(f"needs an alignment that is a power of two, not {self.alignment}")


class BufferConstant(_Aligned, name="util.buffer.constant"):
    """A buffer that holds a constant, and is never written."""

    label = OptionalProperty(STRING, key="name")
    value = Property(ATTRIBUTE)
    mime_type = OptionalProperty(STRING)
    result = Result(BUFFER)

    syntax = (
        "($label^)? util.properties($alignment, $mime_type) attr-dict `:` type($result) `=` $value"
    )
    is_pure = True

    def verify(self) -> None:
        super().verify()
        if isinstance(self.value, ArrayAttr | DictionaryAttr | SymbolRef | Type | IntegerAttr):
            raise self.error(f"cannot make bytes of {self.value}")

    def result_names(self) -> Sequence[str]:
        return ("buffer_cst" if self.label is None else self.label,)


class BufferAlloc(_Aligned, name="util.buffer.alloc"):
    """A new buffer whose contents are not defined."""

    result_size = Operand(INDEX)
    result = Result(BUFFER, hint="buffer")

    syntax = (
        "`uninitialized` util.properties($alignment) attr-dict"
        " `:` util.sized($result, $result_size)"
    )

    def effects(self) -> Iterable[Effect]:
        yield Allocate(self.result, self.result_size)


class BufferDealloc(Op, name="util.buffer.dealloc"):
    """Says that a buffer is no longer needed."""

    operand = Operand(BUFFER)
    operand_size = Operand(INDEX)

    syntax = "$operand `:` util.sized($operand, $operand_size) attr-dict-with-keyword"

    def effects(self) -> Iterable[Effect]:
        yield Free(self.operand)


class FromSource(Op):
    """An op that takes bytes from an offset of a buffer."""

    source = Operand(BUFFER)
    source_size = Operand(INDEX)
    source_offset = Operand(INDEX)


class ToTarget(Op):
    """An op that writes a range of a buffer."""

    target = Operand(BUFFER)
    target_size = Operand(INDEX)
    target_offset = Operand(INDEX)
    length = Operand(INDEX)

    def effects(self) -> Iterable[Effect]:
        yield Write(self.target, Bytes(self.target_offset, self.length))


class BufferSlice(FromSource, _Aligned, name="util.buffer.slice"):
    """A new buffer with a copy of a range."""

    result_size = Operand(INDEX)
    result = Result(BUFFER, hint="buffer")

    syntax = (
        "$source `[` $source_offset `]` util.properties($alignment) attr-dict"
        " `:` util.sized($source, $source_size) `->` util.sized($result, $result_size)"
    )

    def verify(self) -> None:
        """IREE takes any alignment here."""

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.result_size))
        yield Allocate(self.result, self.result_size)


class BufferSubspan(FromSource, Tied, name="util.buffer.subspan"):
    """A view of a range."""

    result_size = Operand(INDEX)
    result = Result(BUFFER, hint="buffer_span")

    syntax = (
        "$source `[` $source_offset `]` `:` util.sized($source, $source_size)"
        " `->` util.sized($result, $result_size) attr-dict-with-keyword"
    )
    fixed_tie = "source"

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.source, Bytes(self.source_offset, self.result_size))

    def fold(self) -> Sequence[Value] | None:
        return (self.source,) if self.source_size is self.result_size else None


class BufferSize(Op, name="util.buffer.size"):
    """How many bytes a buffer has."""

    operand = Operand(BUFFER)
    result = Result(INDEX, hint="buffer_size")

    syntax = "$operand `:` type($operand) attr-dict-with-keyword"
    is_pure = True

    def fold(self) -> Sequence[Value | Attribute] | None:
        maker = self.operand.op
        if isinstance(maker, BufferAlloc | BufferSlice | BufferSubspan):
            return (maker.result_size,)
        size = storage_size(maker.value) if isinstance(maker, BufferConstant) else None
        return None if size is None else (IntegerAttr(size, INDEX),)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        return terms.dimension(value)


class BufferStorage(Op, name="util.buffer.storage"):
    """The memory behind a buffer, and the offset in it at which the buffer starts."""

    operand = Operand(BUFFER)
    operand_size = Operand(INDEX)
    result = Result(ANY_MEMREF, hint="buffer_storage")
    offset = Result(INDEX, hint="buffer_offset")

    syntax = (
        "$operand `:` util.sized($operand, $operand_size)"
        " `->` `(` type($result) `,` type($offset) `)` attr-dict-with-keyword"
    )

    def effects(self) -> Iterable[Effect]:
        yield View(self.result, self.operand)


class BufferCopy(ToTarget, FromSource, name="util.buffer.copy"):
    """Copies a range from one buffer to another."""

    syntax = (
        "$source `[` $source_offset `]` `,` $target `[` $target_offset `]` `,` $length"
        " `:` util.sized($source, $source_size) `->` util.sized($target, $target_size)"
        " attr-dict-with-keyword"
    )

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length))
        yield from super().effects()


class BufferCompare(Op, name="util.buffer.compare"):
    """Whether two ranges hold the same bytes."""

    lhs = Operand(BUFFER)
    lhs_size = Operand(INDEX)
    lhs_offset = Operand(INDEX)
    rhs = Operand(BUFFER)
    rhs_size = Operand(INDEX)
    rhs_offset = Operand(INDEX)
    length = Operand(INDEX)
    result = Result(I1)

    syntax = (
        "$lhs `[` $lhs_offset `]` `,` $rhs `[` $rhs_offset `]` `,` $length"
        " `:` util.sized($lhs, $lhs_size) `,` util.sized($rhs, $rhs_size) attr-dict-with-keyword"
    )

    def effects(self) -> Iterable[Effect]:
        yield Read(self.lhs, Bytes(self.lhs_offset, self.length))
        yield Read(self.rhs, Bytes(self.rhs_offset, self.length))


class _OfScalar(Op):
    value = Operand(PRIMITIVE)

    syntax = (
        "$value `,` $target `[` $target_offset `for` $length `]`"
        " `:` type($value) `->` util.sized($target, $target_size) attr-dict-with-keyword"
    )


class BufferFill(ToTarget, _OfScalar, name="util.buffer.fill"):
    """Repeats a scalar over a range."""


class BufferStore(ToTarget, _OfScalar, name="util.buffer.store"):
    """Writes a scalar."""


class _ToScalar(FromSource):
    length = Operand(INDEX)

    syntax = (
        "$source `[` $source_offset `for` $length `]`"
        " `:` util.sized($source, $source_size) `->` type($result) attr-dict-with-keyword"
    )

    def effects(self) -> Iterable[Effect]:
        yield Read(self.source, Bytes(self.source_offset, self.length))


class BufferLoad(_ToScalar, name="util.buffer.load"):
    """Reads a scalar."""

    result = Result(PRIMITIVE)


class BufferHash(_ToScalar, name="util.buffer.hash"):
    """The SipHash-2-4 of a range."""

    result = Result(I64)


class StringItoa(Op, name="util.string.itoa"):
    """The decimal digits of an unsigned integer."""

    value = Operand(INTEGER_OR_INDEX)
    result = Result(BUFFER, hint="itoa")

    syntax = "$value attr-dict `:` type($value) `->` type($result)"
    is_pure = True


class StringFormat(Op, name="util.string.format"):
    """A string with integers and strings in place of `{}` or `{0}`. `{{` is a brace."""

    format = Property(STRING)
    arguments = Operands(one_of(BUFFER, INTEGER_OR_INDEX))
    result = Result(BUFFER)

    syntax = "$format `(` $arguments `)` attr-dict `:` functional-type($arguments, $result)"
    is_pure = True

    def pieces(self) -> list[str | int]:
        """The format, as plain text and the places of arguments."""
        pieces: list[str | int] = []
        unnumbered, numbered = 0, False
        for match in re.finditer(r"\{\{|\}\}|\{([0-9]{0,18})\}|[^{}]+|(.)", self.format):
            if match[2]:
                raise self.error(f"has a stray '{match[2]}' in its format")
            if match[1] is None:
                pieces.append(match[0][0] if match[0][0] in "{}" else match[0])
                continue
            pieces.append(int(match[1]) if match[1] else unnumbered)
            unnumbered, numbered = unnumbered + (not match[1]), numbered or bool(match[1])
        if unnumbered and numbered:
            raise self.error("must number all places in its format, or none")
        return pieces

    def verify(self) -> None:
        wanted = max([piece + 1 for piece in self.pieces() if isinstance(piece, int)], default=0)
        if wanted != len(self.arguments):
            given = len(self.arguments)
            raise self.error(f"needs {counted(wanted, 'argument')} for its format, but has {given}")

    def result_names(self) -> Sequence[str]:
        text = "".join(["N" if isinstance(piece, int) else piece for piece in self.pieces()])
        return (re.sub("[^A-Za-z0-9_]", "", text.replace(".", "_")) or "str",)
