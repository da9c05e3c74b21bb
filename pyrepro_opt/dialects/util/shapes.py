"""Types with their run-time sizes beside them, `tensor<?xf32>{%n}`, and the directives for them.

An op keeps the dims of a list of values in one flat list of operands. Each type takes as many of
them as `dim_count` says.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, ClassVar

from pyrepro_opt.dialects.util.ties import TIES, UNTIED, Tied
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

Names = list[Name] | None
ReadResult = tuple[Type | tuple[Name, Type | None], Names]


class SizeAware(DeclaredType):
    """A type whose values travel with their size in bytes."""


class HoldsTensor(DeclaredType):
    """A handle to a tensor, which has that tensor's dims."""

    @property
    def dynamic_rank(self) -> int:
        raise NotImplementedError


class ShapesResults(Op):
    """An op that has the dynamic dims of its results among its operands."""

    dims_field: ClassVar[str] = "result_dims"

    def result_shapes(self) -> list[Sequence[Value]]:
        """The dynamic dims of each result."""
        return split_dims(self.results, getattr(self, self.dims_field))


@attribute_cache
def dim_count(type: Type) -> int:
    """How many sizes or dynamic dims go with a value of this type."""
    if isinstance(type, SizeAware):
        return 1
    return type.dynamic_rank if isinstance(type, (ShapedType, HoldsTensor)) else 0


def split_dims(values: Iterable[Value], dims: Sequence[Value]) -> list[Sequence[Value]]:
    """The dims of each value."""
    bounds = accumulate([dim_count(value.type) for value in values], initial=0)
    return [dims[start:end] for start, end in pairwise(bounds)]


def expect_dims(op: Op, what: str, typed: Iterable[Value | Type], dims: Sequence[Value]) -> None:
    """Raises unless there are just as many `dims` as the types take. `what` names the values."""
    wanted = sum([dim_count(each.type if isinstance(each, Value) else each) for each in typed])
    if wanted != len(dims):
        raise op.error(f"needs {counted(wanted, 'size')} for its {what}, but has {len(dims)}")


def fits_list(types: Sequence[Type]) -> bool:
    """Whether IREE reads a list of values with these types back. Its parser counts the sizes of all
    earlier entries against each one, so only one entry may have any."""
    return bool(types) and sum([dim_count(each) > 0 for each in types]) < 2


def _read_dims(draft: Draft, field: Any, type: Type, dims: Names) -> None:
    wanted, given = dim_count(type), len(dims or ())
    if wanted != given:
        raise ValueError(f"needs {counted(wanted, 'size')} in braces after {type}, but has {given}")
    if dims:
        draft.add_values(field.name, dims)


def _braced(dims: Sequence[Value], out: Printer) -> str:
    return f"{{{out.values(dims)}}}" if dims else ""


class Dims(Directive, name="util.dims"):
    """`{%m, %n}` or nothing, right after a type. The op's verifier counts them."""

    grammar = "DIMS?"
    is_glued = True

    def read(self, draft: Draft, dims: Names) -> None:
        draft.add_values(self.fields[0].name, dims or ())

    def show(self, op: Op, out: Printer) -> str:
        return _braced(self.fields[0].all(op), out)


class Sized(Directive, name="util.sized"):
    """`T{%size}`, for the fields: value, size."""

    grammar = "TYPE DIMS"

    def read(self, draft: Draft, type: Type, sizes: list[Name]) -> None:
        if len(sizes) != 1:
            raise ValueError(f"needs 1 size in braces after {type}, but has {len(sizes)}")
        draft.add_types(self.fields[0].name, [type])
        draft.add_values(self.fields[1].name, sizes)

    def show(self, op: Op, out: Printer) -> str:
        return f"{out.show(self.fields[0].get(op).type)}{{{out.names[self.fields[1].get(op)]}}}"


class ShapedTypes(Directive, name="util.shaped-types"):
    """`T{%size}, i32, U{%m, %n}`, for the fields: values, others of the same types, dims."""

    grammar = "(TYPE DIMS?),+"

    def read(self, draft: Draft, listed: list[tuple[Type, Names]]) -> None:
        for field in self.fields[:-1]:
            draft.add_types(field.name, [type for type, _ in listed])
        for type, dims in listed:
            _read_dims(draft, self.fields[-1], type, dims)

    def items(self, op: Op, out: Printer) -> list[str]:
        values = self.fields[0].all(op)
        each = zip(values, split_dims(values, self.fields[-1].all(op)), strict=True)
        return [out.show(value.type) + _braced(dims, out) for value, dims in each]

    def show(self, op: Op, out: Printer) -> str:
        return ", ".join(self.items(op, out))

    def is_present(self, op: Op) -> bool:
        return bool(self.fields[0].all(op))


