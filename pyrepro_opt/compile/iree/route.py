"""IREE's front half, our steps, and IREE's back half."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyrepro_opt.api.sources import BYTECODE
from pyrepro_opt.compile import steps
from pyrepro_opt.compile.flags import Flags
from pyrepro_opt.compile.iree import phases, settings
from pyrepro_opt.compile.iree.branches import check_branches
from pyrepro_opt.compile.iree.figures import Figures
from pyrepro_opt.compile.iree.initializers import join_initializers
from pyrepro_opt.compile.iree.phases import END, FLOW, PHASES, STREAM
from pyrepro_opt.compile.job import Check, Compilation, Figure, Job
from pyrepro_opt.compile.tools import IREE
from pyrepro_opt.compile.workspace import Child, Workspace
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, UsageError, emit
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.op import Op

_FORM_OF_OUTPUT = (
    "compile-to", "output-format", "emit-mlir-bytecode*", "iree-vm-bytecode-module-output-format",
)  # fmt: skip
_WATCHING = ("mlir-print-ir-*", "mlir-timing*", "dump-compilation-phases-to", "iree-*-dump-*")
_FOR_FIGURES = (
    "--mlir-elide-resource-strings-if-larger=64", "--mlir-elide-elementsattrs-if-larger=64",
    "--mlir-disable-threading", "--verify=false",
)  # fmt: skip
_LOCATIONS = "--mlir-print-debuginfo"
_FEW_INITIALIZERS = 8


def compile_with(job: Job, space: Workspace) -> Compilation:
    if job.grid:
        raise UsageError("--grid is for a kernel, with --target=Ascend...")
    return _Route(job, space).compile()


class _Route:
    def __init__(self, job: Job, space: Workspace) -> None:
        self.job, self.space = job, space
        self.compiler, self.opt = IREE.find("iree-compile"), IREE.find("iree-opt")
        self.flags = job.flags.without("compile-from")
        self.inner = self.flags.without(*_FORM_OF_OUTPUT).for_whole_ir()
        """For a call whose output the user does not see."""
        self.quiet = self.inner.without(*_WATCHING)
        """For one that is not on the way to the user's output either."""

    def compile(self) -> Compilation:
        job, space = self.job, self.space
        IREE.check_release("iree-compile", space.start(self.compiler, "--version").wait().said)
        source, phase = self._source()
        if why := self._nothing_to_plan(phase):
            return self._unplanned(source, phase, why)
        settings.check_settings(self.flags)
        flow = source if phase == FLOW else self._front_half(source, phase)
        start, their_plan = self._start(flow)
        pipeline = f"convert-to-stream,{steps.main_job(job)}"
        space.progress("reading")
        plan = steps.read(start, job)
        settings.set_limits(plan.root, self.flags)
        join_initializers(plan.root)
        steps.run_steps(plan, pipeline, job, space)
        planned = steps.write(plan, space.folder / "planned.mlir")
        ready = self._ready(planned)
        # The reference comes first, so that the files which IREE's flags ask for end up as ours.
        reference = self._reference(flow) if job.verify else None
        output = self._emitted(ready) if job.emit == "ir" else self._back_half(ready, self.flags)
        check: Check | None = None
        measured: list[Figure] = []
        inputs: dict[str, Sequence[Any]] = {}
        if reference:
            with importing():
                from pyrepro_opt.compile.iree.verification import verify
                from pyrepro_opt.compile.reproducer import kept_on_mismatch

            is_module = job.emit == "module" and not list(self.flags.only(*_FORM_OF_OUTPUT))
            ours = output if is_module else self._back_half(ready, self.quiet, "runnable.vmfb")
            with kept_on_mismatch(job, start, pipeline, [planned]):
                check, measured, inputs = verify(
                    steps.read(flow, job), plan, (reference, ours), job, space
                )
        space.progress("comparing the plans")
        figures = Figures(job, inputs)
        rows = figures.of(self._read_theirs(their_plan), plan.root) + measured
        return Compilation(output.read_bytes(), "IREE", plan, rows, figures.dim, check)

    def _source(self) -> tuple[Path, int]:
        """The input, as text if we are to read it, and the last phase that it has been through."""
        path, stated = self.job.path, phases.stated_phase(self.job.flags, "compile-from")
        text = path.read_bytes()
        if text.startswith(BYTECODE):
            if stated != FLOW and not phases.may_be_lowered(text):
                return path, stated or 0
            path = self.space.folder / "text.mlir"
            self.space.run(self.opt, self.job.path, _LOCATIONS, "-o", path)
            text = path.read_bytes()
        found = phases.phase_of(text)
        if stated is not None and stated < STREAM <= found:
            wrong = f"IREE would compile them wrongly with --compile-from={PHASES[stated]}"
            raise UsageError(f"{self.job.path} has Stream commands, and {wrong}")
        return path, found if stated is None else stated

    def _nothing_to_plan(self, phase: int) -> str | None:
        last = phases.stated_phase(self.flags, "compile-to")
        if phase >= STREAM:
            return "the input has a plan already"
        if (END if last is None else last) < STREAM:
            return "--compile-to stops before the Stream phase"
        if self.flags.value("iree-execution-model") == "host-only":
            return "--iree-execution-model=host-only has no Stream phase"
        if self.flags.value("compile-mode") not in (None, "std"):
            return "this --compile-mode has no Stream phase"
        return None

    def _unplanned(self, source: Path, phase: int, why: str) -> Compilation:
        job = self.job
        if job.verify or job.emit == "ir" or job.favor == "memory" or job.max_bytes is not None:
            raise UsageError(f"there is no plan of ours to make, emit or verify: {why}")
        emit(Diagnostic("warning", NOWHERE, f"{why}, so IREE does all of the work"))
        if phase == STREAM and job.flags.value("compile-from") is None:
            source = self._ready(source)
        output = self.space.folder / "output"
        self.space.progress("iree-compile")
        self._compile(source, phase, self.flags, output).wait().expect_success()
        self._check(output, self.flags)
        return Compilation(output.read_bytes(), "IREE")

    def _compile(self, source: Path, phase: int, flags: Flags, output: Path, *more: str) -> Child:
        start = f"--compile-from={PHASES[phase]}"
        return self.space.start(self.compiler, source, *flags, start, *more, "-o", output)

    def _front_half(self, source: Path, phase: int) -> Path:
        self.space.progress("IREE's front half")
        flow, more = self.space.folder / "flow.mlir", ("--compile-to=flow", _LOCATIONS)
        self._compile(source, phase, self.inner, flow, *more).wait().expect_success()
        return flow

    def _start(self, flow: Path) -> tuple[Path, Child]:
        """The IR for our steps, and the process that makes IREE's own plan meanwhile."""
        text, folder = flow.read_bytes(), self.space.folder
        theirs, more = folder / "iree-plan.mlir", ["--compile-to=stream"]
        flags = self.quiet.without("mlir-print-*", "mlir-disable-threading")
        is_theirs = phases.has_layouts(text) or settings.changes_conversion(flags)
        if phases.is_stream(text) or not is_theirs:
            joined = flow
            if text.count(b"util.initializer") > _FEW_INITIALIZERS:
                # IREE would join them later. Done first, that halves the time of its plan.
                joined = folder / "joined.mlirbc"
                joining = "--iree-util-combine-initializers", "--emit-bytecode"
                self.space.run(self.opt, flow, *joining, "-o", joined)
            return flow, self._compile(joined, FLOW, flags, theirs, *more, *_FOR_FIGURES)
        self.space.progress("IREE's layouts")
        more += ["--mlir-print-ir-before=iree-stream-refine-usage", _LOCATIONS]
        more.append(f"--mlir-print-ir-tree-dir={folder / 'dumps'}")
        (child := self._compile(flow, FLOW, flags, theirs, *more)).wait().expect_success()
        dumps = list(folder.glob("dumps/*/*.mlir"))
        if len(dumps) != 1:
            raise IRError(NOWHERE, "iree-compile wrote no IR before iree-stream-refine-usage")
        return dumps[0].rename(folder / "stream.mlir"), child

    def _read_theirs(self, child: Child) -> Op | None:
        """Our module is sound without IREE's plan, so a failure here only leaves figures out."""
        try:
            if (ended := child.wait()).status:
                raise ended.error()
            return steps.read(self.space.folder / "iree-plan.mlir", self.job).root
        except IRError as error:
            warning = Diagnostic("warning", NOWHERE, "IREE's own plan has no figures")
            emit(warning.note(error.diagnostic.location, error.diagnostic.message))
            return None

    def _ready(self, planned: Path) -> Path:
        """What `--compile-from=stream` takes, in generic form. Bytecode loses the data of packed
        weights, and IREE cannot read all of the custom forms that it prints."""
        self.space.progress("IREE's clean-up")
        passes, ready = settings.finishing_passes(self.flags), self.space.folder / "ready.mlir"
        flags = *self.flags.only("mlir-disable-threading"), "--verify-each=false"
        form = "--mlir-print-op-generic", _LOCATIONS
        self.space.run(self.opt, planned, f"--pass-pipeline={passes}", *flags, *form, "-o", ready)
        return ready

    def _emitted(self, ready: Path) -> Path:
        printing = self.flags.only("mlir-print-*", "mlir-elide-*").without("mlir-print-ir-*")
        text = self.space.folder / "emitted.mlir"
        self.space.run(self.opt, ready, *printing, "-o", text)
        return text

    def _back_half(self, ready: Path, flags: Flags, name: str = "ours.vmfb") -> Path:
        self.space.progress("IREE's back half")
        module = self.space.folder / name
        self._compile(ready, STREAM, flags, module).wait().expect_success()
        self._check(module, flags)
        return module

    def _check(self, output: Path, flags: Flags) -> None:
        if flags.value("compile-mode") in (None, "std") and not list(flags.only(*_FORM_OF_OUTPUT)):
            check_branches(output, self.space)

    def _reference(self, flow: Path) -> Path:
        self.space.progress("plain IREE")
        module = self.space.folder / "iree.vmfb"
        if (ended := self._compile(flow, FLOW, self.quiet, module).wait()).status:
            raise ended.error().note(NOWHERE, "that is plain IREE, which --verify compares with")
        return module
