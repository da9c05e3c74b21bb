from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache, cached_property
from typing import Literal, Self

from pyrepro_opt.ir import registry
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.ir.dominance import reverse_postorder
from pyrepro_opt.ir.edits import note_affected, recording_edits
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.interfaces import Branch
from pyrepro_opt.ir.op import Op, Pattern
from pyrepro_opt.ir.rewriter import Rewriter
from pyrepro_opt.ir.vendors import VENDOR_DIALECTS
from pyrepro_opt.pipeline import Pass, count, option

_REWRITES_PER_OP = 100
"""Far more than patterns need, unless two of them undo each other."""


class Canonicalize(Pass, name="canonicalize"):
    """Applies the ops' declared folds and patterns until none applies.

    It also drops unused ops, unreachable blocks and unused block arguments, and keeps one of
    each constant at the top of its function.
    """

    title = "CanonicalizerPass"
    has_vendor_options = True

    region_simplify: Literal["disabled", "normal", "aggressive"] = option(
        "normal", "`disabled` leaves blocks alone; `aggressive` also merges those that are alike."
    )
    top_down: bool = option(True, "Whether to visit ops in the order of the text at first.")
    max_iterations: int = option(
        10, "How often to rewrite and then simplify blocks; -1 is no limit."
    )
    max_num_rewrites: int = option(-1, "The most rewrites of one iteration; -1 is no limit.")
    test_convergence: bool = option(False, "Fail unless an iteration changes nothing.")
    cse_between_iterations: bool = option(False, "Run `cse` at the end of each iteration.")
    filter_dialects: tuple[str, ...] = option((), "Apply only these dialects' patterns.")
    enable_patterns: tuple[str, ...] = option((), "Apply only these, by their functions' names.")
    disable_patterns: tuple[str, ...] = option((), "Apply none of these. Folds always apply.")

    def run(self, op: Op) -> None:
        ops, iterations = op.walk()[1:], 0
        driver = _Driver(self._chosen, _REWRITES_PER_OP * (len(ops) + 1))
        while self.max_iterations == -1 or iterations < self.max_iterations:
            iterations += 1
            ops, before = op.walk()[1:] if iterations > 1 else ops, driver.budget
            with recording_edits() as affected:
                driver.simplify(
                    ops if self.top_down else ops[::-1], affected, self.max_num_rewrites
                )
            # The worklist leaves nothing for a next iteration, unless the limit cut it short.
            is_due = driver.budget < before and (self.test_convergence or bool(driver.worklist))
            if self.region_simplify != "disabled":
                is_due |= driver.simplify_blocks(self.region_simplify == "aggressive")
            if self.cse_between_iterations:
                is_due |= _cse(op)
            if not is_due:
                return
        if self.test_convergence:
            raise op.error(f"does not converge within max-iterations={self.max_iterations}")

    @classmethod
    def configured(cls, given: Mapping[str, str | None]) -> Self:
        made = super().configured(given)
        for dialect in made.filter_dialects:
            if dialect not in VENDOR_DIALECTS and dialect not in (known := registry.dialects()):
                raise UsageError(f"there is no dialect '{dialect}'{nearest(dialect, known)}")
        labels = (*made.enable_patterns, *made.disable_patterns)
        known = _pattern_names() if labels else []
        for label in labels:
            if label not in known:
                raise UsageError(f"there is no pattern '{label}'{nearest(label, known)}")
        return made

    @cached_property
    def _chosen(self) -> Callable[[type], list[Pattern]]:
        """Only for this pipeline, since a plug-in may add patterns before the next."""
        return cache(self._patterns)

    def _patterns(self, kind: type) -> list[Pattern]:
        dialect = registry.dialect_of(getattr(kind, "name", ""))
        if self.filter_dialects and dialect not in self.filter_dialects:
            return []
        return [
            rule
            for rule in _patterns(kind, dialect)
            if not self.enable_patterns or rule.__name__ in self.enable_patterns
            if not self.disable_patterns or rule.__name__ not in self.disable_patterns
        ]


def _patterns(kind: type, dialect: str) -> list[Pattern]:
    registry.load_patterns(dialect)
    return [rule for base in kind.__mro__ for rule in vars(base).get("patterns", ())]


def _pattern_names() -> list[str]:
    return [
        rule.__name__
        for dialect in registry.dialects()
        for name in registry.names_in(dialect)
        for rule in _patterns(registry.lookup(name), dialect)
    ]


def _cse(op: Op) -> bool:
    from pyrepro_opt.passes.common.cse import Cse

    with recording_edits() as affected:
        Cse().run(op)
    return bool(affected)


