from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.stream.resource import ResourcePack
from pyrepro_opt.dialects.util.functions import UtilFunc, UtilReturn
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, SymbolRef
from pyrepro_opt.ir.graph import Block, Region
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import INDEX, FunctionType
from pyrepro_opt.passes.stream.allocation.recomputing import recipe, recomputed
from pyrepro_opt.passes.stream.emplace_transients import STORAGE_LAYOUT
from pyrepro_opt.pipeline import Pass, count

REFLECTION, QUERY = "iree.reflection", "iree.abi.transients.size"


class MaterializeTransientSizeQueries(Pass, name="iree-stream-materialize-transient-size-queries"):
    """Adds `@f_transients_size`, which tells how much storage `@f` needs for the same arguments."""

    def run(self, op: Op) -> None:
        for function in list(host_functions(op)):
            packs = [
                each for each in function.walk(ResourcePack) if STORAGE_LAYOUT in each.attributes
            ]
            entries = reflected(function)
            if packs and QUERY not in entries:
                entries[QUERY] = SymbolRef((_add_query(function, packs),))
                function.set_attribute(REFLECTION, DictionaryAttr.of(entries))
                count("queries")


def reflected(function: Function) -> dict[str, Attribute]:
    """What the function tells its callers about itself."""
    reflection = function.attributes.get(REFLECTION)
    return dict(reflection.entries) if isinstance(reflection, DictionaryAttr) else {}


def _add_query(function: Function, packs: list[ResourcePack]) -> str:
    lengths = [each.total_length for each in packs]
    if recipe(lengths) is None:
        raise packs[0].error("has a length that does not follow from the function's arguments")
    assert function.parent is not None
    name = fresh_name(function.parent, f"{function.symbol_name}_transients_size")
    body = Block(function.signature.inputs, function.location)
    builder = Builder(body, location=function.location)
    arguments = list(zip(function.regions[0].entry.arguments, body.arguments, strict=True))
    sizes = recomputed(lengths, builder, arguments)
    for op in [each for each in body.ops if each.constant() is None]:
        body.insert(op)  # Constants stand first.
    builder.create(UtilReturn, values=sizes)
    Builder.after(function).create(
        UtilFunc,
        sym_name=name,
        sym_visibility="public",
        function_type=FunctionType(function.signature.inputs, (INDEX,) * len(lengths)),
        body=Region([body]),
    )
    return name
