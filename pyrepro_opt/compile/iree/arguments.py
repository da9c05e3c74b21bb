"""The arguments and weights of a verification, as files that IREE's runtime can take."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyrepro_opt.analysis.stage import entry_functions
from pyrepro_opt.compile.job import Job
from pyrepro_opt.compile.verdict import say_seeded
from pyrepro_opt.dialects.hal.types import BUFFER_VIEW, FENCE
from pyrepro_opt.dialects.hal.views import element_type_code
from pyrepro_opt.ir.diagnostics import IRError, UsageError, counted
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import ShapedType, TensorType, bit_width
from pyrepro_opt.numerics.arrays import to_bytes, type_of_dtype
from pyrepro_opt.report.request import Request
from pyrepro_opt.run.caller import about
from pyrepro_opt.run.calling import Array, conform
from pyrepro_opt.run.samples import contents_of, sample
from pyrepro_opt.run.seeded_weights import SeededWeights

_ALIGNMENT = 64


def functions_to_call(root: Op, job: Job) -> list[Function]:
    functions = Request(root, job.function).functions() if job.function else entry_functions(root)
    if not functions:
        raise root.error("has no public function, so nothing can be verified")
    if job.inputs and len(functions) > 1:
        names = ", ".join(each.symbol_name or "" for each in functions)
        raise UsageError(f"say which function gets the inputs with --function: {names}")
    return functions


def _wanting_input(function: Function) -> list[Value]:
    return [each for each in function.regions[0].entry.arguments if each.type != FENCE]


def inputs_of(function: Function, job: Job) -> list[Array]:
    """The given ones, held against the function's types, or else some from the seed."""
    arguments, random = _wanting_input(function), np.random.default_rng(job.seed)
    if job.inputs and len(job.inputs) != len(arguments):
        takes = f"takes {counted(len(arguments), 'input')}, but was given {len(job.inputs)}"
        raise IRError(function.location, f"@{function.symbol_name} {takes}")
    inputs = []
    for place, argument in enumerate(arguments):
        with about(function, f"argument {place} of @{function.symbol_name}"):
            if not job.inputs:
                inputs.append(sample(argument, random, job.dim))
            elif (type := contents_of(argument)) is None:
                inputs.append(np.asarray(job.inputs[place]))
            else:
                shaped = type if isinstance(type, ShapedType) else TensorType((), type)
                inputs.append(conform(job.inputs[place], shaped))
    return inputs


def saved(function: Function, inputs: Sequence[Array], stem: Path) -> list[Any]:
    """For each argument, "fence", a number, or the file and type of a buffer."""
    arrays, found = iter(inputs), list[Any]()
    for argument in function.regions[0].entry.arguments:
        if argument.type == FENCE:
            found.append("fence")
        elif bit_width(argument.type) is not None:
            number = next(arrays)
            found.append(int(number) if number.dtype.kind in "biu" else float(number))
        else:
            array, type = next(arrays), contents_of(argument)
            element = type.element if isinstance(type, ShapedType) else type_of_dtype(array.dtype)
            file = stem.with_name(f"{stem.name}-{argument.index}.bin")
            to_bytes(array, element).tofile(file)
            found.append(
                {
                    "file": str(file),
                    "shape": array.shape,
                    "element": str(element),
                    "code": element_type_code(element),
                    "is_view": argument.type == BUFFER_VIEW,
                }
            )
    return found


def parameter_files(root: Op, job: Job, folder: Path) -> list[tuple[str, str]]:
    """Each with its scope. If none is given, the seed gives the weights."""
    if job.parameters:
        split = [each.partition("=")[::2] if "=" in each else ("", each) for each in job.parameters]
        for _, path in split:
            with open(path, "rb"):
                pass
        return split
    weights, files = SeededWeights(root, job.seed), []
    sizes = weights.declared_sizes()
    say_seeded(len(sizes))
    for index, scope in enumerate(dict.fromkeys(scope for scope, _ in sizes)):
        table, end = {}, 0
        for key, size in [(key, size) for (own, key), size in sizes.items() if own == scope]:
            table[key] = {"dtype": "U8", "shape": [size], "data_offsets": [end, end := end + size]}
        header = json.dumps(table, separators=(",", ":"), ensure_ascii=False).encode()
        header += b" " * (-(len(header) + 8) % _ALIGNMENT)
        with (folder / f"weights-{index}.safetensors").open("wb") as file:
            file.write(len(header).to_bytes(8, "little") + header)
            for key in table:
                weights.read(scope, key, 0, sizes[scope, key]).tofile(file)
                weights.made.clear()  # A model's weights may not fit in memory twice.
        files.append((scope, file.name))
    return files
