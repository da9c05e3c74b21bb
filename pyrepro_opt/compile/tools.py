"""Where the vendors' tools are, and which releases of them the tests use."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, IRError, emit


class Vendor(NamedTuple):
    extra: str
    tested: str
    """The release that the extra installs."""
    folders: tuple[str, ...]
    """Where its wheels keep their programs, within `site-packages`."""

    def find(self, name: str) -> Path:
        """On PATH, or else in a wheel that this Python can import."""
        if found := shutil.which(name):
            return self._behind(Path(found))
        if program := self._in_wheels(name, [Path(each) for each in sys.path if each]):
            return program
        raise self.missing(f"{name} is not on PATH")

    def missing(self, what: str) -> IRError:
        return IRError(NOWHERE, f"{what}; get it with: pip install 'pyrepro-opt[{self.extra}]'")

    def check_release(self, name: str, banner: str) -> None:
        """`banner` is what the tool prints for `--version`."""
        found = re.search(r"(?:compiler version|bishengir-compile) (\d+\.\d+\.\d+)", banner)
        if not found or found[1] != self.tested:
            release = f"release {found[1]}" if found else "an unknown release"
            message = f"{name} is of {release}, and only {self.tested} is tested"
            emit(Diagnostic("warning", NOWHERE, message))

    def _behind(self, found: Path) -> Path:
        """IREE's commands are scripts, which take ten times as long to start as their programs."""
        with found.open("rb") as file:
            is_script = b"\nfrom iree." in file.read(1024)
        sites = found.resolve().parents[1].glob("lib/python*/site-packages") if is_script else ()
        return self._in_wheels(found.name, list(sites)) or found

    def _in_wheels(self, name: str, sites: list[Path]) -> Path | None:
        folders = [str(site / folder) for site in sites for folder in self.folders]
        found = shutil.which(name, path=os.pathsep.join(folders))
        return Path(found) if found else None


IREE = Vendor("iree", "3.14.0", ("iree/compiler/_mlir_libs", "iree/_runtime_libs"))
ASCEND = Vendor("ascend", "1.2.0", ("ascendnpuir/bin",))
