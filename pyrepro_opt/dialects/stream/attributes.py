"""Stream's attributes, and the kinds of property that its ops share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrepro_opt.dialects.stream.types import TIMEPOINT
from pyrepro_opt.ir.attributes import Attribute, quoted
from pyrepro_opt.ir.declared import DeclaredAttr
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import OptionalProperty, Property
from pyrepro_opt.ir.kinds import BOOL, DICTIONARY, STRING, ArrayOf, Attr, Enum, Int, Keyword
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer


class _Affinity(Attr[Attribute]):
    # HAL declares these, and is too large to import for a test of three names.
    NAMES = ("#hal.device.affinity", "#hal.device.promise", "#hal.device.optimal")

    def accepts(self, attribute: Attribute) -> bool:
        return getattr(attribute, "name", None) in self.NAMES


AFFINITY = _Affinity(Attribute, "a device affinity")
ACCESS = Enum({"ro": 1, "wo": 2, "rw": 3})
ACCESSES = ArrayOf(ACCESS)


class TimepointAttr(DeclaredAttr, name="#stream.timepoint"):
    """The timepoint that is always reached."""

    syntax = "`<` `immediate` `>`"
    default_type = TIMEPOINT


IMMEDIATE = TimepointAttr.of()


class Collective(DeclaredAttr, name="#stream.collective"):
    """Which collective to run, with which reduction, on which elements."""

    kind = Property(
        Enum("all_gather all_reduce all_to_all broadcast reduce reduce_scatter send recv send_recv")
    )
    reduction = OptionalProperty(Enum("none sum product minimum maximum average"))
    element_type = Property(Enum("si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16"))

    syntax = "`<` $kind (`with` $reduction^)? `:` $element_type `>`"

    @property
    def peer(self) -> str | None:
        """What its extra operand is called, if it takes one."""
        if self.kind == "send_recv":
            return "source_target_pair"
        roles = {"broadcast": "source", "recv": "source", "reduce": "target", "send": "target"}
        return roles.get(self.kind)


class Favor(Directive, name="stream.favor"):
    """`"debug"`. IREE writes `favor-debug` but reads only the string, so that is printed."""

    grammar = "(STRING | `favor` (`-` WORD)+)"

    def read(self, draft: Draft, words: str | list[str]) -> None:
        draft.set(self.fields[0], words if isinstance(words, str) else "-".join(words))

    def show(self, op: Any, out: Printer) -> str:
        return quoted(self.fields[0].get(op))


class PartitioningConfig(DeclaredAttr, name="#stream.partitioning_config"):
    """What scheduling should aim for, under the key `stream.partitioning`."""

    favor = Property(Keyword("debug", "min-peak-memory", "max-concurrency"))

    syntax = "`<` stream.favor($favor) `>`"


class Limits(Directive, name="stream.limits"):
    """`key = value, ...` in any order. IREE asks for no comma, and allows one at the end."""

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        entries = [f"'{field.key}' `=` {field.kind.grammar}" for field in fields]
        self.grammar = f"(({' | '.join(entries)}) `,`?)*"

    def read(self, draft: Draft, entries: list[tuple[str, Any]]) -> None:
        fields = {field.key: field for field in self.fields}
        for key, captured in entries:
            draft.set(fields[key], fields[key].kind.read(captured))

    def show(self, op: Any, out: Printer) -> str:
        """Unlike in a struct, the defaults are written too."""
        return ", ".join([f"{f.key} = {f.kind.show(f.get(op), out)}" for f in self.fields])


class ResourceConfig(DeclaredAttr, name="#stream.resource_config"):
    """A device's limits on buffers, under the key `stream.resources`."""

    max_allocation_size = Property(Int(), default=0)
    min_buffer_offset_alignment = Property(Int(), default=0)
    max_buffer_range = Property(Int(), default=0)
    min_buffer_range_alignment = Property(Int(), default=0)
    index_bits = Property(Int(), default=32)
    alias_mutable_bindings = Property(BOOL, default=False)
    memory_model = Property(Enum("Unified Discrete"), default="Discrete")

    syntax = (
        "`<` `{` stream.limits($max_allocation_size, $min_buffer_offset_alignment,"
        " $max_buffer_range, $min_buffer_range_alignment, $index_bits, $alias_mutable_bindings,"
        " $memory_model) `}` `>`"
    )


class NamedParameter(DeclaredAttr, name="#stream.parameter.named"):
    """Data that is kept outside of the program, under a key in a scope."""

    scope = OptionalProperty(STRING)
    key = Property(STRING)
    config = OptionalProperty(DICTIONARY)

    syntax = "`<` ($scope^ `` `:` `` `:` ``)? $key (`,` $config^)? `>`"
