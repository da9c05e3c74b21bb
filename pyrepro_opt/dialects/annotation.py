"""Notes on values, for later passes to read."""

from __future__ import annotations

from collections.abc import Iterable

from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.effects import Effect, Observable
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty
from pyrepro_opt.ir.kinds import STRING, ArrayOf
from pyrepro_opt.ir.op import Op

Wrapped("#annotation.filter_passes", STRING)


class Mark(Op, name="annotation.mark"):
    """Attaches its attributes, and a value for each key, to a value."""

    src = Operand()
    values = Operands()
    keys = OptionalProperty(ArrayOf(STRING))

    syntax = (
        "$src attr-dict (`keys` `=` $keys^)? (`values` `=` `[` $values^ `:` type($values) `]`)?"
        " `:` type($src)"
    )

    variant_properties = ("effects",)

    def effects(self) -> Iterable[Effect]:
        yield Observable()
