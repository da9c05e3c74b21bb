"""Hands the linter's `--input`, `--grid` and `--chip` to the functions that they are for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any, TypeAlias

from pyrepro_opt.analysis.inputs import ArraySize, Inputs
from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.hivm.launch import (
    Grid,
    arguments_of,
    halves_of,
    is_launched,
    is_triton,
    name_of,
)
from pyrepro_opt.dialects.hivm.machine import DEFAULT_CHIP, chip_named
from pyrepro_opt.ir.diagnostics import IRError, UsageError, counted, nearest
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function, Symbol
from pyrepro_opt.ir.kinds import fitted
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, I1, IndexType, IntegerType, ShapedType, bit_width
from pyrepro_opt.lint.checker import Given
from pyrepro_opt.lint.settings import Call

_Value: TypeAlias = int | float | ArraySize | None
"""All that the linter uses of a value. It is small, so it can pass between processes."""

_SUPPLIED = ("!hal.fence", "!stream.timepoint", "!stream.test.fence")
"""A run makes these itself, so they take no input."""


def call_of(
    function: str | None,
    inputs: Iterable[Any],
    grid: str | int | Sequence[int] | None,
    chip: str | None,
) -> Call:
    """Raises UsageError for what is wrong whatever the program is."""
    try:
        chip_named(DEFAULT_CHIP if chip is None else chip)
    except ValueError as error:
        raise UsageError(str(error)) from None
    call = Call(function, _reduced(inputs), None if grid is None else Grid.of(grid), chip)
    if function is not None and not (call.inputs or call.grid):
        raise UsageError("--function only says which function gets the values of --input or --grid")
    return call


def _reduced(values: Iterable[Any]) -> list[_Value]:
    """Of numbers and arrays. An array of one integer and no axes counts as that integer."""
    found: list[_Value] = []
    for each in values:
        if not hasattr(each, "shape"):
            found.append(each)
        elif not each.shape and each.dtype.kind in "iub":
            found.append(int(each))
        else:
            found.append(ArraySize(each.shape, each.nbytes))
    return found


def given_for(root: Op, calls: Sequence[Call], is_dump: bool) -> Given:
    """Raises UsageError unless each call fits its function, or IRError if a comment states it.

    A dump may hold only functions that a call is not for.
    """
    inputs: dict[Value, int | ArraySize] = {}
    grids: dict[Function, Grid] = {}
    chips: dict[Function, str] = {}
    called: set[Function] = set()
    for call in calls:
        try:
            is_absent = is_dump and call.grid and not _kernels(root, call.function)
            has_values = (call.inputs or call.grid) and not is_absent
            functions = _entry_points(root, call.function) if has_values else []
            for function in functions:
                if function in called:
                    raise UsageError(f"@{function.symbol_name} has a launch already")
                called.add(function)
                inputs |= _inputs_for(function, call)
                grids |= {function: Grid(*call.grid)} if call.grid else {}
            if call.chip:
                chips |= dict.fromkeys(
                    functions if call.function else root.walk(Function), call.chip
                )
        except UsageError as error:
            if call.stated_at is None:
                raise
            raise IRError(call.stated_at, f"this launch does not fit: {error}") from None
    return Given(inputs, grids, chips)


def _kernels(root: Op, name: str | None) -> list[Function]:
    found = [each for each in root.walk(Function) if is_launched(each) or is_triton(each)]
    return [each for each in found if name is None or _is_named(each, name)]


def _is_named(function: Function, name: str) -> bool:
    """A mixed kernel keeps its name when it is split."""
    return name in (function.symbol_name, name_of(function))


def _inputs_for(function: Function, call: Call) -> Inputs:
    arguments = [a for a in function.regions[0].entry.arguments if str(a.type) not in _SUPPLIED]
    if call.grid:
        arguments = [arguments[index] for index in _own_arguments(function)]
    if call.inputs and len(arguments) != len(call.inputs):
        takes = counted(len(arguments), "input") + " besides its grid" * bool(call.grid)
        raise UsageError(f"@{function.symbol_name} takes {takes}, but was given {len(call.inputs)}")
    inputs: dict[Value, int | ArraySize] = {}
    for argument, value in zip(arguments, call.inputs, strict=False):
        try:
            if (known := _conformed(value, argument, bool(call.grid))) is not None:
                inputs[argument] = known
        except ValueError:
            what = f"argument {argument.index} of @{function.symbol_name}"
            shown = f"the shape {[*value.shape]}" if isinstance(value, ArraySize) else value
            raise UsageError(f"{what} is {argument.type}, but was given {shown}") from None
    return inputs


def _own_arguments(function: Function) -> list[int]:
    if not (is_triton(function) or is_kernel(function)):
        raise UsageError(f"--grid is for a kernel, and @{function.symbol_name} is none")
    try:
        return arguments_of(function).own
    except IRError as error:
        raise UsageError(error.diagnostic.message) from None


def _entry_points(root: Op, name: str | None) -> list[Function]:
    functions = {
        each.sym_name: each
        for each in host_functions(root)
        if isinstance(each, Symbol) and not each.is_external
    }
    if name is not None and name not in functions:
        name = next((key for key, each in functions.items() if _is_named(each, name)), name)
    if name is not None and name not in functions:
        raise UsageError(f"there is no function '{name}'{nearest(name, functions)}")
    public = [key for key, each in functions.items() if each.is_public]
    chosen = [name] if name else [key for key in public if is_launched(functions[key])] or public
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


def _conformed(value: _Value, argument: Value, is_pointer: bool) -> int | ArraySize | None:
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
        if is_pointer and type.shape == (DYNAMIC,) and isinstance(value, ArraySize):
            return value._replace(shape=(prod(shape),))
        if any(n not in (size, DYNAMIC) for n, size in zip(type.shape, shape, strict=True)):
            raise ValueError
    elif bit_width(type) is not None and shape:
        raise ValueError
    return value if isinstance(value, ArraySize) else None
