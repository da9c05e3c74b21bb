"""A function as one graph of straight runs of ops: regions opened, and callees put in place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.numbers.symbolic import ONE, Symbolic, at_least, equal
from pyrepro_opt.analysis.timeline.numbers import WalkIntegers, is_integer
from pyrepro_opt.dialects.arith.comparisons import Select
from pyrepro_opt.dialects.cf import CondBr, Switch
from pyrepro_opt.dialects.hal.devices import DeviceMemoize
from pyrepro_opt.dialects.hal.types import BUFFER, BUFFER_VIEW, COMMAND_BUFFER, FENCE, FILE
from pyrepro_opt.dialects.scf.branches import If, IndexSwitch, Selection
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.dialects.stream.types import TEST_FENCE, TIMEPOINT, ResourceType
from pyrepro_opt.dialects.util.globals import GlobalLoad
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.graph import Region, Value
from pyrepro_opt.ir.interfaces import Branch, Call, Function, Return
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

_MOST_CALLS = 5000
_DEEPEST = 60


class TooHard(Exception):
    """The function cannot be analysed. `reason` follows the op's name."""

    def __init__(self, op: Op, reason: str) -> None:
        super().__init__(reason)
        self.op = op
        self.reason = reason


@attribute_cache
def is_fence(type: Type) -> bool:
    return type is TEST_FENCE or type is FENCE


@attribute_cache
def is_handle(type: Type) -> bool:
    """Whether it names device memory or an event."""
    is_buffer = type in (BUFFER, BUFFER_VIEW, COMMAND_BUFFER, FILE)
    return is_buffer or is_fence(type) or type is TIMEPOINT or isinstance(type, ResourceType)


def handles_of(op: Op) -> list[Value]:
    """Those that it, or an op inside, takes or gives."""
    return [v for each in op.walk() for v in (*each.operands, *each.results) if is_handle(v.type)]


class Exit(NamedTuple):
    """A way on, which hands `sources` to `targets`. It is open where `condition` is not 0."""

    to: Node
    op: Op
    sources: Sequence[Value] = ()
    targets: Sequence[Value] = ()
    condition: Symbolic = ONE
    choice: str = ""
    """What taking it means, if there are other ways."""
    memo: DeviceMemoize | None = None
    """The op whose results it keeps, if it has sources, and else gives again."""


class Node:
    def __init__(self, calls: tuple[Op, ...]) -> None:
        self.calls = calls
        """The calls that lead to it, outermost first."""
        self.ops: list[Op] = []
        self.exits: list[Exit] = []
        self.end: Return | None = None
        """The op with which the outermost function returns from it."""
        self.loop_op: For | While | None = None
        """The op whose iterations start here."""
        self.sources: list[Node] = []
        self.rank = 0
        self.loop: Loop | None = None
        """The loop that it is the head of."""
        self.loops: tuple[Loop, ...] = ()
        """Those around it, outermost first."""


class Loop:
    def __init__(self, head: Node, op: Op) -> None:
        self.head = head
        self.op = op
        self.variants: set[object] = {head.loop_op} if head.loop_op else set()
        """The subjects of the unknowns that change from one iteration to the next."""


