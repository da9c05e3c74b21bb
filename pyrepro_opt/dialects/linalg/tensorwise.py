"""Map, reduce, transpose and broadcast: loop nests whose maps follow from the operands' ranks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.named import Implied
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import ARRAY, INS, Maps, scalar_type
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.constraints import TENSOR
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty, Property, Results
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.kinds import DICTIONARY, STRING, IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_INIT = "`outs` `(` $init `:` type($init) `)`"


def _without(rank: int, axes: Sequence[int]) -> AffineMap:
    return AffineMap.picking(rank, [axis for axis in range(rank) if axis not in axes])


class Tensorwise(Implied):
    """Its results are not written: there is one for each `init` that is a tensor."""

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.types["result"] = [type for type in draft.types["init"] if not type.is_mutable]


class WithPayload(Tensorwise):
    """A body of one op may be written as just that op's name. It is then built only on demand."""

    payload_name = OptionalProperty(STRING)
    payload_attributes = OptionalProperty(DICTIONARY)

    def payload_operands(self, elements: Sequence[Value]) -> Sequence[Value]:
        """Those of the body's arguments that such an op takes, in its order."""
        raise NotImplementedError

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        name, given = self.payload_name, self.payload_attributes
        if name is None or registry.lookup(name) is None or not name[0].isalpha():
            raise ValueError("needs a body, or the name of an op that we know")
        operands = self.payload_operands(elements)
        return scalars.emit(name, operands, elements[-1].type, dict(given.entries if given else ()))

    def spell_out(self, older: bool) -> None:
        super().spell_out(older)
        self.payload_name = self.payload_attributes = None

    def sole_op(self) -> Op | None:
        """The op that the short form would name."""
        block = self.scalar_body()
        op, *rest = block.ops
        is_sole = len(rest) == 1 and rest[0].operands == op.results and not op.regions
        return op if is_sole and [*op.operands] == self.payload_operands(block.arguments) else None

    def argument_names(self, region: Region) -> Sequence[str]:
        return ["in"] * len(self.ins) + ["init"] * len(self.outs)


class ShortBody(Directive, name="linalg.short-body"):
    """`{ arith.addf {fastmath = ...} }`"""

    grammar = "(`{` WORD DICTIONARY? `}`)?"
    is_glued = True

    def read(self, draft: Draft, payload: tuple[str, DictionaryAttr | None] | None) -> None:
        for field, value in zip(self.fields, payload or (), strict=False):
            draft.set(field, value)

    def show(self, op: WithPayload, out: Printer) -> str:
        if (sole := op.sole_op()) is None:
            return ""
        own = [(k, v) for k, v in sole.properties.items() if v is not sole.defaults.get(k)]
        entries = sorted([*sole.attributes.items(), *own])
        return f" {{ {sole.name}{f' {out.dictionary(entries)}' if entries else ''} }}"


class LongBody(Directive, name="linalg.long-body"):
    """`(%a: f32, %b: f32) { ... }`, on a line of its own."""

    grammar = "(`(` (VALUE `:` TYPE LOCATION?),* `)` REGION)?"
    is_glued = True

    def read(
        self, draft: Draft, body: tuple[list[tuple[Name, Type, Attribute | None]], object] | None
    ) -> None:
        if body:
            draft.parameters["body"] = [Parameter(*argument) for argument in body[0]]
            draft.regions["body"] = [body[1]]

    def show(self, op: WithPayload, out: Printer) -> str:
        if op.sole_op():
            return ""
        arguments = ", ".join([out.argument(argument) for argument in op.body.entry.arguments])
        outer = out.indent
        out.indent += "  "
        text = f"{out.newline()}({arguments}) {out.region(op.body, arguments=False)}"
        out.indent = outer
        return text


_SHORT = "linalg.short-body($payload_name, $payload_attributes)"


class Map(WithPayload, name="linalg.map"):
    """Applies its body to the elements at each position of its inputs."""

    inputs = Operands(ARRAY)
    init = Operand(ARRAY)
    result = Results(TENSOR, hint="mapped")

    syntax = f"{_SHORT} {INS} {_INIT} attr-dict linalg.long-body"

    def loop_maps(self) -> Maps:
        return (_without(len(shape_of(self.init)), ()),) * len(self.operands)

    def payload_operands(self, elements: Sequence[Value]) -> Sequence[Value]:
        return [*elements[: len(self.inputs)]]

    def argument_types(self) -> Sequence[Type]:
        """In the older version of MLIR the body has no argument for `init`."""
        is_older = len(self.body.entry.arguments) == len(self.inputs)
        return self.element_types()[: -1 if is_older else None]

    def spell_out(self, older: bool) -> None:
        super().spell_out(older)
        block, count = self.body.entry, len(self.inputs)
        if older and not self.reads_out(0):
            block.set_arguments(block.arguments[:count])
        elif len(block.arguments) == count:
            block.add_argument(scalar_type(self.init.type), self.location)

    def verify(self) -> None:
        super().verify()
        if any(shape_of(value) != shape_of(self.init) for value in self.inputs):
            raise self.error("needs its inputs to have the shape of its output")


class Reduce(WithPayload, name="linalg.reduce"):
    """Folds its inputs along some axes with its body."""

    inputs = Operands(ARRAY)
    init = Operands(ARRAY)
    dimensions = Property(IntArray())
    result = Results(TENSOR, hint="reduced")

    syntax = f"{_SHORT} {INS} {_INIT} `dimensions` `=` $dimensions ` ` attr-dict linalg.long-body"
    has_even_operands = True

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.init

    def loop_maps(self) -> Maps:
        rank, count = len(shape_of(self.operands[0])), len(self.init)
        return (_without(rank, ()),) * count + (_without(rank, self.dimensions),) * count

    def payload_operands(self, elements: Sequence[Value]) -> Sequence[Value]:
        return [*elements[-1:], *elements[:-1]]

    def verify(self) -> None:
        if not self.inputs or len(self.inputs) != len(self.init):
            raise self.error("needs an output for each input, and at least one")
        self.expect_axes("dimensions", self.dimensions, len(shape_of(self.inputs[0])))
        if list(self.dimensions) != sorted(self.dimensions):
            raise self.error("needs its dimensions in increasing order")
        super().verify()


class Rearranging(Tensorwise):
    input = Operand(ARRAY)
    init = Operand(ARRAY)

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return elements[0]


_INPUT = f"`ins` `(` $input `:` type($input) `)` {_INIT}"


class Transpose(Rearranging, name="linalg.transpose"):
    """Reorders axes: axis i of the output is axis `permutation[i]` of the input."""

    permutation = Property(IntArray())
    result = Results(TENSOR, hint="transposed")

    syntax = f"{_INPUT} `permutation` `=` $permutation ` ` attr-dict"

    def loop_maps(self) -> Maps:
        order, rank = self.permutation, len(self.permutation)
        return AffineMap.picking(rank, [*map(order.index, range(rank))]), _without(rank, ())

    def verify(self) -> None:
        self.expect_permutation("permutation", self.permutation, len(shape_of(self.input)))
        super().verify()


class Broadcast(Rearranging, name="linalg.broadcast"):
    """Repeats the input along the new axes `dimensions`."""

    dimensions = Property(IntArray())
    result = Results(TENSOR, hint="broadcasted")

    syntax = f"{_INPUT} `dimensions` `=` $dimensions ` ` attr-dict"

    def loop_maps(self) -> Maps:
        rank = len(shape_of(self.init))
        return _without(rank, self.dimensions), _without(rank, ())

    def verify(self) -> None:
        self.expect_axes("dimensions", self.dimensions, len(shape_of(self.init)))
        super().verify()
