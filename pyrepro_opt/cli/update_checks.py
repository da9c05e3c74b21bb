"""The `pyrepro-update-checks` command."""

from pathlib import Path

import click

from pyrepro_opt.cli.flags import Tool
from pyrepro_opt.cli.terminal import say
from pyrepro_opt.ir.diagnostics import plain


@click.command(
    "pyrepro-update-checks", cls=Tool, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
def main(files: tuple[Path, ...]) -> int:
    """Runs each FILE's RUN lines, and rewrites its CHECK lines to match their output.

    The rest of the file stays as it is. So does a file whose RUN lines fail.
    """
    try:
        from pyrepro_opt.golden.suite import GoldenError
        from pyrepro_opt.golden.writer import update_checks
    except ModuleNotFoundError as error:
        raise click.ClickException(f"{error}: pip install 'pyrepro-opt[golden]'") from None

    failed = False
    for file in files:
        try:
            message = "updated" if update_checks(file) else "unchanged"
        except (GoldenError, OSError) as error:
            message, failed = f"error: {error}", True
        say(plain(f"{file}: {message}\n"))
    return int(failed)
