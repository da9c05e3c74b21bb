"""The ops that say with indexing maps how their operands line up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pyrepro_opt.dialects.iree_linalg_ext.base import (
    ARROW,
    Extension,
    WithBody,
    clause,
    elements_of,
)
from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.structured import INS, MAPS, OUTS, Maps
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.attributes import UNIT, Attribute, Type
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import FLOAT, SHAPED, TENSOR
from pyrepro_opt.ir.declared import Spelled, Wrapped
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalOperand,
    OptionalProperty,
    Property,
    Result,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import expect_types, types_of
from pyrepro_opt.ir.kinds import DICTIONARY, ArrayOf, Enum, Int, IntArray
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, FloatType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_ITERATOR = Wrapped("#iree_linalg_ext.iterator_type", Enum("parallel reduction"))


class Settings(Directive, name="iree_linalg_ext.settings"):
    """`<indexing_maps = [...], flag>`. Earlier releases have these among the attributes."""

    grammar = "(`<` (WORD (`=` ATTRIBUTE)?),+ `>`)?"

    def read(self, draft: Draft, entries: list[tuple[str, Attribute | None]] | None) -> None:
        keys = [field.key for field in self.fields]
        for key, value in entries or ():
            if key not in keys or key in draft.properties:
                raise ValueError(f"takes each of {', '.join(keys)} at most once, but has '{key}'")
            draft.properties[key] = value or UNIT

    def show(self, op: Op, out: Printer) -> str:
        def entry(key: str, value: Attribute) -> str:
            text = value.value if isinstance(value, IntegerAttr) else out.show(value)
            return key if value is UNIT else f"{key} = {text}"

        keys = [field.key for field in self.fields if field.key in op.properties]
        return f"<{', '.join([entry(key, op.properties[key]) for key in keys])}>"


class Mapped(Extension):
    indexing_maps = Property(MAPS)

    verifies_maps: ClassVar[bool] = True
    """Whether IREE's verifier holds the maps against the operands in full."""

    def verify(self) -> None:
        super().verify()
        if self.verifies_maps:
            Mapped.verify_meaning(self)

    def verify_meaning(self) -> None:
        self.verify_maps()
        self.verify_sizes()

    def verify_maps(self) -> None:
        maps, count = self.indexing_maps, len(self.operands)
        if len(maps) != count:
            raise self.error(f"has {count} operands, but {counted(len(maps), 'indexing map')}")
        for index, (map, value) in enumerate(zip(maps, self.operands, strict=True)):
            self.verify_map(index, map, shape_of(value))

    def verify_map(self, operand: int, map: AffineMap, shape: tuple[int, ...]) -> None:
        loops = {i for i in map.results if isinstance(i, Variable) and not i.is_symbol}
        if not len(loops) == len(map.results) == len(shape) or map.dims != self.loop_count:
            raise self.error(f"cannot index operand #{operand}, of rank {len(shape)}, with {map}")

    @property
    def loop_count(self) -> int:
        return max([map.dims for map in self.indexing_maps], default=0)

    def verify_sizes(self) -> None:
        sizes: dict[Attribute, int] = {}
        for map, value in zip(self.indexing_maps, self.operands, strict=True):
            for index, size in zip(map.results, shape_of(value), strict=False):
                if size != DYNAMIC and sizes.setdefault(index, size) != size:
                    raise self.error(f"gives {index} both the sizes {sizes[index]} and {size}")


class Attending(Mapped, WithBody):
    """The body may change each score before the softmax."""

    query = Operand(SHAPED)
    key = Operand(SHAPED)
    value = Operand(SHAPED)
    scale = Operand(FLOAT)
    mask = OptionalOperand(SHAPED)
    output = Operand(SHAPED)
    decomposition_config = OptionalProperty(DICTIONARY)

    LEAD = (
        "iree_linalg_ext.settings($indexing_maps, $decomposition_config) attr-dict"
        f" {clause('ins', 'query', 'key', 'value', 'scale', 'mask?')}"
    )

    def verify(self) -> None:
        super().verify()
        self._expect_score(types_of(self.body.entry.arguments[:1]))

    def verify_meaning(self) -> None:
        super().verify_meaning()
        self._expect_score(types_of(self.body.entry.arguments))

    def _expect_score(self, score: Sequence[Type]) -> None:
        if len(score) != 1 or not isinstance(score[0], FloatType):
            raise self.error("needs a body that takes one float, the score")
        end = self.body.entry.terminator
        expect_types(end, "yielded value", end.operands, score)


class Attention(Attending, name="iree_linalg_ext.attention"):
    """`softmax(scale * query . key + mask) . value`. A mask of i1 drops scores instead."""

    syntax = f"{Attending.LEAD} {clause('outs', 'output')} $body {ARROW}"

    def loop_maps(self) -> Maps:
        return self.indexing_maps

    @property
    def coupled_loops(self) -> Sequence[int]:
        """A body that asks for its position would see another in a part of the loop."""
        return [op.dim for op in self.walk(Index)]


