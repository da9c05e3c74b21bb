"""`bishengir-compile`, with our steps in place of its multi-buffering, planning and sync.

The compiler has no flag to stop or resume at a pass, so the IR comes from its dumps. It takes one
function through several passes before it starts on the next, which leaves the halves of a mixed
kernel at different stages. So the dump is that after the last pass that sees the whole module.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.api.sources import BYTECODE
from pyrepro_opt.compile import steps
from pyrepro_opt.compile.job import Check, Compilation, Figure, Job
from pyrepro_opt.compile.tools import ASCEND
from pyrepro_opt.compile.workspace import Ended, Workspace
from pyrepro_opt.dialects.hivm.launch import is_launched, name_of
from pyrepro_opt.dialects.hivm.machine import UnknownChipError, chip_named
from pyrepro_opt.dialects.hivm.sync import PipeBarrier, SetFlag, WaitFlag
from pyrepro_opt.ir.diagnostics import NOWHERE, IRError, UsageError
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
# This compiler syncs the cores only after it has planned, so the steps keep its addresses.
_REGISTER_BASED = _Family(
    "-a5", "hivm-insert-anchors-and-backup", "hivm-graph-sync-solver", _TO_PIPES
)
_FIRST_AFTER_SYNC = "lower-memref-ext"
_AFTER_SYNC = (
    f"{_FIRST_AFTER_SYNC},func.func(hivm-add-ffts-to-syncblocksetop,hivm-lift-lowest-stride),"
    "inline-scope{force-inline=true},enable-hivmc-compatible-print,annotation-lowering,"
    "func.func(hivm-insert-init-and-finish-for-debug,hivm-mark-disable-load),"
    "hivm-mark-sync-block-lock-with-subblock,hivm-insert-free-lock-var-before-return"
)
"""What a memory-based chip's compiler does after sync, short of its calls to the library."""
_NO_HIVM = "with these flags, bishengir-compile never plans the kernel, so neither can we"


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
        self._pass_ids: list[str] = []
        """How the compiler names each run of the first pass after sync."""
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
        dump, theirs, ended = self._front_half()
        if job.emit == "module":
            self._expect_back_end(ended)
        start = self._opt(dump, f"func.func({self.family.then})", "start.mlir")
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
        output = self._emitted(ready) if job.emit == "ir" else self._back_half(ready)
        return Compilation(output.read_bytes(), "Ascend", plan, figures, None, check)

    def _front_half(self) -> tuple[Path, Path | None, Ended]:
        """The dump to start from, that of the vendor's own plan if it has one, and how it ended."""
        self.space.progress("the vendor's front half")
        folder, last, marker = self.space.folder, self.family.last_on_module, self.family.marker
        ended = self.space.start(
            self.compiler,
            self.job.path,
            *self.flags.for_whole_ir().without("mlir-print-*"),
            "--mlir-disable-threading",
            "--mlir-print-debuginfo",
            f"--mlir-print-ir-after={last}",
            f"--mlir-print-ir-before={_FIRST_AFTER_SYNC},{marker}",
            f"--mlir-print-ir-tree-dir={folder / 'dumps'}",
            *["--print-pass-id"] * (self.family is _REGISTER_BASED),
            *("-o", folder / "theirs.o"),
        ).wait()
        self._pass_ids = re.findall(rf"\[PassID\] ({_FIRST_AFTER_SYNC}/\S+)", ended.said)
        ended = ended._replace(said=re.sub(r"\[PassID\] .*\n", "", ended.said))
        # The vendor's own planner may fail after our dump, and ours may still find room.
        dumps = sorted(folder.glob("dumps/*/*.mlir"), key=lambda each: int(each.name.split("_")[0]))
        ours = [each for each in dumps if each.stem.endswith(f"_{last}")]
        if not ours or not any(folder.glob(f"dumps/*/*/*{marker}.mlir")):
            raise ended.error() if ended.status else IRError(NOWHERE, _NO_HIVM)
        later = dumps[dumps.index(ours[-1]) + 1 :]
        return ours[-1], later[-1].rename(folder / "vendor-plan.mlir") if later else None, ended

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

    def _back_half(self, ready: Path) -> Path:
        self.space.progress("the vendor's back half")
        output = self.space.folder / "ours.o"
        if self.family is _REGISTER_BASED:  # Its compiler can swap IR in on the way.
            if not self._pass_ids:
                raise IRError(NOWHERE, f"{self.compiler.name} never comes to {_FIRST_AFTER_SYNC}")
            given = [self.job.path, *self.flags, f"--inject-ir-before={self._pass_ids[-1]}@{ready}"]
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


def _name(plan: Document) -> str:
    kernels = [name_of(each) for each in plan.root.walk(Function) if is_launched(each)]
    return ", @".join(dict.fromkeys(kernels))


def _syncs(plan: Document | None) -> int | None:
    if plan is None:
        return None
    return sum(isinstance(op, SetFlag | WaitFlag | PipeBarrier) for op in plan.root.walk())
