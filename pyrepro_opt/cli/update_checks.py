"""The `pyrepro-update-checks` command."""

from pathlib import Path

from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.terminal import say
from pyrepro_opt.ir.diagnostics import NOWHERE, IRError, plain


@command("pyrepro-update-checks", "FILES...")
def main(files: tuple[str, ...]) -> int:
    """Runs each FILE's RUN lines, and rewrites its CHECK lines to match their output.

    The rest of the file stays as it is. So does a file whose RUN lines fail.
    """
    try:
        from pyrepro_opt.golden.suite import GoldenError
        from pyrepro_opt.golden.writer import update_checks
    except ModuleNotFoundError as error:
        raise IRError(NOWHERE, f"{error}: pip install 'pyrepro-opt[golden]'") from None

    failed = False
    for file in map(Path, files):
        try:
            message = "updated" if update_checks(file) else "unchanged"
        except (GoldenError, OSError) as error:
            message, failed = f"error: {error}", True
        say(plain(f"{file}: {message}\n"))
    return int(failed)
