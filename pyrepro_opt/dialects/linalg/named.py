"""Named ops: loop nests whose maps and body follow from their name.

The body is not built when the custom form is read. `spell_out` builds it for the generic form.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar

from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import (
    ARROW,
    INS,
    MAPS,
    InsAndOuts,
    LoopNest,
    Maps,
    Yield,
)
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, Variable
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr
from pyrepro_opt.ir.caches import attribute_cache, attribute_memo
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import Body, OptionalProperty
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.kinds import Enum
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

CAST = Wrapped("#linalg.type_fn", Enum("cast_signed cast_unsigned"))
_MEMOIZED = "linalg.memoized_indexing_maps"
_HIDDEN = (_MEMOIZED, "operandSegmentSizes")
_sound_bodies: set[Hashable] = attribute_memo(set())


@attribute_cache
def maps_of(indexing: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()) -> Maps:
    """The maps for a text like `nwfic: n(wi)c, icf -> nwf`.

    That lists the loops, then the indices of each operand. The k-th pair in parentheses is a
    position and an offset in a window, which the k-th stride and dilation scale.
    An underscore stands for a scalar.
    """
    loops, *operands = re.split(": |, | -> ", indexing)
    steps = zip(strides, dilations, strict=True)

    def index(letters: str) -> AffineExpr:
        first, *rest = [Variable(loops.index(letter)) for letter in letters.strip("()")]
        stride, dilation = next(steps, (1, 1)) if rest else (1, 1)
        return first * stride + rest[0] * dilation if rest else first

    return tuple([
        AffineMap(len(loops), 0, tuple(map(index, re.findall(r"\(..\)|[a-z]", operand))))
        for operand in operands
    ])  # fmt: skip


class Implied(LoopNest):
    """A loop nest whose custom form may leave the body out."""

    body = Body("at most one", ends_with="linalg.yield")

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        """The new element of the output, from an element of each operand."""
        raise NotImplementedError

    @property
    def is_body_implied(self) -> bool:
        return not self.body.blocks

    def scalar_body(self) -> Block:
        return self.implied_body() if self.is_body_implied else self.body.entry

    def implied_body(self) -> Block:
        block = Block(self.element_types(), self.location)
        scalars = Scalars(block, None, self.location)
        scalars.create(Yield, values=[self.compute(scalars, *block.arguments)])
        return block

    def spell_out(self, older: bool) -> None:
        if not self.body.blocks:
            self.body.insert(self.scalar_body())

    def verify(self) -> None:
        super().verify()
        key = (type(self), *self.properties.items(), *self.element_types())
        if self.is_body_implied and key not in _sound_bodies:
            self._verify_implied_body()
            _sound_bodies.add(key)

    def _verify_implied_body(self) -> None:
        try:
            *ops, last = self.scalar_body().ops
        except ValueError as error:
            raise self.error(str(error)) from None
        for op in ops:
            if op.operands:
                verify(op)
        given, wanted = last.operands[-1].type, self.element_types()[-1]
        if given is not wanted or len(self.outs) != len(last.operands):
            raise self.error(f"computes one {given}, which its output of {wanted} cannot take")


class NamedAttributes(Directive, name="linalg.attributes"):
    """The attributes, and the properties but its fields. The older MLIR sorts them as one."""

    grammar = "DICTIONARY?"
    is_glued = True

    def read(self, draft: Draft, dictionary: DictionaryAttr | None) -> None:
        draft.attributes.update(dictionary.entries if dictionary else ())

    def show(self, op: Op, out: Printer) -> str:
        hidden = [*_HIDDEN, *[field.key for field in self.fields]]
        entries = [*sorted(op.attributes.items()), *sorted(op.properties.items())]
        entries = [e for e in (sorted(entries) if out.older else entries) if e[0] not in hidden]
        return f" {out.dictionary(entries)}" if entries else ""


class LateAttributes(NamedAttributes, name="linalg.late-attributes"):
    """Attributes may also be written after the operands. They print before them."""

    def show(self, op: Op, out: Printer) -> str:
        return ""


OPERANDS = f"{INS} `outs` `(` $outputs `:` type($outputs) `)` linalg.late-attributes {ARROW}"


class Named(InsAndOuts, Implied):
    indexing: ClassVar[str] = ""
    """Its maps, as `maps_of` reads them."""

    syntax = f"linalg.attributes {OPERANDS}"

    def loop_maps(self) -> Maps:
        return maps_of(self.indexing)

    @property
    def input_count(self) -> int:
        return self.indexing.count(",") + 1

    def memoizes_maps(self, older: bool) -> bool:
        """Whether MLIR leaves its maps in an attribute, which the generic form then shows."""
        return bool(self.indexing)

    def spell_out(self, older: bool) -> None:
        super().spell_out(older)
        if self.memoizes_maps(older):
            self.set_attribute(_MEMOIZED, MAPS.encode(self.loop_maps()))

    def verify(self) -> None:
        if len(self.inputs) != self.input_count or len(self.outputs) != 1:
            raise self.error(f"needs {counted(self.input_count, 'input')} and one output")
        super().verify()


class Casting(Named):
    """It casts its inputs to the output's type, taking integers as signed unless `cast` says."""

    cast = OptionalProperty(CAST)

    def casts(self, scalars: Scalars, *elements: Value) -> Sequence[Value]:
        scalars.is_unsigned = self.cast == "cast_unsigned"
        return [scalars.cast(element, elements[-1].type) for element in elements]


class OwnMaps(Directive, name="linalg.maps"):
    """`indexing_maps = [...]`, which is left out where the op's `usual_maps` are meant."""

    grammar = "(`indexing_maps` `=` ATTRIBUTE)?"
    is_glued = True

    def read(self, draft: Draft, maps: Attribute | None) -> None:
        if maps:
            draft.properties["indexing_maps"] = maps

    def show(self, op: Remappable, out: Printer) -> str:
        maps = op.loop_maps()
        return "" if maps == op.usual_maps() else f" indexing_maps = {MAPS.show(maps, out)}"


class Remappable(Named):
    """Its text may give other maps than the usual ones, to transpose or broadcast operands."""

    indexing_maps = OptionalProperty(MAPS)

    syntax = f"linalg.maps linalg.attributes($indexing_maps) {OPERANDS}"

    def usual_maps(self) -> Maps:
        return maps_of(self.indexing) if self.indexing else ()

    def loop_maps(self) -> Maps:
        return self.usual_maps() if (maps := self.indexing_maps) is None else maps

    def memoizes_maps(self, older: bool) -> bool:
        return older and self.loop_maps() == self.usual_maps()

    def spell_out(self, older: bool) -> None:
        super().spell_out(older)
        self.indexing_maps = None if self.memoizes_maps(older) else self.loop_maps()
