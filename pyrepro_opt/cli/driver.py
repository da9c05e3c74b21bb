"""What `pyrepro-opt` does with its flags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pyrepro_opt.api.sources import SPLIT_MARKER, Part, decode, split
from pyrepro_opt.cli.terminal import read_standard_input, render, say, write_output
from pyrepro_opt.ir.diagnostics import (
    NOWHERE,
    Diagnostic,
    IRError,
    Location,
    Source,
    UsageError,
    emit,
    listening,
    nearest,
)
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.symbols import allowing_missing_symbols
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.text import PrintOptions, print_document, print_pieces, read_document

if TYPE_CHECKING:
    from pyrepro_opt.cli.checks import LogChecker
    from pyrepro_opt.cli.reports import Reporter

_RUN_FLAGS = (
    "function", "inputs", "output_dir", "custom_ops", "parameters", "schedule", "seed", "cores",
    "ranks", "max_steps", "max_memory", "repeat", "grid",
)  # fmt: skip
_TOLERANCE_FLAGS = (
    *(f"expected_{type}_threshold" for type in ("f16", "bf16", "f32", "f64")),
    "expected_rtol",
    "equality_mode",
)
_SEVERITIES = {
    "errors": ("error",),
    "warnings": ("error", "warning"),
    "remarks": ("error", "warning", "remark", "note"),
}


class Driver:
    def __init__(
        self, given: Mapping[str, Any], pass_flags: Sequence[tuple[str, str]], known: Sequence[str]
    ) -> None:
        """`pass_flags` are the names and options of the flags that are none of `known`."""
        self.flags = flags = SimpleNamespace(**given)
        self.pass_flags = pass_flags
        self.known_flags = known
        self.options = PrintOptions(
            generic=flags.mlir_print_op_generic,
            debuginfo=flags.mlir_print_debuginfo,
            local_scope=flags.mlir_print_local_scope,
            elide_elements_over=flags.mlir_elide_elementsattrs_if_larger,
            elide_resources_over=flags.mlir_elide_resource_strings_if_larger,
            older=flags.mlir_flavor and flags.mlir_flavor == "older",
            largest_decimal=flags.mlir_print_elementsattrs_with_hex_if_larger,
        )
        if flags.verify_diagnostics in ("", "false"):
            flags.verify_diagnostics = None if flags.verify_diagnostics else "all"
        self.ir: list[Iterable[str]] = []
        self.results: list[str] = []
        """For each part of the input, its IR and what its run gave."""
        self._log: LogChecker | None = None
        self._skipped_for: set[str] = set()

    def main(self) -> int:
        flags = self.flags
        if plugins := [*flags.load_dialect_plugin, *flags.load_pass_plugin]:
            from pyrepro_opt.api.plugins import load_plugin

            for path in plugins:
                load_plugin(path)
        if flags.list_passes or flags.show_dialects or flags.dump_grammar:
            from pyrepro_opt.cli.listings import listing

            write_output(listing(flags))
            return 0
        self._check_run_flags()
        self.reporter = self._reporter()
        from pyrepro_opt.cli.passes import Passes

        stages = self._stages()
        if flags.chip:
            from pyrepro_opt.cli.chip import for_chip

            stages = for_chip(stages, flags.chip)
        self.passes = Passes(flags, stages, self.options)
        marker = flags.split_input_file
        parts = split(
            self._source(flags.file),
            marker not in (None, "false"),
            SPLIT_MARKER if marker in (None, "", "true") else marker,
        )
        with allowing_missing_symbols(flags.allow_missing_symbols):
            succeeded = all([self._checked(part) for part in parts])  # noqa: C419
        self._write(succeeded)
        if self.reporter:
            succeeded &= self.reporter.finish(succeeded)
        self.passes.report()
        return 0 if succeeded else 1

    def _check_run_flags(self) -> None:
        flags = self.flags
        runs = flags.check_passes or flags.compare or flags.report
        unused = ("output_dir", "max_memory") if runs else _RUN_FLAGS
        if flags.grid is not None:
            from pyrepro_opt.dialects.hivm.launch import Grid

            flags.grid = Grid.of(flags.grid)
        if flags.run and flags.output.startswith(("@", "+")):  # As iree-run-module saves a result.
            raise UsageError("--output is where the IR goes; --output-dir=DIR saves the results")
        for name in () if flags.expected_output else _TOLERANCE_FLAGS:
            if getattr(flags, name) is not None:
                raise UsageError(f"--{name.replace('_', '-')} needs --expected-output")
        for name in () if flags.run else (*unused, "expected_output"):
            if getattr(self.flags, name) not in (None, ()):
                raise UsageError(
                    f"--{name.replace('inputs', 'input').replace('_', '-')} needs --run"
                )

    def _reporter(self) -> Reporter | None:
        if self.flags.interleave and self.flags.report != "kernel-args":
            raise UsageError("--interleave needs --report=kernel-args")
        if self.flags.baseline and self.flags.report != "memory":
            raise UsageError("--baseline needs --report=memory")
        if self.flags.report is None:
            if self.flags.report_file is not None:
                raise UsageError("--report-file needs --report")
            return None
        from pyrepro_opt.cli.reports import Reporter

        return Reporter(self.flags)

    def _stages(self) -> list[Any]:
        if not self.pass_flags and not self.flags.pass_pipeline:
            return []
        from pyrepro_opt.pipeline.registry import all_passes, find_pass
        from pyrepro_opt.pipeline.strings import parse_pass, parse_pipeline

        for name, _ in self.pass_flags:
            if not find_pass(name):
                known = [*self.known_flags, *[f"--{each}" for each in all_passes()]]
                raise UsageError(
                    f"there is no flag or pass '--{name}'{nearest(f'--{name}', known)}"
                )
        if self.flags.pass_pipeline is None:
            return [parse_pass(name, options) for name, options in self.pass_flags]
        if self.pass_flags:
            raise UsageError(f"--{self.pass_flags[0][0]} cannot be given beside --pass-pipeline")
        return parse_pipeline(self.flags.pass_pipeline)

    def _source(self, path: str) -> Source:
        if path == "-":
            return decode("<stdin>", read_standard_input())
        with open(path, "rb") as file:
            return decode(path, file.read())

    def _checked(self, part: Part) -> bool:
        """Handles one part of the input and its diagnostics, and says whether all was well."""
        source, diagnostics = part.source, list[Diagnostic]()
        self.ir.append([part.title and f"// {part.title}\n"])
        self.results.append("")
        try:
            with listening(diagnostics.append):
                self._process(part)
        except IRError as error:
            diagnostics.append(error.diagnostic)
        shown = _SEVERITIES[self.flags.mlir_diagnostic_verbosity_level]
        diagnostics = [each for each in diagnostics if each.severity in shown]
        if self.flags.mlir_disable_diagnostic_notes:
            diagnostics = [each._replace(notes=()) for each in diagnostics]
        if self.flags.verify_diagnostics:
            from pyrepro_opt.api.expectations import unmet

            allows_others = self.flags.verify_diagnostics == "only-expected"
            diagnostics = unmet(source, diagnostics, allows_others)
        for diagnostic in diagnostics:
            say(render(diagnostic))
        return all(diagnostic.severity != "error" for diagnostic in diagnostics)

    def _read(self, source: Source) -> Document:
        document = read_document(
            source,
            allow_unregistered=self.flags.allow_unregistered_dialect,
            implicit_module=not self.flags.no_implicit_module,
            older=bool(self.options.older),
        )
        verify(document.root)
        return document

    def _process(self, part: Part) -> None:
        source = part.source
        with self.passes.timing.of("Parser"):
            document = self._read(source)
        if self.flags.verify_roundtrip:
            self._verify_roundtrip(document)
        watchers = self.reporter.watchers() if self.reporter else []
        if self.passes.run(document, watchers) is False and not self.flags.verify_diagnostics:
            emit(Diagnostic("remark", Location(), "the pipeline found nothing to do"))
        is_whole = not (part.title and self.flags.grid) or self._can_launch(document)
        if self.flags.compare and is_whole:
            self._compare(part, document)
        with self.passes.timing.of("Output"):
            ir = print_pieces(document, self.options)
        if self.flags.run and is_whole:
            with self.passes.timing.of("Run"):
                self._run(part, document)
        if self.reporter:
            with self.passes.timing.of("Report"):
                self.reporter.add(source, document)
        self.ir[-1] = chain(self.ir[-1], ir, "" if self.options.local_scope else "\n")

    def _can_launch(self, document: Document) -> bool:
        """Not every dump of a sound kernel holds all of it. Each reason is given once."""
        from pyrepro_opt.run.launching import why_not_whole

        why = why_not_whole(document.root)
        if why and why.message not in self._skipped_for:
            self._skipped_for.add(why.message)
            emit(why._replace(message=f"this dump is not run, nor any like it: {why.message}"))
        return why is None

    def _run(self, part: Part, document: Document) -> None:
        from pyrepro_opt.cli.results import run_and_show

        try:
            shown = run_and_show(document, self.flags, is_dump=bool(part.title))
        except IRError as error:
            raise error.note(NOWHERE, f"in the {part.title}") if part.title else error from None
        is_apart = part.title and self.flags.output != "-"
        self.results[-1] = f"// {part.title}\n{shown}" if is_apart else shown

    def _compare(self, part: Part, document: Document) -> None:
        from pyrepro_opt.cli.checks import LogChecker, compare

        if not (part.title and self.flags.grid):
            compare(self._before(), document, self.flags)
            return
        self._log = self._log or LogChecker(self._before(), self.flags)
        self._log.take(part, document)

    def _before(self) -> Document:
        parts = split(self._source(self.flags.compare), at_markers=False)
        if len(parts) != 1:
            raise UsageError(f"--compare needs one program, but {self.flags.compare} is a log")
        return self._read(parts[0].source)

    def _verify_roundtrip(self, document: Document) -> None:
        exact = PrintOptions(generic=True, older=document.older)
        for generic in (False, True):
            form = "generic" if generic else "custom"
            text = print_document(document, PrintOptions(generic=generic))
            again = self._read(Source(f"<the {form} form>", text))
            if print_document(again, exact) != print_document(document, exact):
                raise document.root.error(f"does not read back the same from its {form} form")

    def _write(self, succeeded: bool) -> None:
        given = self.flags.output_split_marker
        marker = SPLIT_MARKER if given is None else given
        if self.flags.output == "-":
            parts = (chain(ir, [run]) for ir, run in zip(self.ir, self.results, strict=True))
            for piece in _joined(parts, marker):
                write_output(piece)
            return
        if succeeded:
            from pyrepro_opt.api.files import write_atomically

            data = (piece.encode("utf-8", "surrogateescape") for piece in _joined(self.ir, marker))
            write_atomically(self.flags.output, data)
        write_output("".join(self.results))


def _joined(parts: Iterable[Iterable[str]], marker: str) -> Iterator[str]:
    for index, part in enumerate(parts):
        if index:
            yield f"{marker}\n"
        yield from part
