"""The `pyrepro-compile` command line."""

from __future__ import annotations

import os
from typing import Any

from pyrepro_opt.cli.command import command
from pyrepro_opt.cli.flags import COUNT, SOME, Section, is_flag, weights

writing, planning = Section("Output"), Section("Planning")
checking, reporting = Section("Verifying"), Section("Reports")


def _vendor_flags(words: list[str], files: list[str]) -> list[str]:
    """Adds the other words to `files`.

    Only the vendor knows which of its flags take a value. So a word after one without `=` is its
    value, unless it names a file and nothing else can be the input.
    """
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


@command("pyrepro-compile", "FILE", sort_out=_vendor_flags)
@writing.value("-o", "--output", metavar="FILE", default="-", help="Where the module goes.")
@writing.value(
    "--emit",
    metavar="module|ir",
    default="module",
    help="ir writes what would go back to the vendor.",
)
@planning.value(
    "--favor",
    metavar="concurrency|memory",
    default="concurrency",
    help="memory spends dispatches to lower the peak.",
)
@planning.value("--max-bytes", metavar="N", type=COUNT, help="Spend only what this budget needs.")
@planning.value("--dim", metavar="N", type=SOME, help="The size of dynamic dimensions.")
@checking.flag("--verify", help="Compare two calls with plain IREE's, or with the kernel's source.")
@checking.value("--function", metavar="NAME", help="Which function.")
@checking.value(
    "--input", "inputs", metavar="VALUE", multiple=True, help="@x.npy, 2xi32=1 2, or 7."
)
@checking.value(
    "--parameters", metavar="[SCOPE=]FILE", type=weights, multiple=True, help="External weights."
)
@checking.value("--grid", metavar="X[,Y[,Z]]", help="The launch of a Triton kernel.")
@checking.value("--seed", metavar="N", type=COUNT, default=0, help="For what is not given.")
@reporting.value("--report", metavar="NAME", help="One of memory, sync, timeline, kernel-args.")
@reporting.value("--report-file", metavar="FILE", help="Write it to a .json or .html file.")
def main(foreign: list[str], **given: Any) -> int:
    """Compiles FILE as iree-compile does, with our plan in place of IREE's.

    With --target=Ascend..., it stands for bishengir-compile. Every flag that is not listed here
    goes on to the vendor's compiler.
    """
    from pyrepro_opt.cli.compiling import compile_and_show

    compile_and_show(given, foreign)
    return 0
