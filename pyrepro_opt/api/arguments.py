"""Kernel arguments, from IR or from a saved report."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from pyrepro_opt.analysis.stage import Stage, expect_stage
from pyrepro_opt.analysis.stream.launch import arguments
from pyrepro_opt.analysis.stream.launch.records import DynamicDimension, KernelArguments
from pyrepro_opt.api.library import verify
from pyrepro_opt.dialects.stream.claims import is_alignment
from pyrepro_opt.ir.diagnostics import IRError, Location, Source, counted
from pyrepro_opt.ir.document import Document
from pyrepro_opt.report.files import VERSION

_fields_of = cache(get_type_hints)
_INTEGER_TYPE = re.compile(r"index|[su]?i\d+")


def kernel_arguments(
    document: Document,
    *,
    alignments: Mapping[str, int] | None = None,
    interleave: Mapping[str, Sequence[int]] | None = None,
) -> list[KernelArguments]:
    """A record for each `stream.cmd.dispatch`, in the order of the text.

    `alignments` says what a "parameter", "constant" or "allocated" buffer is aligned to.
    `interleave` gives, by the name of an export, the position of each of its outputs.
    """
    verify(document)
    expect_stage(document.root, Stage.COMMANDS, "kernel_arguments")
    return list(arguments.kernel_arguments(document.root, alignments, interleave).values())


def read_kernel_arguments(text: str, name: str = "<string>") -> list[KernelArguments]:
    """The same records, from the JSON of `--report=kernel-args`. Raises IRError if it is wrong."""
    source = Source(name, text)
    try:
        return _dispatches(json.loads(text))
    except json.JSONDecodeError as error:
        raise IRError(Location(source, error.pos), f"this is not JSON: {error.msg}") from None
    except ValueError as error:
        raise IRError(Location(source), str(error)) from None


def _dispatches(report: Any) -> list[KernelArguments]:
    if not isinstance(report, dict) or report.get("report") != "kernel-args":
        raise ValueError("this is not a kernel-args report")
    if (version := report.get("version")) != VERSION:
        raise ValueError(f"this report has version {version}, and only {VERSION} can be read")
    dispatches = _typed(report.get("dispatches"), tuple[KernelArguments, ...], "dispatches")
    for place, dispatch in enumerate(dispatches):
        try:
            _verify(dispatch)
        except ValueError as error:
            raise ValueError(f"in dispatches[{place}], {error}") from None
    return list(dispatches)


def _verify(dispatch: KernelArguments) -> None:
    """Raises ValueError at the first thing that does not fit the rest."""
    if dispatch.min_alignment is not None and not is_alignment(dispatch.min_alignment):
        raise ValueError(f"the minimum alignment {dispatch.min_alignment} is not a power of two")
    invariant = {place for place, each in enumerate(dispatch.bindings) if each.invariant}
    for place in sorted(invariant ^ set(dispatch.invariant_arguments)):
        how = "is invariant, but is not listed" if place in invariant else "is wrongly listed"
        raise ValueError(f"argument {place} {how} in invariant_arguments")
    bound = set()
    for each in dispatch.dynamic_dimensions:
        _verify_dimension(dispatch, each)
        if (target := each[:3]) in bound:
            raise ValueError(f"{_name(each)} is bound twice")
        bound.add(target)


def _verify_dimension(dispatch: KernelArguments, bound: DynamicDimension) -> None:
    if min(*bound[:3], *bound.operands or ()) < 0:
        raise ValueError(f"the binding of {_name(bound)} has a negative number")
    target = next((each for each in dispatch.bindings if each.binding == bound.binding), None)
    if target is None:
        raise ValueError(f"{_name(bound)} is bound, but there is no such binding")
    if bound.subspan >= len(target.subspans):
        has = counted(len(target.subspans), "subspan")
        raise ValueError(f"{_name(bound)} is bound, but the binding has {has}")
    shape = target.subspans[bound.subspan].shape
    if bound.dimension >= len(shape):
        raise ValueError(f"{_name(bound)} is bound, but the rank is {len(shape)}")
    if shape[bound.dimension] is not None:
        raise ValueError(f"{_name(bound)} is bound, but is not dynamic")
    for operand in bound.operands or ():
        source = f"{_name(bound)} is bound to operand {operand}"
        if operand >= len(dispatch.unmanaged):
            raise ValueError(f"{source}, but there is no such operand")
        if not _INTEGER_TYPE.fullmatch(type := dispatch.unmanaged[operand].type):
            raise ValueError(f"{source}, which is {type} and not an integer")


def _name(bound: DynamicDimension) -> str:
    return f"dimension {bound.dimension} of subspan {bound.subspan} of binding {bound.binding}"


def _typed(value: Any, kind: Any, path: str) -> Any:
    """JSON as a record, a tuple, an optional or a scalar. Keys that a record lacks are ignored."""
    if get_origin(kind) is UnionType:
        return None if value is None else _typed(value, get_args(kind)[0], path)
    if get_origin(kind) is tuple:
        items = enumerate(_typed(value, list, path))
        return tuple([_typed(item, get_args(kind)[0], f"{path}[{at}]") for at, item in items])
    if hasattr(kind, "_fields"):
        given, fields = _typed(value, dict, path), _fields_of(kind)
        if missing := [key for key in fields if key not in given]:
            raise ValueError(f"{path} lacks '{missing[0]}'")
        return kind(*[_typed(given[key], each, f"{path}.{key}") for key, each in fields.items()])
    if type(value) is not kind:
        raise ValueError(f"{path} must be of type {kind.__name__}")
    return value
