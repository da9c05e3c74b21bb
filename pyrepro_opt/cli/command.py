"""A command: its help, its files, and how it ends, as a Unix tool should."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from pyrepro_opt import __version__
from pyrepro_opt.api.stack import make_room
from pyrepro_opt.cli.finder import OwnModules
from pyrepro_opt.cli.flags import Convert, Flag, file, is_flag, read_flags
from pyrepro_opt.cli.terminal import drop_unwritten, render, say, styled, write_output
from pyrepro_opt.ir.diagnostics import IRError, UsageError, nearest, one_line
from pyrepro_opt.ir.loading import plugins

Sorter = Callable[[list[str], list[str]], list[str]]
"""Takes the words that are none of the command's flags. It adds the files among them to the second
list, and gives the flags, which the command gets as `foreign`."""
_ABOUT = (
    Flag("About", "--version", help="Show the version and exit.", bare="true"),
    Flag("About", "-h", "--help", help="Show this message and exit.", bare="true"),
)


def command(
    name: str, files: str, type: Convert = file, sort_out: Sorter | None = None
) -> Callable[[Callable[..., int]], Command]:
    """`files` is as the usage line has them: `FILE`, `[FILE]`, `FILES...` or `[PATHS]...`. The
    function gets them under that name, in lower case, beside its flags."""
    return lambda function: Command(name, function, files, type, sort_out)


class Command:
    """Turns every failure into a message and an exit status: 1 for the input, 2 for the call."""

    def __init__(
        self,
        name: str,
        function: Callable[..., int],
        files: str,
        convert: Convert,
        sort_out: Sorter | None,
    ) -> None:
        self.name, self.function = name, function
        self.flags: list[Flag] = [*getattr(function, "flags", ()), *_ABOUT]
        self.files, self.convert, self.sort_out = files, convert, sort_out

    def __call__(self) -> NoReturn:
        """The whole process."""
        sys.meta_path.insert(0, OwnModules())
        ended: list[int] = []
        atexit.register(_leave_at_once, ended)  # Now, so that handlers of the run go before it.
        ended.append(self._status(sys.argv[1:]))
        sys.exit(ended[0])

    def main(self, args: Sequence[str], prog_name: str = "") -> NoReturn:
        """One call within a process that goes on, as click's test runner makes it."""
        sys.exit(self._status(args))

    def _status(self, args: Sequence[str]) -> int:
        make_room()
        gc.disable()  # The graph is one big cycle that lives to the end.
        try:
            status = self._run(args)
        except IRError as error:
            say(render(error.diagnostic))
            status = 1
        except UsageError as error:
            status = self._fail(str(error), 2)
        except BrokenPipeError:
            status = 141
        except KeyboardInterrupt:
            status = 130
        except OSError as error:
            status = self._fail(f"{error.filename or 'standard output'}: {error.strerror}", 1)
        except MemoryError:
            status = self._fail("out of memory", 1)
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            from pyrepro_opt.api.plugins import ABORT_ON_CRASH, explain

            status = self._fail(explain(error), 1)
            if ABORT_ON_CRASH in os.environ:
                os.abort()
        finally:
            gc.freeze()  # Spares the collection at exit.
            gc.enable()
            drop_unwritten()
        return status

    def _run(self, args: Sequence[str]) -> int:
        given, others = read_flags(self.flags, words := iter(args), can_glue=not self.sort_out)
        files = list(words)
        wants_help, wants_version = given.pop("help"), given.pop("version")
        if wants_help or wants_version:
            write_output(self._help() if wants_help else f"{self.name} {__version__}\n")
            return 0
        if self.sort_out:
            given["foreign"] = self.sort_out(others, files)
        elif unknown := next(filter(is_flag, others), "").partition("=")[0]:
            raise UsageError(f"there is no flag '{unknown}'{nearest(unknown, self.flag_names())}")
        else:
            files[:0] = others
        return self.function(**given, **{self.files.strip("[].").lower(): self._checked(files)})

    def flag_names(self) -> list[str]:
        return [name for flag in self.flags for name in (*flag.names, flag.negation) if name]

    def _checked(self, files: list[str]) -> Any:
        is_many = self.files.endswith("...")
        if not files and self.files[0] != "[":
            raise UsageError(f"it needs {self.files}; --help says more")
        if len(files) > 1 and not is_many:
            raise UsageError(f"it takes one file, but has '{files[0]}' and '{files[1]}'")
        for name in files:
            try:
                self.convert(name)
            except ValueError as error:
                raise UsageError(f"'{name}' {error}") from None
        return tuple(files) if is_many else [*files, "-"][0]

    def _fail(self, message: str, status: int) -> int:
        with suppress(OSError):  # Standard error may be what failed.
            say(f"{self.name}: {styled('error:', 'red')} {one_line(message)}\n")
        return status

    def _help(self) -> str:
        from inspect import cleandoc
        from textwrap import indent

        sections: dict[str, dict[str, str]] = {}
        for flag in self.flags:
            names = ", ".join(flag.names) + f" / {flag.negation}" * bool(flag.negation)
            value = flag.metavar and (f"[={flag.metavar}]" if flag.bare else f" {flag.metavar}")
            if flag.help:
                sections.setdefault(flag.section, {})[names + value] = flag.help
        lines = [f"Usage: {self.name} [OPTIONS] {self.files}\n"]
        lines.append(indent(cleandoc(self.function.__doc__ or ""), "  "))
        for title, rows in sections.items():
            width = max(map(len, rows))
            lines += [
                f"\n{title}:",
                *[f"  {names:{width}}  {help}" for names, help in rows.items()],
            ]
        return "\n".join([*lines, ""])


def _leave_at_once(ended: list[int]) -> None:
    """Freeing every object would be 5% of a short call. But a plug-in may have a file open."""
    if ended and not plugins:
        drop_unwritten()
        os._exit(ended[0])
