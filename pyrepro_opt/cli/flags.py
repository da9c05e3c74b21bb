"""A click command that takes its flags as mlir-opt does, and ends as a Unix tool should."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from pyrepro_opt.api.stack import make_room
from pyrepro_opt.cli.terminal import drop_unwritten, render, say
from pyrepro_opt.ir.diagnostics import IRError, UsageError, one_line

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Grouped(click.Option):
    def __init__(self, *args: Any, group: str, bare: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group
        self.bare = bare
        """Its value where it has no `=`. Without one, the next argument is the value."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        row = super().get_help_record(ctx)
        return (f"{self.opts[0]}[={self.metavar}]", row[1]) if row and self.bare else row


class Section:
    """Declares options under one heading of the help."""

    def __init__(self, title: str) -> None:
        self.title = title

    def value(self, *names: str, metavar: str, help: str, **more: Any) -> Decorator:
        return click.option(
            *names, cls=Grouped, group=self.title, metavar=metavar, help=help, **more
        )

    def flag(self, *names: str, help: str, **more: Any) -> Decorator:
        return click.option(*names, cls=Grouped, group=self.title, is_flag=True, help=help, **more)


class Tool(click.Command):
    """Turns every failure into a message and an exit status: 1 for the input, 2 for the call."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # From the help or the version, which print before `invoke`.
            sys.exit(self.fail(f"standard output: {error.strerror}", 1))
        finally:
            drop_unwritten()

    def invoke(self, ctx: click.Context) -> None:
        make_room()
        gc.disable()  # The graph is one big cycle that lives to the end.
        try:
            status = super().invoke(ctx)
        except IRError as error:
            say(render(error.diagnostic))
            status = 1
        except UsageError as error:
            status = self.fail(str(error), 2)
        except BrokenPipeError:
            status = 141
        except KeyboardInterrupt:
            status = 130
        except OSError as error:
            status = self.fail(f"{error.filename or 'standard output'}: {error.strerror}", 1)
        except MemoryError:
            status = self.fail("out of memory", 1)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            from pyrepro_opt.api.plugins import explain

            status = self.fail(explain(error), 1)
        finally:
            gc.freeze()  # Spares the collection at exit.
            gc.enable()
        ctx.exit(status or 0)

    def fail(self, message: str, status: int) -> int:
        with suppress(OSError):  # Standard error may be what failed.
            say(f"{self.name}: {click.style('error:', fg='red', bold=True)} {one_line(message)}\n")
        return status

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "group", "About"), []).append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=42)


class MlirTool(Tool):
    """Flags take one dash or two, and `=true` or `=false`. Any other flag names a pass, and
    lands in `ctx.meta["passes"]` with its options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name.lstrip("-"): (name, parameter)
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option)
            for name in parameter.opts
        }
        ctx.meta["passes"], kept, rest = [], [], iter(args)
        for argument in rest:
            word, has_value, value = argument.lstrip("-").partition("=")
            if word.replace("_", "-") in options:  # As iree-run-module spells its flags.
                word = word.replace("_", "-")
            if argument == "--":
                kept += [argument, *rest]
            elif not argument.startswith("-") or argument == "-":
                kept.append(argument)
            elif word not in options:
                ctx.meta["passes"].append((word, value))
            elif not (option := options[word])[1].is_flag:
                bare = getattr(option[1], "bare", None)
                following = value if has_value else bare or next(rest, None)
                kept += [option[0]] if following is None else [option[0], following]
            elif not has_value or click.BOOL.convert(value, option[1], ctx):
                kept.append(option[0])
            else:
                kept = [each for each in kept if each != option[0]] + option[1].secondary_opts
        ctx.meta["flags"] = list(options)
        return super().parse_args(ctx, kept)
