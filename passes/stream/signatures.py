"""Makes room in a function or a call for a size or a timepoint beside each resource."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from pyrepro_opt.dialects.util.ties import TIES, UNTIED
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr, Type
from pyrepro_opt.ir.op import Op

Groups = Sequence[Sequence[Type]]
"""For each argument or result, those that take its place."""


def widened_properties(op: Op, inputs: Groups, outputs: Groups) -> dict[str, Attribute]:
    """Its properties, with room for the new ones in those that count arguments or results."""
    properties = dict(op.properties)
    for key, groups in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if isinstance(listed := properties.get(key), ArrayAttr):
            pairs = zip(listed.items, groups, strict=False)
            rows = [(item, *[DictionaryAttr(())] * len(group[1:])) for item, group in pairs]
            properties[key] = ArrayAttr(tuple([item for row in rows for item in row]))
    if isinstance(ties := properties.get("tied_operands"), ArrayAttr):
        starts = [*accumulate(map(len, inputs[:-1]), initial=0), UNTIED]
        tied = zip(TIES.decode(ties), outputs, strict=False)
        moved = [each for tie, group in tied for each in (starts[tie], *[UNTIED] * len(group[1:]))]
        properties["tied_operands"] = TIES.encode(tuple(moved))
    return properties
