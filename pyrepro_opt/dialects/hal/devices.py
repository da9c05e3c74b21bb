"""Finding devices, and asking about them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyrepro_opt.dialects.hal.affinity import DeviceAffinity
from pyrepro_opt.dialects.hal.syntax import AFFINITY, END, RESULT, on
from pyrepro_opt.dialects.hal.types import ALLOCATOR, DEVICE
from pyrepro_opt.ir.constraints import one_of
from pyrepro_opt.ir.fields import (
    Body,
    Operand,
    Operands,
    OptionalProperty,
    Property,
    Result,
    Results,
)
from pyrepro_opt.ir.graph import Region
from pyrepro_opt.ir.interfaces import Edge, Structured, expect_types
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, Attr
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import I1, I64, INDEX, FunctionType

_RESOLVED = {DEVICE: "device", ALLOCATOR: "allocator", I64: "queue_affinity"}


class DevicesCount(Op, name="hal.devices.count"):
    """How many devices the runtime has."""

    result = Result(INDEX, hint="device_count")

    syntax = "attr-dict `:` type($result)"
    is_pure = True


class DevicesGet(Op, name="hal.devices.get"):
    """One of the runtime's devices."""

    index = Operand(INDEX)
    result = Result(DEVICE)

    syntax = "$index attr-dict `:` type($result)"
    is_pure = True

    def result_names(self) -> Sequence[str]:
        index = self.index.constant_int
        return (f"device_{'n' if index is None else index}",)


class DeviceResolve(Op, name="hal.device.resolve"):
    """The device, allocator or queue mask that an affinity stands for."""

    affinity = OptionalProperty(Attr(DeviceAffinity))
    outputs = Results(one_of(*_RESOLVED))

    syntax = "(`on` `(` $affinity^ `)`)? attr-dict `:` type($outputs)"
    is_pure = True

    def result_names(self) -> Sequence[str]:
        return [_RESOLVED.get(result.type, "") for result in self.results]


class DeviceAllocator(Op, name="hal.device.allocator"):
    """A device's allocator."""

    device = Operand(DEVICE)
    result = Result(ALLOCATOR, hint="allocator")

    syntax = f"{on('device')} {RESULT}"
    is_pure = True


class DeviceQuery(Op, name="hal.device.query"):
    """Whether a device knows a setting, and its value or else the default."""

    device = Operand(DEVICE)
    category = Property(STRING)
    key = Property(STRING)
    default_value = OptionalProperty(ATTRIBUTE)
    ok = Result(I1, hint="ok")
    value = Result(hint="value")

    syntax = (
        f"{on('device')} `key` `(` $category `:` `` `:` $key `)` `:` type($ok) `,` type($value)"
        f" (`=` $default_value^)? {END}"
    )
    is_pure = True

    def verify(self) -> None:
        if self.default_value and getattr(self.default_value, "type", None) is not self.value.type:
            raise self.error(f"needs a default of type {self.value.type}, not {self.default_value}")


class HalReturn(Op, name="hal.return"):
    """Leaves a region of a HAL op."""

    values = Operands()

    syntax = "($values^ `:` type($values))? attr-dict"
    is_terminator = True

    def verify(self) -> None:
        signature = self.parent.properties.get("function_type") if self.parent else None
        if isinstance(signature, FunctionType):
            expect_types(self, "operand", self.values, signature.outputs)


def returns_of(region: Region) -> list[HalReturn]:
    return [block.last for block in region.blocks if isinstance(block.last, HalReturn)]


class DeviceMemoize(Structured, name="hal.device.memoize"):
    """Computes its results once for each device and queue mask, and gives the same ones after."""

    device = Operand(DEVICE)
    queue_affinity = Operand(I64)
    outputs = Results()
    body = Body(implicit="hal.return")

    syntax = f"{on('device')} {AFFINITY} `->` type($outputs) {END} $body"

    def edges(self) -> Iterable[Edge]:
        return [Edge(end, slice(0, len(end.values)), self.outputs) for end in returns_of(self.body)]

    def verify(self) -> None:
        """IREE does not compare what its body returns with its results."""

    def verify_meaning(self) -> None:
        super().verify()

    def always_runs(self, region: Region) -> bool:
        return True
