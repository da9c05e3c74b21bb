"""`--mlir-print-ir-tree-dir`: a folder for each op that passes ran on, and a file for each dump."""

from __future__ import annotations

import re
from pathlib import Path

from pyrepro_opt.api.files import write_atomically
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass


class DumpTree:
    """A file's name starts with the number of the latest dump in each folder down to its own.

    iree-opt counts by op, and so overwrites the dumps of ops that share a folder, as initializers
    do. Counting by folder gives the same names otherwise.
    """

    def __init__(self, root: str) -> None:
        self._root = Path(root)
        self._latest: dict[Path, int] = {}

    def write(self, each: Pass, op: Op, text: str) -> None:
        folder, numbers = self._root, []
        for outer in reversed([op, *op.ancestors()]):
            name = f"{outer.name.replace('.', '_')}_{outer.symbol_name or 'no-symbol-name'}"
            folder /= _as_file_name(name)
            if outer is op:
                self._latest[folder] = self._latest.get(folder, -1) + 1
            numbers.append(self._latest.setdefault(folder, 0))
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / _as_file_name(f"{'_'.join(map(str, numbers))}_{each.name}.mlir")
        write_atomically(path, text.encode("utf-8", "surrogateescape"))


def _as_file_name(text: str) -> str:
    """A symbol's name can be any text. A file's takes 255 bytes, and a character up to four."""
    name = re.sub(r"[/\\\x00-\x1f]", "_", text)
    return name[: 255 if name.isascii() else 63]
