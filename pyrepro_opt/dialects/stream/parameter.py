"""Reading and writing parameters, the data that is kept outside of the program, in each phase."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pyrepro_opt.dialects.stream import async_ops, cmd
from pyrepro_opt.dialects.stream.families import (
    ATTRIBUTES,
    AWAIT,
    AWAIT_ARROW,
    ON,
    SIGNALS,
    Dims,
    Placed,
    Size,
    Sizes,
    Streamable,
    StreamOp,
    Timeline,
    fresh,
    views,
)
from pyrepro_opt.dialects.stream.tensor import TensorOp, ToTensor, held
from pyrepro_opt.dialects.stream.types import HOST_BUFFER, ON_DEVICE, TIMEPOINT
from pyrepro_opt.dialects.util.ties import Tied
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.effects import Bytes, Effect, Observable, Queue, Read, Write
from pyrepro_opt.ir.fields import Operand, Operands, OptionalOperand, Property, Result, Results
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.kinds import TYPE
from pyrepro_opt.ir.types import I64, INDEX

_SOURCE = "stream.parameter($source_scope, $source_key, $source_offset)"
_TARGET = "stream.parameter($target_scope, $target_key, $target_offset)"
_SOURCES = "$source_scope, $source_keys, $source_offsets"
_TARGETS = "$target_scope, $target_keys, $target_offsets"
_END = f"{SIGNALS} {ATTRIBUTES}"

# Each family below is a run of operands. An op names them last to first.


class FromParameter(StreamOp):
    source_scope = OptionalOperand(HOST_BUFFER)
    source_key = Operand(HOST_BUFFER)
    source_offset = Operand(I64)

    verifies_dims = False


class ToParameter(StreamOp):
    target_scope = OptionalOperand(HOST_BUFFER)
    target_key = Operand(HOST_BUFFER)
    target_offset = Operand(I64)

    verifies_dims = False


class FromParameters(StreamOp):
    source_scope = OptionalOperand(HOST_BUFFER)
    source_keys = Operands(HOST_BUFFER)
    source_offsets = Operands(I64)

    def fits_syntax(self) -> bool:
        return bool(self.source_keys)


class ToParameters(StreamOp):
    target_scope = OptionalOperand(HOST_BUFFER)
    target_keys = Operands(HOST_BUFFER)
    target_offsets = Operands(I64)

    def fits_syntax(self) -> bool:
        return bool(self.target_keys)


class Transfer(Timeline, Placed):
    """Moves parameters in queue order. It has as many of each list as it has keys."""

    await_timepoint = OptionalOperand(TIMEPOINT)

    def verify(self) -> None:
        super().verify()
        if lists := [field.name for field in self.operand_fields if field.arity == "many"]:
            self.expect_each(len(getattr(self, lists[0])), "row", *lists[1:])

    def verify_meaning(self) -> None:
        if not self.fits_syntax():
            raise self.error("needs at least one key")

    def parts(self, side: str) -> Iterator[Bytes]:
        """The ranges of the resource on the side "source" or "target"."""
        suffix = "" if f"{side}_length" in self.fields else "s"
        offsets: Any = self.fields[f"{side}_offset{suffix}"]
        lengths: Any = self.fields[f"{side}_length{suffix}"]
        return map(Bytes, offsets.all(self), lengths.all(self))


class Fetch(Transfer):
    """Fills ranges of `target`."""

    def work(self, on: Queue) -> Iterable[Effect]:
        target = getattr(self, "target")  # noqa: B009  # Its place among the operands varies.
        writes = [Write(target, part, on) for part in self.parts("target")]
        return [*views(self), *writes] if isinstance(self, Tied) else writes


class Save(Transfer):
    """Writes ranges of `source`, its first operand, out."""

    def work(self, on: Queue) -> Iterator[Effect]:
        if isinstance(self, Tied):
            yield from views(self)
        for part in self.parts("source"):
            yield Read(self.operands[0], part, on)
        yield Observable()


class TensorParameterLoad(
    TensorOp, ToTensor, FromParameter, Streamable, name="stream.tensor.parameter.load"
):
    """A tensor that is read from a parameter."""

    syntax = f"{ON} {_SOURCE} `:` {held('result')} {ATTRIBUTES}"
    is_upload = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, self.result_size, on)


class _SavedTensor(TensorOp):
    source = Operand(ON_DEVICE)
    source_encoding = Property(TYPE)
    source_encoding_dims = Dims("source_encoding")
    source_size = Size("source", "result")


class TensorParameterWrite(
    Placed, ToParameter, _SavedTensor, Tied, name="stream.tensor.parameter.write"
):
    """Writes a tensor to a parameter, and gives it back."""

    result = Result(Like("source"))

    syntax = f"{ON} $source `->` {_TARGET} `:` {held('source')} {ATTRIBUTES}"
    fixed_tie = "source"

    def work(self, on: Queue) -> Iterable[Effect]:
        return *views(self), Read(self.source, Bytes(0, self.source_size), on), Observable()


class AsyncParameterLoad(FromParameter, Transfer, name="stream.async.parameter.load"):
    """A new resource that is read from a parameter."""

    result_size = Size("result")
    result = Result(ON_DEVICE, hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    syntax = f"{ON} {AWAIT} {_SOURCE} `:` {async_ops.RESULT} {_END}"
    phase = "async"
    is_pure = is_upload = True

    def work(self, on: Queue) -> Iterable[Effect]:
        return fresh(self.result, self.result_size, on)


class _AsyncTarget(StreamOp, Tied):
    target = Operand(ON_DEVICE)
    target_size = Size("target", "result")
    result = Result(Like("target"), hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    phase = "async"
    fixed_tie = "target"


class _AsyncSource(StreamOp, Tied):
    source = Operand(ON_DEVICE)
    source_size = Size("source", "result")
    result = Result(Like("source"), hint="result")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")

    phase = "async"
    fixed_tie = "source"


class _AsyncTargetRange(_AsyncTarget):
    target_offset = Operand(INDEX)
    target_end = Operand(INDEX)
    target_length = Operand(INDEX)


class AsyncParameterRead(
    Fetch, FromParameter, _AsyncTargetRange, name="stream.async.parameter.read"
):
    """Reads a parameter into a range of a resource, in place."""

    syntax = f"{ON} {AWAIT} {_SOURCE} `->` {async_ops.TARGET_RANGE} `:` {cmd.TARGET} {_END}"


class _AsyncSourceRange(_AsyncSource):
    source_offset = Operand(INDEX)
    source_end = Operand(INDEX)
    source_length = Operand(INDEX)


class AsyncParameterWrite(
    Save, ToParameter, _AsyncSourceRange, name="stream.async.parameter.write"
):
    """Writes a range of a resource to a parameter, and gives the resource back."""

    syntax = f"{ON} {AWAIT} {async_ops.SOURCE_RANGE} `->` {_TARGET} `:` {async_ops.SOURCE} {_END}"


class _AsyncTargetRanges(_AsyncTarget):
    target_offsets = Operands(INDEX)
    target_ends = Operands(INDEX)
    target_lengths = Operands(INDEX)


class AsyncParameterGather(
    Fetch, _AsyncTargetRanges, FromParameters, name="stream.async.parameter.gather"
):
    """Reads parameters into ranges of one resource, in place."""

    syntax = (
        f"{ON} {AWAIT} stream.parameter-gathers({_SOURCES}, $target, $target_size,"
        f" $target_offsets, $target_ends, $target_lengths) `:` type($result) {_END}"
    )


class _AsyncSourceRanges(_AsyncSource):
    source_offsets = Operands(INDEX)
    source_ends = Operands(INDEX)
    source_lengths = Operands(INDEX)


class AsyncParameterScatter(
    Save, ToParameters, _AsyncSourceRanges, name="stream.async.parameter.scatter"
):
    """Writes ranges of one resource to parameters, and gives the resource back."""

    syntax = (
        f"{ON} {AWAIT} stream.parameter-scatters({_TARGETS}, $source, $source_size,"
        f" $source_offsets, $source_ends, $source_lengths) `:` type($result) {_END}"
    )


class _Loaded(StreamOp):
    result_sizes = Sizes("outputs")
    outputs = Results(ON_DEVICE, hint="results")
    result_timepoint = Result(TIMEPOINT, hint="result_timepoint")


class CmdParameterLoad(Transfer, _Loaded, FromParameters, name="stream.cmd.parameter.load"):
    """New resources that are read from parameters, or map them."""

    syntax = (
        f"{ON} {AWAIT_ARROW} stream.parameter-loads({_SOURCES}, $outputs, $result_sizes) {_END}"
    )
    phase = "cmd"
    is_pure = True

    def verify_meaning(self) -> None:
        super().verify_meaning()
        if len(set(types_of(self.outputs))) > 1:
            raise self.error("needs all of its resources to have the same lifetime")

    def work(self, on: Queue) -> Iterable[Effect]:
        return [effect for each in self.sizes().items() for effect in fresh(*each, on)]


class _CmdTarget(StreamOp):
    target = Operand(ON_DEVICE)
    target_size = Size("target")
    result_timepoint = Result(TIMEPOINT)

    phase = "cmd"


class _CmdSource(StreamOp):
    source = Operand(ON_DEVICE)
    source_size = Size("source")
    result_timepoint = Result(TIMEPOINT)

    phase = "cmd"


class _CmdTargetRange(_CmdTarget):
    target_offset = Operand(INDEX)
    target_length = Operand(INDEX)


class CmdParameterRead(Fetch, _CmdTargetRange, FromParameter, name="stream.cmd.parameter.read"):
    """Reads a parameter into a range of memory."""

    syntax = f"{ON} {AWAIT_ARROW} {_SOURCE} `->` {cmd.TARGET_RANGE} `:` {cmd.TARGET} {_END}"


class _CmdSourceRange(_CmdSource):
    source_offset = Operand(INDEX)
    source_length = Operand(INDEX)


class CmdParameterWrite(Save, ToParameter, _CmdSourceRange, name="stream.cmd.parameter.write"):
    """Writes a range of memory to a parameter."""

    syntax = (
        f"{ON} {AWAIT_ARROW} $source `[` $source_offset `for` $source_length `]`"
        f" `:` {async_ops.SOURCE} `->` {_TARGET} {_END}"
    )


class _CmdTargetRanges(_CmdTarget):
    target_offsets = Operands(INDEX)
    target_lengths = Operands(INDEX)


class CmdParameterGather(
    Fetch, _CmdTargetRanges, FromParameters, name="stream.cmd.parameter.gather"
):
    """Reads parameters into ranges of one resource."""

    syntax = (
        f"{ON} {AWAIT_ARROW} stream.parameter-gathers({_SOURCES}, $target, $target_size,"
        f" $target_offsets, $target_lengths) {_END}"
    )


class _CmdSourceRanges(_CmdSource):
    source_offsets = Operands(INDEX)
    source_lengths = Operands(INDEX)


class CmdParameterScatter(
    Save, ToParameters, _CmdSourceRanges, name="stream.cmd.parameter.scatter"
):
    """Writes ranges of one resource to parameters."""

    syntax = (
        f"{ON} {AWAIT_ARROW} stream.parameter-scatters({_TARGETS}, $source, $source_size,"
        f" $source_offsets, $source_lengths) {_END}"
    )
