from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.affinities import (
    Affinities,
    default_affinity,
    has_affinity,
    is_placed,
)
from pyrepro_opt.dialects.hal.tensors import Pinning
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import ArrayAttr, Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass

_KEY = "stream.affinities"


class AnnotateAffinities(Pass, name="iree-stream-annotate-affinities"):
    """Writes on each op where it would run, and where its operands and results would live.

    The attributes start with `stream.affinities`. They are for people: no pass reads them.
    """

    def run(self, op: Op) -> None:
        affinities = Affinities(op)
        for each in op.regions[0].entry.ops:
            if isinstance(each, Global) and has_affinity(each.global_type):
                each.set_attribute(_KEY, _listed(affinities.of_op(each), each))
        for function in host_functions(op):
            for each in function.walk():
                if is_placed(each) and not isinstance(each, Pinning):
                    each.set_attribute(_KEY, _listed(affinities.of_op(each), each))
                _annotate(each, "operands", each.operands, affinities)
                _annotate(each, "results", each.results, affinities)


def _listed(places: list[Attribute], op: Op) -> ArrayAttr:
    return ArrayAttr(tuple(places or filter(None, [default_affinity(op)])))


def _annotate(op: Op, side: str, values: Sequence[Value], affinities: Affinities) -> None:
    if values := [value for value in values if has_affinity(value.type)]:
        for key, places in ((side, affinities.homes), (f"{side}.usage", affinities.visits)):
            lists = [_listed(places(value), op) for value in values]
            op.set_attribute(f"{_KEY}.{key}", ArrayAttr(tuple(lists)))
