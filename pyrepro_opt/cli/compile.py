"""The `pyrepro-compile` command line."""

from __future__ import annotations

import os
from typing import Any

import click

from pyrepro_opt import __version__
from pyrepro_opt.cli.flags import Section, Tool

NUMBER = click.IntRange(min=0)
writing, planning = Section("Output"), Section("Planning")
checking, reporting = Section("Verifying"), Section("Reports")


class Wrapper(Tool):
    """The flags that are not its own land in `ctx.meta["vendor"]`, each with its value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name.lstrip("-"): (name, parameter.is_flag)
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option)
            for name in parameter.opts
        }
        own, others, rest = list[str](), list[str](), iter(args)
        files: list[str] = []
        for argument in rest:
            word, has_value, value = argument.lstrip("-").partition("=")
            if argument == "--":
                files += rest
            elif not argument.startswith("-") or word not in options:
                others.append(argument)
            elif (option := options[word])[1]:
                own += [option[0]] * (not has_value or click.BOOL.convert(value, None, ctx))
            else:
                following = value if has_value else next(rest, None)
                own += [option[0]] if following is None else [option[0], following]
        ctx.meta["vendor"] = _vendor_flags(others, files)
        return super().parse_args(ctx, [*own, *["--"] * bool(files), *files])


def _vendor_flags(words: list[str], files: list[str]) -> list[str]:
    """Adds the other words to `files`.

    Only the vendor knows which of its flags take a value. So a word after one without `=` is its
    value, unless it names a file and nothing else can be the input.
    """

    def is_flag(word: str) -> bool:
        return word.startswith("-") and word != "-"

    loose = [at for at, word in enumerate(words) if not is_flag(word)]
    sure = [at for at in loose if at == 0 or not is_flag(words[at - 1]) or "=" in words[at - 1]]
    if not (sure or files):
        sure = [at for at in loose if words[at] == "-" or os.path.isfile(words[at])][-1:]
    flags: list[str] = []
    for at, word in enumerate(words):
        if at in sure:
            files.append(word)
        elif at in loose:
            flags[-1] += f"={word}"
        else:
            flags.append(word)
    return flags


@click.command(
    "pyrepro-compile",
    cls=Wrapper,
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 100},
)
@click.argument("file", type=click.Path(dir_okay=False, exists=True, allow_dash=True))
@writing.value("-o", "--output", metavar="FILE", default="-", help="Where the module goes.")
@writing.value(
    "--emit",
    metavar="module|ir",
    type=click.Choice(["module", "ir"]),
    default="module",
    help="ir writes what would go back to the vendor.",
)
@planning.value(
    "--favor",
    metavar="concurrency|memory",
    type=click.Choice(["concurrency", "memory"]),
    default="concurrency",
    help="memory spends dispatches to lower the peak.",
)
@planning.value("--max-bytes", metavar="N", type=NUMBER, help="Spend only what this budget needs.")
@planning.value(
    "--dim", metavar="N", type=click.IntRange(min=1), help="The size of dynamic dimensions."
)
@checking.flag("--verify", help="Compare two calls with plain IREE's, or with the kernel's source.")
@checking.value("--function", metavar="NAME", help="Which function.")
@checking.value(
    "--input", "inputs", metavar="VALUE", multiple=True, help="@x.npy, 2xi32=1 2, or 7."
)
@checking.value("--parameters", metavar="[SCOPE=]FILE", multiple=True, help="External weights.")
@checking.value("--grid", metavar="X[,Y[,Z]]", help="The launch of a Triton kernel.")
@checking.value("--seed", metavar="N", type=NUMBER, default=0, help="For what is not given.")
@reporting.value("--report", metavar="NAME", help="One of memory, sync, timeline, kernel-args.")
@reporting.value("--report-file", metavar="FILE", help="Write it to a .json or .html file.")
@click.version_option(__version__, message="pyrepro-compile %(version)s")
@click.pass_context
def main(context: click.Context, /, **given: Any) -> int:
    """Compiles FILE as iree-compile does, with our plan in place of IREE's.

    With --target=Ascend..., it stands for bishengir-compile. Every flag that is not listed here
    goes on to the vendor's compiler.
    """
    from pyrepro_opt.cli.compiling import compile_and_show

    compile_and_show(given, context.meta["vendor"])
    return 0
