from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.diagnostics import emit
from pyrepro_opt.ir.effects import Bytes, Read, Write
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.pipeline import Pass
from pyrepro_opt.text.naming import PrintedNames


class VerifyAsyncAccessRanges(Pass, name="iree-stream-verify-async-access-ranges", on=Function):
    """Fails at an async op with a range that contradicts itself, or leaves its resource.

    Only constants are compared. The linter also proves ranges that are computed.
    """

    def run(self, function: Function) -> None:
        for op in function.walk(StreamOp):
            accesses = _accesses(op) if op.phase == "async" else ()
            if wrong := [(each, why) for each in accesses if (why := each.fault())]:
                names = PrintedNames(function, generic=False).values
                *first, last = [op.error(f"has {each.text(names)}; {why}") for each, why in wrong]
                for error in first:
                    emit(error.diagnostic)
                raise last


class _Access(NamedTuple):
    kind: str
    resource: Value
    start: Value
    end: Value
    length: Value
    size: Value

    def fault(self) -> str | None:
        start, end, length, size = [each.constant_int for each in self[2:]]
        if start is not None and end is not None:
            if start > end:
                return "start > end"
            if length is not None and start + length != end:
                return "start + length != end"
        for name, number in (("length", length), ("start", start), ("end", end)):
            if number is not None and size is not None and number > size:
                return f"{name} > resource size"
        return None

    def text(self, names: dict[Value, str]) -> str:
        start, end, length, size = [
            names[each] if each.constant_int is None else each.constant_int for each in self[2:]
        ]
        where = f"[{start} to {end} for {length}] of resource {names[self.resource]}"
        return f"invalid {self.kind} access range {where} with size {size}"


def _accesses(op: StreamOp) -> list[_Access]:
    """Each range that has an end, by each name that the op has for its resource."""
    ranges, sizes = list(_ranges(op)), op.sizes()
    kinds: dict[tuple[Value, Value, Value, Value], dict[str, None]] = {}
    for effect in op.effects() if ranges else ():
        if isinstance(effect, Read | Write) and isinstance(part := effect.part, Bytes):
            for resource, start, end, length in ranges:
                is_same = effect.buffer is resource and part.offset is start
                if is_same and isinstance(part.length, Value) and length in (None, part.length):
                    key = resource, start, end, part.length
                    kinds.setdefault(key, {})[type(effect).__name__] = None
    ties = dict(zip(op.ties(), op.results, strict=True)) if isinstance(op, Tied) else {}
    return [
        _Access("|".join(kind), name, start, end, length, sizes[resource])
        for (resource, start, end, length), kind in kinds.items()
        for name in (resource, ties.get(resource) if "Write" in kind else None)
        if name
    ]


def _ranges(op: StreamOp) -> Iterator[tuple[Value, Value, Value, Value | None]]:
    """From the fields `x`, `x_offset`, `x_end` and perhaps `x_length`, or their plurals."""
    fields = {field.name.removesuffix("s"): field.all(op) for field in op.operand_fields}
    for name, ends in fields.items():
        if (stem := name.removesuffix("_end")) != name:
            resources = list(filter(is_resource, fields[stem]))
            if len(resources) == 1:
                resources *= len(ends)
            lengths = fields.get(f"{stem}_length", [None] * len(ends))
            yield from zip(resources, fields[f"{stem}_offset"], ends, lengths, strict=True)
