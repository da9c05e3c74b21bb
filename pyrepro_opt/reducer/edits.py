"""Every kind of edit, in the order in which they are tried. None knows an op by its name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyrepro_opt.ir.op import Op
from pyrepro_opt.reducer import control, data, lists, removal, signatures
from pyrepro_opt.reducer.stand_ins import (
    Supplier,
    earlier_value,
    first_operand,
    last_operand,
    new_argument,
    one,
    zero,
)


class Edit(NamedTuple):
    doing: str
    """What the progress line says."""
    places: Callable[[Op], Sequence[Any]]
    """Where in a program it might apply, in the order of the text."""
    apply: Callable[[Op, Any], None]
    """Edits the program at some of those. It may raise CannotEdit, or leave the IR invalid."""


def _replacing(doing: str, *suppliers: Supplier) -> Edit:
    return Edit(doing, removal.used_ops, partial(removal.remove, suppliers=suppliers))


_UNUSED = Edit("removing what is unused", removal.unused, removal.remove)
_to_arguments = partial(removal.remove, suppliers=(new_argument, zero))
OPENING = [
    Edit("removing functions", removal.functions, _to_arguments),
    Edit("removing flags", removal.flag_groups, removal.remove_groups),
    Edit("removing ops", removal.last_users, removal.remove),
    *[Edit("removing what is unused", lists.unused_entries, lists.drop_entries), _UNUSED] * 2,
]
"""These take nothing that the rest of the program refers to, so most of their tries succeed.
Each runs to its end before the next. Unused operands and unused ops uncover each other."""
EDITS = [
    _UNUSED,
    Edit("removing functions, executables and globals", removal.definitions, _to_arguments),
    Edit("removing ops", removal.inner_ops, removal.remove),
    Edit("removing flags", removal.flag_groups, removal.remove_groups),
    Edit("returning earlier values", removal.inner_ops, removal.remove_and_return),
    _replacing("bypassing ops", first_operand, earlier_value),
    Edit("removing results of functions", signatures.results, signatures.drop_results),
    Edit("removing operands and results", lists.entries, lists.drop_entries),
    _UNUSED,
    Edit("turning values into arguments", removal.computing_ops, _to_arguments),
    _replacing("turning values into constants", zero, first_operand, earlier_value),
    Edit("removing arguments", signatures.unused_arguments, signatures.drop_arguments),
    Edit("inlining regions", control.regions, control.inline),
    Edit("emptying regions", control.optional_regions, control.empty),
    Edit("removing branches", control.ways, control.take),
    _replacing("bypassing ops", last_operand, earlier_value),
    _replacing("turning values into constants", one),
    Edit("removing attributes", data.optional_attributes, data.drop_attributes),
    Edit("shrinking data", data.tables, partial(data.flatten, keeps_first=False)),
    Edit("shrinking data", data.tables, partial(data.flatten, keeps_first=True)),
    Edit("shrinking shapes", data.sizes, partial(data.resize, smaller=lambda size: 1)),
    Edit("shrinking shapes", data.sizes, partial(data.resize, smaller=lambda size: size // 2)),
]
