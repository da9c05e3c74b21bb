"""The tensor phase: resources that still know the type of the tensor that they hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pyrepro_opt.dialects.stream.async_ops import DISPATCH_OPERAND, TIED_TARGET
from pyrepro_opt.dialects.stream.executable import Dispatch
from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    ON,
    Cheap,
    Copy,
    Dims,
    Passthrough,
    Placed,
    Size,
    Sizes,
    Streamable,
    StreamOp,
    fresh,
    in_place,
)
from pyrepro_opt.dialects.stream.types import (
    LOADABLE,
    ON_DEVICE,
    PRIMITIVE,
    RESOURCE,
    STAGING,
    is_resource,
)
from pyrepro_opt.dialects.util.launches import verified_export, written_places
from pyrepro_opt.dialects.util.shapes import fits_list
from pyrepro_opt.dialects.util.ties import TIES, Tied
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.effects import HOST, Allocate, Bytes, Effect, Observable, Queue, Read
from pyrepro_opt.ir.fields import (
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Result,
    Results,
    UnitProperty,
)
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, TYPE, ArrayOf
from pyrepro_opt.ir.loading import importing
from pyrepro_opt.ir.types import INDEX, ShapedType


def _encoding(field: str) -> str:
    return f"${field}_encoding util.dims(${field}_encoding_dims) `in`"


def held(field: str) -> str:
    """The syntax `tensor<?xf32>{%n} in T{%size}`."""
    return f"{_encoding(field)} util.sized(${field}, ${field}_size)"


class TensorOp(StreamOp):
    phase = "tensor"

    def expect_indices(self, encoding: Type, *lists: Sequence[Value]) -> None:
        if not isinstance(encoding, ShapedType):
            raise self.error(f"needs a ranked tensor, not {encoding}")
        for indices in lists:
            if len(indices) != encoding.rank:
                raise self.error(f"indexes {encoding} with {len(indices)} values")


class FromTensor(StreamOp):
    source = Operand(ON_DEVICE)
    source_encoding = Property(TYPE)
    source_encoding_dims = Dims("source_encoding")
    source_size = Size("source")


class ToTensor(Placed):
    """Gives a new tensor. Name it before the families whose operands come first."""

    result_encoding = Property(TYPE)
    result_encoding_dims = Dims("result_encoding")
    result_size = Size("result")
    result = Result(ON_DEVICE)

    is_pure = True


class _Imported(Passthrough):
    source = Operand()

    fixed_tie = "source"


class TensorImport(ToTensor, _Imported, name="stream.tensor.import"):
    """A buffer from outside, as a resource. With `consume`, the program becomes its owner."""

    consume = UnitProperty()
    result = Result(RESOURCE)

    syntax = (
        f"{ON} (`consume` $consume^)? $source `:` type($source) `->` {held('result')} {ATTRIBUTES}"
    )
    pins_affinity = True


class TensorExport(Placed, Passthrough, name="stream.tensor.export"):
    """A resource, as a buffer for the outside."""

    source = Operand(RESOURCE)
    source_encoding = Property(TYPE)
    source_encoding_dims = Dims("source_encoding")
    source_size = Size("source")
    result = Result()

    syntax = f"{ON} $source `:` {held('source')} `->` type($result) {ATTRIBUTES}"
    fixed_tie = "source"
    is_pure = pins_affinity = True

    def fold(self) -> Sequence[Value] | None:
        origin = self.source.op
        undoes = (
            isinstance(origin, TensorImport)
            and not origin.consume
            and origin.affinity is self.affinity
            and origin.source.type is self.result.type
            and origin.result_encoding is self.source_encoding
            and origin.result_encoding_dims == self.source_encoding_dims
        )
        return origin.operands[:1] if origin and undoes else None


class TensorSizeOf(TensorOp, Placed, name="stream.tensor.sizeof"):
    """How many bytes a tensor takes on a device."""

    encoding = Property(TYPE)
    encoding_dims = Dims("encoding")
    storage_size = Result(INDEX)

    syntax = f"{ON} $encoding util.dims($encoding_dims) attr-dict `:` type($storage_size)"
    is_pure = True


class TensorEmpty(TensorOp, ToTensor, Cheap, name="stream.tensor.empty"):
    """A tensor whose contents are undefined."""

    result = Result(ON_DEVICE, hint="empty")

    syntax = f"{ON} `:` {held('result')} {ATTRIBUTES}"
    is_metadata = True

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Allocate(self.result, self.result_size, on)


class TensorConstant(TensorOp, Placed, Streamable, name="stream.tensor.constant"):
    """A constant tensor."""

    value = Property(ATTRIBUTE)
    result_encoding = Property(TYPE)
    result_encoding_dims = Dims("result_encoding")
    result = Result(ON_DEVICE, hint="cst")

    syntax = f"{ON} `:` {_encoding('result')} type($result) `=` $value {ATTRIBUTES}"
    is_pure = is_upload = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, None, on)


class _Splatted(Cheap):
    value = Operand(PRIMITIVE)


class TensorSplat(TensorOp, ToTensor, _Splatted, name="stream.tensor.splat"):
    """A tensor that repeats a scalar."""

    syntax = f"{ON} $value `:` type($value) `->` {held('result')} {ATTRIBUTES}"

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, self.result_size, on)


class TensorCopy(TensorOp, ToTensor, FromTensor, Streamable, Copy):
    syntax = f"{ON} $source `:` {held('source')} `->` {held('result')} {ATTRIBUTES}"

    def fold(self) -> Sequence[Value] | None:
        """Resources are still values, so one with the same bytes in the same place will do."""
        before, after = _layout(self.source_encoding), _layout(self.result_encoding)
        if before is not after:
            # Few programs have encodings, so their dialect is imported only now.
            with importing():
                from pyrepro_opt.dialects.iree_encoding import is_identity

            if not (is_identity(before) and is_identity(after)):
                return None
        maker = self.source.op
        moves = isinstance(maker, Placed) and maker.result_affinity not in (None, self.affinity)
        return None if moves or self.source.type is not self.result.type else (self.source,)


def _layout(type: Type) -> Attribute | None:
    return getattr(type, "encoding", None)


class TensorClone(TensorCopy, Cheap, name="stream.tensor.clone"):
    """A copy of a tensor, perhaps with another shape or element type."""

    def verify(self) -> None:
        super().verify()
        before, after = _layout(self.source_encoding), _layout(self.result_encoding)
        # Only their own dialect can tell whether two different encodings agree.
        if None in (before, after) and getattr(before or after, "decides_layout", False):
            raise self.error(f"cannot change the encoding {before or after}")


class TensorEncode(TensorCopy, name="stream.tensor.encode"):
    """A copy of a tensor in another encoding."""


class _Box(FromTensor):
    start_indices = Operands(INDEX)
    lengths = Operands(INDEX)


class TensorSlice(TensorOp, ToTensor, _Box, Streamable, Copy, name="stream.tensor.slice"):
    """A copy of a box of a tensor."""

    syntax = (
        f"{ON} $source `[` $start_indices `for` $lengths `]`"
        f" `:` {held('source')} `->` {held('result')} {ATTRIBUTES}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_indices(self.source_encoding, self.start_indices, self.lengths)


class IntoTensor(TensorOp, Tied):
    """Writes some of `target`, and gives it back. Which bytes depends on its encoding."""

    target = Operand(ON_DEVICE)
    target_encoding = Property(TYPE)
    target_encoding_dims = Dims("target_encoding")
    target_size = Size("target", "result")
    result = Result(Like("target"))

    fixed_tie = "target"
    TARGET = f"`->` {_encoding('target')} {TIED_TARGET}"

    def work(self, on: Queue) -> Iterable[Effect]:
        return in_place(self.result, self.target, Bytes(0, self.target_size), on)


class TensorFill(Placed, IntoTensor, Streamable, name="stream.tensor.fill"):
    """Repeats a scalar over a box of a tensor, in place."""

    start_indices = Operands(INDEX)
    lengths = Operands(INDEX)
    value = Operand(PRIMITIVE)

    syntax = (
        f"{ON} $value `,` $target (`[` $start_indices `for` $lengths^ `]`)?"
        f" `:` type($value) {IntoTensor.TARGET}"
    )


class TensorUpdate(Placed, IntoTensor, Streamable, name="stream.tensor.update"):
    """Copies a tensor into a box of another, in place."""

    start_indices = Operands(INDEX)
    update = Operand(ON_DEVICE)
    update_encoding = Property(TYPE)
    update_encoding_dims = Dims("update_encoding")
    update_size = Size("update")

    syntax = (
        f"{ON} $update `,` $target `[` $start_indices `]` `:` {held('update')} {IntoTensor.TARGET}"
    )

    def work(self, on: Queue) -> Iterable[Effect]:
        return Read(self.update, Bytes(0, self.update_size), on), *super().work(on)


class TensorLoad(TensorOp, name="stream.tensor.load"):
    """Reads an element of a staging tensor on the host."""

    source = Operand(STAGING)
    source_encoding = Property(TYPE)
    source_encoding_dims = Dims("source_encoding")
    source_size = Size("source")
    indices = Operands(INDEX)
    result = Result(LOADABLE)

    syntax = f"$source (`[` $indices^ `]`)? `:` {held('source')} `->` type($result) {ATTRIBUTES}"
    is_pure = True

    def verify(self) -> None:
        super().verify()
        self.expect_indices(self.source_encoding, self.indices)

    def work(self, on: Queue) -> Iterable[Effect]:
        yield Read(self.source, Bytes(0, self.source_size), HOST)


class TensorStore(IntoTensor, name="stream.tensor.store"):
    """Writes an element of a staging tensor on the host, in place."""

    target = Operand(STAGING)
    target_encoding_dims = Dims("target_encoding")
    target_size = Size("target", "result")
    indices = Operands(INDEX)
    value = Operand(LOADABLE)

    syntax = f"$value `,` $target (`[` $indices^ `]`)? `:` type($value) {IntoTensor.TARGET}"
    is_pure = True

    def verify(self) -> None:
        super().verify()
        self.expect_indices(self.target_encoding, self.indices)

    def effects(self) -> Iterable[Effect]:
        return self.work(HOST)


class TensorTrace(StreamOp, name="stream.tensor.trace"):
    """Prints staging tensors under a key."""

    key = Property(STRING)
    resources = Operands(STAGING)
    resource_sizes = Sizes("resources")
    resource_encodings = Property(ArrayOf(TYPE))
    resource_encoding_dims = Dims("resource_encodings")

    syntax = (
        "$key `=` `[` stream.encoded-operands($resources, $resource_sizes, $resource_encodings,"
        f" $resource_encoding_dims) `]` {ATTRIBUTES}"
    )

    def verify(self) -> None:
        super().verify()
        self.expect_each(len(self.resources), "resource", "resource_encodings")

    def fits_syntax(self) -> bool:
        return fits_list(self.resource_encodings)

    def work(self, on: Queue) -> Iterator[Effect]:
        for resource, size in self.sizes().items():
            yield Read(resource, Bytes(0, size), HOST)
        yield Observable()


class TensorDispatch(TensorOp, Placed, Dispatch, Tied, name="stream.tensor.dispatch"):
    """Runs an executable on tensors."""

    tied_operands = OptionalProperty(TIES)
    mixed_operands = Operands(DISPATCH_OPERAND)
    operand_sizes = Sizes("mixed_operands")
    operand_encodings = Property(ArrayOf(TYPE))
    operand_encoding_dims = Dims("operand_encodings")
    result_sizes = Sizes("outputs")
    result_encodings = Property(ArrayOf(TYPE))
    result_encoding_dims = Dims("result_encodings")
    outputs = Results(ON_DEVICE)

    syntax = (
        f"{ON} {Dispatch.TARGET} `(` $mixed_operands `)` attr-dict `:`"
        " stream.encoded-function-type("
        "$mixed_operands, $operand_sizes, $operand_encodings, $operand_encoding_dims,"
        " $outputs, $result_sizes, $result_encodings, $result_encoding_dims, $tied_operands)"
    )
    ties_among = "mixed_operands"
    is_pure = True

    @property
    def prefers_cloning(self) -> bool:
        return not self.operand_sizes  # It is but a slow splat.

    def overwritten_places(self) -> list[int]:
        """The dump of a function has no kernels, but a tie also keeps the encoding."""
        written = written_places(verified_export(self, self.entry_points), self.mixed_operands)
        return [each for each in written if self.operand_encodings[each] in self.result_encodings]

    def verify(self) -> None:
        super().verify()
        self.expect_each(len(self.mixed_operands), "operand", "operand_encodings")
        self.expect_each(len(self.outputs), "result", "result_encodings")
        for index, after in enumerate(self.result_encodings):
            if (tie := self.tied_index(index)) is not None:
                before = self.operand_encodings[tie - len(self.workload)]
                if before is not after:
                    raise self.error(f"ties result #{index}, a {after}, to a {before}")

    def work(self, on: Queue) -> Iterator[Effect]:
        sizes = self.sizes()
        for operand in filter(is_resource, self.mixed_operands):
            yield Read(operand, Bytes(0, sizes[operand]), on)
        for result in self.results:
            if tied := self.tied_operand(result):
                yield from in_place(result, tied, Bytes(0, sizes[result]), on)
            else:
                yield from fresh(result, sizes[result], on)
