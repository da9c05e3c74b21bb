"""Reads the launches that a file states: `// pyrepro-lint: launch --grid=4 --input=64xf32`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from pyrepro_opt.ir.diagnostics import IRError, Source, UsageError
from pyrepro_opt.lint.settings import Call, comments_in

_OPTIONS = "--grid", "--input", "--function", "--chip"
_SHAPE_OR_NUMBER = re.compile(r"[\w.-]+(=[\w.-]+)?|\(ignored\)")


def launches_in(source: Source) -> Iterator[Call]:
    """Raises IRError at a comment that cannot be read."""
    for where, text in comments_in(source, "launch"):
        try:
            yield _call(shlex.split(text))._replace(stated_at=where)
        except (UsageError, ValueError) as error:
            raise IRError(where, f"cannot read this launch: {error}") from None


def _call(words: list[str]) -> Call:
    from pyrepro_opt.api.entry import call_of
    from pyrepro_opt.run.inputs import read_inputs

    given: dict[str, list[str]] = {option: [] for option in _OPTIONS}
    for option, _, value in [word.partition("=") for word in words]:
        if option not in given or not value:
            raise UsageError(f"'{option}' is none of {'=, '.join(_OPTIONS)}=")
        given[option].append(value)
    inputs = given.pop("--input")
    # A file that is only linted must not make the linter open others.
    if not all(map(_SHAPE_OR_NUMBER.fullmatch, inputs)):
        raise UsageError("an input here is a number or a shape, such as 7 or 64xf32")
    if repeated := [option for option, values in given.items() if len(values) > 1]:
        raise UsageError(f"it has {repeated[0]} twice")
    grid, function, chip = (next(iter(values), None) for values in given.values())
    return call_of(function, read_inputs(inputs), grid, chip)