class Flow:
    def __init__(self, function: Function, integers: WalkIntegers) -> None:
        self.function = function
        self.integers = integers
        self.callees: dict[Function, None] = {}
        self._calls = 0
        self.entry = Node(())
        for node, end in self._region(function.regions[0], self.entry):
            node.end = end if isinstance(end, Return) else None
        self.nodes = _in_order(self.entry)
        self._find_loops()

    @property
    def has_hal_work(self) -> bool:
        """Whether it has a command buffer, or submits to a queue."""
        ops = [op for each in (self.function, *self.callees) for op in each.walk()]
        types = [value.type for op in ops for value in op.operands + op.results]
        return COMMAND_BUFFER in types or any(op.name.startswith("hal.device.queue.") for op in ops)

    @cached_property
    def live(self) -> dict[Node, dict[Value, None]]:
        """The values that are still needed where each node starts."""
        arguments = self.function.regions[0].entry.arguments
        live: dict[Node, dict[Value, None]] = {}
        defined = {node: {r for op in node.ops for r in op.results} for node in self.nodes}
        for node in self.nodes:
            used = [v for op in node.ops for v in op.used_values()]
            used += [v for way in node.exits for v in (*way.sources, *way.op.operands[:3])]
            used += [*node.end.operands, *arguments] if node.end else []
            live[node] = {
                v: None for v in used if v not in defined[node] and v.constant_int is None
            }
        pending = dict.fromkeys(self.nodes)
        while pending:
            node = pending.popitem()[0]
            before = len(live[node])
            for way in node.exits:
                needed = live[way.to].keys() - live[node].keys() - defined[node] - set(way.targets)
                live[node].update({v: None for v in live[way.to] if v in needed} if needed else {})
            if len(live[node]) > before:
                pending.update(dict.fromkeys(node.sources))
        return live

    def _region(self, region: Region, first: Node) -> list[tuple[Node, Op]]:
        """The nodes in which control leaves the region, each with its terminator."""
        starts = {region.entry: first, **{b: Node(first.calls) for b in region.blocks[1:]}}
        ends = []
        for block, node in starts.items():
            *body, last = block.ops
            for op in body:
                node = self._add(op, node)
            if isinstance(last, Branch):
                ways = zip(last.edges(), last.successors, self._choices(last), strict=True)
                for edge, successor, choice in ways:
                    node.exits.append(
                        Exit(starts[successor], last, edge.sources, edge.targets, *choice)
                    )
            elif last.successors or not last.is_terminator:
                raise TooHard(last, "passes control on in a way that is not declared")
            else:
                ends.append((node, last))
        return ends

    def _add(self, op: Op, node: Node) -> Node:
        """The node in which the next op goes."""
        if isinstance(op, Call) and (callee := op.defined_target()):
            return self._call(op, callee, node)
        if isinstance(op, Select) and is_handle(op.result.type):
            after = Node(node.calls)
            for value, choice in zip(op.operands[1:], self._choices(op), strict=True):
                node.exits.append(Exit(after, op, [value], op.results, *choice))
            return after
        if (
            op.regions
            and isinstance(op, Selection | For | While)
            and (handles_of(op) or any(isinstance(each, Call) for each in op.walk()))
        ):
            return self._selection(op, node) if isinstance(op, Selection) else self._loop(op, node)
        if isinstance(op, DeviceMemoize):
            return self._selection(op, node) if _is_repeatable(op) else self._memoize(op, node)
        node.ops.append(op)
        return node

    def _call(self, op: Call, callee: Function, node: Node) -> Node:
        self._calls += 1
        if op in node.calls:
            raise TooHard(op, "is recursive")
        if self._calls > _MOST_CALLS or len(node.calls) > _DEEPEST:
            raise TooHard(op, "is one of too many calls to follow")
        self.callees[callee] = None
        inside, after, body = Node((*node.calls, op)), Node(node.calls), callee.regions[0]
        node.exits.append(Exit(inside, op, op.call_arguments, body.entry.arguments))
        for last, end in self._region(body, inside):
            if isinstance(end, Return):
                last.exits.append(Exit(after, end, end.operands, op.results))
        return after

    def _selection(self, op: Selection | DeviceMemoize, node: Node) -> Node:
        after = Node(node.calls)
        for region, (condition, choice) in zip(op.regions, self._choices(op), strict=True):
            inside = Node(node.calls)
            node.exits.append(Exit(inside, op, condition=condition, choice=choice))
            for last, end in self._region(region, inside) if region.blocks else [(inside, None)]:
                last.exits.append(Exit(after, end or op, end.operands if end else (), op.results))
        return after

    def _memoize(self, op: DeviceMemoize, node: Node) -> Node:
        """Of its two ways, a path takes the first only the first time."""
        inside, after = Node(node.calls), Node(node.calls)
        node.exits += [Exit(inside, op), Exit(after, op, (), op.results, memo=op)]
        for last, end in self._region(op.body, inside):
            last.exits.append(Exit(after, end, end.operands, op.results, memo=op))
        return after

    def _loop(self, op: For | While, node: Node) -> Node:
        head, after = Node(node.calls), Node(node.calls)
        head.loop_op = op
        if isinstance(op, For):
            trips = self.integers.trip_count(op)
            runs, repeats = at_least(trips, 1), at_least(trips, self.integers.iteration(op) + 2)
            ((last, _),) = self._region(op.body, head)
            node.exits += [
                Exit(head, op, op.inits, op.carried, runs, "this loop runs"),
                Exit(after, op, op.inits, op.results, 1 - runs, "this loop runs zero times"),
            ]
            last.exits += [
                Exit(head, op, op.yielded, op.carried, repeats),
                Exit(after, op, op.yielded, op.results, 1 - repeats),
            ]
            return after
        body, test, goes_on = Node(node.calls), op.test, self.integers.of(op.test.condition)
        node.exits.append(Exit(head, op, op.inits, op.carried))
        ((tested, _),) = self._region(op.before, head)
        tested.exits += [
            Exit(body, test, test.values, op.after.entry.arguments, goes_on),
            Exit(after, test, test.values, op.results, 1 - goes_on),
        ]
        ((last, end),) = self._region(op.after, body)
        last.exits.append(Exit(head, end, op.yielded, op.carried))
        return after

    def _choices(self, op: Op) -> list[tuple[Symbolic, str]]:
        """For each successor, region or operand that an op chooses among: when, and in words."""
        if isinstance(op, CondBr | If | Select):
            holds = self.integers.of(op.condition)
            return [(holds, "this condition is true"), (1 - holds, "this condition is false")]
        if isinstance(op, Switch | IndexSwitch):
            flag = self.integers.of(op.operands[0])
            cases = [(equal(flag, case), f"case {case} is taken") for case in op.cases]
            no_case = prod([1 - holds for holds, _ in cases], start=ONE)
            return [(no_case, "the default is taken"), *cases]
        return [(ONE, "")]

    def _find_loops(self) -> None:
        for head in self.nodes:
            latches = [node for node in head.sources if node.rank >= head.rank]
            if not latches:
                continue
            op = head.loop_op or next(way.op for way in latches[0].exits if way.to is head)
            loop = head.loop = Loop(head, op)
            body = {head: None}
            while latches:
                if (node := latches.pop()) not in body:
                    if node.rank < head.rank:
                        raise TooHard(op, "closes a loop that has more than one way in")
                    body[node] = None
                    latches += node.sources
            for node in body:
                node.loops += (loop,)
                loop.variants.update(_defined_in(node))