class _Driver:
    def __init__(self, patterns: Callable[[type], list[Pattern]], budget: int) -> None:
        self.patterns = patterns
        self.budget = budget
        self.worklist: dict[Op, None] = {}
        self.constants: dict[Hashable, Op] = {}
        self.unplaced: dict[Op, None] = {}
        self.branching: dict[Op, None] = {}
        """The ops with a region of several blocks."""

    def simplify(self, ops: list[Op], affected: list[Op], most: int) -> None:
        constants = [op for op in ops if not op.operands and op.constant() is not None]
        for op in constants:
            self.place(op)
        self.worklist = worklist = dict.fromkeys(reversed(ops))
        edited: dict[Block | None, None] = {}
        stop = None if most == -1 else self.budget - max(most, 0)
        while worklist and self.budget != stop:
            op, _ = worklist.popitem()
            if (block := op.block) is not None:
                affected.clear()
                self.visit(op, block)
                if affected:
                    count("rewrites")
                    self.budget -= 1
                    if self.budget < 0:
                        raise op.error("is rewritten without end: its patterns undo each other")
                    worklist.update(dict.fromkeys(affected))
                    edited.update(dict.fromkeys([block, *[o.block for o in affected]]))
            if not worklist:
                self.place_new_constants()
            if not worklist:
                # An op's patterns look into its regions, so it is due again once those settle.
                worklist.update(_holders(edited))
                edited.clear()

    def visit(self, op: Op, block: Block) -> None:
        if op.regions and any(len(region.blocks) > 1 for region in op.regions):
            self.branching[op] = None
        elif op.successors and op.parent:
            self.branching[op.parent] = None
        for result in op.results:
            if result.users:
                break
        else:
            if op.is_removable():
                op.erase()
                return
        if not op.operands and op.constant() is not None:
            self.unplaced[op] = None
            return
        if op.is_commutative and len(op.operands) == 2:
            left, right = op.operands
            if left.constant is not None and right.constant is None:
                op.set_operands([right, left])
        if (folded := op.fold()) is not None and not any(each in op.results for each in folded):
            pairs, rewriter = zip(folded, op.results, strict=True), Rewriter.before(op)
            rewriter.replace(op, [_materialized(*pair, rewriter) for pair in pairs])
            return
        if rules := self.patterns(type(op)):
            rewriter = Rewriter(block, op, op.location)
            for rule in rules:
                if rule(op, rewriter):
                    note_affected(op)
                    return

    def place_new_constants(self) -> None:
        """Only once nothing more folds, which gives the ones that last MLIR's order."""
        for op in self.unplaced:
            if op.block is not None:
                self.place(op)
        self.unplaced.clear()

    def place(self, constant: Op) -> None:
        """Merges a constant into an equal one, or moves it to the top of its function."""
        home = _home(constant)
        key = home, constant.name, constant.constant(), constant.results[0].type
        first = self.constants.get(key)
        if first is constant or constant.attributes:
            return
        if first and first.block:
            self.worklist.update(constant.results[0].users)
            constant.replace_with(first.results)
            return
        self.constants[key] = constant
        previous = constant.previous
        is_on_top = previous is None or previous.constant() is not None
        if not (constant.block is home and is_on_top):
            home.insert(constant, before=home.first)

    def simplify_blocks(self, merges: bool) -> bool:
        changed = False
        for op in self.branching:
            for region in op.regions if op.block or op.parent is None else ():
                reachable = reverse_postorder(region)
                kept = set(reachable)
                for block in [each for each in region.blocks if each not in kept]:
                    block.erase()
                    changed = True
                changed |= _drop_unused_arguments(reachable)
                if merges:
                    from pyrepro_opt.passes.common.block_merging import merge_blocks

                    changed |= merge_blocks(region)
        return changed


def _holders(blocks: Iterable[Block | None]) -> dict[Op, None]:
    """The ops around some blocks, within their functions, and the first branch towards each."""
    found: dict[Op, None] = {}
    for block in blocks:
        if not (block and block.region):
            continue
        if len(block.region.blocks) > 1 and (branch := block.region.entry.last):
            found[branch] = None
        op = block.parent
        while op and not op.is_isolated and op not in found:
            found[op] = None
            op = op.parent
    return found


def _materialized(folded: Value | Attribute, result: Value, rewriter: Rewriter) -> Value:
    return folded if isinstance(folded, Value) else rewriter.constant(folded, result.type)


def _home(op: Op) -> Block:
    """The entry block of the nearest region that constants cannot leave."""
    while (parent := op.parent) and not (parent.is_isolated or parent.keeps_constants):
        if parent.parent is None:
            break
        op = parent
    assert op.block is not None and op.block.region is not None
    return op.block.region.entry


def _drop_unused_arguments(blocks: list[Block]) -> bool:
    """Drops the arguments that only ever reach other such arguments."""
    ends = [block.terminator for block in blocks if block.successors]
    branches = [end for end in ends if isinstance(end, Branch)]
    if len(branches) < len(ends):
        return False
    feeds: dict[Value, list[Value]] = {a: [] for block in blocks[1:] for a in block.arguments}
    forwarded = set()
    for branch in branches:
        for edge in branch.edges():
            for offset, (source, target) in enumerate(zip(edge.sources, edge.targets, strict=True)):
                feeds[target].append(source)
                forwarded.add((branch, edge.span.start + offset))
    pending = [each for each in feeds if not forwarded.issuperset(each.uses())]
    while pending:
        pending += feeds.pop(pending.pop(), ())
    for branch in branches if feeds else ():
        for index in range(len(branch.successors)):
            edge = list(branch.edges())[index]
            pairs = zip(edge.sources, edge.targets, strict=True)
            branch.set_forwarded(index, [source for source, target in pairs if target not in feeds])
    for block in blocks[1:] if feeds else ():
        block.set_arguments([each for each in block.arguments if each not in feeds])
    return bool(feeds)
