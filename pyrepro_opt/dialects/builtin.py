"""The builtin dialect's two ops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.ir.effects import Effect
from pyrepro_opt.ir.fields import Body, Operands, OptionalProperty, Results
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.kinds import SYMBOL_NAME, VISIBILITY
from pyrepro_opt.ir.op import Op


class Module(Op, name="builtin.module"):
    """Holds functions, globals and executables."""

    sym_name = OptionalProperty(SYMBOL_NAME)
    sym_visibility = OptionalProperty(VISIBILITY)
    body = Body()

    syntax = "($sym_name^)? attr-dict-with-keyword $body"
    default_dialect = "builtin"
    is_isolated = is_symbol_table = is_graph = True
    needs_terminator = False

    def verify(self) -> None:
        if self.body.entry.arguments:
            raise self.error("cannot have arguments")
        for key in self.attributes:
            if "." not in key:
                raise self.error(f"takes only attributes with a dialect's prefix, unlike '{key}'")

    def effects(self) -> Iterable[Effect]:
        return ()

    def is_removable(self) -> bool:
        return False


class UnrealizedCast(Op, name="builtin.unrealized_conversion_cast"):
    """Stands for a conversion that is not written yet."""

    inputs = Operands()
    outputs = Results()

    syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"
    is_pure = True

    def verify(self) -> None:
        if not self.outputs:
            raise self.error("needs a result")

    def fold(self) -> Sequence[Value] | None:
        wanted = types_of(self.outputs)
        if types_of(self.inputs) == wanted:
            return self.inputs
        first = self.inputs[0].op if self.inputs else None
        undoes = isinstance(first, UnrealizedCast) and first.outputs == self.inputs
        return first.operands if first and undoes and types_of(first.operands) == wanted else None
