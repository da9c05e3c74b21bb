"""What the passes need to know of any Stream op: its phase, sizes, affinity and timepoints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from pyrepro_opt.dialects.stream.attributes import AFFINITY
from pyrepro_opt.dialects.stream.types import TIMEPOINT, UNKNOWN, is_resource, lifetime_of
from pyrepro_opt.dialects.util.shapes import expect_dims
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.effects import Allocate, Bytes, Effect, Queue, Read, Signal, View, Wait, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalProperty
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import INDEX

Phase = Literal["tensor", "async", "cmd"]

# The pieces of syntax that most ops share.
ON = "(`on` `(` $affinity^ `)`)?"
ARROW = "`=` `` `>`"
AWAIT = "(`await` `(` $await_timepoint^ `)`)?"
AWAIT_ARROW = f"(`await` `(` $await_timepoint^ `)` {ARROW})?"
AWAIT_OR_COLON = f"(`await` `(` $await_timepoint^ `)` {ARROW} | `:`)"
SIGNALS = f"{ARROW} type($result_timepoint)"
ATTRIBUTES = "attr-dict-with-keyword"


class Size(Operand):
    """The size in bytes of the named fields."""

    def __init__(self, *of: str) -> None:
        super().__init__(INDEX)
        self.of = of


class Sizes(Operands):
    """One size for each resource in the named fields, which may hold other values too."""

    def __init__(self, *of: str) -> None:
        super().__init__(INDEX)
        self.of = of


class Dims(Operands):
    """The dynamic dims of the tensor type, or types, in the named property."""

    def __init__(self, of: str) -> None:
        super().__init__(INDEX)
        self.of = of


class StreamOp(Op):
    phase: ClassVar[Phase | None] = None
    """The one phase of lowering that it belongs to, if any."""
    is_upload: ClassVar[bool] = False
    """Whether its result may be the program's own data, mapped for reading and not copied."""
    involves_others: ClassVar[bool] = False
    """Whether other programs take part in it, and count on its order among such ops."""
    verifies_dims: ClassVar[bool] = True
    """Whether IREE's verifier counts the dynamic dims of its tensors."""
    _measures: ClassVar[list[tuple[Any, Size | Sizes]]]
    """Each field that has a size, with the field that holds it."""
    _dims: ClassVar[list[Dims]]

    @classmethod
    def take_fields(cls, fields: Mapping[str, Any]) -> None:
        sizes = [field for field in fields.values() if isinstance(field, (Size, Sizes))]
        cls._measures = [(fields[each], size) for size in sizes for each in size.of]
        cls._dims = [field for field in fields.values() if isinstance(field, Dims)]

    def sizes(self) -> dict[Value, Value]:
        """The size of each resource that it takes or gives."""
        return {
            resource: size
            for field, sizes in self._measures
            for resource, size in zip(_sized(field.all(self), sizes), sizes.all(self), strict=True)
        }

    def size_of_result(self, result: Value) -> Value | None:
        for field, sizes in self._measures:
            if field.among == "results":
                results, span = field.span(self), sizes.span(self)
                place = span.start + result.index - results.start
                return self.operands[place] if span.start <= place < span.stop else None
        return None

    def work(self, on: Queue) -> Iterable[Effect]:
        """Its effects but for waits and signals."""
        return ()

    def effects(self) -> Iterable[Effect]:
        return self.work(None)

    def is_removable(self) -> bool:
        return self.is_pure

    def verify(self) -> None:
        super().verify()
        for field, sizes in self._measures:
            if isinstance(sizes, Sizes):
                resources = [*filter(is_resource, field.all(self))]
                if len(resources) != len(sizes.all(self)):
                    expect_dims(self, field.name, resources, sizes.all(self))
        if self._dims and self.verifies_dims:
            self._count_dims()

    def verify_meaning(self) -> None:
        self._count_dims()

    def _count_dims(self) -> None:
        for dims in self._dims:
            types = getattr(self, dims.of)
            listed = types if isinstance(types, tuple) else (types,)
            expect_dims(self, dims.of.replace("_", " "), listed, dims.all(self))

    def expect_each(self, count: int, what: str, *names: str) -> None:
        """Raises unless each of the named fields has one entry for each of `count` things."""
        for name in names:
            if (found := len(getattr(self, name))) != count:
                raise self.error(f"has {counted(count, what)}, but {found} of '{name}'")


