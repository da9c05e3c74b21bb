"""`bishengir-compile`, with our steps in place of its multi-buffering, planning and sync.

The compiler has no flag to stop or resume at a pass, so the IR comes from its dumps. It takes one
function through several passes before it starts on the next, which leaves the halves of a mixed
kernel at different stages. So the dump is that after the last pass that sees the whole module.

The compiler for chips with vector registers syncs the cores of a block only once it has planned.
But it can swap IR in before any pass, so it runs a second time, with our addresses for its own.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.analysis.kernel.program import is_kernel
from pyrepro_opt.api.sources import BYTECODE
from pyrepro_opt.compile import steps
from pyrepro_opt.compile.job import Check, Compilation, Figure, Job
from pyrepro_opt.compile.tools import ASCEND
from pyrepro_opt.compile.workspace import Ended, Workspace
from pyrepro_opt.dialects.hacc import is_backup
from pyrepro_opt.dialects.hivm.launch import is_launched, name_of
from pyrepro_opt.dialects.hivm.machine import UnknownChipError, chip_named
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, UsageError, emit
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.loading import importing


class _Family(NamedTuple):
    suffix: str
    """Of its tools' names."""
    last_on_module: str
    marker: str
    """A pass on functions that comes soon after that one, and nowhere before it."""
    then: str
    """The passes on functions between the last on the module and our steps."""
    after_steps: str = ""
    """Our passes that ready the plan for the vendor."""


_TO_PIPES = "hivm-lower-to-loops,hivm-decompose-op"
"""These move work to other pipes, so they must come before any sync."""
_CLEAN_UP = "canonicalize-ext,hivm-opt-single-point,canonicalize-ext,memref-dse"
_MEMORY_BASED = _Family(
    "",
    "cse",
    "hivm-inline-load-copy",
    f"{_CLEAN_UP},hivm-inline-load-copy,{_TO_PIPES}",
    ",hivm-enable-multi-buffer",
)
_REGISTER_BASED = _Family(
    "-a5", "hivm-insert-anchors-and-backup", "hivm-graph-sync-solver", _TO_PIPES
)
_PLANNER, _BEFORE_ON_CHIP_PLAN = "hivm-plan-memory", "hivm-alloc-extra-buffer"
"""The planner's earlier runs, before the second of these, are for the workspace."""
_ADDRESSES = "refine-usage,hivm-mark-multi-buffer,reuse-allocations"
"""No work moves yet: the vendor's sync between cores needs it between the anchors that it left."""
_FIRST_AFTER_SYNC = "lower-memref-ext"
_AFTER_SYNC = (
    f"{_FIRST_AFTER_SYNC},func.func(hivm-add-ffts-to-syncblocksetop,hivm-lift-lowest-stride),"
    "inline-scope{force-inline=true},enable-hivmc-compatible-print,annotation-lowering,"
    "func.func(hivm-insert-init-and-finish-for-debug,hivm-mark-disable-load),"
    "hivm-mark-sync-block-lock-with-subblock,hivm-insert-free-lock-var-before-return"
)
"""What a memory-based chip's compiler does after sync, short of its calls to the library."""
_PASS_ID = r"\[PassID\] (.*)\n"
_NO_HIVM = "with these flags, bishengir-compile never plans the kernel, so neither can we"


class _Dumps(NamedTuple):
    """What one call of the compiler has left."""

    folder: Path
    ended: Ended
    pass_ids: list[str]
    """How it names each run of a pass, in order, if it can swap IR in."""

    def of_module(self, name: str) -> list[Path]:
        """Oldest first. Their numbers start again whenever the compiler builds a new module."""
        found = self.folder.glob(f"*/*_{name}.mlir")
        return sorted(found, key=lambda e: (e.stat().st_mtime_ns, int(e.name.split("_")[0])))

    def last_run(self, name: str) -> int:
        """Its place among the ids, or -1."""
        places = [at for at, id in enumerate(self.pass_ids) if id.startswith(f"{name}/")]
        return max(places, default=-1)

    def failure(self) -> IRError:
        return self.ended.error() if self.ended.status else IRError(NOWHERE, _NO_HIVM)


def compile_with(job: Job, space: Workspace) -> Compilation:
    if job.favor == "memory" or job.max_bytes is not None or job.dim or job.parameters:
        raise UsageError("--favor, --max-bytes, --dim and --parameters are for IREE's models")
    return _Route(job, space).compile()


