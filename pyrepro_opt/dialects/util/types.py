"""The types and attributes of `util`."""

from __future__ import annotations

from pyrepro_opt.dialects.util.shapes import SizeAware
from pyrepro_opt.dialects.util.signature import type_of
from pyrepro_opt.ir.attributes import Attribute, Speller, StringAttr, Type
from pyrepro_opt.ir.constants import ElementsAttr
from pyrepro_opt.ir.constraints import FLOAT, INTEGER, one_of
from pyrepro_opt.ir.declared import DeclaredAttr, DeclaredType
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import OptionalProperty, Property
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, TYPE, ArrayOf, Attr, Int
from pyrepro_opt.ir.types import INDEX, IntegerType, ShapedType, UnrankedType, bit_width
from pyrepro_opt.text.directive import Directive

PRIMITIVE = one_of(INDEX, INTEGER, FLOAT)


class Reference(DeclaredType):
    """A counted reference to something that ops can change."""

    @property
    def is_mutable(self) -> bool:
        return True


class BufferType(Reference, SizeAware, name="!util.buffer"):
    """Bytes on the host."""


class ObjectType(Reference, name="!util.object"):
    """A reference of any type."""


class VariantType(DeclaredType, name="!util.variant"):
    """A value of any type."""


class UnusedType(DeclaredType, name="!util.unused"):
    """Keeps the place of an argument that is not used."""


class PtrType(Reference, name="!util.ptr"):
    """The address of a global."""

    target = Property(TYPE)

    syntax = "`<` $target `>`"


BUFFER, OBJECT, VARIANT = BufferType(), ObjectType(), VariantType()


class _Element(Attr[Type]):
    def __init__(self) -> None:
        super().__init__(Type, "a type")
        self.grammar = "(TYPE | '?')"

    def read(self, captured: Type | str) -> Type:
        return captured if isinstance(captured, Type) else VARIANT

    def show(self, value: Type, out: Speller) -> str:
        return "?" if value is VARIANT else out.show(value)


class ListType(Reference, name="!util.list"):
    """A list that can grow. `?` stands for elements of any type."""

    element = Property(_Element())

    syntax = "`<` $element `>`"


class _Typed(Attr[Attribute]):
    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, StringAttr) or type_of(attribute) is not None


TYPED = _Typed(Attribute, "an attribute that has a type")
_U64 = Int(IntegerType(64, "u"))


class IntAssumption(DeclaredAttr, name="#util.int.assumption"):
    """The unsigned bounds of an integer, and a number that divides it."""

    umin = OptionalProperty(_U64)
    umax = OptionalProperty(_U64)
    udiv = OptionalProperty(_U64)

    syntax = "`<` struct($umin, $umax, $udiv) `>`"


class BytePattern(DeclaredAttr, name="#util.byte_pattern"):
    """Storage that is filled with one byte."""

    pattern = Property(Int())

    syntax = "`<` $pattern `>`"


class ByteRange(DeclaredAttr, name="#util.byte_range"):
    """An offset and a length."""

    offset = Property(Int())
    length = Property(Int())

    syntax = "`<` $offset `,` $length `>`"


class Uninitialized(DeclaredAttr, name="#util.uninitialized"):
    """Storage whose contents are not defined."""


class NullAttr(DeclaredAttr, name="#util.null"):
    """A reference to nothing."""


class Parts(Directive, name="util.parts"):
    """`6xi8, [a, b,]`, for the properties: length, parts."""

    grammar = "SHAPE `i8` `,` `[` (ATTRIBUTE `,`?)* `]`"

    def read(self, draft: Draft, shape: str, parts: list[Attribute]) -> None:
        length = shape.strip().removesuffix("x").strip()
        if not length.isdigit():
            raise ValueError(f"a composite needs a length in bytes, not '{length}'")
        draft.set(self.fields[0], self.fields[0].kind.read(int(length)))
        draft.set(self.fields[1], tuple(parts))

    def show(self, op: Composite, out: Speller) -> str:
        lines = "".join([f"\n    {out.show(part)}," for part in op.parts])
        return f"{op.length}xi8, [{lines}\n]" if lines else f"{op.length}xi8, []"


class Composite(DeclaredAttr, name="#util.composite"):
    """The bytes of several constants, one after the other."""

    length = Property(Int())
    parts = Property(ArrayOf(ATTRIBUTE))

    syntax = "`<` util.parts($length, $parts) `>`"

    def alias(self) -> str:
        return f"composite_of_{self.length}b"


def storage_size(constant: Attribute) -> int | None:
    """How many bytes a constant takes in a buffer, if that is known."""
    if isinstance(constant, Composite):
        return constant.length
    if isinstance(constant, StringAttr):
        return len(constant.value.encode(errors="surrogateescape"))
    type = type_of(constant)
    if isinstance(constant, ElementsAttr | DeclaredAttr) and isinstance(type, ShapedType):
        width = bit_width(type.element)
        # How narrower elements are packed is up to the target.
        if width and type.count is not None and width >= 8 and width.bit_count() == 1:
            return type.count * width // 8
    return None


def is_reference(type: Type) -> bool:
    """Whether a `!util.object` can stand for it."""
    return isinstance(type, ShapedType | UnrankedType) or str(type).startswith("!")


class InliningPolicy(DeclaredAttr):
    pass


class InlineNever(InliningPolicy, name="#util.inline.never"):
    """Keeps a function or a global from being inlined."""


class InlineAlways(InliningPolicy, name="#util.inline.always"):
    """Has a function inlined, whatever that costs."""


INLINING_POLICY = Attr(InliningPolicy, "an inlining policy")


class PreprocessingPipeline(DeclaredAttr, name="#util.preprocessing_pipeline"):
    """Passes for IREE to run on a function before its own."""

    pipeline = Property(STRING)

    syntax = "`<` $pipeline `>`"
