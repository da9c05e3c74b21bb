"""Names values and blocks as MLIR's printer does."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.ir.foreign import OpaqueOp
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.text.regexes import compiled

_PLAIN = compiled(r"[A-Za-z$._-][\w$.-]*")


class PrintedNames:
    """The name of each value and block under `root`.

    A region's own values are numbered first. Each region inside it then starts from the next
    number, so siblings reuse numbers. In generic form no number is used twice.
    """

    def __init__(self, root: Op, generic: bool, older: bool = False) -> None:
        self.values: dict[Value, str] = {}
        self.labels: dict[Block, str] = {}
        self.heads: dict[Op, str] = {}
        """What stands before the `=` of an op with several results."""
        self.locals: dict[Op, list[str]] = {}
        """The names inside an opaque op."""
        self._generic = generic
        self._older = older
        self._taken: dict[str, None] = {}
        self._number = self._argument = self._conflict = 0
        if root.results:
            self._name_results(root, () if generic else root.result_names())
        self._name_inside([root])

    def _name_inside(self, ops: list[Op]) -> None:
        counters, taken = (self._number, self._argument, self._conflict), len(self._taken)
        for op in reversed(ops):
            if self._generic:
                op.spell_out(self._older)
            if isinstance(op, OpaqueOp):
                self._name_locals(op)
            for region in reversed(op.regions):
                if not region.blocks:
                    continue
                self._name_region(op, region)
                if not self._generic:
                    self._number, self._argument, self._conflict = counters
                    while len(self._taken) > taken:
                        self._taken.popitem()

    def _name_region(self, owner: Op, region: Region) -> None:
        values, nested = self.values, []
        for index, block in enumerate(region.blocks):
            self.labels[block] = f"^bb{index}"
            if index == 0 and block.arguments and not self._generic:
                for argument, hint in zip(block.arguments, owner.argument_names(region)):  # noqa: B905
                    if hint:
                        values[argument] = self._unique(hint)
            for argument in block.arguments:
                if index:
                    values[argument] = self._numbered()
                elif argument not in values:
                    values[argument] = self._unique(f"arg{self._argument}")
                    self._argument += 1
            op = block.first
            while op:
                if results := op.results:
                    hints = () if self._generic else op.result_names()
                    if len(results) > 1:
                        self._name_results(op, hints)
                    elif hints and hints[0]:
                        values[results[0]] = self._unique(hints[0])
                    else:
                        values[results[0]] = f"%{self._number}"
                        self._number += 1
                if op.regions or type(op) is OpaqueOp:
                    nested.append(op)
                op = op.next
        if nested:
            self._name_inside(nested)

    def _name_locals(self, op: OpaqueOp) -> None:
        """They stay as written, but for those that would hide a name from outside."""
        self.locals[op] = names = list(op.text.locals)
        for index, name in enumerate(op.text.locals):
            while name[1:] in self._taken or (name[1:].isdigit() and int(name[1:]) < self._number):
                name = f"%_{name[1:]}"
                while name in names:
                    name += "_"
            names[index] = name

    def _name_results(self, op: Op, hints: Sequence[str]) -> None:
        results = op.results
        starts = {i: self._unique(hint) for i, hint in enumerate(hints[: len(results)]) if hint}
        if 0 not in starts:
            starts = {0: self._numbered(), **starts}
        heads = []
        for (start, name), end in zip(starts.items(), [*starts, len(results)][1:], strict=True):
            heads.append(f"{name}:{end - start}" if end - start > 1 else name)
            for index in range(start, end):
                self.values[results[index]] = f"{name}#{index - start}" if end - start > 1 else name
        self.heads[op] = ", ".join(heads)

    def _numbered(self) -> str:
        number = self._number
        self._number = number + 1
        return f"%{number}"

    def _unique(self, hint: str) -> str:
        if not ((hint.isidentifier() and hint.isascii()) or _PLAIN.fullmatch(hint)):
            hint = "_" * hint[0].isdigit() + "".join(map(_sanitized, hint.encode(errors="replace")))
        name = hint
        while name in self._taken:
            name = f"{hint}_{self._conflict}"
            self._conflict += 1
        self._taken[name] = None
        return f"%{name}"


def _sanitized(byte: int) -> str:
    return chr(byte) if _PLAIN.fullmatch(f"a{chr(byte)}") else "_" if byte == 32 else f"{byte:X}"
