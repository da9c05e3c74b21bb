"""Holds a memory report against an earlier one, of which only the JSON is left."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pyrepro_opt.ir.diagnostics import UsageError
from pyrepro_opt.report.content import Block, Heading, Json, Report, Table, size_text
from pyrepro_opt.report.files import VERSION
from pyrepro_opt.report.memory.buffers import BRIEF, device_text

_LOADING = "the peak while loading"


class _Figures(NamedTuple):
    """Of one part of a report. A figure is None if it is unknown."""

    calls: dict[str, int | None]
    required: dict[str, int | None]
    """More that may not grow. A report need not have all."""
    samples: dict[tuple[str, str], int | None]
    """Of each function's peak, along the dimensions that no input gave."""
    pools: dict[str, int | None]
    """Bytes may move between these, as when a result lends its memory."""
    buffers: Counter[str]
    """Those that are alive at a peak."""
    globals: Counter[str]
    inputs: dict[str, int | None]


class Baseline:
    def __init__(self, name: str) -> None:
        """Raises UsageError unless the file holds the JSON of a memory report."""
        self._name, text = name, Path(name).read_bytes()
        self.grown: list[str] = []
        """A sentence for each figure that is above it, in all that it was compared with."""
        try:
            report = json.loads(text)
            if report["report"] != "memory":
                raise ValueError("it is a report of another kind")
            if report["version"] != VERSION:
                raise ValueError(f"only version {VERSION} can be read")
            self._parts = [_figures(each) for each in report["parts"]]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            why = f"it lacks {error}" if isinstance(error, KeyError) else "it has another form"
            why = str(error) if isinstance(error, ValueError) else why
            raise UsageError(f"the baseline {name} is no memory report in JSON: {why}") from None

    def compared(self, report: Report, part: int) -> Report:
        """The report on one part of the input, with what changed."""
        if part >= len(self._parts):
            raise UsageError(f"the baseline {self._name} has fewer parts than the input")
        old, new = self._parts[part], _figures(report.data)
        grown = list(_growth(old, new))
        self.grown += grown
        blocks: list[Block] = [Heading(f"Against {self._name}"), *(grown or ["Nothing grew."])]
        if other := [
            name for name, value in new.inputs.items() if old.inputs.get(name, value) != value
        ]:
            blocks.append(f"The inputs differ from the baseline's, in {' and '.join(other)}.")
        before = old.calls | old.required | old.pools
        now = new.calls | new.required | new.pools
        totals = [_row(name, before[name], size) for name, size in now.items() if name in before]
        blocks.append(Table("Totals", ["Before", "Now", "Change", "Of"], totals, 3))
        # The first reports name no globals.
        had, has = old.buffers + old.globals, new.buffers
        has = has + new.globals if _LOADING in old.required else has
        larger = [(name, had[name], has[name]) for name, _ in (has - had).most_common()]
        if grown and larger:
            rows = [_row(*each) for each in larger]
            blocks.append(Table("Larger or new", ["Before", "Now", "Change", "Of"], rows, 3, BRIEF))
        data = {
            "file": self._name,
            "grown": grown,
            "larger": [{"name": name, "before": a, "now": b} for name, a, b in larger],
        }
        return Report([*blocks, *report.blocks], {**report.data, "baseline": data})


def _growth(old: _Figures, new: _Figures) -> Iterator[str]:
    for name, size in (new.calls | new.required).items():
        if name in old.calls or name in old.required:
            yield from _grown(name, (old.calls | old.required)[name], size)
        elif name in new.calls and size != 0:
            yield f"{name} is not in the baseline"
    worst: dict[str, str] = {}
    for (name, where), size in new.samples.items():
        for text in _grown(f"{name} with {where}", old.samples.get((name, where)), size):
            worst[name] = text
    yield from worst.values()


def _grown(name: str, old: int | None, new: int | None) -> Iterator[str]:
    if new is None:
        yield f"{name} is unknown, so it may have grown"
    elif old is not None and new > old:
        yield f"{name} grew from {old:,} to {new:,} bytes"


def _row(name: str, old: int | None, new: int | None) -> list[str]:
    change = ""
    if old is not None and new is not None and new != old:
        change = ("+" if new > old else "-") + size_text(abs(new - old))
    return [*["unknown" if each is None else size_text(each) for each in (old, new)], change, name]


def _figures(part: Json) -> _Figures:
    """The first reports of version 1 lack the keys that are read with `get`."""
    found = _Figures({}, {}, {}, {}, Counter(), Counter(), {})
    for function in part["functions"]:
        _add_call(found, function)
    sizes = [_size(each["size"]) for each in part["initializers"]]
    kept = None if None in sizes else sum(filter(None, sizes))
    found.required["what the initializers do not free"] = kept
    if process := part.get("process"):
        found.required[_LOADING] = _size(process["loading_peak"])
        for each in process["globals"]:
            found.globals[f"{each['name']}, in a global"] += _size(each["size"]) or 0
    return found


def _add_call(found: _Figures, function: Json) -> None:
    symbol = f"@{function['function']}"
    name = f"the peak of {symbol}"
    found.calls[name] = _size(function["peak"])
    for each in devices if len(devices := function.get("devices", ())) > 1 else ():
        found.required[f"{name} on {device_text([each['device']])}"] = _size(each["peak"])
    for pool in function["pools"]:
        where = f"{pool['lifetime']} peak of {symbol} on {device_text([pool['device']])}"
        found.pools[f"the {where}"] = _size(pool["peak"])
        for each in pool["alive"]:
            found.buffers[f"{each['name']}, at the {where}"] += _size(each["size"]) or 0
    dimensions = function.get("dimensions", ())
    others = "".join(f", {e['meaning']} at {e['value']}" for e in dimensions if e["given"])
    for each in dimensions:
        found.inputs[f"{each['meaning']} of {symbol}"] = _size(each["value"])
        for sample in () if each["given"] else each["samples"]:
            where = f"{each['meaning']} at {sample['value']}{others}"
            if sample["value"] != each["value"]:
                found.samples[name, where] = _size(sample["peak"])


def _size(value: Any) -> int | None:
    if value is not None and not (type(value) is int and 0 <= value < 1 << 128):
        raise ValueError("a size in it is no whole number of bytes")
    return value
