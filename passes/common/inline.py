from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pyrepro_opt.dialects.cf import Br
from pyrepro_opt.ir.interfaces import Call, Function, Return, Symbol
from pyrepro_opt.ir.locations import CallSiteLoc
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import references
from pyrepro_opt.passes.common.canonicalize import Canonicalize
from pyrepro_opt.pipeline import Pass, count

MAX_GROWTH = 1_000_000


class Inline(Pass, name="inline"):
    """Replaces calls by their callees' bodies, and canonicalizes each function.

    A private function that nothing refers to afterwards is removed. Recursive functions stay, and
    so does a callee of several blocks where the caller's region can have only one.
    """

    title = "InlinerPass"
    fixed_options = (
        ("default-pipeline", "canonicalize"),
        ("inlining-threshold", "4294967295"),
        ("max-iterations", "4"),
        ("op-pipelines", ""),
    )

    def run(self, op: Op) -> None:
        functions = [each for each in op.walk(Function) if not each.is_external]
        order, recursive = _callees_first(functions)
        _check_growth(order, recursive)
        for function in order:
            for call, callee in _calls_to_inline(function, recursive):
                inline_call(call, callee)
                count("inlined calls")
            Canonicalize().run(function)
        uses = Counter(name for each in op.walk() for name in _names_in(each))
        for function in reversed(order):
            is_private = isinstance(function, Symbol) and not function.is_public
            if is_private and function is not op and not uses[function.symbol_name or ""]:
                uses.subtract(name for each in function.walk() for name in _names_in(each))
                function.erase()


def _calls_to_inline(
    function: Function, recursive: set[Function]
) -> Iterator[tuple[Call, Function]]:
    for call in function.walk(Call):
        callee = call.target()
        if callee and callee not in recursive and _can_inline(call, callee):
            yield call, callee


def _check_growth(order: list[Function], recursive: set[Function]) -> None:
    """Functions that each call the next twice double the program with every one."""
    sizes: Counter[Function] = Counter()
    for function in order:
        added = sum(sizes[callee] for _, callee in _calls_to_inline(function, recursive))
        if added > MAX_GROWTH:
            raise function.error(f"would gain more ops by inlining than the limit of {MAX_GROWTH}")
        sizes[function] = len(function.walk()) + added


def _names_in(op: Op) -> list[str]:
    return [name for reference in references(op) for name in reference.path]


def _callees_first(functions: list[Function]) -> tuple[list[Function], set[Function]]:
    """The functions in postorder of the call graph, and one or more from each cycle in it."""
    calls = {each: [call.target() for call in each.walk(Call)] for each in functions}
    order: dict[Function, None] = {}
    recursive = set()
    for start in functions:
        path = {} if start in order else {start: iter(calls[start])}
        while path:
            caller = next(reversed(path))
            callee = next((each for each in path[caller] if each in calls), None)
            if callee is None:
                order[path.popitem()[0]] = None
            elif callee in path:
                recursive.add(callee)
            elif callee not in order:
                path[callee] = iter(calls[callee])
    return list(order), recursive


def _can_inline(call: Call, callee: Function) -> bool:
    if callee.is_external or not (call.allows_inlining and callee.allows_inlining):
        return False
    blocks = callee.regions[0].blocks
    is_straight = len(blocks) == 1 and isinstance(blocks[0].last, Return)
    return is_straight or isinstance(call.parent, Function)


def inline_call(call: Call, callee: Function) -> None:
    assert call.block is not None and call.block.region is not None
    body = callee.clone().regions[0]
    for op in body.walk():
        if op.location.origin and call.location.origin:
            op.location = op.location._replace(
                origin=CallSiteLoc(op.location.origin, call.location.origin)
            )
    before, region = call.block, call.block.region
    for argument, value in zip(body.entry.arguments, call.call_arguments, strict=True):
        argument.replace_with(value)
    if len(body.blocks) == 1 and isinstance(end := body.entry.last, Return):
        for op in body.entry.ops[:-1]:
            op.move_before(call)
        call.replace_with(end.operands)
        end.erase()
        return
    after = before.split_before(call)
    call.replace_with([after.add_argument(each.type, call.location) for each in call.results])
    body.entry.set_arguments([])
    before.append(Br.build(call.location, dest=body.entry))
    for block in reversed(list(body.blocks)):
        region.insert(block, after=before)
        if isinstance(end := block.last, Return):
            block.append(Br.build(end.location, arguments=end.operands, dest=after))
            end.erase()
