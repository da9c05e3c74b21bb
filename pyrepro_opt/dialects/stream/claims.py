"""What the attributes on a kernel's arguments say of the values that it is launched with."""

from __future__ import annotations

from collections.abc import Mapping

from pyrepro_opt.ir.attributes import ArrayAttr, Attribute, DictionaryAttr
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import I1, INDEX


class Claims(NamedTuple):
    """None claims nothing."""

    alignment: int | None = None
    """It divides a binding's address, or an integer's value."""
    slice_index: int | None = None
    """Bindings that have the same one are the same slice."""
    written: bool | None = None
    aliased: bool | None = None
    invariant: bool | None = None


KEYS = {field: f"pyrepro.{field}" for field in Claims._fields} | {"alignment": "stream.alignment"}
ANNOTATED = "pyrepro.annotated"
"""Marks a kernel whose claims were inferred, and the dispatches that they were inferred from."""
_NUMBERS = ("alignment", "slice_index")


def is_alignment(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


def is_rebound(dispatch: Op, kernel: Function) -> bool:
    """Whether its bindings have been made anew since the kernel's claims were inferred.

    IREE's fusing of bindings widens them, and leaves on the kernel all that it does not know.
    """
    return ANNOTATED in kernel.attributes and ANNOTATED not in dispatch.attributes


def claims_of(kernel: Function) -> dict[Value, Claims]:
    """For each argument of a function with a body. Raises IRError if one is ill-formed."""
    arguments = kernel.regions[0].entry.arguments
    return {
        argument: _read(kernel, argument, attributes)
        for argument, attributes in zip(arguments, _attributes(kernel), strict=True)
    }


def set_claims(kernel: Function, claims: Mapping[Value, Claims]) -> None:
    """Replaces all that these arguments claimed, and keeps their other attributes."""
    dictionaries = _attributes(kernel)
    for argument, claimed in claims.items():
        kept = [e for e in dictionaries[argument.index].entries if e[0] not in KEYS.values()]
        new: list[tuple[str, Attribute]] = [
            (KEYS[field], IntegerAttr(int(value), INDEX if field in _NUMBERS else I1))
            for field, value in claimed._asdict().items()
            if value is not None
        ]
        dictionaries[argument.index] = DictionaryAttr((*kept, *new))
    is_bare = not any(each.entries for each in dictionaries)
    kernel.set_property("arg_attrs", None if is_bare else ArrayAttr(tuple(dictionaries)))


def _attributes(kernel: Function) -> list[DictionaryAttr]:
    stated = getattr(kernel, "arg_attrs", None)
    return list(stated or [DictionaryAttr(())] * len(kernel.signature.inputs))


def _read(kernel: Function, argument: Value, attributes: DictionaryAttr) -> Claims:
    def read(field: str) -> int | None:
        if (stated := attributes.get(KEYS[field])) is None:
            return None
        if not isinstance(stated, IntegerAttr) or (stated.type is I1) == (field in _NUMBERS):
            wanted = "an integer" if field in _NUMBERS else "true or false"
        elif field == "alignment" and not is_alignment(stated.value):
            wanted = "a power of two"
        else:
            return stated.value
        raise kernel.error(
            f"needs {KEYS[field]} of argument #{argument.index} to be {wanted}, not {stated}"
        )

    alignment, slice_index, *truths = map(read, Claims._fields)
    written, aliased, invariant = [None if each is None else bool(each) for each in truths]
    return Claims(alignment, slice_index, written, aliased, invariant)
