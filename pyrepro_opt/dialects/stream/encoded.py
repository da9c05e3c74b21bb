"""The syntax of lists of resources that hold tensors: `tensor<?xf32>{%n} in T{%size}`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.stream.directives import SIZED
from pyrepro_opt.dialects.util.rows import spell_rows
from pyrepro_opt.dialects.util.shapes import RESULT, Names, dim_count, read_ties, spell_result
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

ReadItem = tuple[Type, Names, tuple[Any, Names] | None]


def no_encoding() -> Type:
    """Stands in a list of encodings for a value that holds no tensor."""
    unused: Type = registry.lookup("!util.unused").of()
    return unused


def _read(draft: Draft, fields: Sequence[Any], items: list[ReadItem], types: list[Type]) -> None:
    """The fields are: values, sizes, encodings, dims."""
    values, sizes, encodings, dims = fields
    draft.add_types(values.name, types)
    draft.set(encodings, tuple([first if inner else no_encoding() for first, _, inner in items]))
    for type, (first, first_dims, inner) in zip(types, items, strict=True):
        if inner:
            _add_dims(draft, dims, first, first_dims)
        _add_dims(draft, sizes, type, inner[1] if inner else first_dims)


def _add_dims(draft: Draft, field: Any, type: Type, dims: Names) -> None:
    if (wanted := dim_count(type)) != len(dims or ()):
        raise ValueError(f"needs {counted(wanted, 'size')} in braces after {type}")
    draft.add_values(field.name, dims or ())


def _show(op: Op, fields: Sequence[Any], types: Iterable[str], out: Printer) -> list[str]:
    values, sizes, encodings, dims = (field.get(op) for field in fields)
    sizes, dims = iter(sizes), iter(dims)
    texts = []
    for value, type, encoding in zip(values, types, encodings, strict=True):
        text = type + _braced(value.type, sizes, out)
        if encoding is not no_encoding():
            text = f"{out.show(encoding)}{_braced(encoding, dims, out)} in {text}"
        texts.append(text)
    return texts


def _braced(type: Type, dims: Iterator[Value], out: Printer) -> str:
    count = dim_count(type)
    return f"{{{out.values(islice(dims, count))}}}" if count else ""


class EncodedOperands(Directive, name="stream.encoded-operands"):
    """`%a : tensor<?xf32>{%n} in T{%size}`, for the fields: values, sizes, encodings, dims."""

    grammar = f"(VALUE `:` TYPE DIMS? `in` {SIZED}),*"
    is_glued = True

    def read(self, draft: Draft, rows: list[tuple[Name, Type, Names, Type, Name]]) -> None:
        draft.add_values(self.fields[0].name, [row[0] for row in rows])
        items: list[ReadItem] = [(row[1], row[2], (row[3], [row[4]])) for row in rows]
        _read(draft, self.fields, items, [row[3] for row in rows])

    def show(self, op: Op, out: Printer) -> str:
        values = self.fields[0].all(op)
        types = _show(op, self.fields, [out.show(value.type) for value in values], out)
        rows = [f"{out.names[value]} : {type}" for value, type in zip(values, types, strict=True)]
        return spell_rows(rows, out) + out.newline()


class EncodedFunctionType(Directive, name="stream.encoded-function-type"):
    """`(tensor<4xf32> in T{%size}, i32) -> tensor<4xf32> in %a{%size}`.

    Its fields: values, sizes, encodings and dims of the operands, the same of the results, ties.
    """

    _RESULT = f"(TYPE DIMS? (`in` {RESULT} DIMS?)?)"
    grammar = f"`(` (TYPE DIMS? (`in` TYPE DIMS?)?),* `)` `->` (`(` {_RESULT},* `)` | {_RESULT},+)"

    def read(self, draft: Draft, inputs: list[ReadItem], outputs: list[ReadItem]) -> None:
        operand_types, results = (
            [inner[0] if inner else first for first, _, inner in items]
            for items in (inputs, outputs)
        )
        names = draft.values.get(self.fields[0].name, ())
        result_types, ties = read_ties(draft, names, operand_types, results)
        _read(draft, self.fields[:4], inputs, operand_types)
        _read(draft, self.fields[4:8], outputs, result_types)
        draft.set(self.fields[8], ties or None)

    def show(self, op: Op, out: Printer) -> str:
        operand_types = [out.show(value.type) for value in self.fields[0].all(op)]
        inputs = ", ".join(_show(op, self.fields[:4], operand_types, out))
        results = _show(op, self.fields[4:8], [spell_result(op, r, out) for r in op.results], out)
        outputs = results[0] if len(results) == 1 else f"({', '.join(results)})"
        return f"({inputs}) -> {outputs}"