class OnlineAttention(Attending, name="iree_linalg_ext.online_attention"):
    """Adds more keys to an attention that keeps its running maximum and sum, undivided."""

    max = Operand(SHAPED)
    sum = Operand(SHAPED)

    syntax = f"{Attending.LEAD} {clause('outs', 'output', 'max', 'sum')} $body {ARROW}"
    verifies_maps = False

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.operands[-3:]


class Quantization(Mapped):
    input = Operand(SHAPED)
    scale = Operand()
    zero_point = OptionalOperand()
    output = Operand(SHAPED)
    zp_unsigned = UnitProperty()

    OPERANDS = (
        f"attr-dict {clause('ins', 'input', 'scale', 'zero_point?')}"
        f" {clause('outs', 'output')} {ARROW}"
    )
    LEAD = "iree_linalg_ext.settings($indexing_maps, $quant_min, $quant_max"

    def reads_out(self, index: int) -> bool:
        return False


class QuantizeAffine(Quantization, name="iree_linalg_ext.quantize_affine"):
    """`round(input / scale) + zero_point`, kept between `quant_min` and `quant_max`."""

    quant_min = Property(Int())
    quant_max = Property(Int())
    storage_unsigned = UnitProperty()

    syntax = f"{Quantization.LEAD}, $storage_unsigned, $zp_unsigned) {Quantization.OPERANDS}"


class DequantizeAffine(Quantization, name="iree_linalg_ext.dequantize_affine"):
    """`(input - zero_point) * scale`"""

    quant_min = OptionalProperty(Int())
    quant_max = OptionalProperty(Int())
    input_unsigned = UnitProperty()

    syntax = f"{Quantization.LEAD}, $input_unsigned, $zp_unsigned) {Quantization.OPERANDS}"


class Looping(Mapped, WithBody):
    inputs = Operands()
    outputs = Operands(TENSOR)
    iterator_types = Property(ArrayOf(Spelled(_ITERATOR, in_full=True)))

    LEAD = "`{` `indexing_maps` `=` $indexing_maps `,` `iterator_types` `=` $iterator_types"
    verifies_maps = False

    @property
    def outs(self) -> tuple[Value, ...]:
        return self.outputs

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)


class ExpReduction(Looping, name="iree_linalg_ext.exp_reduction"):
    """Reduces powers of two of its first input, taken relative to their running maximum."""

    exp_reduced_operands = Property(IntArray())

    syntax = (
        f"{Looping.LEAD} `,` `exp_reduced_operands` `=` $exp_reduced_operands `}}` attr-dict"
        f" {clause('ins', 'inputs')} {clause('outs', 'outputs')} $body {ARROW}"
    )

    def verify(self) -> None:
        super().verify()
        if not all(0 < index < len(self.outputs) for index in self.exp_reduced_operands):
            raise self.error("can only rescale outputs after the first, which is the maximum")

    def verify_meaning(self) -> None:
        super().verify_meaning()
        self.expect_body(elements_of(*self.operands), elements_of(*self.outputs))


class CustomOp(Looping, name="iree_linalg_ext.custom_op"):
    """A computation on tensors, with maps that say how it can be cut into tiles."""

    syntax = f"{Looping.LEAD} `}}` attr-dict-with-keyword {INS} {OUTS} $body {ARROW}"

    def verify_map(self, operand: int, map: AffineMap, shape: tuple[int, ...]) -> None:
        is_whole = not (map.dims or map.results)
        if not is_whole and (map.dims, len(map.results)) != (self.loop_count, len(shape)):
            raise self.error(f"cannot index operand #{operand}, of rank {len(shape)}, with {map}")

    def verify(self) -> None:
        super().verify()
        self.verify_maps()
        arguments = [argument.type for argument in self.body.entry.arguments]
        if elements_of(*self.body.entry.arguments) != elements_of(*self.operands):
            raise self.error("needs a body argument for a tile of each operand")
        self.expect_body(arguments, arguments[len(self.inputs) :])


class Index(Op, name="iree_linalg_ext.index"):
    """The position in one of the loops of an attention, or of a custom op's tile."""

    dim = Property(Int())
    result = Result(INDEX)

    syntax = "$dim attr-dict `:` type($result)"
    is_pure = True
    parents = (CustomOp.name, Attention.name, OnlineAttention.name)

    def verify(self) -> None:
        assert isinstance(self.parent, Mapped)
        count = self.parent.loop_count
        if not 0 <= self.dim < count:
            raise self.error(
                f"asks for loop {self.dim}, but has only {counted(count, 'loop')} around it"
            )
