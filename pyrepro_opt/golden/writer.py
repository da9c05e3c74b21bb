"""Writes a golden file's CHECK lines from what its RUN lines print today."""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from filecheck.options import Options
from lit.Test import PASS, Test

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.golden.file_check import CALL_LOG, UPDATED_FILE, mismatch, parse_options
from pyrepro_opt.golden.patterns import CHECK_SUFFIX, STRING, Check, PatternWriter, without_names
from pyrepro_opt.golden.suite import GoldenError, load_test, run_test

__all__ = ["update_checks"]

_BOM = "\ufeff"
_CASE_MARKER = re.compile(r"^([ \t]*// -----[ \t]*\r?(?:\n|\Z))", re.MULTILINE)
_LINE = re.compile(r".*\n|.+")
# Checks go below a case's opening comments, but never between an expected diagnostic and its op.
_OPENING_COMMENT = re.compile(r"\s*(?://(?!\s*expected-).*\s*)?")


class _Call(NamedTuple):
    """One use of FileCheck in the RUN lines, and the output that it was given."""

    options: Options
    output: str


def update_checks(path: Path) -> bool:
    """Replaces the check lines of `path`, and says whether that changed the file."""
    try:
        old = path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise GoldenError(f"byte {error.start} is not UTF-8") from None
    test = load_test(path)
    if test is None:
        raise GoldenError("not a golden test: expected a .mlir file with a RUN line")
    calls = _record_calls(test)
    paths = [test.getSourcePath(), str(Path(test.getSourcePath()).parent), test.suite.exec_root]
    new = _with_checks(old.removeprefix(_BOM), calls, paths)
    for call in calls:
        if why := mismatch(call.options, new.replace("\r\n", "\n"), call.output):
            raise GoldenError(f"the new checks would not pass, so they were not written:\n{why}")
    if old.startswith(_BOM):
        new = _BOM + new
    if new != old:
        write_atomically(path, new.encode())
    return new != old


def _record_calls(test: Test) -> list[_Call]:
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
    return [_Call(parse_options(arguments), output) for arguments, output in records]


def _with_checks(source: str, calls: Sequence[_Call], paths: Sequence[str]) -> str:
    callers: dict[str, list[int]] = {}
    for index, call in enumerate(calls):
        for prefix in call.options.check_prefixes:
            callers.setdefault(prefix, []).append(index)
    prefixes = list(callers)
    newline = "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"

    pieces = _CASE_MARKER.split(source)  # Cases, with their markers between them.
    cases = pieces[::2]
    outputs = [_split_output(call.output, len(cases)) for call in calls]
    for number, case in enumerate(cases):
        checks = [PatternWriter(output[number], prefixes, paths).checks() for output in outputs]
        lines = [
            line + newline
            for prefix, shared in _assign_prefixes(checks, callers, number).items()
            for line in _check_lines(prefix, shared)
        ]
        pieces[2 * number] = _replace_checks(case, prefixes, lines, newline)
    return "".join(pieces)


def _split_output(output: str, case_count: int) -> list[str]:
    """The output of each case. If the tool did not split it alike, it all goes to the first."""
    parts = _CASE_MARKER.split(output)[::2]
    return parts if len(parts) == case_count else [output] + [""] * (case_count - 1)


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
