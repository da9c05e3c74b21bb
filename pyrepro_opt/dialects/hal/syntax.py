"""The pieces of syntax that HAL's ops share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.draft import Draft, Name, Parameter
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import spell_results
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

ReadArguments = list[tuple[Name, Type, Attribute | None]]
END = "attr-dict-with-keyword"
RESULT = f"`:` type($result) {END}"


def on(field: str) -> str:
    """`<%a : T>`: the object that an op is a method of."""
    return f"`<` ${field} `:` type(${field}) `>`"


def clause(word: str, field: str = "") -> str:
    """`word(%a)`. The field is called as the word, unless it is given."""
    return f"`{word}` `(` ${field or word} `)`"


def typed(word: str, field: str = "") -> str:
    """`word(%a : T)`."""
    return f"`{word}` `(` ${field or word} `:` type(${field or word}) `)`"


def listed(word: str, field: str = "") -> str:
    """`word([%a, %b])`."""
    return f"`{word}` `(` `[` ${field or word} `]` `)`"


def at(*fields: str) -> str:
    """`[%offset, %length]`."""
    return "`` `[` " + " `,` ".join([f"${field}" for field in fields]) + " `]`"


AFFINITY = clause("affinity", "queue_affinity")
FLAGS = clause("flags")
PLACEMENT = f"{clause('type', 'memory_types')} {clause('usage', 'buffer_usage')}"
CONSTANTS = "(`constants` `(` `[` $constants^ `]` `)`)?"
BINDINGS = (
    "`bindings` `(` `[` hal.bindings($binding_buffers, $binding_offsets, $binding_lengths) `]` `)`"
)


def one_a_line(lines: list[str], comma: str, out: Printer) -> str:
    return comma.join([f"{out.newline()}  {line}" for line in lines]) + out.newline()


class Bindings(Directive, name="hal.bindings"):
    """`(%buffer : T)[%offset, %length]` on each line, for those three fields."""

    grammar = "(`(` VALUE `:` TYPE `)` `[` VALUE `,` VALUE `]`),*"

    def read(self, draft: Draft, rows: list[tuple[Name, Type, Name, Name]]) -> None:
        buffers, offsets, lengths = (field.name for field in self.fields)
        for buffer, type, offset, length in rows:
            draft.add_values(buffers, [buffer], [type])
            draft.add_values(offsets, [offset])
            draft.add_values(lengths, [length])

    def show(self, op: Op, out: Printer) -> str:
        rows = zip(*[field.all(op) for field in self.fields], strict=True)
        lines = [
            f"({out.names[buffer]} : {out.show(buffer.type)})[{out.values(span)}]"
            for buffer, *span in rows
        ]
        return one_a_line(lines, ", ", out)


class Computation(Directive, name="hal.computation"):
    """`(%a: T) -> U { ... }`: a region that the host runs, and the types that it returns."""

    grammar = "`(` (VALUE `:` TYPE LOCATION?),* `)` `->` (`(` TYPE,* `)` | TYPE) REGION"
    is_glued = True

    def read(self, draft: Draft, arguments: ReadArguments, _: object, region: object) -> None:
        draft.parameters[self.fields[0].name] = [Parameter(*each) for each in arguments]
        draft.regions[self.fields[0].name] = [region]

    def show(self, op: Op, out: Printer) -> str:
        return spell_computation(self.fields[0].get(op), out)


def spell_computation(region: Region, out: Printer) -> str:
    arguments = ", ".join([out.argument(argument) for argument in region.entry.arguments])
    exits = [block.terminator for block in region.blocks if not block.successors]
    results = spell_results(types_of(exits[0].operands) if exits else (), out)
    return f"({arguments}) -> {results} {out.region(region, arguments=False)}"