class TiedResult(Directive, name="util.tied-result"):
    """`%target as T{%size}`, for the fields: target, result, dims, and `tied_operands` if any.

    The target has the result's type, unless the text has said otherwise.
    """

    grammar = "(VALUE `as`)? TYPE DIMS?"

    def read(self, draft: Draft, tied: Name | None, type: Type, dims: Names) -> None:
        target, result, sizes, *ties = self.fields
        # IREE does not look at the name either: the tie is to the target, whatever is written.
        draft.types.setdefault(target.name, [type])
        draft.add_types(result.name, [type])
        _read_dims(draft, sizes, type, dims)
        for field in ties:
            draft.set(field, (UNTIED if tied is None else 0,))

    def show(self, op: Tied, out: Printer) -> str:
        result = self.fields[1].get(op)
        text = out.show(result.type) + _braced(self.fields[2].all(op), out)
        tied = op.tied_operand(result)
        return f"{out.names[tied]} as {text}" if tied else text


RESULT = "(VALUE (`as` TYPE)? | TYPE)"
"""A result's type, or the operand that it is tied to."""


def read_ties(
    draft: Draft,
    operands: Sequence[Name | None],
    types: Sequence[Type],
    results: Iterable[Type | tuple[Name, Type | None]],
) -> tuple[list[Type], tuple[int, ...]]:
    """The type and the tie of each `RESULT`."""
    places: dict[str, int] = {}
    outputs, ties = [], []
    for result in results:
        if isinstance(result, Type):
            outputs.append(result)
            ties.append(UNTIED)
            continue
        if not places:
            if len(operands) != len(types):
                given = f"{counted(len(operands), 'operand')} and {counted(len(types), 'type')}"
                raise ValueError(f"has {given}")
            for place, name in enumerate(operands):
                if name is not None:
                    places.setdefault(_spelling(draft, name), place)
        tie = places.get(_spelling(draft, result[0]))
        if tie is None:
            text = draft.text_of(result[0])
            raise ValueError(f"ties a result to {text}, which is not one of its operands")
        outputs.append(result[1] or types[tie])
        ties.append(tie)
    return outputs, tuple(ties)


def _spelling(draft: Draft, name: Name) -> str:
    return draft.text_of(name).removesuffix("#0")


def spell_tied(name: str, operand: Type, result: Type, out: Printer) -> str:
    return name if operand is result else f"{name} as {out.show(result)}"


def spell_result(op: Op, result: Value, out: Printer) -> str:
    tied = op.tied_operand(result) if isinstance(op, Tied) else None
    if tied is None:
        return out.show(result.type)
    return spell_tied(out.names[tied], tied.type, result.type, out)


class ShapedResults(Directive, name="util.shaped-results"):
    """`T{%size}, %a{%size}, %b as T{%size}`.

    Its fields: operands, results, their dims, and `tied_operands` if any. The operands and their
    types come earlier in the text. Results that follow these, such as a timepoint, are not listed.
    """

    grammar = f"({RESULT} DIMS?),+"

    def read(self, draft: Draft, listed: list[ReadResult]) -> None:
        operands, results, sizes, *tie_fields = self.fields
        names, types = draft.values.get(operands.name, ()), draft.types.get(operands.name, ())
        outputs, ties = read_ties(draft, names, types, [result for result, _ in listed])
        draft.add_types(results.name, outputs)
        for type, (_, dims) in zip(outputs, listed, strict=True):
            _read_dims(draft, sizes, type, dims)
        for field in tie_fields if ties else ():
            draft.properties[field.key] = TIES.encode(ties)

    def show(self, op: Op, out: Printer) -> str:
        results = self.fields[1].all(op)
        each = zip(results, split_dims(results, self.fields[2].all(op)), strict=True)
        return ", ".join([spell_result(op, r, out) + _braced(dims, out) for r, dims in each])

    def is_present(self, op: Op) -> bool:
        return bool(self.fields[1].all(op))


class ShapedResultGroup(ShapedResults, name="util.shaped-result-group"):
    """What follows an arrow: one shaped result bare, any other number in parentheses."""

    grammar = f"(`(` ({RESULT} DIMS?),* `)` | ({RESULT} DIMS?),+)"

    def show(self, op: Op, out: Printer) -> str:
        text = super().show(op, out)
        return text if len(self.fields[1].all(op)) == 1 else f"({text})"


class ShapedFunctionType(Directive, name="util.shaped-function-type"):
    """`(T{%size}, i32) -> (%a{%size}, T{%size})`.

    Its fields: operands, their dims, results, their dims, and `tied_operands` if any.
    """

    grammar = f"`(` (TYPE DIMS?),* `)` `->` {ShapedResultGroup.grammar}"

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        self.inputs = ShapedTypes(*fields[:2])
        self.outputs = ShapedResultGroup(fields[0], *fields[2:])

    def read(self, draft: Draft, inputs: list[tuple[Type, Names]], outputs: Any) -> None:
        self.inputs.read(draft, inputs)
        self.outputs.read(draft, outputs)

    def show(self, op: Op, out: Printer) -> str:
        return f"({self.inputs.show(op, out)}) -> {self.outputs.show(op, out)}"