def _sized(values: Sequence[Value], sizes: Size | Sizes) -> Iterable[Value]:
    return values if isinstance(sizes, Size) else filter(is_resource, values)


class Placed(StreamOp):
    """An op that can say which device it runs on. None is that of the enclosing region."""

    affinity = OptionalProperty(AFFINITY)

    pins_affinity: ClassVar[bool] = False
    """Whether an affinity on it fixes where its resource lives."""

    @property
    def result_affinity(self) -> Attribute | None:
        """Where its results live."""
        return self.affinity

    def effects(self) -> Iterable[Effect]:
        return self.work(self.affinity)


class Streamable(StreamOp):
    """Work that can go into an execution region."""

    is_metadata: ClassVar[bool] = False
    """Whether it only describes a resource, and gives the device nothing to do."""

    @property
    def prefers_cloning(self) -> bool:
        """Whether it is better done again beside each consumer than shared."""
        return False


class Cheap(Streamable):
    @property
    def prefers_cloning(self) -> bool:
        return True


class Timeline(StreamOp):
    """An op that waits for timepoints, gives one as its last result, or both."""

    awaits: ClassVar[str] = "await_timepoint"
    """The field of what it waits for. An op without that field cannot wait."""

    @property
    def can_await(self) -> bool:
        return self.awaits in self.fields

    @property
    def awaited(self) -> tuple[Value, ...]:
        field: Any = self.fields.get(self.awaits)
        return field.all(self) if field else ()

    def set_awaited(self, timepoint: Value | None) -> None:
        """Makes it wait for this timepoint alone, or for none."""
        field: Any = self.fields[self.awaits]
        listed = [timepoint] if timepoint else []
        setattr(self, self.awaits, listed if field.arity == "many" else timepoint)

    @property
    def signalled(self) -> Value | None:
        return self.results[-1] if self.results and self.results[-1].type is TIMEPOINT else None

    @property
    def queue(self) -> Queue:
        return self.affinity if isinstance(self, Placed) else None

    def effects(self) -> Iterator[Effect]:
        on = self.queue
        for timepoint in self.awaited:
            yield Wait(timepoint, on)
        yield from self.work(on)
        if signalled := self.signalled:
            yield Signal(signalled, on)


class Passthrough(StreamOp, Tied):
    """Its tied results are its operands as they were: it touches no bytes."""

    def work(self, on: Queue) -> Iterable[Effect]:
        return views(self)


class Copy(StreamOp):
    """Gives a new resource with the contents of another."""

    def work(self, on: Queue) -> Iterable[Effect]:
        (source, source_size), (_, result_size) = self._measures
        read = Read(source.get(self), Bytes(0, source_size.all(self)[0]), on)
        return read, *fresh(self.results[0], result_size.all(self)[0], on)


def writes_for_caller(op: Op) -> bool:
    """Whether it writes in place to what may be a caller's buffer. That is never dead work."""
    return isinstance(op, Tied) and any(map(may_be_callers, filter(None, op.ties())))


def may_be_callers(resource: Value) -> bool:
    is_external = False
    while (lifetime := lifetime_of(resource)) in (UNKNOWN, "external"):
        is_external |= lifetime == "external"
        owner = resource.op or resource.block.parent
        for effect in owner.effects() if owner else ():
            if isinstance(effect, Allocate) and effect.buffer is resource:
                return False
            if isinstance(effect, View) and effect.result is resource:
                resource = effect.source
                break
        else:
            break
    return is_external


def views(op: Tied) -> list[Effect]:
    return [View(result, tied) for result in op.results if (tied := op.tied_operand(result))]


def fresh(result: Value, size: Value | None, on: Queue) -> tuple[Effect, Effect]:
    """The effects of making a resource and filling all of it."""
    return Allocate(result, size, on), Write(result, Bytes(0, size), on)


def in_place(result: Value, target: Value, part: Bytes, on: Queue) -> tuple[Effect, Effect]:
    """The effects of writing to an operand and giving it back."""
    return View(result, target), Write(target, part, on)
