"""Hands the values of the linter's `--input` to the arguments of a program's entry point."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from pyrepro_opt.analysis.inputs import ArraySize, Inputs
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.hacc import is_entry
from pyrepro_opt.dialects.hivm.launch import halves_of
from pyrepro_opt.ir.diagnostics import UsageError, counted, nearest
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Symbol
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I1, IndexType, IntegerType, ShapedType, bit_width

Given: TypeAlias = int | float | ArraySize | None
"""All that the linter uses of a value. It is small, so it can pass between processes."""

_SUPPLIED = ("!hal.fence", "!stream.timepoint", "!stream.test.fence")
"""A run makes these itself, so they take no input."""


def reduced(values: Iterable[Any]) -> list[Given]:
    """Of numbers and arrays. An array of one integer and no axes counts as that integer."""
    found: list[Given] = []
    for each in values:
        if not hasattr(each, "shape"):
            found.append(each)
        elif not each.shape and each.dtype.kind in "iub":
            found.append(int(each))
        else:
            found.append(ArraySize(each.shape, each.nbytes))
    return found


def inputs_for(root: Op, name: str | None, given: list[Given]) -> Inputs:
    """Raises UsageError unless they fit the function. The halves of a mixed kernel share them."""
    inputs: dict[Value, int | ArraySize] = {}
    for function in _entry_points(root, name):
        arguments = [a for a in function.regions[0].entry.arguments if str(a.type) not in _SUPPLIED]
        if len(arguments) != len(given):
            takes = counted(len(arguments), "input")
            raise UsageError(f"@{function.symbol_name} takes {takes}, but was given {len(given)}")
        for argument, value in zip(arguments, given, strict=True):
            try:
                if (known := _conformed(value, argument)) is not None:
                    inputs[argument] = known
            except ValueError:
                what = f"argument {argument.index} of @{function.symbol_name}"
                shown = f"the shape {[*value.shape]}" if isinstance(value, ArraySize) else value
                raise UsageError(f"{what} is {argument.type}, but was given {shown}") from None
    return inputs


def _entry_points(root: Op, name: str | None) -> list[Function]:
    functions = {
        each.sym_name: each
        for each in host_functions(root)
        if isinstance(each, Symbol) and not each.is_external
    }
    if name is not None and name not in functions:
        raise UsageError(f"there is no function '{name}'{nearest(name, functions)}")
    public = [key for key, each in functions.items() if each.is_public]
    chosen = [name] if name else [key for key in public if is_entry(functions[key])] or public
    if not chosen:
        raise UsageError("there is no public function to take the inputs")
    family = _family(chosen[0], functions)
    if any(functions[each] not in family for each in chosen):
        raise UsageError(f"say which function gets the inputs with --function: {', '.join(chosen)}")
    return family


def _family(name: str, functions: Mapping[str, Function]) -> list[Function]:
    """A PyTorch model exports its function a second time, and a mixed kernel has two halves."""
    stem, halves = name.removesuffix("$async"), halves_of(functions[name])
    return [f for key, f in functions.items() if key in (stem, f"{stem}$async") or f in halves]


def _conformed(value: Given, argument: Value) -> int | ArraySize | None:
    """Raises ValueError if the argument cannot hold it."""
    type = argument.type
    if value is None:
        return None
    if isinstance(type, IntegerType | IndexType):
        if not isinstance(value, int):
            raise ValueError
        return fitted(value, type) & 1 if type is I1 else fitted(value, type)
    shape = value.shape if isinstance(value, ArraySize) else ()
    if isinstance(type, ShapedType):
        if any(n not in (size, DYNAMIC) for n, size in zip(type.shape, shape, strict=True)):
            raise ValueError
    elif bit_width(type) is not None and shape:
        raise ValueError
    return value if isinstance(value, ArraySize) else None
