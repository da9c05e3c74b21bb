"""What a pass is."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform, get_args, get_origin

from pyrepro_opt.ir.diagnostics import UsageError, nearest
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple

T = TypeVar("T")
declared: dict[str, type[Pass]] = {}
statistics: ContextVar[Counter[str] | None] = ContextVar("statistics", default=None)
viewer: ContextVar[Callable[[str], object]] = ContextVar(
    "viewer", default=lambda text: sys.stderr.write(text)
)


class Option:
    """Reads as its default, on the class too, so that a pass may also be a dataclass."""

    def __init__(self, default: object, help: str) -> None:
        self.default = default
        self.help = help

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    @property
    def hint(self) -> Any:
        written = self.owner.__annotations__.get(self.name)
        module = sys.modules[self.owner.__module__]
        return eval(written, vars(module)) if isinstance(written, str) else written

    def __get__(self, instance: object, owner: type) -> object:
        return self.default


def option(default: T, help: str) -> T:
    """A field of a pass: a bool, an int, a str or a `Literal`, perhaps with None; or a list, as
    `tuple[str, ...]`."""
    return Option(default, help)  # type: ignore[return-value]


def count(what: str, times: int = 1) -> None:
    """Adds to a figure that `--mlir-pass-statistics` shows for the running pass."""
    if (figures := statistics.get()) is not None:
        figures[what] += times


def show(text: str) -> None:
    """Hands the user text that a pass makes beside the IR."""
    viewer.get()(text)


@dataclass_transform(kw_only_default=True)
class Pass:
    """Subclass it with `name="flag"`, and give it `option` fields for its options.

    `on` is the kind of op that it takes. Given a module, a function pass runs on each function
    and initializer in it. Valid IR goes in, and valid IR comes out or an IRError is raised.
    """

    name: ClassVar[str]
    on: ClassVar[type[Op]] = Op
    completed_by: ClassVar[str] = ""
    """A pass that must follow before the IR means what it did. `--check-passes` waits for it."""
    title: ClassVar[str]
    """What the header of a dump calls it, as in iree-opt: by default its class and "Pass"."""
    has_vendor_options: ClassVar[bool] = False
    """Whether its options are those of iree-opt's pass, which spells even their defaults."""
    fixed_options: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Options of iree-opt's pass of this name that ours takes only at their defaults there. A
    pipeline that iree-opt prints spells them all out."""

    def __init_subclass__(cls, name: str = "", on: type[Op] | None = None) -> None:
        cls.on = on or cls.on
        cls.title = vars(cls).get("title") or f"{cls.__name__.removesuffix('Pass')}Pass"
        if name:
            cls.name = name
            if declared.setdefault(name, cls) is not cls:
                raise TypeError(f"the pass {name} is declared twice")

    def __init__(self, **options: object) -> None:
        vars(self).update(options)

    def run(self, op: Any) -> None:
        raise NotImplementedError

    def review(self, op: Any) -> None:
        """May warn of what no later pass completed. It is called when the pipeline has ended."""

    @classmethod
    def options(cls) -> dict[str, Option]:
        members = [each for base in reversed(cls.__mro__) for each in vars(base).values()]
        return {each.name.replace("_", "-"): each for each in members if isinstance(each, Option)}

    @classmethod
    def configured(cls, given: Mapping[str, str | None]) -> Self:
        """An instance with options as a pipeline string has them. None is a bare `key`."""
        options, values = cls.options(), {}
        for key, text in given.items():
            if (fixed := dict(cls.fixed_options).get(key)) is not None:
                if ("true" if text is None else text) != fixed:
                    raise UsageError(f"{cls.name} supports only {key}={fixed}, not '{text or ''}'")
                continue
            if key not in options:
                known = f"; it has {', '.join(options) or 'none'}"
                raise UsageError(
                    f"{cls.name} has no option '{key}'{nearest(key, options) or known}"
                )
            name = options[key].name
            values[name] = _converted(f"{cls.name}: '{key}'", text, options[key].hint)
        return cls(**values)

    def in_full(self) -> str:
        """As iree-opt writes it in a header or a dump of the pipeline: with all of its options."""
        values: dict[str, object] = {key: value or () for key, value in self.fixed_options}
        for key, field in self.options().items():
            value = getattr(self, field.name)
            if self.has_vendor_options or value != field.default:
                values[key] = value
        words = ["" if v == () else f"{key}={spelled(v)}" for key, v in sorted(values.items())]
        return f"{self.name}{{{' '.join(words)}}}" if words else self.name

    def __str__(self) -> str:
        changed = [
            f"{key}={spelled(value)}"
            for key, field in self.options().items()
            if (value := getattr(self, field.name)) != field.default
        ]
        return f"{self.name}{{{' '.join(changed)}}}" if changed else self.name


def spelled(value: object) -> str:
    """An option's value as a pipeline string has it."""
    if isinstance(value, tuple):
        return f"{{{','.join(map(spelled, value))}}}"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"{{{text}}}" if " " in text else text


def _converted(what: str, text: str | None, hint: Any) -> object:
    if type(None) in get_args(hint):
        hint = get_args(hint)[0]
    if hint is bool:
        if (text or "true").lower() not in ("true", "false", "1", "0"):
            raise UsageError(f"{what} is true or false, not '{text}'")
        return (text or "true").lower() in ("true", "1")
    if text is None:
        raise UsageError(f"{what} needs a value")
    if hint == tuple[str, ...]:
        return tuple(filter(None, [item.strip(" {}") for item in text.split(",")]))
    if get_origin(hint) is Literal and text not in get_args(hint):
        choices = get_args(hint)
        raise UsageError(f"{what} is {' or '.join(choices)}, not '{text}'{nearest(text, choices)}")
    if hint is str or get_origin(hint) is Literal:
        return text
    if hint is not int:
        raise UsageError(
            f"{what} must be declared as a bool, an int, a str, a Literal or a tuple[str, ...]"
        )
    try:
        return int(text, 0)
    except ValueError:
        raise UsageError(f"{what} is an integer, not '{text}'") from None


class Nested(NamedTuple):
    """`util.func(a,b)`: a pipeline for each op of that name directly inside."""

    anchor: str
    stages: Sequence[Stage]

    def __str__(self) -> str:
        return f"{self.anchor}({','.join(map(str, self.stages))})"


Stage = Pass | Nested


class Step(Pass):
    """A short pipeline under one name. What it holds depends on the IR that it is given."""

    def expand(self, op: Op) -> Sequence[Stage]:
        """Raises IRError for IR from a stage that the step cannot take."""
        raise NotImplementedError
