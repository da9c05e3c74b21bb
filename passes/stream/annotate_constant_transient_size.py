from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, SymbolRef
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, emit
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import INDEX
from pyrepro_opt.passes.stream.materialize_transient_size_queries import (
    QUERY,
    REFLECTION,
    reflected,
)
from pyrepro_opt.pipeline import Pass

_CONSTANT = f"{QUERY}.constant"
_SUBJECT = "transient size query"


class AnnotateConstantTransientSize(Pass, name="iree-stream-annotate-constant-transient-size"):
    """Writes a function's transient size into its `iree.reflection`, if its query gives a constant.

    A caller can then read the size without a call. One that is there already stays.
    """

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            entries = reflected(function)
            if not isinstance(name := entries.get(QUERY), SymbolRef) or _CONSTANT in entries:
                continue
            if not isinstance(query := lookup(function, name), Function):
                raise IRError(
                    function.location,
                    f"referenced {_SUBJECT} function '{name}' not found in module",
                )
            if size := _constant_result(query):
                function.set_attribute(REFLECTION, DictionaryAttr.of({**entries, _CONSTANT: size}))


def _constant_result(query: Function) -> Attribute | None:
    types = query.signature.outputs
    if len(types) > 1:
        message = (
            f"{_SUBJECT} with multiple return values not yet supported for constant annotation"
        )
        emit(Diagnostic("warning", query.location, message))
        return None
    if types != (INDEX,):
        wanted = "index type" if types else "exactly one value"
        raise IRError(query.location, f"a {_SUBJECT} function must return {wanted}")
    sizes = set() if query.is_external else {end.operands[0].constant for end in query.returns()}
    return sizes.pop() if len(sizes) == 1 else None