def _is_repeatable(op: DeviceMemoize) -> bool:
    """Whether running its region again gives what the first run gave, as with those that IREE
    writes. A path then need not remember whether it has run, which would double the paths."""
    with importing():
        from pyrepro_opt.dialects.hal.commands import CommandBufferCreate, Finalize

    inside = op.walk()
    made = [each for each in inside if isinstance(each, CommandBufferCreate)]
    gives_only_commands = all(r.type is COMMAND_BUFFER for r in op.results if is_handle(r.type))
    if not gives_only_commands or any(each.is_one_shot for each in made):
        return False
    if len(made) != sum(isinstance(each, Finalize) for each in inside):
        return False

    def matters(value: Value) -> bool:
        return (is_handle(value.type) or is_integer(value)) and value is not op.queue_affinity

    def inputs(value: Value) -> list[Value]:
        return list(filter(matters, value.op.operands if value.op else ()))

    def is_fixed(value: Value) -> bool:
        if (source := value.op) is None:
            return bool((owner := value.block.parent) and op in (owner, *owner.ancestors()))
        if isinstance(source, GlobalLoad):
            return bool((variable := source.target()) and not variable.is_mutable)
        return source.is_pure or op in source.ancestors()

    used = [each for inner in inside[1:] for each in inner.operands if matters(each)]
    return all(map(is_fixed, closure(used, inputs)))


def _defined_in(node: Node) -> Iterator[object]:
    if node.loop_op:
        yield node.loop_op
    for op in node.ops:
        yield from op.results
    for way in node.exits:
        yield from way.targets


def _in_order(entry: Node) -> list[Node]:
    """The nodes that control can reach, in reverse postorder, each with its rank and sources."""
    order, seen, stack = [], {entry}, [(entry, reversed(entry.exits))]
    while stack:
        node, ways = stack[-1]
        if following := next((way.to for way in ways if way.to not in seen), None):
            seen.add(following)
            stack.append((following, reversed(following.exits)))
        else:
            order.append(stack.pop()[0])
    order.reverse()
    for rank, node in enumerate(order):
        node.rank = rank
        for way in node.exits:
            way.to.sources.append(node)
    return order
