"""The program that a RUN line starts."""

import os
import re
import shlex
import sys
from pathlib import Path

from pyrepro_opt.golden.filecheck.errors import CallError
from pyrepro_opt.golden.filecheck.options import OPTION_NAMES, parse_options
from pyrepro_opt.golden.filecheck.verdict import Verdict, judge
from pyrepro_opt.ir.diagnostics import plain

# While checks are being written, these name the test and a log of what it gives FileCheck.
UPDATED_FILE = "PYREPRO_UPDATED_FILE"
CALL_LOG = "PYREPRO_FILECHECK_LOG"

_ABOUT = (
    "Usage: FileCheck [OPTIONS] CHECKS < OUTPUT\n"
    f"Options, as in LLVM's: {', '.join(f'-{name}' for name in OPTION_NAMES)}\n"
    "In a dump of the output, >> marks where a check failed, and ? the line that is most like it."
)


def _call(arguments: list[str]) -> Verdict:
    try:
        arguments = shlex.split(os.environ.get("FILECHECK_OPTS", "")) + arguments
    except ValueError as error:
        raise CallError(f"FILECHECK_OPTS: {error}") from None
    options = parse_options(arguments)
    is_piped = options.input_file == "-"
    output = sys.stdin.buffer.read() if is_piped else Path(options.input_file).read_bytes()
    check_file = Path(options.check_file)
    if UPDATED_FILE in os.environ and check_file.samefile(os.environ[UPDATED_FILE]):
        import json

        with open(os.environ[CALL_LOG], "a", encoding="utf-8") as log:
            print(json.dumps([arguments, output.decode("latin-1")]), file=log)
        return Verdict(0, "")
    return judge(options, check_file.read_bytes(), output)


def main() -> int:
    if any(re.fullmatch("--?(help|version|dump-input=help)", word) for word in sys.argv[1:]):
        from importlib.metadata import version

        print(f"FileCheck of pyrepro-opt {version('pyrepro-opt')}\n{_ABOUT}")
        return 0
    try:
        status, report = _call(sys.argv[1:])
    except (CallError, OSError) as error:
        status, report = 2 if isinstance(error, OSError) else 1, plain(f"FileCheck: error: {error}")
    if report:
        sys.stderr.buffer.write(f"{report}\n".encode())
    return status


if __name__ == "__main__":
    sys.exit(main())
