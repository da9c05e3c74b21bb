from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.memory.aliases import Aliases
from pyrepro_opt.analysis.memory.links import Holder
from pyrepro_opt.analysis.numbers.host import HostIntegers
from pyrepro_opt.analysis.stream.limits import limits_at
from pyrepro_opt.dialects.stream.types import RESOURCE
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.constraints import INTEGER_OR_INDEX, one_of
from pyrepro_opt.ir.effects import Bytes
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.dispatch_sites import kernels, stated_about
from pyrepro_opt.pipeline import Pass

_MOST_VALUES = 32
"""A longer list tells a code generator nothing that it can use."""


class AnnotateDispatchArguments(Pass, name="iree-stream-annotate-dispatch-arguments"):
    """Writes `stream.alignment` and `stream.values` on a kernel's arguments, from all dispatches.

    Integers and resources are followed through choices, branches, calls and globals.
    """

    def run(self, op: Op) -> None:
        sources = _Sources(op)
        for kernel in kernels(op):
            stated = {
                each: stated_about(each) for each in kernel.function.regions[0].entry.arguments
            }
            passed = zip(*[each.uniform_operands for each in kernel.dispatches], strict=True)
            for argument, values in zip(kernel.uniforms, passed, strict=True):
                if INTEGER_OR_INDEX.accepts(argument.type):
                    stated[argument] |= sources.about_integers(values)
            most = limits_at(kernel.export).offset_alignment
            bound = zip(*[each.bindings() for each in kernel.dispatches], strict=True)
            for argument, ranges in zip(kernel.bindings, bound, strict=True):
                offsets = [
                    gcd(sources.start(r.resource), sources.divisor([r.offset])) for r in ranges
                ]
                stated[argument] |= _alignment(gcd(most, *offsets))
            if any(stated.values()):
                listed = ArrayAttr(tuple(map(DictionaryAttr.of, stated.values())))
                kernel.function.set_property("arg_attrs", listed)


def _alignment(divisor: int) -> dict[str, Attribute]:
    power = min(divisor & -divisor, 1 << 32)
    return {"stream.alignment": IntegerAttr(power, INDEX)} if power > 1 else {}


class _Sources:
    def __init__(self, root: Op) -> None:
        self.aliases = Aliases(root, one_of(INTEGER_OR_INDEX, RESOURCE).accepts)
        self.integers = HostIntegers()
        self.starts: dict[Value, int] = {}

    def about_integers(self, values: Sequence[Value]) -> dict[str, Attribute]:
        found = _alignment(self.divisor(values)) if values[0].type is INDEX else {}
        origins = self.origins(values)
        constants = {each for each in origins if isinstance(each, IntegerAttr)}
        if 0 < len(constants) == len(origins) <= _MOST_VALUES:
            in_order = sorted(constants, key=lambda each: each.value % (1 << each.type.width))
            found["stream.values"] = ArrayAttr(tuple(in_order))
        return found

    def divisor(self, values: Iterable[Value]) -> int:
        """Of all of them. It is 0 if they can only be 0."""
        return gcd(
            *[
                each.value
                if isinstance(each, IntegerAttr)
                else self.integers.of(each).divisor
                if isinstance(each, Value)
                else 1
                for each in self.origins(values)
            ]
        )

    def start(self, resource: Value) -> int:
        """A divisor of where it starts in its allocation."""
        if resource not in self.starts:
            parts = [
                link.part
                for name in self.earlier([resource])
                for link in self.aliases.sources(name)
            ]
            offsets = [part.offset for part in parts if isinstance(part, Bytes)]
            self.starts[resource] = gcd(
                *[n if isinstance(n, int) else self.divisor([n]) for n in offsets]
            )
        return self.starts[resource]

    def origins(self, values: Iterable[Value]) -> set[Attribute | Value | None]:
        """The constants and computed values that they may be. None is any number."""
        found: set[Attribute | Value | None] = set()
        for name in self.earlier(values):
            sources = [link.source for link in self.aliases.sources(name)]
            if None in sources:
                found.add(None)
            elif isinstance(name, Global):
                found.add(name.initial_value)
            elif not sources:
                found.add(name.constant or name)
        return found

    def earlier(self, values: Iterable[Holder]) -> list[Holder]:
        return closure(values, lambda name: [link.source for link in self.aliases.sources(name)])
