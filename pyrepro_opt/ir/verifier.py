"""Checks dominance, isolation, terminators, symbols, and each op against its declaration.

It looks again only at what changed since it last passed, so running it after each pass is cheap.
"""

from __future__ import annotations

from functools import cache

from pyrepro_opt.ir.conformance import check_conformance
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.dominance import dominator_tree
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import allows_missing_symbols, is_lone_dump


def verify(root: Op) -> None:
    """Raises IRError at the first fault."""
    if root.verified:
        return
    verifier = _Verifier()
    try:
        verifier.visit(root, set(root.operands), symbols_changed=False)
        for op in verifier.symbol_users:
            op.verify_symbols()
    except IRError:
        for op in root.walk():
            op.verified = False
        raise


class _Traits:
    """What the verifier asks of each op's class. Python reads them faster from here."""

    def __init__(self, kind: type[Op]) -> None:
        self.parents = kind.parents
        self.is_verified_by_shape = kind.is_verified_by_shape
        self.has_verify = kind.verify is not Op.verify
        self.has_verify_symbols = kind.verify_symbols is not Op.verify_symbols


_traits = cache(_Traits)


class _Verifier:
    def __init__(self) -> None:
        self.symbol_users: list[Op] = []
        self.shapes: set[object] = set()
        """Those of the ops so far that are verified by their shape, in the current symbol table."""

    def visit(self, op: Op, visible: set[Value], symbols_changed: bool) -> None:
        traits, changed = _traits(type(op)), not op.verified  # type: ignore[arg-type]
        if traits.parents and not ((parent := op.parent) and parent.name in traits.parents):
            _check_stray(op)
        if traits.is_verified_by_shape and (changed or symbols_changed):
            if (shape := _shape(op)) in self.shapes:
                op.verified = True
                return
            self.shapes.add(shape)
        if changed:
            check_conformance(op)
        if op.regions:
            is_table, is_isolated = op.is_symbol_table, op.is_isolated
            outer, self.shapes = self.shapes, set() if is_table else self.shapes
            if changed:
                _check_regions(op)
            inherited = symbols_changed and not is_table
            if changed or inherited or not is_isolated:
                for region in op.regions:
                    if region.blocks:
                        self.visit_region(op, region, set() if is_isolated else visible, inherited)
            self.shapes = outer
        if traits.has_verify and (changed or op.is_terminator):
            op.verify()
        if traits.has_verify_symbols and (changed or symbols_changed):
            self.symbol_users.append(op)
        op.verified = True

    def visit_region(
        self, owner: Op, region: Region, visible: set[Value], symbols_changed: bool
    ) -> None:
        for block in region.blocks:
            _check_ending(owner, region, block)
        if len(region.blocks) == 1:
            defined = self.visit_block(owner, region.blocks[0], visible, symbols_changed)
            if not owner.is_isolated:
                visible.difference_update(defined)
            return
        below = dominator_tree(region)
        pending: list[Block | list[Value]] = [*region.blocks[:1]]
        while pending:
            item = pending.pop()
            if isinstance(item, Block):
                pending.append(self.visit_block(owner, item, visible, symbols_changed))
                pending += reversed(below[item])
            else:
                visible.difference_update(item)
        if unreachable := [block for block in region.blocks if block not in below]:
            # No path leads there, so every definition comes first on all paths.
            anything = visible.union(*map(_definitions, region.blocks))
            for block in unreachable:
                self.visit_block(owner, block, anything, symbols_changed)

    def visit_block(
        self, owner: Op, block: Block, visible: set[Value], symbols_changed: bool
    ) -> list[Value]:
        """Returns the values that it added to `visible`."""
        defined: list[Value] = _definitions(block) if owner.is_graph else [*block.arguments]
        visible.update(defined)
        symbols_changed |= block.symbols_changed
        block.symbols_changed = False
        op = block.first
        while op:
            if not visible.issuperset(op.operands):
                raise _invisible(op, visible)
            following, ends = op.next, op.is_terminator
            if following and (ends or op.successors):
                raise op.error("must be the last op of its block")
            if not op.verified or op.regions or ends or symbols_changed:
                self.visit(op, visible, symbols_changed)
            if results := op.results:
                visible.update(results)
                defined += results
            op = following
        return defined


def _shape(op: Op) -> object:
    counts = op.bounds, len(op.operands), len(op.regions), len(op.successors)
    types = [value.type for value in op.operands + op.results]
    return type(op), counts, *op.properties.items(), *types


def _check_stray(op: Op) -> None:
    """An op may stand outside of its parents only as a dump of its own."""
    error = op.error(f"must stand directly in {' or '.join(map(repr, op.parents))}")
    if not is_lone_dump(op):
        raise error
    if not allows_missing_symbols():
        raise error.note(op, "if this is a part of a program, --allow-missing-symbols accepts it")


def _definitions(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block.ops for result in op.results)]


def _invisible(op: Op, visible: set[Value]) -> IRError:
    index, value = next(each for each in enumerate(op.operands) if each[1] not in visible)
    if value.op and value.op.block is None:
        return op.error(f"operand #{index} is a result of an erased '{value.op.name}'")
    wall = next((each for each in op.ancestors() if each.is_isolated), None)
    home = value.block.parent
    if wall and home is not wall and not (home and wall in home.ancestors()):
        problem = f"comes from outside of the isolated '{wall.name}'"
    else:
        problem = "does not dominate this use"
    return op.error(f"operand #{index} {problem}").note(value, "it is defined here")


def _check_ending(owner: Op, region: Region, block: Block) -> None:
    last = block.last
    if last is None:
        if owner.needs_terminator:
            raise owner.error("has an empty block, where a terminator is needed")
        return
    if owner.needs_terminator and not (last.is_terminator or isinstance(last, ForeignOp)):
        raise last.error(f"ends a block of '{owner.name}', but is not a terminator")
    for successor in last.successors:
        if successor.region is not region:
            raise last.error("branches to a block of another region")
        if successor is region.entry:
            raise last.error("branches to the entry block")


def _check_regions(op: Op) -> None:
    for field in op.region_fields:
        for region in field.all(op):
            count = len(region.blocks)
            if field.blocks != "any" and (count > 1 or (not count and field.blocks == "one")):
                raise op.error(f"needs {field.blocks} block in '{field.name}', but has {count}")
            for block in region.blocks if field.ends_with else ():
                last = block.last
                if last and not last.successors and last.name != field.ends_with:
                    raise op.error(f"needs '{field.name}' to end with '{field.ends_with}'").note(
                        last, f"it ends with '{last.name}'"
                    )
    if op.is_symbol_table and op.regions[0].blocks:
        first: dict[str, Op] = {}
        for inner in op.regions[0].entry.ops:
            name = inner.symbol_name
            if name is not None and first.setdefault(name, inner) is not inner:
                raise inner.error(f"defines @{name} again").note(first[name], "it is defined here")
