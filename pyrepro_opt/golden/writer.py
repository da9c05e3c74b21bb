"""Writes a golden file's CHECK lines from what its RUN lines print today."""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lit.Test import PASS, Test

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.golden.filecheck.command import CALL_LOG, UPDATED_FILE
from pyrepro_opt.golden.filecheck.options import Options, parse_options
from pyrepro_opt.golden.filecheck.verdict import judge
from pyrepro_opt.golden.patterns import CHECK_SUFFIX, STRING, Check, PatternWriter, without_names
from pyrepro_opt.golden.suite import GoldenError, load_test, run_test

__all__ = ["update_checks"]

_BOM = "\ufeff"
_CASE_MARKER = re.compile(r"^([ \t]*// -----[ \t]*\r?(?:\n|\Z))", re.MULTILINE)
_LINE = re.compile(r".*\n|.+")
# Checks go below a case's opening comments, but never between an expected diagnostic and its op.
_OPENING_COMMENT = re.compile(r"\s*(?://(?!\s*expected-).*\s*)?")


class Call(NamedTuple):
    """One use of FileCheck in the RUN lines, and the output that it was given."""

    arguments: list[str]
    output: bytes

    @property
    def options(self) -> Options:
        return parse_options(self.arguments)


def update_checks(path: Path) -> bool:
    """Replaces the check lines of `path`, and says whether that changed the file."""
    try:
        old = path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise GoldenError(
            f"byte {error.start} is not UTF-8; save a file in UTF-16 as UTF-8"
        ) from None
    test = load_test(path)
    if test is None:
        raise GoldenError("not a golden test: expected a .mlir file with a RUN line")
    calls = record_calls(test)
    paths = [test.getSourcePath(), str(Path(test.getSourcePath()).parent), test.suite.exec_root]
    new = _with_checks(old.removeprefix(_BOM), calls, paths)
    for call in calls:
        status, why = judge(call.options, new.encode(), call.output)
        if status:
            raise GoldenError(f"the new checks would not pass, so they were not written:\n{why}")
    if old.startswith(_BOM):
        new = _BOM + new
    if new != old:
        write_atomically(path, new.encode())
    return new != old


def record_calls(test: Test) -> list[Call]:
    """Runs the RUN lines with a FileCheck that passes anything."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "calls.jsonl")
        log.touch()
        test.config.environment |= {UPDATED_FILE: test.getSourcePath(), CALL_LOG: str(log)}
        result = run_test(test)
        records = [json.loads(line) for line in log.read_bytes().splitlines()]
    if test.xfails and result.code is not PASS:
        raise GoldenError("it has an XFAIL line, so its output is not one to keep")
    if result.code is not PASS:
        raise GoldenError(f"its RUN lines do not succeed:\n{result.output.rstrip()}")
    if not records:
        raise GoldenError("no RUN line gives its output to `FileCheck %s`")
    return [Call(arguments, output.encode("latin-1")) for arguments, output in records]


def _with_checks(source: str, calls: Sequence[Call], paths: Sequence[str]) -> str:
    callers: dict[str, list[int]] = {}
    for index, call in enumerate(calls):
        for prefix in call.options.check_prefixes:
            callers.setdefault(prefix, []).append(index)
    prefixes = list(callers)
    newline = "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"

    pieces = _CASE_MARKER.split(source)  # Cases, with their markers between them.
    cases = pieces[::2]
    outputs = [_split_output(call.output, len(cases)) for call in calls]
    whole_lines = any(call.options.match_full_lines for call in calls)
    used: set[str] = set()
    for number, case in enumerate(cases):
        writers = [PatternWriter(each[number], prefixes, paths, whole_lines) for each in outputs]
        assigned = _assign_prefixes([writer.checks() for writer in writers], callers, number)
        blocks = [(prefix, checks) for prefix, checks in assigned.items() if checks]
        used.update(prefix for prefix, _ in blocks)
        if number == len(cases) - 1:
            for prefix in prefixes:
                if prefix not in used:
                    blocks.append((prefix, _stand_in([calls[index] for index in callers[prefix]])))
        lines = [line + newline for block in blocks for line in _check_lines(*block)]
        pieces[2 * number] = _replace_checks(case, prefixes, lines, newline)
    return "".join(pieces)


def _stand_in(calls: Sequence[Call]) -> list[Check]:
    """What goes under a prefix of `calls` that has no checks, which FileCheck takes for a typo."""
    if not any(call.output.strip(b"\r\n") for call in calls):
        return [Check("-NOT", "{{.}}")]
    is_allowed = all(call.options.allow_unused_prefixes for call in calls)
    return [] if is_allowed else [Check("", "{{.*}}")]


def _split_output(output: bytes, case_count: int) -> list[str]:
    """The output of each case. If the tool did not split it alike, it all goes to the first."""
    text = output.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    parts = _CASE_MARKER.split(text)[::2]
    return parts if len(parts) == case_count else [text] + [""] * (case_count - 1)


def _assign_prefixes(
    checks: Sequence[list[Check]], callers: dict[str, list[int]], case: int
) -> dict[str, list[Check]]:
    """Puts each call's checks under the most widely shared prefix whose calls all agree."""
    shapes = [without_names(of_call) for of_call in checks]
    unchecked = set(range(len(checks)))
    assigned = {}
    for prefix, calls in sorted(callers.items(), key=lambda item: -len(item[1])):
        if unchecked.issuperset(calls) and all(shapes[c] == shapes[calls[0]] for c in calls):
            assigned[prefix] = checks[calls[0]]
            unchecked.difference_update(calls)
    if unchecked:
        shared = next(prefix for prefix, calls in callers.items() if min(unchecked) in calls)
        raise GoldenError(
            f"RUN lines that share the prefix {shared} print different output for case {case + 1}: "
            f"give each one of its own too, as in --check-prefixes={shared},OTHER"
        )
    return assigned


def _check_lines(prefix: str, checks: Sequence[Check]) -> list[str]:
    width = len(f"{prefix}-LABEL:")
    return [f"// {f'{prefix}{suffix}:':<{width}} {pattern}" for suffix, pattern in checks]


def _replace_checks(case: str, prefixes: Sequence[str], checks: list[str], newline: str) -> str:
    """Puts `checks` where the case's first old check stood, or else above its first op."""
    old_check = re.compile(
        rf'(?P<code>(?:{STRING}|[^"])*?)[ \t]*//+[ \t]*'
        rf"(?:{'|'.join(map(re.escape, prefixes))}){CHECK_SUFFIX}:[^\r\n]*"
    )
    kept: list[str] = []
    place = None
    for line in _LINE.findall(case):
        match = old_check.match(line)
        if match is None:
            kept.append(line)
        elif match["code"]:
            kept.append(match["code"] + line[match.end() :])
        elif place is None:
            place = len(kept)
    if place is None:
        code = (index for index, line in enumerate(kept) if not _OPENING_COMMENT.fullmatch(line))
        place = next(code, len(kept))
    above = "".join(kept[:place])
    if checks and above and not above.endswith("\n"):
        above += newline
    return "".join([above, *checks, *kept[place:]])
