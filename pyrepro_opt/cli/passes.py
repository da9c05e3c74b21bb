"""Runs the pipeline of a command line, with whatever its flags ask to see."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING

from pyrepro_opt.cli.terminal import render, say
from pyrepro_opt.ir.diagnostics import Diagnostic, IRError, Location, UsageError, plain
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Nested, Pass, Stage, Step
from pyrepro_opt.pipeline.base import viewer
from pyrepro_opt.pipeline.instruments import Dumps, Statistics, Timing
from pyrepro_opt.pipeline.manager import Instrument, PassManager, top_level
from pyrepro_opt.pipeline.registry import pass_named
from pyrepro_opt.pipeline.strings import parse_pipeline
from pyrepro_opt.text import PrintOptions, print_document

if TYPE_CHECKING:
    from pyrepro_opt.api.checking import PassChecker

_REPRODUCER = "mlir_reproducer"
_DEFAULT_PATH = "pyrepro-reproducer.mlir"
CALL_FLAGS = (
    "function", "inputs", "grid", "chip", "repeat", "custom_ops", "parameters", "schedule", "seed",
    "cores", "max_steps",
)  # fmt: skip
"""What `--check-passes` and `pyrepro-reduce` take to call a program."""
_READING_FLAGS = (
    "load_dialect_plugin", "load_pass_plugin",
    "allow_unregistered_dialect", "allow_missing_symbols",
)  # fmt: skip


class Passes:
    def __init__(self, flags: SimpleNamespace, stages: list[Stage], options: PrintOptions) -> None:
        viewer.set(_show)
        self.flags = flags
        self.stages = stages
        self.options = options
        self.timing = Timing()
        self.statistics = Statistics()
        self.before = None if flags.mlir_print_ir_before_all else _named(flags.mlir_print_ir_before)
        self.after = None if flags.mlir_print_ir_after_all else _named(flags.mlir_print_ir_after)
        if flags.mlir_print_ir_after_change and not self.after:
            self.after = None
        self._write_dump: Callable[[Pass, Op, str], None] = lambda each, op, text: _show(text)
        if flags.mlir_print_ir_tree_dir:
            from pyrepro_opt.cli.dump_tree import DumpTree

            self._write_dump = DumpTree(flags.mlir_print_ir_tree_dir).write
        if (
            flags.mlir_pass_pipeline_local_reproducer
            and not flags.mlir_pass_pipeline_crash_reproducer
        ):
            raise UsageError(
                "--mlir-pass-pipeline-local-reproducer needs --mlir-pass-pipeline-crash-reproducer"
            )
        self._saved = ""
        """The reproducer to write if the pipeline fails now."""

    def run(self, document: Document, watchers: Sequence[Instrument] = ()) -> bool | None:
        """Whether the steps changed the IR. None if the pipeline has no step."""
        flags, root = self.flags, document.root
        stages = top_level(self.stages, root)
        if flags.run_reproducer:
            stages = [*top_level(_taken(document), root), *stages]
        if flags.dump_pass_pipeline:
            _show(
                f"Pass Manager with {len(stages)} passes:\n{_outline(Nested(root.name, stages))}\n"
            )
        if flags.mlir_generate_reproducer:
            _write(flags.mlir_generate_reproducer, reproducer(document, stages))
        path = flags.mlir_pass_pipeline_crash_reproducer
        self._saved = reproducer(document, stages) if path else ""
        checker = _pass_checker(document, flags) if flags.check_passes else None
        manager = PassManager([*watchers, *self._instruments(document)], flags.verify_each)
        manager.check = checker.around if checker else None
        if flags.dump_pass_pipeline:
            manager.on_expansion = lambda step, some: _show(f"{step}: {','.join(map(str, some))}\n")
        try:
            manager.run([Nested(root.name, stages)], root)
            if checker:
                checker.finish()
        except Exception as error:
            if checker and checker.unchecked and not isinstance(error, UsageError):
                path = path or _DEFAULT_PATH
                self._saved = reproducer(checker.last_good, checker.unchecked)
            if path:
                for note in self._save(self._saved, path):
                    if isinstance(error, IRError):
                        error.note(Location(), note)
                    elif not isinstance(error, UsageError):
                        say(render(Diagnostic("note", Location(), note)))
            raise
        return manager.changed_anything if any(isinstance(s, Step) for s in stages) else None

    def _save(self, text: str, path: str) -> list[str]:
        """Says what became of a reproducer. A failure to write it must not hide the first one."""
        try:
            _write(path, text)
        except OSError as error:
            return [f"the reproducer was not saved: {path}: {error.strerror}"]
        return [
            f"{'--check-passes ' * self.flags.check_passes}--run-reproducer {path} repeats this",
            f"to make it small: {_reducing_command(path, self.flags)}",
        ]

    def _instruments(self, document: Document) -> list[Instrument]:
        def show(op: Op, generic: bool) -> str:
            options = self.options._replace(generic=generic or self.options.generic)
            options = options._replace(local_scope=options.local_scope or op.parent is not None)
            return print_document(Document(op, document.older), options)

        @contextmanager
        def saving_this_pass(each: Pass, op: Op) -> Iterator[None]:
            if not isinstance(each, Step):
                stage: Stage = each
                for anchor in [op, *op.ancestors()][:-1]:
                    stage = Nested(anchor.name, [stage])
                self._saved = reproducer(document, [stage])
            yield

        flags, instruments = self.flags, list[Instrument]()
        if flags.mlir_pass_pipeline_local_reproducer:
            instruments.append(saving_this_pass)
        only = flags.mlir_print_ir_after_change, flags.mlir_print_ir_after_failure
        if self.before != () or self.after != () or any(only):
            scopes = flags.mlir_print_ir_module_scope, self.options.local_scope
            dumps = Dumps(show, self._write_dump, self.before, self.after, *only, *scopes)
            instruments.append(dumps.around)
        if flags.mlir_pass_statistics:
            instruments.append(self.statistics.around)
        if flags.mlir_timing:
            instruments.append(self.timing.around)
        return instruments

    def report(self) -> None:
        if self.flags.mlir_pass_statistics:
            say(str(self.statistics))
        if self.flags.mlir_timing:
            say(str(self.timing))


def flag_of(name: str) -> str:
    return f"--{name.replace('inputs', 'input').replace('_', '-')}"


def _reducing_command(path: str, flags: SimpleNamespace) -> str:
    import shlex

    words = ["pyrepro-reduce", "./" * path.startswith("-") + path, "--run-reproducer"]
    for name in (*_READING_FLAGS, *CALL_FLAGS):
        given = getattr(flags, name)
        if name == "grid" and given:
            given = ",".join(map(str, given))
        if isinstance(given, bool):
            words += [flag_of(name)] * given
        elif given is not None:
            values = given if isinstance(given, tuple) else [given]
            words += [f"{flag_of(name)}={each}" for each in values]
    return shlex.join(words)


def _show(text: str) -> None:
    say(plain(text))


def _write(path: str, text: str) -> None:
    from pyrepro_opt.api.files import write_atomically

    write_atomically(path, text.encode("utf-8", "surrogateescape"))


def _outline(stage: Stage, indent: str = "") -> str:
    """A pipeline with a line for each pass."""
    if not isinstance(stage, Nested):
        return indent + stage.in_full()
    inner = ",\n".join([_outline(each, f"{indent}  ") for each in stage.stages])
    return f"{indent}{stage.anchor}(\n{inner}\n{indent})"


def _pass_checker(document: Document, flags: SimpleNamespace) -> PassChecker:
    from pyrepro_opt.api.checking import PassChecker
    from pyrepro_opt.cli.checks import trials_of

    return PassChecker(document, trials_of(document, flags))


def _named(lists: Sequence[str]) -> Collection[str]:
    kinds: list[type[Pass]] = [pass_named(name) for names in lists for name in names.split(",")]
    return tuple([kind.name for kind in kinds])


def reproducer(document: Document, stages: Sequence[Stage]) -> str:
    """The IR with a pipeline, as `--run-reproducer` takes it."""
    pipeline = str(Nested(document.root.name, stages))
    settings = {"pipeline": pipeline, "disable_threading": False, "verify_each": True}
    resources = {**document.resources, "external_resources": {_REPRODUCER: settings}}
    copy = Document(document.root, document.older, resources)  # type: ignore[arg-type]
    return print_document(copy, PrintOptions(debuginfo=True))


def _taken(document: Document) -> list[Stage]:
    stages = recorded_pipeline(document)
    del document.resources["external_resources"][_REPRODUCER]
    return stages


def recorded_pipeline(document: Document) -> list[Stage]:
    settings = document.resources.get("external_resources", {}).get(_REPRODUCER, {})
    if "pipeline" not in settings:
        raise IRError(document.root.location, "this file records no pipeline to reproduce")
    return parse_pipeline(str(settings["pipeline"]))
