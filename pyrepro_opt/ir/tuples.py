"""`NamedTuple`, as in `typing`, but five times as quick to declare.

`typing` compiles each annotation, and a constructor for each class. With the hundred that a
pipeline imports, that was 4% of planning a model. Here, classes of one length share their code.
"""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

__all__ = ["NamedTuple"]


class _Tuple(tuple[Any, ...]):
    __slots__ = ()
    if TYPE_CHECKING:  # Else `get_type_hints` would take it for a field.
        _fields: tuple[str, ...]

    def _replace(self, /, **changes: Any) -> Any:
        changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
        if changes:
            raise ValueError(f"{type(self).__name__} has no field {min(changes)}")
        return changed

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        items = [f"{name}={value!r}" for name, value in self._asdict().items()]
        return f"{type(self).__name__}({', '.join(items)})"


@cache
def _model(length: int) -> Any:
    return namedtuple("Model", [f"item{place}" for place in range(length)])


class _Declaring(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = tuple(body.get("__annotations__", ()))
        model = _model(len(fields))
        code = model.__new__.__code__.replace(co_varnames=("_cls", *fields))
        defaults = tuple([body[field] for field in fields if field in body])
        body["__new__"] = FunctionType(code, model.__new__.__globals__, name, defaults)
        body |= zip(fields, map(vars(model).get, model._fields), strict=True)
        body |= {"__slots__": (), "_fields": fields, "__match_args__": fields}
        return type(name, (_Tuple,), body)


if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(metaclass=_Declaring):
        """The module must have `from __future__ import annotations`."""
