"""Patterns of command regions, and of the other ops that address ranges of memory."""

from __future__ import annotations

from pyrepro_opt.dialects.stream.cmd import Command
from pyrepro_opt.dialects.stream.families import StreamOp
from pyrepro_opt.dialects.stream.file import FileTransfer
from pyrepro_opt.dialects.stream.parameter import CmdParameterRead, CmdParameterWrite
from pyrepro_opt.dialects.stream.regions import Capture, CmdExecute, CommandGroup
from pyrepro_opt.dialects.stream.resource import ResourceLoad, ResourceStore, ResourceSubview
from pyrepro_opt.dialects.stream.timepoint import TimepointImmediate
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir.graph import Argument, Value, replace_values
from pyrepro_opt.ir.op import Op, pattern
from pyrepro_opt.ir.rewriter import Rewriter


@pattern(CommandGroup)
def inline_needless_group(op: CommandGroup, rewriter: Rewriter) -> bool:
    """One command needs no group, and neither do those that their parent runs the same way."""
    block = op.body.entry
    is_single = block.first is not None and block.first.next in (None, block.last)
    if not (is_single or getattr(op.parent, "is_concurrent", None) == op.is_concurrent):
        return False
    rewriter.inline(block)
    rewriter.erase(op)
    return True


@pattern(CmdExecute)
def drop_empty_submission(op: CmdExecute, rewriter: Rewriter) -> bool:
    if op.body.entry.first is not op.body.entry.last:
        return False
    rewriter.replace(op, op.awaited or rewriter.create(TimepointImmediate).results)
    return True


@pattern(CmdExecute)
def capture_each_used_resource_once(op: CmdExecute, rewriter: Rewriter) -> bool:
    block = op.body.entry
    kept: dict[Capture, Argument] = {}
    repeats: dict[Value, Value] = {}
    for capture, argument in zip(op.captures(), block.arguments, strict=True):
        if argument.users and kept.setdefault(capture, argument) is not argument:
            repeats[argument] = kept[capture]
    if len(kept) == len(block.arguments):
        return False
    replace_values(repeats)
    block.set_arguments(kept.values())
    _set_captures(op, list(kept))
    return True


@pattern(CmdExecute)
def capture_whole_resources(op: CmdExecute, rewriter: Rewriter) -> bool:
    """The commands address a view's source, which shows what overlaps."""
    views: dict[Value, ResourceSubview] = {
        argument: resource.op
        for resource, argument in zip(op.resource_operands, op.body.entry.arguments, strict=True)
        if isinstance(resource.op, ResourceSubview)
        and all(isinstance(user, Command) for user in argument.users)
    }
    if not views:
        return False
    for user in {user: None for argument in views for user in argument.users}:
        _address_sources(user, views, rewriter)
    captures = op.captures()
    for argument, view in views.items():
        captures[argument.index] = Capture(view.source, view.source_size)
    _set_captures(op, captures)
    return True


@pattern(
    ResourceSubview, ResourceLoad, ResourceStore, FileTransfer, CmdParameterRead, CmdParameterWrite
)
def address_source_of_view(op: StreamOp, rewriter: Rewriter) -> bool:
    views = {each: each.op for each in op.operands if isinstance(each.op, ResourceSubview)}
    if not views:
        return False
    _address_sources(op, views, rewriter)
    op.set_operands([views[each].source if each in views else each for each in op.operands])
    return True


def _set_captures(op: CmdExecute, captures: list[Capture]) -> None:
    op.resource_operands = [capture.resource for capture in captures]
    op.resource_operand_sizes = [capture.size for capture in captures]


def _address_sources(op: Op, views: dict[Value, ResourceSubview], rewriter: Rewriter) -> None:
    operands = list(op.operands)
    for resource, size, offset in _ranges(op):
        if view := views.get(operands[resource]):
            operands[size] = view.source_size
            operands[offset] = rewriter.sum(view.source_offset, operands[offset])
    op.set_operands(operands)


def _ranges(op: Op) -> list[tuple[int, int, int]]:
    """Where each resource stands among the operands of an op on memory, with its size and offset.

    They are in the fields `x`, `x_size` and `x_offset`, or in the plurals of all three.
    """
    places = {field.name: range(len(op.operands))[field.span(op)] for field in op.operand_fields}
    found: list[tuple[int, int, int]] = []
    for name, among in places.items():
        stem = name.removesuffix("s")
        sizes, offsets = [places.get(f"{stem}_{x}{name[len(stem) :]}") for x in ("size", "offset")]
        if sizes and offsets:
            resources = [place for place in among if is_resource(op.operands[place])]
            found += zip(resources, sizes, offsets, strict=False)
    return found