class _Route:
    def __init__(self, job: Job, space: Workspace) -> None:
        self.job, self.space = job, space
        try:
            chip = chip_named(job.flags.value("target") or "")
        except UnknownChipError as error:
            raise UsageError(str(error)) from None
        self.family = _REGISTER_BASED if chip.has_vector_registers else _MEMORY_BASED
        self._past_planner: list[str] = []
        """What gets the compiler past its own planner, if that finds no room."""
        self.compiler = ASCEND.find(f"bishengir-compile{self.family.suffix}")
        self.opt = ASCEND.find(f"bishengir-opt{self.family.suffix}")
        self.source = job.path.read_bytes()
        # Without tuning mode, the compiler starts again with other settings after any failure.
        defaults = ["--enable-auto-multi-buffer=true", "--enable-tuning-mode"]
        if b"global_kernel" in self.source:
            if job.verify and job.grid is None:
                raise UsageError("--verify needs a --grid to launch a Triton kernel on")
            defaults += ["--enable-hfusion-compile", "--enable-triton-kernel-compile"]
        self.flags = job.flags.with_defaults(*defaults)

    def compile(self) -> Compilation:
        job, space, folder = self.job, self.space, self.space.folder
        ASCEND.check_release(
            self.compiler.name, space.start(self.compiler, "--version").wait().said
        )
        dumps = self._front_half("dumps")
        theirs = self._vendors_plan(dumps)
        if job.emit == "module":
            self._expect_back_end(dumps.ended)
        if self.family is _REGISTER_BASED:
            dumps = self._with_our_addresses(dumps)
        start = self._opt(
            self._before_our_steps(dumps), f"func.func({self.family.then})", "start.mlir"
        )
        plan, pipeline = steps.read(start, job), steps.main_job(job) + self.family.after_steps
        steps.run_steps(plan, pipeline, job, space)
        ready = planned = steps.write(plan, folder / "planned.mlir")
        if self.family is _MEMORY_BASED:
            ready = self._opt(planned, _AFTER_SYNC, "ready.mlir")
        plans = steps.read(theirs, job) if theirs else None, plan
        figures = [Figure(_name(plan), "flags and barriers", "count", *map(_syncs, plans))]
        check = None
        if job.verify:
            check = self._verify(start, pipeline, ready)
            figures += [Figure(_name(plan), "modelled cycles", "count", *map(self._cycles, plans))]
        output = self._emitted(ready) if job.emit == "ir" else self._back_half(ready, dumps)
        return Compilation(output.read_bytes(), "Ascend", plan, figures, None, check)

    def _front_half(self, name: str, *swaps: str) -> _Dumps:
        self.space.progress("the vendor's front half")
        folder, can_swap = self.space.folder, self.family is _REGISTER_BASED
        before = [_FIRST_AFTER_SYNC, self.family.marker, *[_PLANNER] * can_swap]
        ended = self.space.start(
            self.compiler,
            self.job.path,
            *self.flags.for_whole_ir().without("mlir-print-*"),
            *swaps,
            "--mlir-disable-threading",
            "--mlir-print-debuginfo",
            f"--mlir-print-ir-after={self.family.last_on_module}",
            f"--mlir-print-ir-before={','.join(before)}",
            f"--mlir-print-ir-tree-dir={folder / name}",
            *["--print-pass-id"] * can_swap,
            *("-o", folder / "theirs.o"),
        ).wait()
        ids, said = re.findall(_PASS_ID, ended.said), re.sub(_PASS_ID, "", ended.said)
        return _Dumps(folder / name, ended._replace(said=said), ids)

    def _before_our_steps(self, dumps: _Dumps) -> Path:
        """The vendor's own planner may fail after this dump, and ours may still find room."""
        found = dumps.of_module(self.family.last_on_module)
        if not found or not any(dumps.folder.glob(f"*/*/*{self.family.marker}.mlir")):
            raise dumps.failure()
        return found[-1]

    def _vendors_plan(self, dumps: _Dumps) -> Path | None:
        """The dump of the vendor's own plan, if it got that far."""
        if not any(dumps.folder.glob(f"*/*/*{self.family.marker}.mlir")):
            return None
        *_, last = dumps.of_module("*")
        is_synced = last.stem.endswith(_FIRST_AFTER_SYNC)
        return last.rename(self.space.folder / "vendor-plan.mlir") if is_synced else None

    def _with_our_addresses(self, dumps: _Dumps) -> _Dumps:
        job, space, planner = self.job, self.space, dumps.last_run(_PLANNER)
        if not 0 <= dumps.last_run(_BEFORE_ON_CHIP_PLAN) < planner:
            raise dumps.failure()
        dump, id = dumps.of_module(_PLANNER)[-1], dumps.pass_ids[planner]
        has_planned = dumps.last_run(self.family.marker) > planner
        plan = steps.read(self._opt(dump, f"func.func({_TO_PIPES})", "unplanned.mlir"), job)
        try:
            steps.run_steps(plan, _ADDRESSES, job, space)
        except IRError as error:
            if not has_planned:
                raise
            message = f"the vendor's addresses are kept, since {error.diagnostic.message}"
            emit(Diagnostic("warning", error.diagnostic.location, message))
            return dumps
        addressed = steps.write(plan, space.folder / "addressed.mlir")
        if not has_planned:  # Its planner takes no addresses, so it gets nothing to plan.
            _empty_kernels(plan)
            empty = steps.write(plan, space.folder / "empty.mlir")
            self._past_planner = [f"--inject-ir-before={id}@{empty}"]
        return self._front_half("again", *self._past_planner, f"--inject-ir-after={id}@{addressed}")

    def _expect_back_end(self, ended: Ended) -> None:
        if missing := re.search(r"Cannot find (hivmc\S*)|Failed to run `(hivmc)", ended.said):
            what = f"the chip's back end, {missing[1] or missing[2]}, is not installed"
            raise IRError(NOWHERE, f"{what}; it comes with CANN, and --emit=ir works without it")

    def _opt(self, source: Path, passes: str, name: str) -> Path:
        pipeline, output = f"--pass-pipeline=builtin.module({passes})", self.space.folder / name
        self.space.run(self.opt, source, pipeline, "--mlir-print-debuginfo", "-o", output)
        return output

    def _emitted(self, ready: Path) -> Path:
        printing = self.flags.only("mlir-print-*", "mlir-elide-*").without("mlir-print-ir-*")
        self.space.run(self.opt, ready, *printing, "-o", self.space.folder / "emitted.mlir")
        return self.space.folder / "emitted.mlir"

    def _back_half(self, ready: Path, dumps: _Dumps) -> Path:
        self.space.progress("the vendor's back half")
        output = self.space.folder / "ours.o"
        if self.family is _REGISTER_BASED:
            if (place := dumps.last_run(_FIRST_AFTER_SYNC)) < dumps.last_run(_PLANNER):
                raise IRError(NOWHERE, f"{self.compiler.name} never comes to {_FIRST_AFTER_SYNC}")
            # It takes only one swap before a pass, and one after.
            lowered = self._opt(ready, _FIRST_AFTER_SYNC, "lowered.mlir")
            swaps = [*self._past_planner, f"--inject-ir-after={dumps.pass_ids[place]}@{lowered}"]
            given = [self.job.path, *self.flags, *swaps]
        else:
            done = "enable-hfusion-compile", "enable-hivm-compile", "enable-torch-compile"
            lowered = self._opt(ready, "convert-hivm-to-std", "lowered.mlir")
            given = [lowered, *self.flags.without(*done), "--enable-hivm-compile=false"]
        self.space.run(self.compiler, *given, "-o", output)
        if not output.exists():
            raise IRError(NOWHERE, f"{self.compiler.name} wrote no {output.suffix} file")
        return output

    def _verify(self, start: Path, pipeline: str, ready: Path) -> Check:
        with importing():
            from pyrepro_opt.compile.reproducer import kept_on_mismatch
            from pyrepro_opt.compile.verdict import check_on_numpy

        self.space.progress("running on numpy")
        job, source = self.job, self.job.path
        if self.source.startswith(BYTECODE):
            source = self._opt(source, "", "text.mlir")
        with kept_on_mismatch(job, start, pipeline, [ready]):
            return check_on_numpy(steps.read(source, job).root, steps.read(ready, job).root, job)

    def _cycles(self, plan: Document | None) -> int | None:
        with importing():
            from pyrepro_opt.compile.verdict import run_options
            from pyrepro_opt.report.kinds.timeline import describe
            from pyrepro_opt.report.request import Request

        job = self.job
        if plan is None or not job.inputs:
            return None
        options = run_options(job)._replace(schedule="in-order")
        try:
            return int(
                describe(Request(plan.root, job.function, job.inputs, options)).data["length"]
            )
        except IRError:  # The vendor's plan may race.
            return None


def _empty_kernels(plan: Document) -> None:
    for function in plan.root.walk(Function):
        if is_kernel(function) or is_backup(function):
            for op in reversed([*function.regions[0].entry.ops][:-1]):
                op.erase()


def _name(plan: Document) -> str:
    kernels = [name_of(each) for each in plan.root.walk(Function) if is_launched(each)]
    return ", @".join(dict.fromkeys(kernels))


def _syncs(plan: Document | None) -> int | None:
    if plan is None:
        return None
    return sum(isinstance(op, SetFlag | WaitFlag | PipeBarrier) for op in plan.root.walk())
