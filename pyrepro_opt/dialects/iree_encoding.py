"""Encodings, which say how a tensor is to be laid out in memory without changing its shape."""

from __future__ import annotations

from typing import Any

from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, Speller
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Result
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import TYPE, ArrayOf, Attr, Enum, Int, fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I32, I64, INDEX, TensorType, spell_size

ARRAY = Attr(ArrayAttr, "an array")


class _Size(Int):
    """An integer, or `?`."""

    grammar = "(INTEGER | '?')"

    def read(self, captured: Any) -> int:
        return DYNAMIC if captured == "?" else fitted(captured, I64)

    def show(self, value: int, out: Speller) -> str:
        return spell_size(value)


class _Laying(DeclaredAttr):
    """An encoding that says, or will once it is resolved, where each element lies."""

    decides_layout = True


class Aliased(DeclaredAttr):
    def alias(self) -> str:
        return "encoding"


class Encoding(Aliased, _Laying, name="#iree_encoding.encoding"):
    """Says which operand of which computation a tensor is, so that a target can tile it."""

    operand_index = Property(Attr(IntegerAttr, "an integer"))
    op_type = Property(Enum("matmul scaled_matmul conv"))
    element_types = Property(ArrayOf(TYPE))
    original_element_type = OptionalProperty(TYPE)
    user_indexing_maps = OptionalProperty(ARRAY)
    iteration_sizes = OptionalProperty(ArrayOf(_Size()))

    syntax = (
        "`<` struct($operand_index, $op_type, $element_types, $original_element_type,"
        " $user_indexing_maps, $iteration_sizes) `>`"
    )

    def verify(self) -> None:
        maps, sizes = self.user_indexing_maps, self.iteration_sizes
        if maps is None:
            if sizes is not None:
                raise ValueError("'iteration_sizes' needs 'user_indexing_maps'")
            return
        if not 0 <= self.operand_index.value < len(maps.items):
            raise ValueError(f"there is no map for operand #{self.operand_index.value}")
        for entry in maps.items:
            inputs = None if sizes is None else len(sizes)
            for map in entry.items if isinstance(entry, ArrayAttr) else (entry,):
                if not isinstance(map, AffineMap):
                    raise ValueError(f"an indexing map must be an affine map, not {map}")
                if inputs not in (None, map.dims):
                    raise ValueError(f"{map} must have {inputs} dimensions")
                inputs = len(map.results)


class Layout(Aliased, _Laying, name="#iree_encoding.layout"):
    """The layouts that the targets of a device chose."""

    layouts = Property(ARRAY)

    syntax = "`<` $layouts `>`"

    def verify(self) -> None:
        if not self.layouts.items:
            raise ValueError(f"{self.name} needs at least one layout")


class Padding(_Laying, name="#iree_encoding.padding"):
    """How many unused elements follow on each axis."""

    padding = Property(ArrayOf(_Size()))

    syntax = "`<` $padding `>`"

    @property
    def extra_elements(self) -> tuple[int, ...]:
        return self.padding


class Identity(_Laying, name="#iree_encoding.identity"):
    """The layout that a tensor has without an encoding."""

    extra_elements = ()


class PackedStorage(DeclaredAttr, name="#iree_encoding.packed_storage"):
    """Elements of less than a byte lie back to back."""

    packs_elements = True


class Testing(Aliased, _Laying, name="#iree_encoding.testing"):
    """An encoding for tests, which holds layouts once it is resolved."""

    layouts = OptionalProperty(ARRAY)
    original_element_type = OptionalProperty(TYPE)

    syntax = "`<` struct($layouts, $original_element_type) `>`"


class Unknown(Aliased, name="#iree_encoding.unknown"):
    """An encoding for tests, which nothing can resolve."""


class Specialized(_Laying, name="#iree_encoding.specialized"):
    """A layout for tests. Different seeds stand for different layouts."""

    seed = Property(Int(I32))
    tensor = OptionalProperty(TYPE)

    syntax = "`<` $seed (`,` $tensor^)? `>`"


class SpecializationResolver(DeclaredAttr, name="#iree_encoding.specialization_resolver"):
    """Resolves each encoding to a `#iree_encoding.specialized` with its seed."""

    seed = Property(Int(I32))

    syntax = "`<` $seed `>`"


class Resolver(DeclaredAttr):
    syntax = "(`<` `>`)?"

    def spell_body(self, out: Speller) -> str:
        return ""


class IdentityResolver(Resolver, name="#iree_encoding.identity_resolver"):
    """Resolves each encoding to the plain layout."""


class UnsupportedResolver(Resolver, name="#iree_encoding.unsupported_resolver"):
    """Resolves no encoding."""


def is_identity(encoding: Attribute | None) -> bool:
    """Whether a tensor with this encoding is known to lie in memory as one without does."""
    if isinstance(encoding, Layout | Testing):
        return encoding.layouts is not None and all(map(is_identity, encoding.layouts.items))
    if isinstance(encoding, Padding):
        return not any(encoding.padding)
    return encoding is None or isinstance(encoding, Identity)


def is_open(encoding: Attribute | None) -> bool:
    """Whether a device has yet to choose its layout."""
    is_test = isinstance(encoding, Testing) and encoding.layouts is None
    return is_test or isinstance(encoding, Encoding)


class ChangesEncoding(Op):
    source = Operand(TENSOR)
    result = Result(TENSOR)

    is_pure = True
    HEAD = "attr-dict $source (`encoding_dims` `` `{` $encoding_dims^ `}`)? `:` type($source)"

    def expect_sides(self, plain: Value, encoded: Value) -> None:
        before, after = plain.type, encoded.type
        assert isinstance(before, TensorType) and isinstance(after, TensorType)
        if before.encoding:
            raise self.error(f"needs a tensor without an encoding, not {before}")
        if after.encoding is None or isinstance(after.encoding, Unknown):
            raise self.error(f"needs a tensor with an encoding that can be resolved, not {after}")
        sizes = zip(before.shape, after.shape, strict=False)
        if before.rank != after.rank or not all(a == b or DYNAMIC in (a, b) for a, b in sizes):
            raise self.error(f"needs {before} and {after} to have the same shape")


class SetEncoding(ChangesEncoding, name="iree_encoding.set_encoding"):
    """The same tensor, laid out as an encoding says."""

    encoding_dims = Operands(INDEX)

    syntax = f"{ChangesEncoding.HEAD} `->` type($result)"

    def verify(self) -> None:
        self.expect_sides(self.source, self.result)


class UnsetEncoding(ChangesEncoding, name="iree_encoding.unset_encoding"):
    """The same tensor, in the plain layout again."""

    result_dims = Operands(INDEX)
    encoding_dims = Operands(INDEX)

    syntax = f"{ChangesEncoding.HEAD} `->` type($result) util.dims($result_dims)"

    def verify(self) -> None:
        self.expect_sides(self.result, self.source)
        expect_dims(self, "result", self.results, self.result_dims)
