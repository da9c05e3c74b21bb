"""Runs plain IREE's module and ours on the same inputs, or numpy where they cannot run."""

from __future__ import annotations

import json
import re
import shutil
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from pyrepro_opt.api.trials import CallRecord, Trial
from pyrepro_opt.compile.iree import arguments
from pyrepro_opt.compile.job import Check, Figure, Job
from pyrepro_opt.compile.tools import IREE
from pyrepro_opt.compile.verdict import Mismatch, check_on_numpy, judge
from pyrepro_opt.compile.workspace import Ended, Workspace
from pyrepro_opt.dialects.hal.views import element_type_of_code
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, Multiline, emit
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.op import Op
from pyrepro_opt.numerics.arrays import from_bytes
from pyrepro_opt.run.caller import Outcome
from pyrepro_opt.run.calling import Array
from pyrepro_opt.run.global_state import has_state

_PATIENCE, _LEAST_PATIENCE = 20, 60.0
"""Our module hangs if it takes so many times as long as IREE's, and so many seconds more."""


def verify(
    source: Document, plan: Document, modules: tuple[Path, Path], job: Job, space: Workspace
) -> tuple[Check, list[Figure], dict[str, Sequence[Any]]]:
    """The verdict, what was measured, and each function's inputs. `modules` has IREE's first."""
    space.progress("running IREE's module")
    runtime = _Runtime(source.root, job, space)
    start = monotonic()
    theirs = runtime.call(modules[0], None)
    if isinstance(theirs, Ended):
        if not runtime.is_unable(modules[0], theirs):
            raise theirs.error().note(
                NOWHERE, "that is plain IREE's module, so nothing is verified"
            )
        why = theirs.said.strip().partition("\n")[0] or "it uses instructions that this CPU lacks"
        warning = Diagnostic("warning", NOWHERE, "the target cannot run here, so numpy checks it")
        emit(warning.note(NOWHERE, why))
        space.progress("running on numpy")
        return check_on_numpy(source.root, plan.root, job), [], {}
    space.progress("running our module")
    ours = runtime.call(modules[1], _LEAST_PATIENCE + _PATIENCE * (monotonic() - start))
    if isinstance(ours, Ended):
        message = f"IREE's module runs, but with ours {ours.error().diagnostic.message}"
        raise Mismatch(NOWHERE, Multiline(message))
    check = Check("IREE's runtime", judge(_trial(theirs), _trial(ours), "plain IREE"))
    space.progress("measuring")
    figures = []
    for name in runtime.inputs:
        held = [runtime.held(module, name) for module in modules]
        figures += [
            Figure(name, "measured peak", "bytes", *held),
            Figure(
                name, "time of a call", "seconds", theirs["seconds"][name], ours["seconds"][name]
            ),
        ]
    return check, figures, runtime.inputs


class _Runtime:
    def __init__(self, root: Op, job: Job, space: Workspace) -> None:
        self._space, self._orders = space, space.folder / "orders.json"
        self._drivers = _drivers(root)
        self._parameters = arguments.parameter_files(root, job, space.folder)
        self.inputs: dict[str, Sequence[Any]] = {}
        self._arguments: dict[str, list[Any]] = {}
        for index, function in enumerate(arguments.functions_to_call(root, job)):
            name, stem = function.symbol_name or "", space.folder / f"input-{index}"
            self.inputs[name] = arguments.inputs_of(function, job)
            self._arguments[name] = arguments.saved(function, self.inputs[name], stem)
        orders = {
            "drivers": self._drivers,
            "parameters": self._parameters,
            "functions": self._arguments,
            "repeats": not has_state(root),
        }
        self._orders.write_text(json.dumps(orders), "utf-8")

    def call(self, module: Path, seconds: float | None) -> Ended | dict[str, Any]:
        """What `caller.py` recorded, or how it failed."""
        (folder := module.with_suffix("")).mkdir()
        command = "-P", Path(__file__).with_name("caller.py"), self._orders, module, folder
        ended = self._space.start(_python(), *command, name="IREE's runtime").wait(seconds)
        return ended if ended.status != 0 else json.loads((folder / "calls.json").read_bytes())

    def is_unable(self, module: Path, ended: Ended) -> bool:
        """Whether this machine lacks the module's device, instructions or runtime modules."""
        if ended.status == -signal.SIGILL or not (module.with_suffix("") / "has-devices").exists():
            return True
        is_loaded = (module.with_suffix("") / "is-loaded").exists()
        return not is_loaded and "parameter" not in ended.said

    def held(self, module: Path, name: str) -> int | None:
        """The most bytes that one call has from the device's queue. None if it keeps no record."""
        if len(self._drivers) > 1:  # The runtime would record only the first device.
            return None
        profile = module.with_suffix(".ireeprof")
        ran = self._space.start(
            IREE.find("iree-run-module"),
            f"--module={module}",
            f"--function={name}",
            *(f"--device={each}" for each in self._drivers),
            *(f"--parameters={f'{scope}=' * bool(scope)}{at}" for scope, at in self._parameters),
            *(f"--input={_spelt(each)}" for each in self._arguments[name] if each != "fence"),
            "--output_max_element_count=0",
            "--device_profiling_mode=memory-events",
            f"--device_profiling_output={profile}",
        ).wait()
        if ran.status:
            return None
        listed = self._space.start(IREE.find("iree-profile"), "memory", "--format=jsonl", profile)
        if (ended := listed.wait()).status:
            return None
        rows = [json.loads(line) for line in ended.said.splitlines() if line.startswith("{")]
        signs = {"queue_alloca": 1, "queue_dealloca": -1}
        changes = [
            signs[r["event_type"]] * r["length"] for r in rows if r.get("event_type") in signs
        ]
        return int(max(accumulate(changes, initial=0)))


def _python() -> Path:
    """Ours, or else the one that IREE's commands are installed in."""
    if find_spec("iree") and find_spec("iree.runtime"):
        return Path(sys.executable)
    script = shutil.which("iree-run-module")
    if script and (python := shutil.which("python", path=Path(script).resolve().parent)):
        return Path(python)
    raise IREE.missing("--verify needs IREE's runtime for Python")


def _drivers(root: Op) -> list[str]:
    """One for each device of the program, of the first kind that the device may be."""
    values = [
        str(each.initial_value) for each in root.walk(Global) if "device" in str(each.global_type)
    ]
    kinds = [found[1] for each in values if (found := re.search(r'device\.target<"([\w-]+)', each))]
    return ["local-task" if kind == "local" else kind for kind in kinds or ["local"]]


def _spelt(argument: Any) -> str:
    """As `iree-run-module` takes it."""
    if not isinstance(argument, dict):
        return str(argument)
    type = "x".join([*map(str, argument["shape"]), argument["element"]])
    return f"{'&' * (not argument['is_view'])}{type}=@{argument['file']}"


def _trial(recorded: dict[str, Any]) -> Trial:
    def record(results: list[Any], given: list[Any]) -> CallRecord:
        buffers = {at: _array(each) for at, each in enumerate(given) if isinstance(each, dict)}
        return CallRecord(Outcome([_array(each) for each in results], buffers), set(), set())

    return Trial({name: [record(*each) for each in all] for name, all in recorded["calls"].items()})


def _array(saved: Any) -> Array:
    if not isinstance(saved, dict):
        return np.asarray(saved or 0)
    raw, element = np.fromfile(saved["file"], np.uint8), element_type_of_code(saved["code"])
    return raw if element is None else from_bytes(raw, element, tuple(saved["shape"]))
