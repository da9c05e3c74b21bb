"""One call of FileCheck, from the bytes of its two files to its exit status."""

from typing import NamedTuple

from pyrepro_opt.golden.filecheck.directives import ScriptError, canonical, read_script, text_of
from pyrepro_opt.golden.filecheck.matching import match
from pyrepro_opt.golden.filecheck.options import Options
from pyrepro_opt.golden.filecheck.reports import Reporter, message


class Verdict(NamedTuple):
    status: int
    """0 if the checks pass, 1 if they fail, and 2 if they cannot be tried."""
    report: str


def judge(options: Options, checks: bytes, output: bytes) -> Verdict:
    try:
        script = read_script(checks, options)
    except ScriptError as error:
        return Verdict(2, message(options, "error", error.why, error.source))
    if not output and not options.allow_empty:
        why = "the output to check is empty; if it should be, add --allow-empty"
        return Verdict(2, message(options, "error", why, None))
    original = text_of(output)
    text = canonical(original, options)
    outcome = match(script, text, options)
    return Verdict(int(bool(outcome.mismatches)), Reporter(options, text, original).report(outcome))
