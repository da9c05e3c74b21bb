"""Takes from a log what a CI runner, a browser or a terminal added. Each line keeps its number."""

from __future__ import annotations

import re

_ESCAPES = re.compile(
    r"\x1b\[8mha:.*?\x1b\[0m"  # Jenkins hides its own notes in a line like this.
    r"|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B"
)
_TIME = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_JOB_AND_STEP = r"[^\t\n]+\t[^\t\n]+\t"
"""As `gh run view --log` puts before the time."""
_STAMP = rf"(?:{_JOB_AND_STEP})?\ufeff?(?:{_TIME}(?: [0-9a-f]{{2}}[OE])?|\[{_TIME}\])"
"""GitLab follows the time with the number and kind of the stream, and Jenkins may bracket it."""
_CONTINUED = rf"\n{_TIME} [0-9a-f]{{2}}[OE]\+"
"""Where GitLab broke a line that came in pieces."""


def as_written(text: str, header: str) -> str:
    """`header` starts the lines that head a dump. Text with no such line is no log, and stays."""
    log = _ESCAPES.sub("", text) if "\x1b" in text else text
    log = log if "\n" in log else log.replace("\r", "\n")
    log = log.replace("\xa0", " ")  # As copied from a web page. MLIR escapes one in a string.
    first = re.search(rf"^(?:({_STAMP})( +))?{re.escape(header)}", log, re.MULTILINE)
    if first is None:
        return text
    if not first[1]:
        return log
    if re.search(_CONTINUED, log):
        log = re.sub(rf"(?:{_CONTINUED}.*)+", _joined, log)
    # A header is not indented, so it shows how many of the spaces belong to the stamp.
    return re.sub(rf"^{_STAMP} {{0,{len(first[2])}}}", "", log, flags=re.MULTILINE)


def _joined(pieces: re.Match[str]) -> str:
    rest, count = re.subn(_CONTINUED, "", pieces[0])
    return rest + "\n" * count
