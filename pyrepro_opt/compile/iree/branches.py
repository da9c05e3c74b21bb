"""Finds the branches that IREE 3.14 has assembled wrongly.

A branch in its bytecode hands on values by a list of register moves. IREE orders them as if a
64-bit register were distinct from its two halves, so a move can destroy what a later one reads.
"""

from __future__ import annotations

import re
from pathlib import Path

from pyrepro_opt.compile.tools import IREE
from pyrepro_opt.compile.workspace import Workspace
from pyrepro_opt.ir.diagnostics import NOWHERE, IRError

_FUNCTION = re.compile(r"(?m)^vm\.func @([^(]*)")
_MOVES = re.compile(r"\^bb\d+\(([^)]*->[^)]*)\)")
_MOVE = re.compile(r"%i(\d+)->%i(\d+)")
_REGISTER = re.compile(r"%i(\d+)(?::(\d+))?")


def check_branches(module: Path, space: Workspace) -> None:
    """Raises IRError for a module that would compute with overwritten values."""
    listing = space.start(IREE.find("iree-dump-module"), "--output=disassembly", module).wait()
    if listing.status:
        raise listing.error()
    if function := miscompiled_function(listing.said):
        raise IRError(
            NOWHERE,
            f"iree-compile miscompiled @{function}: a branch overwrites a value that it hands on",
        ).note(NOWHERE, "it can where 32-bit and 64-bit integers cross one branch; use one width")


def miscompiled_function(disassembly: str) -> str | None:
    _, *parts = _FUNCTION.split(disassembly)
    functions = zip(parts[::2], parts[1::2], strict=True)
    return next((name for name, body in functions if _overwrites(body)), None)


def _overwrites(body: str) -> bool:
    # A right list also reads a register that it wrote: the scratch of a swap, which holds no value
    # before or after a branch.
    values = {half for halves in _REGISTER.findall(_MOVES.sub("", body)) for half in halves}
    read_back: set[str] = set()
    for moves in _MOVES.findall(body):
        written: set[str] = set()
        for source, target in _MOVE.findall(moves):
            (read_back if source in written else values).add(source)
            written.add(target)
    return not values.isdisjoint(read_back)
